/* The right operand of a matmul that is only known at run time, packed to be multiplied by many rows. */
#ifndef CR_OPS_MATH_PACKED_MATRIX_H
#define CR_OPS_MATH_PACKED_MATRIX_H

#include "ops/op.h"

typedef struct {
    const float *data; /* element (k, column) is at k * k_stride + column * column_stride */
    int64_t k_stride, column_stride, depth, columns;
    const cr_gemm_table *gemm;
    const void *packed;
} cr_packed_matrix;

/* The working memory that one needs, a multiple of the alignment. */
int64_t cr_packed_matrix_floats(int64_t depth, int64_t columns);
/* Packs it into `memory`. With NULL `kernels` it is left as it is, and multiplied by the reference loops. */
void cr_pack_matrix(cr_packed_matrix *matrix, const cr_kernels *kernels, float *memory);
/* out = rows of `in` times the matrix, plus what `out` held if `accumulate` is set. */
void cr_multiply_packed(const cr_packed_matrix *matrix, float *out, int64_t out_pitch, const float *in,
                        int64_t in_pitch, int64_t rows, bool accumulate);

#endif
