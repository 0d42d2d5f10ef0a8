/* The kernels with no intrinsics, for any processor. */
#define LANES 4
#define REGISTERS 16
#include "kernels/vector.h"

#include "kernels/vector_by_lane.h"

#include <math.h>

INLINE vec v_fma(vec a, vec b, vec c)
{
    return a * b + c;
}

INLINE vec v_min(vec bound, vec x)
{
    return v_select(bound < x, bound, x);
}

INLINE vec v_max(vec bound, vec x)
{
    return v_select(bound > x, bound, x);
}

INLINE vec v_sqrt(vec x)
{
    return (vec){sqrtf(x[0]), sqrtf(x[1]), sqrtf(x[2]), sqrtf(x[3])};
}

#define TABLE cr_kernels_portable
#define TABLE_NAME "portable"
#include "kernels/table.h"
