/* A dense layer's input as the matrix of im2col, which is never stored: a row for each place of the window in the whole
 * batch, and a column for each row of the weights. */
#ifndef GATHER_CL
#define GATHER_CL

#include "common.cl"

position window_place(const cl_layer_parameters *p, int pixel)
{
    const int row = pixel / p->grid[1];
    return (position){row / p->grid[0], row % p->grid[0], pixel % p->grid[1], 0};
}

/* Four columns of the matrix: a quad of a group's channels, under one tap. */
typedef struct {
    int tap_y, tap_x;
    int channel, count;
} input_columns;

input_columns columns_of_quad(const cl_layer_parameters *p, int quad, int group, int group_channels)
{
    const int tap = quad / p->weights.input_quads, channel = quad % p->weights.input_quads * 4;
    const int width = p->window.taps[1];
    return (input_columns){tap / width, tap % width, group * group_channels + channel, group_channels - channel};
}

/* Zeros in the padding, and past the last row or column of the matrix. */
float4 gather_quad(const cl_layer_parameters *p, const global float *in, position place, input_columns columns)
{
    const int y = under_tap(&p->window, 0, place.y, columns.tap_y);
    const int x = under_tap(&p->window, 1, place.x, columns.tap_x);
    if (place.image >= p->in.batch || columns.tap_y >= p->window.taps[0] || !is_inside(p->in, y, x))
        return 0;
    return load_quad(in + map_offset(p->in, place.image, y, x, columns.channel), p->in.channel_stride, columns.count);
}

#endif
