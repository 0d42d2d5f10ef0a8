/* A matrix that is only known at run time, made ready to be multiplied by many rows. */
#ifndef CR_OPS_MATH_PACKED_MATRIX_H
#define CR_OPS_MATH_PACKED_MATRIX_H

#include "ops/op.h"

typedef struct {
    const float *data; /* element (k, column) is at k * k_step + column * column_step */
    int64_t k_step, column_step, depth, columns;
    const cr_kernels *kernels;
    const float *packed;
} cr_factor;

/* The working memory that one needs, a multiple of the alignment. */
int64_t cr_factor_floats(int64_t depth, int64_t columns);
/* Packs it into `memory`. With NULL `kernels` it is left as it is, and multiplied by plain loops. */
void cr_factor_prepare(cr_factor *factor, const cr_kernels *kernels, float *memory);
/* out = rows of `in` times the factor, plus what `out` held if `accumulate` is set. */
void cr_factor_apply(const cr_factor *factor, float *out, int64_t out_pitch, const float *in, int64_t in_pitch,
                     int64_t rows, bool accumulate);

#endif
