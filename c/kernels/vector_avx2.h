/* The vector layer on AVX2 with FMA. */
#define LANES 8
#define REGISTERS 16
/* Left to choose the FMA's form and order, GCC moves sums between registers. */
#define ACCUMULATE(sum, a, b) __asm__ volatile("vfmadd231ps %2, %1, %0" : "+x"(sum) : "x"(a), "x"(b))
#include "kernels/vector.h"

INLINE vec v_splat(float x)
{
    return _mm256_set1_ps(x);
}

INLINE vec v_fma(vec a, vec b, vec c)
{
    return _mm256_fmadd_ps(a, b, c);
}

INLINE vec v_min(vec bound, vec x)
{
    return _mm256_min_ps(bound, x);
}

INLINE vec v_max(vec bound, vec x)
{
    return _mm256_max_ps(bound, x);
}

INLINE vec v_sqrt(vec x)
{
    return _mm256_sqrt_ps(x);
}

INLINE vec v_load_few(const float *from, ptrdiff_t n)
{
    static const int32_t masks[2 * LANES] = {-1, -1, -1, -1, -1, -1, -1, -1};
    return _mm256_maskload_ps(from, _mm256_loadu_si256((const __m256i *)(masks + LANES - n)));
}

/* In pieces, because AMD's masked store is microcoded. */
INLINE void v_store_few(float *to, vec x, ptrdiff_t n)
{
    __m128 part = _mm256_castps256_ps128(x);
    if (n & 4) {
        _mm_storeu_ps(to, part);
        part = _mm256_extractf128_ps(x, 1);
        to += 4;
    }
    if (n & 2) {
        memcpy(to, &part, 2 * sizeof(float));
        part = _mm_movehl_ps(part, part);
        to += 2;
    }
    if (n & 1)
        _mm_store_ss(to, part);
}

INLINE void v_transpose(vec rows[LANES])
{
    vec quads[LANES];
    UNROLL
    for (int i = 0; i < LANES; i += 4) {
        vec a = _mm256_unpacklo_ps(rows[i], rows[i + 1]), b = _mm256_unpacklo_ps(rows[i + 2], rows[i + 3]);
        vec c = _mm256_unpackhi_ps(rows[i], rows[i + 1]), d = _mm256_unpackhi_ps(rows[i + 2], rows[i + 3]);
        quads[i] = _mm256_shuffle_ps(a, b, 0x44);
        quads[i + 1] = _mm256_shuffle_ps(a, b, 0xee);
        quads[i + 2] = _mm256_shuffle_ps(c, d, 0x44);
        quads[i + 3] = _mm256_shuffle_ps(c, d, 0xee);
    }
    UNROLL
    for (int i = 0; i < 4; i++) {
        rows[i] = _mm256_permute2f128_ps(quads[i], quads[i + 4], 0x20);
        rows[i + 4] = _mm256_permute2f128_ps(quads[i], quads[i + 4], 0x31);
    }
}
