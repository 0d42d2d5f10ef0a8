/* A dense layer as a matrix product, one for each group. The left matrix is that of im2col, and is never stored: it has
 * a row for each place of the window in the whole batch, and a column for each row of the weights. operands.cl says
 * what each function is for. */
#ifndef LAYER_OPERANDS_CL
#define LAYER_OPERANDS_CL

#include "epilogue.cl"
#include "operands.cl"

#define LAYER(name) layer_##name

typedef cl_layer_parameters layer_parameters;
typedef channel_constants layer_constants;

INLINE row_start layer_start_of_row(const layer_parameters *p, int group, int row)
{
    const position place = numbered_position(&p->places, row);
    const int y = under_tap(&p->window, 0, place.y, 0), x = under_tap(&p->window, 1, place.x, 0);
    const int offset = map_offset(&p->in, place.image, y, x, group * p->weights.group_inputs);
    return (row_start){offset, row < p->gemm.rows.value ? y : p->in.size[0], x};
}

INLINE stored_quad layer_fetch_left(const layer_parameters *p, const global void *in, row_start row, int k,
                                    bool aligned)
{
    int tap = k;
    const int channel = take_digit(&tap, p->rows_per_tap);
    const int right = take_digit(&tap, p->taps_across) * p->window.dilation[1];
    const int below = tap * p->window.dilation[0];
    if (k >= p->gemm.depth || !is_inside(&p->in, row.y + below, row.x + right))
        return 0;
    const int offset = row.offset + map_offset(&p->in, 0, below, right, channel);
    if (aligned)
        return fetch_aligned(in, offset, p->in.halves);
    return fetch_quad(in, offset, p->in.channel_stride, p->weights.group_inputs - channel, p->in.halves);
}

INLINE int layer_start_of_right(const layer_parameters *p, int group)
{
    return group * p->weights.rows * p->weights.row_stride;
}

INLINE stored_quad layer_fetch_right(const layer_parameters *p, const global void *weights, int start, int k,
                                     int column)
{
    if (k >= p->gemm.depth || column >= p->gemm.columns)
        return 0;
    return fetch_aligned(matrices_of(&p->weights, weights), start + k * p->weights.row_stride + column,
                         p->weights.halves);
}

INLINE bool layer_left_halves(const layer_parameters *p)
{
    return p->in.halves;
}

INLINE bool layer_right_halves(const layer_parameters *p)
{
    return p->weights.halves;
}

INLINE layer_constants layer_constants_of_columns(const layer_parameters *p, const global void *weights,
                                                  product_place at)
{
    return constants_of_channels(&p->weights, weights, at.matrix * p->weights.row_stride + at.column);
}

INLINE void layer_finish(const layer_parameters *p, global void *out, const global void *residual,
                         global cl_report *report, const layer_constants *constants, product_place at, float4 sums)
{
    const layer_place place = {at.row, at.matrix * p->weights.filters + at.column, p->weights.filters - at.column};
    finish_quad(p, out, residual, report, constants, place, sums);
}

#endif
