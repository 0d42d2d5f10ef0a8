/* Copying, transposing and resampling pixels. */

INLINE void copy_pixel(float *out, const float *in, ptrdiff_t channels)
{
    EACH_VECTOR(c, n, channels, {
        vec x = v_load_n(in + c, n);
        KEEP_IN_REGISTER(x); /* or the loop becomes a call to memmove, which is slower for one pixel */
        v_store_n(out + c, x, n);
    });
}

static void copy_pixels(float *out, ptrdiff_t out_pitch, const float *in, ptrdiff_t in_pitch, ptrdiff_t pixels,
                        ptrdiff_t channels)
{
    if (out_pitch == channels && in_pitch == channels)
        copy_pixel(out, in, pixels * channels);
    else if (channels == 1)
        for (ptrdiff_t p = 0; p < pixels; p++)
            out[p * out_pitch] = in[p * in_pitch];
    else if (channels == 2)
        for (ptrdiff_t p = 0; p < pixels; p++)
            memcpy(out + p * out_pitch, in + p * in_pitch, 2 * sizeof(float));
    else
        for (ptrdiff_t p = 0; p < pixels; p++)
            copy_pixel(out + p * out_pitch, in + p * in_pitch, channels);
}

static void pick_pixels(float *out, ptrdiff_t out_pitch, const float *in, ptrdiff_t in_pitch, const ptrdiff_t *columns,
                        ptrdiff_t pixels, ptrdiff_t channels)
{
    if (channels == 1)
        for (ptrdiff_t p = 0; p < pixels; p++)
            out[p * out_pitch] = in[columns[p] * in_pitch];
    else
        for (ptrdiff_t p = 0; p < pixels; p++)
            copy_pixel(out + p * out_pitch, in + columns[p] * in_pitch, channels);
}

INLINE void blend(float *out, const float *low, const float *high, float weight, ptrdiff_t count)
{
    EACH_VECTOR(i, n, count, {
        vec x = v_load_n(low + i, n) * v_splat(1 - weight);
        v_store_n(out + i, v_fma(v_load_n(high + i, n), v_splat(weight), x), n);
    });
}

static void blend_columns(float *out, const float *in, ptrdiff_t in_pitch, const cr_resize_tap *taps, ptrdiff_t pixels,
                          ptrdiff_t channels)
{
    if (channels == 1)
        for (ptrdiff_t p = 0; p < pixels; p++)
            out[p] = in[taps[p].low * in_pitch] * (1 - taps[p].weight) + in[taps[p].high * in_pitch] * taps[p].weight;
    else
        for (ptrdiff_t p = 0; p < pixels; p++)
            blend(out + p * channels, in + taps[p].low * in_pitch, in + taps[p].high * in_pitch, taps[p].weight,
                  channels);
}

static void blend_rows(float *out, ptrdiff_t out_pitch, const float *low, const float *high, float weight,
                       ptrdiff_t pixels, ptrdiff_t channels)
{
    if (out_pitch == channels)
        blend(out, low, high, weight, pixels * channels);
    else
        for (ptrdiff_t p = 0; p < pixels; p++)
            blend(out + p * out_pitch, low + p * channels, high + p * channels, weight, channels);
}

INLINE void transpose_square(float *out, ptrdiff_t out_pitch, const float *in, ptrdiff_t in_pitch, ptrdiff_t rows,
                             ptrdiff_t columns)
{
    vec square[LANES];
    UNROLL
    for (int i = 0; i < LANES; i++)
        square[i] = i < rows ? v_load_n(in + i * in_pitch, columns) : v_splat(0);
    v_transpose(square);
    UNROLL
    for (int i = 0; i < LANES; i++)
        if (i < columns)
            v_store_n(out + i * out_pitch, square[i], rows);
}

static void transpose(float *out, ptrdiff_t out_pitch, const float *in, ptrdiff_t in_pitch, ptrdiff_t rows,
                      ptrdiff_t columns)
{
    enum { BAND = 32 }; /* rows taken together, so that whole cache lines are written */
    for (ptrdiff_t band = 0; band < rows; band += BAND)
        EACH_VECTOR(x, n, columns, {
            for (ptrdiff_t y = band; y < CR_MIN(rows, band + BAND); y += LANES)
                transpose_square(out + x * out_pitch + y, out_pitch, in + y * in_pitch + x, in_pitch, rows - y, n);
        });
}
