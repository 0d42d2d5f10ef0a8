/* The ways in which what follows a layer moves into it. */
#ifndef CR_PASSES_FUSE_H
#define CR_PASSES_FUSE_H

#include "passes/lower.h"

/* Each of these is for a node of two operands, of which `side` is the layer's, and says whether it fused the node. */
typedef bool cr_operand_fusion(cr_pass *pass, cr_node *node, int side);

/* fuse_affine.c */
cr_rewrite cr_fuse_batch_norm;
cr_operand_fusion cr_fuse_constant;
void cr_fuse_activation(cr_pass *pass, cr_node *node, cr_activation activation);

/* fuse_maps.c */
cr_operand_fusion cr_fuse_residual, cr_fuse_upsampled_sum, cr_fuse_gate;
cr_rewrite cr_fuse_mean;

#endif
