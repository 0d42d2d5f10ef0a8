/* The three transforms of Winograd's F(2x2, 3x3) and F(4x4, 3x3), on the points 0, 1, -1, (2, -2,) and infinity.
 * Each is applied down the columns and then along the rows. Channel tails step back to a full vector. */

INLINE vec v_add_times(vec a, float factor, vec b)
{
    return v_fma(v_splat(factor), b, a);
}

/* m + 2 inputs to as many positions. */
INLINE void winograd_input_line(int m, vec *t, const vec *d)
{
    if (m == 2) {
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

/* m + 2 positions to m outputs. */
INLINE void winograd_output_line(int m, vec *y, const vec *t)
{
    vec sum1 = t[1] + t[2], difference1 = t[1] - t[2];
    if (m == 2) {
        y[0] = t[0] + sum1, y[1] = difference1 + t[3];
        return;
    }
    vec sum2 = t[3] + t[4], difference2 = t[3] - t[4];
    y[0] = t[0] + sum1 + sum2;
    y[1] = v_add_times(difference1, 2, difference2);
    y[2] = v_add_times(sum1, 4, sum2);
    y[3] = v_add_times(difference1, 8, difference2) + t[5];
}

/* 3 taps to m + 2 positions. */
INLINE void winograd_weights_line(int m, vec *t, const vec *g)
{
    vec factor = v_splat(m == 2 ? 0.5f : -1.0f / 6);
    t[0] = m == 2 ? g[0] : g[0] * v_splat(0.25f);
    t[1] = (g[0] + g[2] + g[1]) * factor;
    t[2] = (g[0] + g[2] - g[1]) * factor;
    t[m + 1] = g[2];
    if (m == 4) {
        t[3] = v_add_times(v_add_times(g[0], 4, g[2]), 2, g[1]) / v_splat(24);
        t[4] = v_add_times(v_add_times(g[0], 4, g[2]), -2, g[1]) / v_splat(24);
    }
}

INLINE void winograd_input_tile(int m, float *transformed, ptrdiff_t step, const float *const *pixels,
                                ptrdiff_t channels)
{
    const int size = m + 2;
    for (ptrdiff_t index = 0; index * LANES < channels; index++) {
        const ptrdiff_t c = cr_depthwise_start(index, LANES, channels);
        vec half[6][6], line[6], result[6];
        for (int x = 0; x < size; x++) {
            UNROLL
            for (int y = 0; y < size; y++)
                line[y] = v_load(pixels[y * size + x] + c);
            winograd_input_line(m, result, line);
            UNROLL
            for (int y = 0; y < size; y++)
                half[y][x] = result[y];
        }
        for (int y = 0; y < size; y++) {
            winograd_input_line(m, result, half[y]);
            UNROLL
            for (int x = 0; x < size; x++)
                v_store(transformed + (y * size + x) * step + c, result[x]);
        }
    }
}

static void winograd_input(int m, float *transformed, ptrdiff_t step, const float *const *pixels, ptrdiff_t channels)
{
    if (m == 2)
        winograd_input_tile(2, transformed, step, pixels, channels);
    else
        winograd_input_tile(4, transformed, step, pixels, channels);
}

INLINE void winograd_output_tile(int m, float *const *pixels, const float *transformed, ptrdiff_t step,
                                 ptrdiff_t channels, const cr_epilogue *epilogue)
{
    const int size = m + 2;
    for (ptrdiff_t index = 0; index * LANES < channels; index++) {
        const ptrdiff_t c = cr_depthwise_start(index, LANES, channels);
        vec half[4][6], line[6], result[4], bias = v_load(epilogue->bias + c);
        for (int x = 0; x < size; x++) {
            UNROLL
            for (int y = 0; y < size; y++)
                line[y] = v_load(transformed + (y * size + x) * step + c);
            winograd_output_line(m, result, line);
            UNROLL
            for (int y = 0; y < m; y++)
                half[y][x] = result[y];
        }
        for (int y = 0; y < m; y++) {
            winograd_output_line(m, result, half[y]);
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

static void winograd_output(int m, float *const *pixels, const float *transformed, ptrdiff_t step, ptrdiff_t channels,
                            const cr_epilogue *epilogue)
{
    if (m == 2)
        winograd_output_tile(2, pixels, transformed, step, channels, epilogue);
    else
        winograd_output_tile(4, pixels, transformed, step, channels, epilogue);
}

static void winograd_weights(int m, float *transformed, ptrdiff_t step, const float *taps, ptrdiff_t count)
{
    const int size = m + 2;
    for (ptrdiff_t i = 0; i < count; i += LANES) {
        vec half[6][3], line[3], result[6];
        for (int x = 0; x < 3; x++) {
            for (int y = 0; y < 3; y++)
                line[y] = v_load(taps + (y * 3 + x) * count + i);
            winograd_weights_line(m, result, line);
            for (int y = 0; y < size; y++)
                half[y][x] = result[y];
        }
        for (int y = 0; y < size; y++) {
            winograd_weights_line(m, result, half[y]);
            for (int x = 0; x < size; x++)
                v_store(transformed + (y * size + x) * step + i, result[x]);
        }
    }
}
