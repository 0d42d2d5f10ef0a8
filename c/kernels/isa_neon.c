/* The kernels for arm64. */
#include "kernels/kernels.h"

#ifdef __aarch64__
#include <arm_neon.h>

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

#define TABLE cr_kernels_neon
#define TABLE_NAME "neon"
#include "kernels/table.h"
#endif
