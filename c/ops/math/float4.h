/* Four floats, which every processor takes at once. It is for loops that are too rare to have a kernel for each
 * instruction set. A pointer to it may be made from any pointer to floats. */
#ifndef CR_OPS_MATH_FLOAT4_H
#define CR_OPS_MATH_FLOAT4_H

typedef float cr_float4 __attribute__((vector_size(16), aligned(4), may_alias));

#endif
