#include "ops/math/packed_matrix.h"

int64_t cr_packed_matrix_floats(int64_t depth, int64_t columns)
{
    return cr_size_mul(depth, cr_round_up(columns, CR_MAX_LANES));
}

void cr_pack_matrix(cr_packed_matrix *matrix, const cr_kernels *kernels, float *memory)
{
    matrix->gemm = kernels ? kernels->gemm : NULL;
    if (!matrix->gemm)
        return;
    matrix->packed = memory;
    matrix->gemm->pack(memory,
                       &(cr_unpacked){matrix->data, matrix->k_stride, matrix->column_stride, .rows = matrix->depth,
                                      .depth = matrix->depth, .channels = matrix->columns});
}

static void multiply_row(const cr_packed_matrix *matrix, float *restrict out, const float *in, bool accumulate)
{
    if (!accumulate)
        memset(out, 0, (size_t)matrix->columns * sizeof *out);
    for (int64_t k = 0; k < matrix->depth; k++) {
        const float *row = matrix->data + k * matrix->k_stride;
        for (int64_t j = 0; j < matrix->columns; j++)
            out[j] += in[k] * row[j * matrix->column_stride];
    }
}

void cr_multiply_packed(const cr_packed_matrix *matrix, float *out, int64_t out_pitch, const float *in,
                        int64_t in_pitch, int64_t rows, bool accumulate)
{
    enum { BLOCK = 96 };
    if (!matrix->gemm) {
        for (int64_t row = 0; row < rows; row++)
            multiply_row(matrix, out + row * out_pitch, in + row * in_pitch, accumulate);
        return;
    }
    for (int64_t first = 0; first < rows; first += BLOCK) {
        const float *inputs[BLOCK];
        int64_t count = CR_MIN(rows - first, BLOCK);
        for (int64_t i = 0; i < count; i++)
            inputs[i] = in + (first + i) * in_pitch;
        float *block = out + first * out_pitch;
        matrix->gemm->multiply(
            &(cr_gemm){.inputs = inputs,
                       .pixels = count,
                       .span_offsets = (const ptrdiff_t[]){0},
                       .spans = 1,
                       .span_length = matrix->depth,
                       .weights = matrix->packed,
                       .channels = matrix->columns,
                       .out = block,
                       .out_pitch = out_pitch,
                       .epilogue = {.residual = accumulate ? block : NULL, .residual_pitch = out_pitch}});
    }
}
