/* The fused convolution, in which the optimised graph does nearly all of its arithmetic.
 *
 * It is a few layers in a row, of which only the first may look at a pixel's neighbours. So a band of pixels can go
 * through all of them while it is in cache, and the maps between them never exist whole. Input 0 feeds the first layer,
 * and the others are residuals and gates. Output 1, if there is one, is the mean of output 0 over height and width;
 * where the rows are made in turns, those go from the top, and it is ready after the last. */
#ifndef CR_FUSED_FUSED_CONV_H
#define CR_FUSED_FUSED_CONV_H

#include "fused/layer.h"

enum { CR_MAX_LAYERS = 6 };

/* What the node has in `fused`. */
typedef struct {
    int count;
    cr_layer *layers;
} cr_fused_conv;

extern const cr_op cr_op_fused_conv;

/* The input whose memory the output may take, or -1. */
int cr_fused_conv_overwritable_input(const cr_fused_conv *conv);
/* Appends text such as "depthwise 3x3 32 + 1x1 32>64 gelu". */
void cr_fused_conv_describe(const cr_fused_conv *conv, char *text, size_t capacity);

/* A layer with the sizes of one run. */
typedef struct {
    const cr_layer *layer;
    const cr_kernels *kernels;
    cr_window window;  /* with its padding settled */
    cr_feature_map in; /* the data and strides are set for the first layer only */
    int64_t grid[2];   /* the places of the window */
    int64_t size[2];   /* of the output: the grid, unless transposed */
    int64_t crop[2];   /* what a transposed layer's padding takes from the top and left */
} cr_placed_layer;

/* A fused convolution with the sizes of one run. */
typedef struct {
    const cr_call *call;
    int count;
    cr_placed_layer layers[CR_MAX_LAYERS];
    /* Where the first layer's result has one image, row or column, a gate or residual may have more. The layer is then
     * placed with the larger extent, and computes its one for each. */
    struct {
        bool images, rows, columns;
    } broadcast;
} cr_placed_conv;

static inline const cr_placed_layer *cr_last_layer(const cr_placed_conv *conv)
{
    return &conv->layers[conv->count - 1];
}

static inline bool cr_is_broadcast(const cr_placed_conv *conv)
{
    return conv->broadcast.images || conv->broadcast.rows || conv->broadcast.columns;
}

/* Places every layer on the call's inputs, and checks that they fit. */
cr_status cr_place_fused_conv(const cr_call *call, cr_placed_conv *conv);
/* Whether the layer adds an input that is smaller than its output, and whose pixels must be repeated. */
bool cr_repeats_residual(const cr_call *call, const cr_placed_layer *placed);
/* The rows of the first layer's grid that these rows of the output come from. */
cr_range cr_grid_rows(const cr_placed_conv *conv, cr_range output_rows);

#endif
