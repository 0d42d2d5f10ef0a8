/* What operators work out from their attributes and shapes. Back ends use it too, so that every device agrees on it. */
#ifndef CR_OPS_GEOMETRY_H
#define CR_OPS_GEOMETRY_H

#include "ops/nn/window.h"

typedef struct {
    cr_feature_map in;
    cr_window window;
    int64_t groups, channels, size[2]; /* the last two of the output */
    bool channels_last;
} cr_convolution;

typedef struct {
    cr_feature_map in, out;
    cr_window window;
    bool average, adaptive, exclusive;
} cr_pooling;

typedef enum { RESIZE_NEAREST, RESIZE_BILINEAR, RESIZE_BICUBIC } resize_method;

typedef struct {
    cr_feature_map in, out;
    resize_method method;
    bool align_corners, half_pixel;
    float ratio[2];
} cr_resizing;

typedef struct {
    const cr_call *call;
    cr_shape batch;
    cr_view x, y; /* over the batch axes */
    int64_t rows, depth, columns;
    int64_t x_row_stride, x_k_stride, y_k_stride, y_column_stride;
    int64_t parts, floats; /* into which each matmul's rows are split; of scratch for a thread */
    float *scratch;
} cr_matmul;

typedef struct {
    cr_shape shape;
    cr_view view;
} cr_tensor_part;

typedef struct {
    cr_shape space; /* the output's axes, then those summed over */
    int out_rank;
    cr_view views[CR_WALK_VIEWS];
} cr_einsum;

cr_status cr_read_convolution(const cr_call *call, cr_convolution *conv);
cr_status cr_read_pooling(const cr_call *call, cr_pooling *pool);
cr_status cr_read_resizing(const cr_call *call, cr_resizing *r);
cr_status cr_read_matmul(const cr_call *call, cr_matmul *p);
cr_status cr_read_part(const cr_call *call, int first, const char *dropped_name, cr_tensor_part *part);
cr_status cr_read_transpose(const cr_call *call, cr_shape *shape, cr_view *view);
cr_status cr_read_flip(const cr_call *call, cr_view *view);
cr_status cr_read_einsum(const cr_call *call, cr_einsum *plan);
cr_status cr_read_reduced_axes(const cr_call *call, bool reduced[CR_MAX_RANK]);
/* Of argmax or argmin. */
cr_status cr_read_extreme(const cr_call *call, cr_lines *lines, cr_shape *out);

#endif
