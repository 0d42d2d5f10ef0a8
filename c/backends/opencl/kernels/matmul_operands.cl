/* Two batches of strided matrices as the operands of a product. operands.cl says what each function is for. */
#ifndef MATMUL_OPERANDS_CL
#define MATMUL_OPERANDS_CL

#include "operands.cl"

#define MATMUL(name) matmul_##name

typedef cl_matmul_parameters matmul_parameters;

INLINE int start_of_matrix(const matmul_parameters *p, const cl_matrices *matrices, int matrix)
{
    return view_offset(&matrices->starts, coordinates_in(&p->batch, matrix));
}

INLINE row_start matmul_start_of_row(const matmul_parameters *p, int matrix, int row)
{
    return (row_start){start_of_matrix(p, &p->x, matrix) + row * p->x.row_stride, .y = row};
}

INLINE stored_quad matmul_fetch_left(const matmul_parameters *p, const global void *x, row_start row, int k,
                                     bool aligned)
{
    if (row.y >= p->gemm.rows.value || k >= p->gemm.depth)
        return 0;
    return fetch_quad(x, row.offset + k * p->x.column_stride, p->x.column_stride, p->gemm.depth - k, false);
}

INLINE int matmul_start_of_right(const matmul_parameters *p, int matrix)
{
    return start_of_matrix(p, &p->y, matrix);
}

INLINE stored_quad matmul_fetch_right(const matmul_parameters *p, const global void *y, int start, int k, int column)
{
    if (k >= p->gemm.depth || column >= p->gemm.columns)
        return 0;
    const int offset = start + k * p->y.row_stride + column * p->y.column_stride;
    return fetch_quad(y, offset, p->y.column_stride, p->gemm.columns - column, false);
}

INLINE bool matmul_left_halves(const matmul_parameters *p)
{
    return false;
}

INLINE bool matmul_right_halves(const matmul_parameters *p)
{
    return false;
}

typedef struct {
    int out_offset, added_offset;
} matmul_constants;

INLINE matmul_constants matmul_constants_of_columns(const matmul_parameters *p, const global void *y, product_place at)
{
    return (matmul_constants){start_of_matrix(p, &p->out, at.matrix) + at.column * p->out.column_stride,
                              start_of_matrix(p, &p->added, at.matrix) + at.column * p->added.column_stride};
}

INLINE void matmul_finish(const matmul_parameters *p, global void *out, const global void *added,
                          global cl_report *report, const matmul_constants *constants, product_place at, float4 sums)
{
    const int count = p->gemm.columns - at.column;
    float4 result = p->scale * sums;
    if (p->has_added) {
        const int offset = constants->added_offset + at.row * p->added.row_stride;
        result += load_quad(added, offset, p->added.column_stride, count, false);
    }
    store_quad(out, constants->out_offset + at.row * p->out.row_stride, p->out.column_stride, count, false, result);
}

#endif
