/* Moves what follows a layer into its epilogue. */
#include "passes/fuse.h"
#include "ops/math/elementwise.h"

static bool fuse_either_side(cr_pass *pass, cr_node *node, cr_operand_fusion *fusion, int first_side)
{
    return fusion(pass, node, first_side) || fusion(pass, node, 1 - first_side);
}

static void fuse_arithmetic(cr_pass *pass, cr_node *node)
{
    if (fuse_either_side(pass, node, cr_fuse_constant, 0))
        return;
    if (cr_is(node, &cr_op_multiply))
        fuse_either_side(pass, node, cr_fuse_gate, 0);
    else if (cr_is(node, &cr_op_add) && !fuse_either_side(pass, node, cr_fuse_residual, 0))
        fuse_either_side(pass, node, cr_fuse_upsampled_sum, 1);
}

/* A layer's one channel lies the same way in both layouts, so its transpose is two views. */
static void view_single_channel(cr_pass *pass, cr_node *transpose)
{
    cr_value *map = transpose->inputs[0];
    cr_perm perm;
    if (!cr_is(map->producer, &cr_op_fused_conv) || cr_declared_channels(map) != 1 || map->shape.rank != 4 ||
        !cr_node_perm(transpose, &perm) || !cr_perm_equal(&perm, &cr_to_channels_first))
        return;
    cr_node *squeeze = cr_node_new(pass->graph, &cr_op_squeeze, transpose);
    cr_node_add_input(pass->graph, squeeze, map);
    cr_node_add_input(pass->graph, squeeze, cr_value_new_ints(pass->graph, &(int64_t){3}, 1));
    cr_value *plane = cr_node_add_output(pass->graph, squeeze, NULL);
    plane->dtype = map->dtype;
    plane->shape = CR_SHAPE(map->shape.dims[0], map->shape.dims[1], map->shape.dims[2]);
    cr_block_insert(transpose->parent, squeeze, transpose);
    cr_node_become(pass, transpose, &cr_op_unsqueeze, plane, cr_value_new_ints(pass->graph, &(int64_t){1}, 1));
}

void cr_fuse_epilogue(cr_pass *pass, cr_node *node)
{
    cr_activation activation;
    if (cr_is(node, &cr_op_batch_norm))
        cr_fuse_batch_norm(pass, node);
    else if (cr_node_activation(node, &activation))
        cr_fuse_activation(pass, node, activation);
    else if (cr_is(node, &cr_op_transpose))
        view_single_channel(pass, node);
    else if (cr_is(node, &cr_op_pool2d))
        cr_fuse_mean(pass, node);
    else if (cr_is_one_of(node, CR_OPS(&cr_op_add, &cr_op_subtract, &cr_op_multiply, &cr_op_divide)))
        fuse_arithmetic(pass, node);
}
