/* The three transforms of Winograd's convolution.
 *
 * A filter and a line of inputs are polynomials, and their convolution is the product. Both are evaluated at `size`
 * points, multiplied point by point, and interpolated back. So F(m, r) makes m outputs of an r-tap filter with
 * size = m + r - 1 multiplications, where the definition takes m * r:
 *
 *     outputs = A' [ (G filter) * (B' inputs) ]
 *
 * The points are 0, 1, -1 and infinity for a size of 4, with 2 and -2 as well for 6. The three `_line` functions are
 * B', A' and G, with their common terms shared. A square takes each down its columns and then along its rows. Vectors
 * run along the channels, and a tail steps back to a full vector. */

INLINE vec v_add_times(vec a, float factor, vec b)
{
    return v_fma(v_splat(factor), b, a);
}

INLINE void winograd_input_line(int size, vec *t, const vec *d)
{
    if (size == 4) {
        t[0] = d[0] - d[2], t[1] = d[1] + d[2], t[2] = d[2] - d[1], t[3] = d[3] - d[1];
        return;
    }
    vec even4 = v_add_times(d[4], -4, d[2]), odd4 = v_add_times(d[3], -4, d[1]);
    vec even1 = d[4] - d[2], odd1 = d[3] - d[1];
    t[0] = v_add_times(even1, 4, d[0] - d[2]);
    t[1] = even4 + odd4;
    t[2] = even4 - odd4;
    t[3] = v_add_times(even1, 2, odd1);
    t[4] = v_add_times(even1, -2, odd1);
    t[5] = v_add_times(d[5] - d[3], -4, odd1);
}

INLINE void winograd_output_line(int m, int size, vec *y, const vec *t)
{
    vec sum1 = t[1] + t[2], difference1 = t[1] - t[2];
    if (size == 4) {
        y[0] = t[0] + sum1, y[1] = difference1 + t[3];
        return;
    }
    vec sum2 = t[3] + t[4], difference2 = t[3] - t[4];
    y[0] = t[0] + sum1 + sum2;
    y[1] = v_add_times(difference1, 2, difference2);
    if (m == 4) {
        y[2] = v_add_times(sum1, 4, sum2);
        y[3] = v_add_times(difference1, 8, difference2);
    }
    y[m - 1] += t[5];
}

INLINE void winograd_weights_line(int taps, int size, vec *t, const vec *g)
{
    vec even1 = g[0] + g[2], odd1 = g[1], even2 = v_add_times(g[0], 4, g[2]), odd2 = g[1];
    if (taps == 5) {
        even1 += g[4], odd1 += g[3];
        even2 = v_add_times(even2, 16, g[4]), odd2 = v_add_times(odd2, 4, g[3]);
    }
    vec factor = v_splat(size == 4 ? 0.5f : -1.0f / 6);
    t[0] = size == 4 ? g[0] : g[0] * v_splat(0.25f);
    t[1] = (even1 + odd1) * factor;
    t[2] = (even1 - odd1) * factor;
    t[size - 1] = g[taps - 1];
    if (size == 6) {
        t[3] = v_add_times(even2, 2, odd2) / v_splat(24);
        t[4] = v_add_times(even2, -2, odd2) / v_splat(24);
    }
}

INLINE void winograd_input_tile(int size, float *transformed, ptrdiff_t stride, const float *const *pixels,
                                ptrdiff_t channels)
{
    for (ptrdiff_t index = 0; index * LANES < channels; index++) {
        const ptrdiff_t c = cr_depthwise_start(index, LANES, channels);
        vec half[6][6], line[6], result[6];
        for (int x = 0; x < size; x++) {
            UNROLL
            for (int y = 0; y < size; y++)
                line[y] = v_load(pixels[y * size + x] + c);
            winograd_input_line(size, result, line);
            UNROLL
            for (int y = 0; y < size; y++)
                half[y][x] = result[y];
        }
        for (int y = 0; y < size; y++) {
            winograd_input_line(size, result, half[y]);
            UNROLL
            for (int x = 0; x < size; x++)
                v_store(transformed + (y * size + x) * stride + c, result[x]);
        }
    }
}

static void winograd_input(cr_winograd form, float *transformed, ptrdiff_t stride, const float *const *pixels,
                           ptrdiff_t channels)
{
    if (form.size == 4)
        winograd_input_tile(4, transformed, stride, pixels, channels);
    else
        winograd_input_tile(6, transformed, stride, pixels, channels);
}

INLINE void winograd_output_tile(int m, int size, float *const *pixels, const float *transformed, ptrdiff_t stride,
                                 ptrdiff_t channels, const cr_epilogue *epilogue)
{
    for (ptrdiff_t index = 0; index * LANES < channels; index++) {
        const ptrdiff_t c = cr_depthwise_start(index, LANES, channels);
        vec half[4][6], line[6], result[4], bias = v_load(epilogue->bias + c);
        for (int x = 0; x < size; x++) {
            UNROLL
            for (int y = 0; y < size; y++)
                line[y] = v_load(transformed + (y * size + x) * stride + c);
            winograd_output_line(m, size, result, line);
            UNROLL
            for (int y = 0; y < m; y++)
                half[y][x] = result[y];
        }
        for (int y = 0; y < m; y++) {
            winograd_output_line(m, size, result, half[y]);
            UNROLL
            for (int x = 0; x < m; x++)
                result[x] += bias;
            finish_tile(result, m, 1, epilogue, c);
            UNROLL
            for (int x = 0; x < m; x++)
                v_store(pixels[y * m + x] + c, result[x]);
        }
    }
}

static void winograd_output(cr_winograd form, float *const *pixels, const float *transformed, ptrdiff_t stride,
                            ptrdiff_t channels, const cr_epilogue *epilogue)
{
    if (form.size == 4)
        winograd_output_tile(2, 4, pixels, transformed, stride, channels, epilogue);
    else if (form.tile == 4)
        winograd_output_tile(4, 6, pixels, transformed, stride, channels, epilogue);
    else
        winograd_output_tile(2, 6, pixels, transformed, stride, channels, epilogue);
}

static void winograd_weights(cr_winograd form, float *transformed, ptrdiff_t stride, const float *taps,
                             ptrdiff_t row_stride, ptrdiff_t rows, ptrdiff_t columns, ptrdiff_t count)
{
    const int size = form.size;
    vec half[6][5] = {0}, line[5] = {0}, result[6];
    for (ptrdiff_t i = 0; i < count; i += LANES) {
        for (int x = 0; x < CR_MIN(form.taps, columns); x++) {
            for (int y = 0; y < CR_MIN(form.taps, rows); y++)
                line[y] = v_load(taps + y * row_stride + x * count + i);
            winograd_weights_line(form.taps, size, result, line);
            for (int y = 0; y < size; y++)
                half[y][x] = result[y];
        }
        for (int y = 0; y < size; y++) {
            winograd_weights_line(form.taps, size, result, half[y]);
            for (int x = 0; x < size; x++)
                v_store(transformed + (y * size + x) * stride + i, result[x]);
        }
    }
}
