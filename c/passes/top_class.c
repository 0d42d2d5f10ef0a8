/* Turns a model's closing matmul and softmax into the `top_class` operator. */
#include "fused/top_class.h"
#include "passes/rewrite.h"

static bool only_scores_classes(const cr_layer *layer)
{
    enum { FEWEST_CLASSES = 32, MOST_CLASSES = 1 << 24 }; /* a float holds the class's number */
    return layer->kind == CR_LAYER_DENSE && layer->filter->shape.rank == 2 && !layer->residual.source &&
           layer->activation.kind == CR_IDENTITY && layer->channels >= FEWEST_CLASSES &&
           layer->channels <= MOST_CLASSES;
}

void cr_keep_top_class(cr_pass *pass, cr_node *softmax)
{
    const cr_block *main = &pass->graph->main;
    if (!cr_is(softmax, &cr_op_softmax) || main->result_count == 0)
        return;
    const cr_value *output = softmax->outputs[0];
    const int64_t axis = cr_attributes_int(&softmax->attributes, "axis", -1);
    if (cr_value_current(main->results[0]) != output || output->uses != 1 ||
        (axis != -1 && axis != output->shape.rank - 1))
        return;
    cr_node *scores = cr_sole_producer(softmax, softmax->inputs[0], &cr_op_fused_conv);
    if (!scores || scores->input_count > 1 || scores->output_count > 1 ||
        !only_scores_classes(cr_scoring_layer(scores)))
        return;
    scores->op = &cr_op_top_class;
    cr_node_bypass(softmax, softmax->inputs[0]);
}
