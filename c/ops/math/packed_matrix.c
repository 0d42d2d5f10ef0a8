#include "ops/math/packed_matrix.h"

int64_t cr_factor_floats(int64_t depth, int64_t columns)
{
    return cr_size_mul(depth, cr_round_up(columns, CR_MAX_LANES));
}

void cr_factor_prepare(cr_factor *factor, const cr_kernels *kernels, float *memory)
{
    factor->kernels = kernels;
    if (!kernels)
        return;
    factor->packed = memory;
    kernels->pack(memory, factor->data, factor->k_step, factor->column_step, 0, factor->depth, factor->depth,
                  factor->columns, NULL);
}

static void multiply_row(const cr_factor *factor, float *restrict out, const float *in, bool accumulate)
{
    if (!accumulate)
        memset(out, 0, (size_t)factor->columns * sizeof *out);
    for (int64_t k = 0; k < factor->depth; k++) {
        const float *row = factor->data + k * factor->k_step;
        for (int64_t j = 0; j < factor->columns; j++)
            out[j] += in[k] * row[j * factor->column_step];
    }
}

void cr_factor_apply(const cr_factor *factor, float *out, int64_t out_pitch, const float *in, int64_t in_pitch,
                     int64_t rows, bool accumulate)
{
    enum { BLOCK = 96 };
    for (int64_t row = 0; row < rows && !factor->kernels; row++)
        multiply_row(factor, out + row * out_pitch, in + row * in_pitch, accumulate);
    for (int64_t first = 0; first < rows && factor->kernels; first += BLOCK) {
        const float *inputs[BLOCK];
        int64_t count = CR_MIN(rows - first, BLOCK);
        for (int64_t i = 0; i < count; i++)
            inputs[i] = in + (first + i) * in_pitch;
        float *block = out + first * out_pitch;
        factor->kernels->gemm(
            &(cr_gemm){.inputs = inputs,
                       .pixels = count,
                       .run_offsets = (const ptrdiff_t[]){0},
                       .runs = 1,
                       .run_length = factor->depth,
                       .weights = factor->packed,
                       .channels = factor->columns,
                       .out = block,
                       .out_pitch = out_pitch,
                       .epilogue = {.residual = accumulate ? block : NULL, .residual_pitch = out_pitch}});
    }
}
