/* Resampling 8-bit images. A pixel in flight is four floats, whatever the image's own number of channels. */

typedef float quad __attribute__((vector_size(16)));
typedef float quad_unaligned __attribute__((vector_size(16), aligned(4), may_alias));
typedef int32_t quad_ints __attribute__((vector_size(16)));

static void weigh_rows(float *out, const uint8_t *in, ptrdiff_t stride, const float *weights, ptrdiff_t rows,
                       ptrdiff_t count)
{
    ptrdiff_t i = 0;
    for (; i + LANES <= count; i += LANES) {
        vec total = v_splat(0);
        for (ptrdiff_t y = 0; y < rows; y++)
            total = v_fma(v_load_bytes(in + y * stride + i), v_splat(weights[y]), total);
        v_store(out + i, total);
    }
    for (; i < count; i++) {
        out[i] = 0;
        for (ptrdiff_t y = 0; y < rows; y++)
            out[i] += (float)in[y * stride + i] * weights[y];
    }
}

static void weigh_columns(float *out, const float *in, ptrdiff_t pixel_bytes, const int32_t *firsts,
                          const float *weights, ptrdiff_t taps, ptrdiff_t pixels)
{
    for (ptrdiff_t p = 0; p < pixels; p++, weights += taps) {
        const float *from = in + firsts[p] * pixel_bytes;
        quad total = *(const quad_unaligned *)from * weights[0];
        for (ptrdiff_t x = 1; x < taps; x++)
            total += *(const quad_unaligned *)(from + x * pixel_bytes) * weights[x];
        *(quad_unaligned *)(out + 4 * p) = total;
    }
}

static void normalize_channel(float *out, const float *in, ptrdiff_t pixels, float scale, float shift, bool rounded)
{
    EACH_VECTOR(p, n, pixels, {
        vec x = v_splat(0);
        UNROLL
        for (int lane = 0; lane < LANES; lane++)
            x[lane] = lane < n ? in[4 * (p + lane)] : 0;
        if (rounded)
            x = __builtin_convertvector(__builtin_convertvector(v_clamp(x, 0, 255) + v_splat(0.5f), vec_mask), vec);
        v_store_n(out + p, v_fma(x, v_splat(scale), v_splat(shift)), n);
    });
}

/* The four bytes at `from`, lowest address first. */
INLINE quad quad_of_bytes(const uint8_t *from)
{
    int32_t word;
    memcpy(&word, from, sizeof word);
    const quad_ints spread = (quad_ints){word, word, word >> 16, word >> 16} & (quad_ints){255, 0xff00, 255, 0xff00};
    return __builtin_convertvector(spread, quad) * (quad){1, 0x1p-8f, 1, 0x1p-8f};
}

static void sample_cubic(uint8_t *out, const cr_image *in, const int32_t *places, const float *weights,
                         ptrdiff_t pixels)
{
    const cr_image p = *in;
    for (ptrdiff_t i = 0; i < pixels; i++) {
        const ptrdiff_t left = (places[2 * i] >> CR_SUBPIXEL_BITS) - 1,
                        top = (places[2 * i + 1] >> CR_SUBPIXEL_BITS) - 1;
        const float *across = weights + 4 * (places[2 * i] & (CR_SUBPIXELS - 1));
        const float *down = weights + 4 * (places[2 * i + 1] & (CR_SUBPIXELS - 1));
        const bool inside = left >= 0 && (left + 3) * p.pixel_bytes + 4 <= p.width * p.pixel_bytes;
        quad total = {0.5f, 0.5f, 0.5f, 0.5f};
        for (int y = 0; y < 4; y++) {
            const uint8_t *row = p.pixels + cr_clamp(top + y, 0, p.height - 1) * p.stride;
            quad part = {0};
            if (down[y] == 0)
                continue;
            UNROLL
            for (int x = 0; x < 4; x++) {
                uint8_t edge[4] = {0};
                if (!inside)
                    memcpy(edge, row + cr_clamp(left + x, 0, p.width - 1) * p.pixel_bytes, (size_t)p.pixel_bytes);
                part += quad_of_bytes(inside ? row + (left + x) * p.pixel_bytes : edge) * across[x];
            }
            total += part * down[y];
        }
        quad_ints whole = __builtin_convertvector(total, quad_ints);
        whole = (whole & (whole > 0)) | (whole > 255);
        UNROLL
        for (int c = 0; c < 4; c++)
            out[4 * i + c] = (uint8_t)whole[c];
    }
}
