/* The geometry that convolution, pooling and resampling share. Index 0 is the height and 1 the width. */
#ifndef CR_OPS_NN_WINDOW_H
#define CR_OPS_NN_WINDOW_H

#include "ops/op.h"

typedef struct {
    int64_t kernel[2], stride[2], dilation[2], before[2], after[2];
    bool same; /* the padding depends on the input's size */
} cr_window;

/* A rank-4 float32 tensor in either layout. Strides are in floats. */
typedef struct {
    float *data;
    int64_t batch, channels, size[2];
    int64_t batch_stride, channel_stride, stride[2];
    int64_t first_row; /* the one at `data` */
} cr_feature_map;

cr_feature_map cr_map_of(const cr_tensor *tensor, bool channels_last);
/* A tensor of any rank as [images, height, width, channels]. */
cr_feature_map cr_as_map(const cr_tensor *tensor);
cr_shape cr_map_shape(int64_t batch, int64_t channels, const int64_t size[2], bool channels_last);

static inline float *cr_map_at(const cr_feature_map *map, int64_t n, int64_t c, int64_t y, int64_t x)
{
    return map->data + n * map->batch_stride + c * map->channel_stride + (y - map->first_row) * map->stride[0] +
           x * map->stride[1];
}

/* Holds its numbers to their limits. */
cr_status cr_window_check(const cr_call *call, const cr_window *window);
/* Reads strides, dilations, paddings and padding_algorithm. */
cr_status cr_window_read(const cr_call *call, const int64_t kernel[2], cr_window *window);
/* Works out SAME padding, and how many places the window takes on an input of this size. */
cr_status cr_window_place(const cr_call *call, cr_window *window, const int64_t in[2], bool round_up, int64_t out[2]);
/* The same for a transposed convolution, whose output is also lengthened by `extra`. */
cr_status cr_window_place_transposed(const cr_call *call, cr_window *window, const int64_t in[2],
                                     const int64_t extra[2], int64_t out[2]);

static inline int64_t cr_window_extent(const cr_window *window, int axis)
{
    return (window->kernel[axis] - 1) * window->dilation[axis] + 1;
}

/* The rows, of an input of this height, that lie under the window at these places. */
cr_range cr_window_rows(const cr_window *window, cr_range places, int64_t height);

/* The i in [0, count) for which start + i * stride lies in [0, limit), as [*first, *end). */
void cr_indices_inside(int64_t start, int64_t stride, int64_t count, int64_t limit, int64_t *first, int64_t *end);

#endif
