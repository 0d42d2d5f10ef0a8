/* What the host and the kernels both know. This file is C and OpenCL C at once, so its structs hold only 32-bit
 * numbers, which the two lay out alike. Strides are in elements. In a pair, index 0 is the height and 1 the width. A
 * quad is four neighbouring elements, usually channels of one pixel, and is what most work-items compute. */
#ifndef CR_BACKENDS_OPENCL_KERNELS_PARAMETERS_H
#define CR_BACKENDS_OPENCL_KERNELS_PARAMETERS_H

enum {
    CR_CL_MAX_RANK = 9,
    CR_CL_SLICE = 16,          /* the terms of each sum that gemm.cl brings into local memory at a time */
    CR_CL_GEMV_QUADS = 4,      /* that a work-group of gemv.cl makes */
    CR_CL_MEAN_QUADS = 8,      /* that a work-group of mean.cl averages */
    CR_CL_TRANSPOSE_SIDE = 32, /* of the square that a work-group of transpose.cl turns */
    CR_CL_BLOCKS = 8,          /* that one launch of blocks.cl moves */
    CR_CL_MOST_RANKED = 1024   /* the largest k of top_k.cl */
};

/* GPUs have no instruction for integer division, so n / value is (mul_hi(n, multiplier) + n) >> shift. */
typedef struct {
    unsigned multiplier;
    int shift, value;
} cl_divisor;

/* A shape, listed from its innermost axis, which has `count` places. */
typedef struct {
    int rank, count;
    cl_divisor dims[CR_CL_MAX_RANK];
} cl_space;

/* Where each place of a space lies in a buffer. */
typedef struct {
    int offset, strides[CR_CL_MAX_RANK];
} cl_view;

typedef struct {
    int batch, channels, size[2];
    int batch_stride, channel_stride, stride[2];
    int halves; /* its elements are stored in half precision */
} cl_map;

/* Numbers the quads of a batch of maps, or their pixels if `quads` is 1. */
typedef struct {
    cl_divisor quads, width, height;
} cl_numbering;

typedef struct {
    int taps[2], stride[2], dilation[2], before[2];
} cl_window;

/* The types that a kernel may be told as it runs. */
enum { CR_CL_FLOAT32, CR_CL_UINT8, CR_CL_INT8, CR_CL_INT32, CR_CL_INT64 };

/* What kernels have to tell the host. All zero is nothing. */
typedef struct {
    int overflowed;                 /* a result was too large for half precision */
    int failed_operation;           /* counted from 1 */
    unsigned index_low, index_high; /* the index that it could not use, */
    int extent;                     /* and what that had to be below */
} cl_report;

/* ---- Moving elements. A unit is as many of them as can move in one access. ---- */

typedef struct {
    cl_space space;
    cl_view from;
    int unit_bytes;
} cl_copy_parameters;

typedef struct {
    cl_space matrices;
    cl_view to, from;
    int rows, columns; /* of the output */
    int to_row_stride, from_column_stride;
    cl_divisor tiles_across, tiles_down;
} cl_transpose_parameters;

/* Dense matrices, which are also blocks of columns side by side in a whole one. */
typedef struct {
    int count;
    cl_divisor columns;     /* of all the blocks */
    int ends[CR_CL_BLOCKS]; /* of each among those */
    int first_column, whole_columns;
    int splits; /* the whole is read, and not written */
    int unit_bytes;
} cl_blocks_parameters;

/* out[outer, set, inner] is in[outer, the set's coordinates, inner]. */
typedef struct {
    int count;
    cl_divisor inner, sets;
    int coordinates, extents[CR_CL_MAX_RANK];
    int index_type, wraps; /* a negative index counts from the end */
    int has_blank, blank;  /* an index that gives zeros */
    int unit_bytes, operation;
} cl_gather_parameters;

/* ---- Element by element ---- */

typedef struct {
    cl_view view;
    int type;
} cl_operand;

/* The innermost axis of the space counts the quads of `length` elements. */
#define CR_CL_ELEMENTWISE_PARAMETERS(count)                                                                            \
    struct {                                                                                                           \
        cl_space space;                                                                                                \
        int length;                                                                                                    \
        cl_view out;                                                                                                   \
        cl_operand inputs[count];                                                                                      \
    }

typedef struct {
    cl_space space;
    cl_operand x, y;
    int out_type, operation;
} cl_integer_parameters;

/* ---- Matrix products ---- */

/* Some matrices of `rows` by `columns`, each element a sum of `depth` terms, which may be split among work-groups. */
typedef struct {
    int matrices, depth, columns;
    cl_divisor rows, quads; /* in a row */
    cl_divisor tiles_across, tiles_down, splits;
    int split_depth;
} cl_gemm;

/* A layer's weights are one buffer:
 *
 *     | factor | bias | scale | shift | matrix of group 0 | matrix of group 1 | ...
 *
 * A matrix has a column for each filter. A dense layer's has a row for each tap and input channel, the channels
 * varying faster and padded to whole quads; any other has a row for each tap. The four arrays of floats have a row for
 * each group. Rows are padded to whole quads, with zeros. In reduced precision a large layer's matrices are
 * halves, and each filter is stored over its factor, which keeps it within their range. */
typedef struct {
    int array_length, rows, row_stride;
    int filters, group_inputs; /* of one group */
    int halves;
} cl_weight_layout;

enum { CR_CL_NO_RESIDUAL, CR_CL_RESIDUAL_BEFORE_ACTIVATION, CR_CL_RESIDUAL_LAST };

typedef struct {
    cl_gemm gemm;
    cl_map in, out, residual;
    cl_window window;
    cl_weight_layout weights;
    cl_numbering places; /* of the window */
    cl_divisor rows_per_tap, taps_across;
    int transposed, phases_down, crop[2];
    cl_divisor phases_across, phase_channels;
    int residual_order, repeats_residual, residual_shift[2];
    int has_gate, gate_image_stride;
    float gate_bias;
    int activation;
    float a, b;
} cl_layer_parameters;

typedef struct {
    cl_layer_parameters layer;
    cl_numbering strips; /* of as many pixels as a work-item makes */
} cl_depthwise_parameters;

/* A batch of matrices. */
typedef struct {
    cl_view starts;
    int row_stride, column_stride;
} cl_matrices;

/* out = scale * x y + added */
typedef struct {
    cl_gemm gemm;
    cl_space batch;
    cl_matrices out, x, y, added;
    int has_added;
    float scale;
} cl_matmul_parameters;

/* ---- Maps ---- */

typedef struct {
    cl_map in, out;
    cl_numbering numbering;
    cl_window window;
    int groups, transposed;
} cl_convolution_parameters;

typedef struct {
    cl_map in, out;
    cl_numbering numbering;
    cl_window window;
    int average, adaptive, exclusive;
} cl_pool_parameters;

/* Each image's pixels are summed in `parts`, which become the pixels of the output. */
typedef struct {
    cl_map in;
    cl_divisor tiles_across, parts;
    int part_pixels, out_halves;
    float factor;
} cl_mean_parameters;

typedef struct {
    cl_map in, out;
    cl_numbering numbering;
    int taps; /* along each axis: 1 for nearest, 2 for bilinear and 4 for bicubic */
    int half_pixel, rounds_to_nearest;
    float ratio[2];
} cl_resize_parameters;

enum { CR_CL_OUTSIDE_ZEROS, CR_CL_OUTSIDE_BORDER, CR_CL_OUTSIDE_REFLECTION };

typedef struct {
    cl_map in;
    cl_divisor pixels, quads; /* of the output */
    int nearest, outside, align_corners;
} cl_grid_sample_parameters;

/* ---- Rows ---- */

/* A row is the elements that go into one result, such as a sum or a softmax. It lies in runs of evenly spaced elements,
 * and the runs are evenly spaced too. */
typedef struct {
    cl_space space; /* a place for each row */
    cl_view starts;
    int length;
    cl_divisor run;
    int stride, run_stride;
    int item_shift; /* 2 to this power is the number of work-items that share a row */
} cl_rows;

typedef struct {
    cl_rows rows;
    cl_divisor groups;         /* the rows of one image */
    cl_divisor channel_length; /* the neighbouring elements of a row that share a scale and a shift */
    cl_divisor group_channels;
    int has_scale, has_shift;
    float epsilon;
} cl_norm_parameters;

typedef enum { CR_CL_SUM, CR_CL_PRODUCT, CR_CL_MAXIMUM, CR_CL_MINIMUM } cl_fold;

typedef struct {
    cl_rows rows;
    int fold;
    float divisor;
} cl_reduce_parameters;

typedef struct {
    cl_rows rows;
    float sign; /* -1 for the smallest */
    int out_type;
} cl_extreme_parameters;

typedef struct {
    cl_rows in, out;
    int largest;
} cl_top_k_parameters;

#endif
