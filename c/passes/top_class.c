/* Turns a model's closing product and softmax into the `top_class` operator. */
#include "backends/cpu/layers.h"
#include "passes/rewrite.h"

void cr_keep_top_class(cr_pass *pass, cr_node *node)
{
    enum { FEWEST_CLASSES = 32, MOST_CLASSES = 1 << 24 }; /* a float holds the class's number */
    const cr_block *main = &pass->graph->main;
    if (!cr_is(node, &cr_op_softmax) || main->result_count == 0 ||
        cr_value_current(main->results[0]) != node->outputs[0] || node->outputs[0]->uses != 1)
        return;
    const int64_t axis = cr_attributes_int(&node->attributes, "axis", -1);
    cr_node *product = cr_sole_producer(node, node->inputs[0], &cr_op_layers);
    if (!product || product->input_count > 1 || product->output_count > 1 ||
        (axis != -1 && axis != node->outputs[0]->shape.rank - 1))
        return;
    const cr_layer *layer = ((const cr_fused_conv *)product->fused)->layers;
    if (layer->kind != CR_LAYER_DENSE || layer->filter->shape.rank != 2 || layer->residual.source ||
        layer->activation.kind != CR_IDENTITY || layer->channels < FEWEST_CLASSES || layer->channels > MOST_CLASSES)
        return;
    product->op = &cr_op_top_class;
    cr_node_bypass(node, node->inputs[0]);
}
