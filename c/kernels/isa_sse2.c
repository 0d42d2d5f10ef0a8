/* The kernels for any x86-64 processor. */
#include "kernels/kernels.h"

#ifdef __x86_64__
#include <emmintrin.h>

#define LANES 4
#define REGISTERS 16
#include "kernels/vector.h"

#include "kernels/vector_by_lane.h"

INLINE vec v_fma(vec a, vec b, vec c)
{
    return _mm_add_ps(_mm_mul_ps(a, b), c);
}

INLINE vec v_min(vec bound, vec x)
{
    return _mm_min_ps(bound, x);
}

INLINE vec v_max(vec bound, vec x)
{
    return _mm_max_ps(bound, x);
}

INLINE vec v_sqrt(vec x)
{
    return _mm_sqrt_ps(x);
}

#define TABLE cr_kernels_sse2
#define TABLE_NAME "sse2"
#include "kernels/table.h"
#endif
