/* The `layers` operator, in which the optimised graph does nearly all of its arithmetic.
 *
 * A layer is a convolution, a product with a constant matrix, or a per-channel scaling, with what follows it fused in.
 * A node holds a chain of layers and takes a band of pixels through all of them while it is in cache, so the maps
 * between them never exist whole. Only the first layer may look at a pixel's neighbours.
 *
 * Tensors are channels-last; the two axes before the channels count as height and width whatever the rank. Input 0
 * feeds the first layer. Output 1, if there is one, is the mean of output 0 over height and width. */
#ifndef CR_BACKENDS_CPU_LAYERS_H
#define CR_BACKENDS_CPU_LAYERS_H

#include "ops/nn/window.h"

enum { CR_MAX_LAYERS = 6 };

typedef enum {
    CR_LAYER_DENSE,
    CR_LAYER_DEPTHWISE,
    CR_LAYER_SCALE,
    /* Chosen for a dense layer when its weights are packed: */
    CR_LAYER_WINOGRAD,
    CR_LAYER_GEMV
} cr_layer_kind;

typedef struct {
    enum { CR_NO_RESIDUAL, CR_RESIDUAL_INPUT, CR_RESIDUAL_LAYER } source;
    int index;    /* of the node's input, or of an earlier layer */
    int shift[2]; /* an input is first enlarged by these powers of two, repeating pixels */
    bool last;    /* it is added after the activation, scale and shift */
} cr_residual;

typedef struct {
    cr_layer_kind kind;
    cr_window window;
    int64_t in_channels, channels, groups;
    bool planar; /* the input is channels-first */

    /* A transposed convolution is an ordinary one that makes each phase of its stride as channels of their own,
     * which are then spread out into pixels. `window` is then the transposed one's. */
    bool transposed;
    int64_t output_padding[2];

    int gate;        /* a scaling's input that has a factor for each image and channel, or 0 */
    float gate_bias; /* added to those factors */
    cr_residual residual;
    cr_activation activation;

    /* Until packed. A `matrix` is [in, out]; otherwise the filter is [out, in / groups, height, width].
     * The arrays have a number for each channel, or are NULL. */
    cr_value *filter;
    bool matrix;
    double *filter_scale, *bias, *scale, *shift;

    /* Once packed. */
    const float *weights;
    int64_t weight_count;
    cr_winograd winograd; /* or all zero. A filter with more taps than the form is the sum of parts that have as many */
    cr_epilogue epilogue;
} cr_layer;

typedef struct {
    int count;
    cr_layer *layers;
} cr_fused_conv;

/* The channels that the layer's filter makes: all phases of a transposed one. */
static inline int64_t cr_layer_filters(const cr_layer *layer)
{
    return layer->channels * (layer->transposed ? layer->window.stride[0] * layer->window.stride[1] : 1);
}

static inline int64_t cr_winograd_parts(const cr_layer *layer, int axis)
{
    return cr_ceil_div(layer->window.kernel[axis], layer->winograd.taps);
}

/* The rows that a band's height must be a multiple of, but for the last band's. */
static inline int64_t cr_layer_row_unit(const cr_layer *layer)
{
    return layer->kind == CR_LAYER_WINOGRAD ? layer->winograd.tile * layer->window.dilation[0] : 1;
}

/* The ordinary convolution that the layer performs. */
cr_window cr_layer_window(const cr_layer *layer);
/* Whether each output pixel, or block of phases, comes from the one input pixel at its place. */
bool cr_layer_is_pointwise(const cr_layer *layer);
/* The input whose memory the output may take, or -1. */
int cr_chain_overwritable_input(const cr_fused_conv *chain);
/* Such as "depthwise 3x3 32 + 1x1 32>64 gelu". */
void cr_chain_describe(const cr_fused_conv *chain, char *text, size_t capacity);

/* ---- Packing (layer_weights.c) ---- */

/* Settles the layer's kind and `weight_count`, and returns how many floats its per-channel arrays take. */
int64_t cr_layer_plan_packing(cr_layer *layer, const cr_kernels *kernels);
void cr_layer_pack_epilogue(cr_layer *layer, float *arrays);
/* Reads the filter piece by piece through `buffer`. */
cr_status cr_layer_pack_weights(cr_layer *layer, const cr_kernels *kernels, float *memory, cr_storage *buffer,
                                cr_error *err);
/* Floats from one group's, or one Winograd position's, packed matrix to the next. */
int64_t cr_layer_matrix_floats(const cr_layer *layer, const cr_kernels *kernels);

/* ---- Running one band (layer_bands.c) ---- */

/* Whole rows, or part of one row: either way, consecutive pixels. */
typedef struct {
    int64_t image, y, rows, x, columns;
    int64_t first_channel, channels; /* of the filter's */
    cr_prefetch_list *prefetch;      /* what the band after it will touch */
} cr_band;

typedef struct {
    float *data;
    int64_t pitch;
} cr_pixels;

/* A layer with the sizes of one run. */
typedef struct {
    const cr_layer *layer;
    const cr_kernels *kernels;
    cr_window window;  /* with its padding settled */
    cr_feature_map in; /* the data and steps are set for the first layer only */
    int64_t grid[2];   /* the places of the window */
    int64_t size[2];   /* of the output: the grid, unless transposed */
    int64_t crop[2];   /* what a transposed layer's padding takes from the top and left */
} cr_placed_layer;

/* Any rank as [images, height, width, channels]. */
cr_feature_map cr_as_map(const cr_tensor *tensor);
cr_status cr_place_first_layer(const cr_call *call, cr_placed_layer *placed);

/* The scratch floats that cr_layer_run needs for a band of this size. */
int64_t cr_layer_scratch(const cr_placed_layer *placed, int64_t rows, int64_t columns);
/* Computes a band of the grid into `out`, which is at the band's first pixel, as `residual` is. So is `in` for a
 * pointwise layer; any other reads `placed->in`. */
void cr_layer_run(const cr_placed_layer *placed, const cr_band *band, cr_pixels in, cr_pixels out, cr_pixels residual,
                  const float *gate, float *scratch);

/* layer_winograd.c: the same for that kind of layer. */
int64_t cr_winograd_scratch(const cr_layer *layer, int64_t rows, int64_t columns);
void cr_winograd_run(const cr_placed_layer *placed, const cr_band *band, cr_pixels out, const cr_epilogue *epilogue,
                     float *scratch);

#endif
