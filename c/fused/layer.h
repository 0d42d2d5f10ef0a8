/* A layer: a convolution, a matmul with a constant matrix, or a per-channel scaling, with its epilogue.
 * Maps are channels-last; the two axes before the channels count as height and width whatever the rank. */
#ifndef CR_FUSED_LAYER_H
#define CR_FUSED_LAYER_H

#include "ops/nn/window.h"

typedef enum { CR_LAYER_DENSE, CR_LAYER_DEPTHWISE, CR_LAYER_SCALE } cr_layer_kind;

/* What is added to a layer's result. */
typedef struct {
    enum { CR_NO_RESIDUAL, CR_RESIDUAL_INPUT, CR_RESIDUAL_LAYER } source;
    int index;    /* of the node's input, or of an earlier layer */
    int shift[2]; /* an input is first upsampled by these powers of two, repeating pixels */
    bool last;    /* it is added after the activation, scale and shift */
} cr_residual;

typedef enum { CR_BY_GEMM, CR_BY_WINOGRAD, CR_BY_GEMV, CR_BY_DEPTHWISE, CR_BY_PIXELWISE } cr_algorithm;

/* The kernel applies what fits its registers. The rest is a second pass over the band, while that is still in cache. */
typedef struct {
    cr_epilogue in_registers, after_store;
    bool residual_in_registers;
    bool has_second_pass;
} cr_split_epilogue;

/* How the CPU computes a layer, which is settled once, at load. */
typedef struct {
    cr_algorithm algorithm;
    const cr_gemm_table *gemm;
    cr_winograd winograd; /* a filter with more taps than this form is the sum of parts that have as many */
    const void *weights;
    int64_t weight_bytes;
    int64_t matrix_bytes; /* from one group's, or one Winograd position's, packed matrix to the next */
    cr_split_epilogue epilogue;
} cr_packed_layer;

typedef struct {
    cr_layer_kind kind;
    cr_window window;
    int64_t in_channels, channels, groups;
    bool planar; /* the input is channels-first */

    /* A transposed convolution is an ordinary one that makes each phase of its stride as channels of their own,
     * which are then scattered to their pixels. `window` is then the transposed one's. */
    bool transposed;
    int64_t output_padding[2];

    int gate;        /* a scaling's input that has a factor for each image and channel, or 0 */
    float gate_bias; /* added to those factors */
    cr_residual residual;
    cr_activation activation;

    /* The filter's elements last only until it is packed. A `matrix` is [in, out]; any other filter is
     * [out, in / groups, height, width]. The arrays have a number for each channel, or are NULL. */
    cr_value *filter;
    bool matrix;
    double *filter_scale, *bias, *scale, *shift;

    /* Of a layer that runs in int8, or else NULL: what each of the filter's rows is a multiple of. It then rounds its
     * own input, to the levels that the model brings. */
    double *filter_step;
    cr_levels input_levels;

    cr_packed_layer packed; /* all zero if another back end took the layer */
} cr_layer;

/* A layer with a 1x1 window, which changes nothing yet. */
cr_layer cr_layer_new(cr_layer_kind kind, int64_t in_channels, int64_t channels);

/* The channels that the layer's filter makes: all phases of a transposed one. */
static inline int64_t cr_layer_filters(const cr_layer *layer)
{
    return layer->channels * (layer->transposed ? layer->window.stride[0] * layer->window.stride[1] : 1);
}

static inline int64_t cr_winograd_parts(const cr_layer *layer, int axis)
{
    return cr_ceil_div(layer->window.kernel[axis], layer->packed.winograd.taps);
}

/* The layer's rows are computed in groups of this many, counted from the top. */
static inline int64_t cr_layer_row_unit(const cr_layer *layer)
{
    return layer->packed.algorithm == CR_BY_WINOGRAD ? layer->packed.winograd.tile * layer->window.dilation[0] : 1;
}

/* The ordinary convolution that the layer performs. */
cr_window cr_layer_window(const cr_layer *layer);

static inline int64_t cr_layer_taps(const cr_layer *layer)
{
    const cr_window window = cr_layer_window(layer);
    return window.kernel[0] * window.kernel[1];
}

/* The weights of one output channel. */
static inline int64_t cr_filter_depth(const cr_layer *layer)
{
    return layer->in_channels / layer->groups * cr_layer_taps(layer);
}

/* Whether each output pixel, or block of phases, comes from the one input pixel at its place. */
bool cr_layer_is_pointwise(const cr_layer *layer);
/* Appends text such as "1x1 32>64 gelu". */
void cr_layer_describe(const cr_layer *layer, char *text, size_t capacity);

#endif
