/* Runs the passes in order, sweeping away dead nodes between them. */
#include "passes/passes.h"

#include "passes/rewrite.h"

static void rewrite_block(cr_pass *pass, cr_block *block, cr_rewrite *rewrite)
{
    CR_EACH_NODE(node, block) {
        cr_node_refresh(node);
        for (int i = 0; i < 2 && node->blocks[i]; i++)
            rewrite_block(pass, node->blocks[i], rewrite);
        if (pass->status == CORACLE_OK)
            rewrite(pass, node);
    }
}

static void sweep_block(cr_block *block)
{
    for (cr_node *node = block->last; node; node = node->previous) {
        bool needed = node->op->has_effect;
        for (int i = 0; i < node->output_count; i++)
            needed |= node->outputs[i]->uses > 0;
        for (int i = 0; i < 2 && node->blocks[i]; i++)
            sweep_block(node->blocks[i]);
        if (needed)
            continue;
        for (int i = 0; i < node->input_count; i++)
            cr_drop_use(node->inputs[i]);
        cr_node_remove(node);
    }
}

static void sweep(cr_graph *graph)
{
    cr_graph_count_uses(graph);
    sweep_block(&graph->main);
}

cr_status cr_optimize(cr_graph *graph, int passes, const cr_instruction_set *set, cr_context *context)
{
    static const struct {
        int flag;
        cr_rewrite *rewrite;
    } order[] = {
        {CR_PASS_SIMPLIFY, cr_simplify},
        {CR_PASS_SIMPLIFY, cr_hoist_from_loop},
        {CR_PASS_INT8, cr_rewrite_quantizer},
        {CR_PASS_ACTIVATIONS, cr_recognize_activation},
        {CR_PASS_LAYOUT, cr_choose_layout},
        {CR_PASS_SIMPLIFY, cr_simplify}, /* again, for the constants that the layout transposed */
        {CR_PASS_ATTENTION, cr_fuse_attention},
        {CR_PASS_LOWER, cr_lower},
        {CR_PASS_INT8, cr_choose_int8},
        {CR_PASS_FUSE, cr_fuse_epilogue},
        {CR_PASS_TOP_CLASS, cr_keep_top_class},
        {CR_PASS_JOIN, cr_join_convs},
        {CR_PASS_DEFER, cr_defer_maps},
    };
    cr_pass pass = {graph, context, set, CORACLE_OK};
    sweep(graph);
    for (size_t i = 0; i < CR_COUNT(order); i++) {
        if (passes & order[i].flag) {
            rewrite_block(&pass, &graph->main, order[i].rewrite);
            CR_TRY(pass.status);
            sweep(graph);
        }
    }
    return CORACLE_OK;
}

cr_status cr_settle_weights(cr_graph *graph, const cr_instruction_set *set, cr_context *context)
{
    CR_TRY(cr_pack_layers(&(cr_pass){graph, context, set, CORACLE_OK}));
    cr_storage_release(&context->scratch, NULL);
    for (int i = 0; i < graph->value_count; i++) {
        cr_constant *constant = graph->values[i]->constant;
        if (constant && graph->values[i]->uses > 0)
            CR_TRY(cr_constant_load_by(context->team, constant, context->err));
        else if (constant)
            cr_constant_unload(constant);
    }
    return CORACLE_OK;
}
