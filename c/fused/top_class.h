/* The likeliest class of a softmax over a wide matmul, and its probability: [..., inputs] to [..., 2]. The node has a
 * cr_fused_conv of one layer in `fused`. */
#ifndef CR_FUSED_TOP_CLASS_H
#define CR_FUSED_TOP_CLASS_H

#include "fused/fused_conv.h"

extern const cr_op cr_op_top_class;

static inline const cr_layer *cr_scoring_layer(const cr_node *node)
{
    return ((const cr_fused_conv *)node->fused)->layers;
}

#endif
