/* What the host and the kernels both know. This file is C and OpenCL C at once, so its structs hold only ints and
 * floats, which the two lay out alike. Strides are in elements. In a pair, index 0 is the height and 1 the width. */
#ifndef CR_BACKENDS_OPENCL_KERNELS_PARAMETERS_H
#define CR_BACKENDS_OPENCL_KERNELS_PARAMETERS_H

enum {
    CR_CL_GROUP = 256, /* work-items in a work-group, for every kernel */
    CR_CL_MAX_RANK = 9,
    CR_CL_DENSE_DEPTH = 16, /* the terms of each sum that dense.cl brings into local memory at a time */
    CR_CL_MATMUL_ROWS = 16, /* of the tile that a group of matmul.cl makes, */
    CR_CL_MATMUL_COLUMNS = 64,
    CR_CL_MEAN_CHANNELS = 16 /* that a group of mean.cl averages */
};

typedef struct {
    int batch, channels, size[2];
    int batch_stride, channel_stride, stride[2];
} cl_map;

typedef struct {
    int taps[2], stride[2], dilation[2], before[2];
} cl_window;

/* Where each element of a shape lies. Axes are listed from the innermost. With none, element i lies at offset + i. */
typedef struct {
    int rank, offset, dims[CR_CL_MAX_RANK], strides[CR_CL_MAX_RANK];
} cl_view;

typedef struct {
    cl_view to, from;
    int count;
} cl_copy_parameters;

/* With a view for each input, broadcast to the output's shape. */
#define CR_CL_ELEMENTWISE_PARAMETERS(inputs)                                                                           \
    struct {                                                                                                           \
        int count;                                                                                                     \
        cl_view views[inputs];                                                                                         \
    }

/* A layer's weights are one buffer:
 *
 *     | bias | scale | shift | matrix of group 0 | matrix of group 1 | ...
 *
 * A matrix has a column for each filter. A dense layer's has a row for each tap and input channel, the channels
 * varying faster and padded to whole quads; any other has a row for each tap. All padding is zeros. */
typedef struct {
    int array_length; /* of each of bias, scale and shift */
    int rows, row_stride;
    int filters, input_quads; /* of one group */
} cl_weight_layout;

enum { CR_CL_NO_RESIDUAL, CR_CL_RESIDUAL_BEFORE_ACTIVATION, CR_CL_RESIDUAL_LAST };

typedef struct {
    cl_map in, out, residual;
    cl_window window;
    cl_weight_layout weights;
    int grid[2]; /* the places of the window */
    int transposed, phases[2], crop[2];
    int residual_order, residual_shift[2];
    int has_gate, gate_image_stride;
    float gate_bias;
    float a, b; /* of the activation */
} cl_layer_parameters;

typedef struct {
    cl_map in, out;
    cl_window window;
    int groups, transposed;
} cl_convolution_parameters;

typedef struct {
    cl_view x_matrices, y_matrices; /* where each matrix of the batch begins */
    int rows, depth, columns;
    int x_row_stride, x_k_stride, y_k_stride, y_column_stride;
} cl_matmul_parameters;

typedef struct {
    cl_map in, out;
    cl_window window;
    int average, adaptive, exclusive;
} cl_pool_parameters;

typedef struct {
    cl_map in, out;
    int taps; /* along each axis: 1 for nearest, 2 for bilinear and 4 for bicubic */
    int half_pixel, rounds_to_nearest;
    float ratio[2];
} cl_resize_parameters;

/* A row is the elements that one softmax or norm covers. It lies in runs, which alternate with those of other rows.
 * With `interleaved` 2, `run` 3 and `length` 6:
 *
 *     0 0 0 1 1 1 0 0 0 1 1 1 2 2 2 3 3 3 2 2 2 3 3 3
 */
typedef struct {
    int count, length, run, interleaved;
    int items_per_row;
} cl_rows;

typedef struct {
    cl_rows rows;
    int groups;         /* the rows of one image */
    int channel_length; /* the neighbouring elements of a run that share a scale and a shift */
    int has_scale, has_shift;
    float epsilon;
} cl_norm_parameters;

#endif
