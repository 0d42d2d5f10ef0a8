/* The vector layer on arm64. */
#define LANES 4
#define REGISTERS 32
#include "kernels/vector.h"

#include "kernels/vector_by_lane.h"

INLINE vec v_fma(vec a, vec b, vec c)
{
    return vfmaq_f32(c, a, b);
}

INLINE vec v_min(vec bound, vec x)
{
    return vminq_f32(bound, x);
}

INLINE vec v_max(vec bound, vec x)
{
    return vmaxq_f32(bound, x);
}

INLINE vec v_sqrt(vec x)
{
    return vsqrtq_f32(x);
}
