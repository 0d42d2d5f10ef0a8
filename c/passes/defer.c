/* Makes a map just before its only reader, where making it frees no memory. Steps must be neighbours to stream, and a
 * feature pyramid makes all of its levels before it reads any. */
#include "fused/fused_conv.h"
#include "passes/rewrite.h"

enum { LONGEST_DEFERRED_CHAIN = 8 }; /* which keeps the pass linear */

/* As far as can be told without shapes: resizing is taken to enlarge. */
static bool makes_no_smaller_map(const cr_node *node)
{
    if (cr_is_one_of(node, CR_OPS(&cr_op_nearest_interp, &cr_op_bilinear_interp)))
        return true;
    if (!cr_is(node, &cr_op_fused_conv) || node->output_count > 1)
        return false;
    const cr_fused_conv *conv = node->fused;
    const cr_shape *shape = &node->outputs[0]->shape;
    const bool is_map = shape->rank == 4 && (shape->dims[1] != 1 || shape->dims[2] != 1);
    return is_map && cr_layer_is_pointwise(conv->layers) &&
           conv->layers[conv->count - 1].channels >= conv->layers[0].in_channels;
}

static void defer_inputs(cr_node *reader, int chain)
{
    for (int i = 0; i < reader->input_count && chain < LONGEST_DEFERRED_CHAIN; i++) {
        const cr_value *input = reader->inputs[i];
        cr_node *writer = input && input->uses == 1 ? input->producer : NULL;
        if (!writer || writer->parent != reader->parent || !makes_no_smaller_map(writer))
            continue;
        cr_node_remove(writer);
        cr_block_insert(reader->parent, writer, reader);
        defer_inputs(writer, chain + 1);
    }
}

void cr_defer_maps(cr_pass *pass, cr_node *node)
{
    (void)pass;
    if (node->op->spatial.row_unit)
        defer_inputs(node, 0);
}
