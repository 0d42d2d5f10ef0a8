/* Moves matmuls that are the same in every round out of a loop, as a decoder's projection of its encoder's features
 * is. They then run even if the loop does not, so only operators that cannot fail on their elements are moved. */
#include "passes/rewrite.h"

static bool comes_from_outside(const cr_value *value, const cr_block *body)
{
    return !value || value->constant || (value->producer && value->producer->parent != body);
}

void cr_hoist_from_loop(cr_pass *pass, cr_node *loop)
{
    (void)pass;
    if (!cr_is(loop, &cr_op_while))
        return;
    cr_block *body = loop->blocks[0];
    CR_EACH_NODE(node, body) {
        bool invariant = cr_is(node, &cr_op_matmul) || cr_is(node, &cr_op_conv2d) || cr_is(node, &cr_op_transpose);
        for (int i = 0; invariant && i < node->input_count; i++)
            invariant = comes_from_outside(node->inputs[i], body);
        if (invariant) {
            cr_node_remove(node);
            cr_block_insert(loop->parent, node, loop);
        }
    }
}
