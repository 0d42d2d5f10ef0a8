/* The vector layer on AVX-512F. */
#define LANES 16
#define REGISTERS 32
#include "kernels/vector.h"

INLINE vec v_splat(float x)
{
    return _mm512_set1_ps(x);
}

INLINE vec v_fma(vec a, vec b, vec c)
{
    return _mm512_fmadd_ps(a, b, c);
}

INLINE vec v_min(vec bound, vec x)
{
    return _mm512_min_ps(bound, x);
}

INLINE vec v_max(vec bound, vec x)
{
    return _mm512_max_ps(bound, x);
}

INLINE vec v_sqrt(vec x)
{
    return _mm512_sqrt_ps(x);
}

INLINE vec v_load_few(const float *from, ptrdiff_t n)
{
    return _mm512_maskz_loadu_ps((uint16_t)((1u << n) - 1), from);
}

INLINE void v_store_few(float *to, vec x, ptrdiff_t n)
{
    _mm512_mask_storeu_ps(to, (uint16_t)((1u << n) - 1), x);
}

/* Four perfect shuffles of the rows, each interleaving the upper half with the lower, are a transpose. */
INLINE void v_transpose(vec rows[LANES])
{
    const __m512i front = _mm512_set_epi32(23, 7, 22, 6, 21, 5, 20, 4, 19, 3, 18, 2, 17, 1, 16, 0);
    const __m512i back = _mm512_set_epi32(31, 15, 30, 14, 29, 13, 28, 12, 27, 11, 26, 10, 25, 9, 24, 8);
    for (int round = 0; round < 4; round++) {
        vec mixed[LANES];
        UNROLL
        for (int i = 0; i < LANES; i++)
            mixed[i] = _mm512_permutex2var_ps(rows[i / 2], i % 2 ? back : front, rows[i / 2 + LANES / 2]);
        UNROLL
        for (int i = 0; i < LANES; i++)
            rows[i] = mixed[i];
    }
}
