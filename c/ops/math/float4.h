/* Four floats, which every processor takes at once. It is for loops that are too rare to have a kernel for each
 * instruction set. A pointer to it may be made from any pointer to floats. */
#ifndef CR_OPS_MATH_FLOAT4_H
#define CR_OPS_MATH_FLOAT4_H

#include <stdint.h>

typedef float cr_float4 __attribute__((vector_size(16), aligned(4), may_alias));

/* sums += a * b */
static inline void cr_add_products(float *sums, const float *a, const float *b, int64_t count)
{
    int64_t i = 0;
    for (; i + 4 <= count; i += 4)
        *(cr_float4 *)(sums + i) += *(const cr_float4 *)(a + i) * *(const cr_float4 *)(b + i);
    for (; i < count; i++)
        sums[i] += a[i] * b[i];
}

#endif
