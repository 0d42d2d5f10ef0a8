/* Packs float32 weights into the panels of gemm_table.h. */

/* One vector of channels, of which `count` exist, for `rows` values of k. They go `width` floats apart. */
static void pack_vector(float *packed, ptrdiff_t width, const float *weights, ptrdiff_t k_stride,
                        ptrdiff_t channel_stride, ptrdiff_t rows, ptrdiff_t count, vec scale)
{
    ptrdiff_t k = 0;
    if (channel_stride == 1) {
        for (; k < rows; k++)
            v_store(packed + k * width, v_load_n(weights + k * k_stride, count) * scale);
    } else if (k_stride == 1) {
        for (; k + LANES <= rows; k += LANES) {
            vec square[LANES];
            UNROLL
            for (int i = 0; i < LANES; i++)
                square[i] = i < count ? v_load(weights + i * channel_stride + k) : v_splat(0);
            v_transpose(square);
            UNROLL
            for (int i = 0; i < LANES; i++)
                v_store(packed + (k + i) * width, square[i] * scale);
        }
    }
    for (; k < rows; k++)
        for (int i = 0; i < LANES; i++)
            packed[k * width + i] = i < count ? weights[k * k_stride + i * channel_stride] * scale[i] : 0;
}

static void gemm_pack(void *packed, const cr_unpacked *matrix)
{
    const cr_unpacked m = *matrix;
    /* Rows that run along the channels are taken a few at a time, so that they stay in cache across the panels. */
    const ptrdiff_t rows_at_once = m.channel_stride == 1 ? 32 : m.rows;
    for (ptrdiff_t k = 0; k < m.rows; k += rows_at_once) {
        const ptrdiff_t rows = CR_MIN(rows_at_once, m.rows - k);
        for (ptrdiff_t first = 0, width; first < m.channels; first += width) {
            width = cr_panel_width(&float32_gemm, m.channels - first);
            float *panel_rows = (float *)packed + first * m.depth + (m.first_k + k) * width;
            for (ptrdiff_t c = first; c < first + width; c += LANES) {
                const vec scale = m.scales ? v_load_n(m.scales + c, m.channels - c) : v_splat(1);
                pack_vector(panel_rows + (c - first), width, m.weights + k * m.k_stride + c * m.channel_stride,
                            m.k_stride, m.channel_stride, rows, m.channels - c, scale);
            }
        }
    }
}
