/* Turning a node into a layer. */
#ifndef CR_PASSES_LOWER_H
#define CR_PASSES_LOWER_H

#include "backends/cpu/layers.h"
#include "passes/rewrite.h"

/* A layer of this kind with a 1x1 window, which changes nothing yet. */
cr_layer cr_layer_new(cr_layer_kind kind, int64_t in_channels, int64_t channels);
/* Makes the node a chain of this one layer over `input`, and returns the layer. */
cr_layer *cr_become_layer(cr_pass *pass, cr_node *node, cr_layer layer, cr_value *input);

#endif
