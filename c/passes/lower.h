/* Turning a node into a layer, and changing that layer. */
#ifndef CR_PASSES_LOWER_H
#define CR_PASSES_LOWER_H

#include "fused/fused_conv.h"
#include "passes/rewrite.h"

/* Makes the node a fused convolution of this one layer over `input`, and returns the layer. */
cr_layer *cr_become_layer(cr_pass *pass, cr_node *node, cr_layer layer, cr_value *input);

/* The rest is for the passes between lowering and joining, when every fused convolution has one layer. */

/* The layer that computes `value` for `reader` alone, and so may change. NULL if there is none. */
cr_layer *cr_open_layer(const cr_node *reader, const cr_value *value);
/* The producer of `value` now does the work of `node` too, and takes its place. */
void cr_absorb_into_producer(cr_node *node, const cr_value *value);
/* The channels of a float32 map, or -1 if they are not declared. */
int64_t cr_declared_channels(const cr_value *value);

#endif
