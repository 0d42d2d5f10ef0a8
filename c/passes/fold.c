/* Computes what depends on constants alone. */
#include "ops/nn/quantization.h"
#include "passes/rewrite.h"

/* A result much larger than its inputs is cheaper to make again than to keep. */
enum { FOLDED_GROWTH = 4, FOLDED_ALLOWANCE = 1 << 20 };

static void fold_view(cr_pass *pass, const cr_node *node, cr_constant *result)
{
    const cr_constant *source = node->inputs[0]->constant;
    if (!source->owned.tensor.data) { /* it can stay in the file */
        result->source = source->source;
        result->offset = source->offset;
        result->form = source->form;
        result->levels = source->levels;
    } else if ((pass->status = cr_owned_reserve(&result->owned, &pass->graph->budget, pass->context->err)) ==
               CORACLE_OK) {
        cr_copy_elements(&result->owned.tensor, 0, &source->owned.tensor, 0, source->owned.tensor.count);
    }
}

static bool dequantizes_levels_in_file(const cr_node *node)
{
    const cr_value *x = cr_is_quantizer(node) ? node->inputs[0] : NULL;
    return x && x->dtype == CORACLE_INT8 && x->uses == 1 && !x->constant->owned.tensor.data && node->output_count == 1;
}

/* Quantised weights can stay in the file too, and be scaled as they are read. */
static bool fold_dequantizing(cr_pass *pass, const cr_call *call, cr_constant *result)
{
    const cr_quantizer q = cr_quantizer_of(call);
    const cr_tensor *x = call->in[0], *scales = call->in_count > 1 ? call->in[1] : NULL;
    if (q.quantizes || !q.dequantizes || !scales || x->count == 0)
        return false;
    float *copy = CR_NEW(&pass->graph->arena, float, scales->count);
    for (int64_t i = 0; i < scales->count; i++)
        copy[i] = (float)cr_get_real(scales, i);
    const int64_t run = q.axis < 0 ? x->count : cr_lines_along(&x->shape, (int)q.axis).inner;
    result->source = call->node->inputs[0]->constant->source;
    result->offset = call->node->inputs[0]->constant->offset;
    result->form = CR_STORED_LEVELS;
    result->levels = (cr_level_scales){copy, scales->count, run, q.high};
    return true;
}

/* Folding is never needed, so it keeps to half of what the load may allocate. Arithmetic counts as bytes do. */
static bool afford_folding(cr_pass *pass, const cr_call *call, int64_t input_bytes)
{
    int64_t output_bytes = 0;
    for (int i = 0; i < call->out_count; i++)
        output_bytes = cr_size_add(output_bytes, cr_tensor_bytes(call->out[i]));
    cr_budget *budget = &pass->graph->budget;
    const int64_t cost = cr_size_add(output_bytes, cr_size_add(input_bytes / 4, cr_truncate(call->flops)));
    if (output_bytes > FOLDED_ALLOWANCE + FOLDED_GROWTH * input_bytes || cost > budget->limit / 2 - budget->used)
        return false;
    budget->used += cost;
    return true;
}

/* A node that fails is left to fail when it is run, where its message has more to say. */
static bool evaluate(cr_pass *pass, cr_node *node)
{
    cr_arena *arena = &pass->graph->arena;
    cr_context context = {.scratch = pass->context->scratch};
    cr_call call = {node,
                    &node->attributes,
                    &context,
                    CR_NEW(arena, const cr_tensor *, node->input_count),
                    CR_NEW(arena, cr_tensor *, node->output_count),
                    node->input_count,
                    .out_count = node->output_count};
    const bool dequantizes = dequantizes_levels_in_file(node);
    int64_t input_bytes = 0;
    for (int i = 0; i < node->input_count; i++) {
        cr_value *input = node->inputs[i];
        if (!input)
            continue;
        call.in[i] =
            i == 0 && (node->op->view || dequantizes) ? &input->constant->owned.tensor : cr_elements(pass, input);
        input_bytes += cr_tensor_bytes(&input->constant->owned.tensor);
    }
    for (int i = 0; i < node->output_count; i++) {
        node->outputs[i]->constant = CR_NEW(arena, cr_constant, 1);
        call.out[i] = &node->outputs[i]->constant->owned.tensor;
    }
    bool done = pass->status == CORACLE_OK && cr_call_infer(&call) == CORACLE_OK;
    if (done && node->op->view) {
        fold_view(pass, node, node->outputs[0]->constant);
        return true;
    }
    if (done && dequantizes && fold_dequantizing(pass, &call, node->outputs[0]->constant))
        return true;
    if (done && dequantizes)
        done = cr_elements(pass, node->inputs[0]) != NULL;
    if (!done || !afford_folding(pass, &call, input_bytes))
        return false;
    context.budget = (cr_budget){context.scratch.size, .limit = pass->graph->budget.limit / 2};
    cr_status status = CORACLE_OK;
    for (int i = 0; status == CORACLE_OK && i < node->output_count; i++)
        status = cr_owned_reserve((cr_owned *)call.out[i], NULL, NULL);
    if (status == CORACLE_OK)
        status = cr_call_run(&call);
    pass->context->scratch = context.scratch;
    if (status == CORACLE_OUT_OF_MEMORY && context.budget.refusals == 0) /* the graph must not depend on luck */
        longjmp(*arena->exhausted, 1);
    return status == CORACLE_OK;
}

bool cr_fold_constants(cr_pass *pass, cr_node *node)
{
    if (!node->op->infer || node->op->has_effect)
        return false;
    for (int i = 0; i < node->input_count; i++)
        if (node->inputs[i] && !node->inputs[i]->constant)
            return false;
    bool done = evaluate(pass, node);
    for (int i = 0; i < node->output_count; i++) {
        cr_value *output = node->outputs[i];
        if (done) {
            output->producer = NULL;
            output->dtype = output->constant->owned.tensor.dtype;
            output->shape = output->constant->owned.tensor.shape;
        } else {
            cr_constant_unload(output->constant);
            output->constant = NULL;
        }
    }
    for (int i = 0; done && i < node->input_count; i++)
        cr_drop_use(node->inputs[i]);
    if (done)
        cr_node_remove(node);
    return done;
}
