/* What the passes need to know about operators on one tensor. */
#ifndef CR_OPS_UNARY_H
#define CR_OPS_UNARY_H

#include "ops/op.h"

/* Whether the node is one of the kernels' activations, with all of its parameters constant. */
bool cr_node_activation(const cr_node *node, cr_activation *activation);

#endif
