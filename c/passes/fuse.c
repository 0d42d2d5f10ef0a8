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

void cr_fuse_epilogue(cr_pass *pass, cr_node *node)
{
    cr_activation activation;
    if (cr_is(node, &cr_op_batch_norm))
        cr_fuse_batch_norm(pass, node);
    else if (cr_node_activation(node, &activation))
        cr_fuse_activation(pass, node, activation);
    else if (cr_is(node, &cr_op_pool2d))
        cr_fuse_mean(pass, node);
    else if (cr_is_one_of(node, CR_OPS(&cr_op_add, &cr_op_subtract, &cr_op_multiply, &cr_op_divide)))
        fuse_arithmetic(pass, node);
}
