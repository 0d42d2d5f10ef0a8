/* Computes what depends on constants alone, and gives operators their simplest spelling. */
#include "ops/elementwise.h"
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
    } else if ((pass->status = cr_owned_reserve(&result->owned, NULL, pass->context->err)) == CORACLE_OK) {
        cr_copy_elements(&result->owned.tensor, 0, &source->owned.tensor, 0, source->owned.tensor.count);
    }
}

/* A node that fails is left to fail when it is run, where its message has more to say. */
static bool evaluate(cr_pass *pass, cr_node *node)
{
    cr_region *region = &pass->graph->region;
    cr_context context = {.scratch = pass->context->scratch};
    cr_call call = {node,
                    &node->attributes,
                    &context,
                    CR_NEW(region, const cr_tensor *, node->input_count),
                    CR_NEW(region, cr_tensor *, node->output_count),
                    node->input_count,
                    .out_count = node->output_count};
    int64_t allowed = FOLDED_ALLOWANCE;
    for (int i = 0; i < node->input_count; i++) {
        cr_value *input = node->inputs[i];
        if (!input)
            continue;
        call.in[i] = i == 0 && node->op->flags & CR_OP_VIEW ? &input->constant->owned.tensor : cr_elements(pass, input);
        allowed += FOLDED_GROWTH * cr_tensor_bytes(&input->constant->owned.tensor);
    }
    for (int i = 0; i < node->output_count; i++) {
        node->outputs[i]->constant = CR_NEW(region, cr_constant, 1);
        call.out[i] = &node->outputs[i]->constant->owned.tensor;
    }
    bool done = pass->status == CORACLE_OK && cr_call_infer(&call) == CORACLE_OK;
    if (done && node->op->flags & CR_OP_VIEW) {
        fold_view(pass, node, node->outputs[0]->constant);
        return true;
    }
    for (int i = 0; done && i < node->output_count; i++)
        done = (allowed -= cr_tensor_bytes(call.out[i])) >= 0 &&
               cr_owned_reserve((cr_owned *)call.out[i], NULL, NULL) == CORACLE_OK;
    done = done && cr_call_run(&call) == CORACLE_OK;
    pass->context->scratch = context.scratch;
    return done;
}

static bool fold_constants(cr_pass *pass, cr_node *node)
{
    if (!node->op->infer || node->op->flags & CR_OP_EFFECT)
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

static void become_scale(cr_pass *pass, cr_node *node, cr_value *x, double factor, double bias)
{
    cr_node_become(pass, node, "scale", x, cr_value_new_real(pass->graph, factor));
    cr_attributes_set_real(&pass->graph->region, &node->attributes, "bias", bias);
}

/* Adding, subtracting or multiplying by one number is a `scale`, with the same rounding. */
static void simplify_arithmetic(cr_pass *pass, cr_node *node)
{
    for (int side = 0; side < 2; side++) {
        cr_value *x = node->inputs[side], *other = node->inputs[!side];
        if (!other->constant || other->constant->owned.tensor.count != 1 || other->dtype != CORACLE_FLOAT32 ||
            x->dtype != CORACLE_FLOAT32 || x->shape.rank < other->shape.rank)
            continue;
        double number = cr_scalar_real(cr_elements(pass, other), 0);
        if (cr_is(node, "multiply"))
            become_scale(pass, node, x, number, -0.0);
        else
            become_scale(pass, node, x, cr_is(node, "subtract") && side ? -1 : 1,
                         cr_is(node, "subtract") && !side ? -number : number);
        return;
    }
}

static void simplify_dropout(cr_pass *pass, cr_node *node)
{
    const char *mode = cr_attributes_text(&node->attributes, "mode", "downgrade_in_infer");
    const cr_tensor *share = cr_elements(pass, node->inputs[2]);
    if (cr_equal(mode, "upscale_in_train"))
        cr_node_become(pass, node, "assign", node->inputs[0], NULL);
    else if (cr_equal(mode, "downgrade_in_infer") && share)
        become_scale(pass, node, node->inputs[0], 1 - cr_scalar_real(share, 0.5), 0);
}

/* The mean over height and width is global pooling, which the later passes know. */
static void simplify_mean(cr_pass *pass, cr_node *node)
{
    cr_value *x = node->inputs[0];
    const cr_tensor *axes = cr_elements(pass, node->inputs[1]);
    if (x->shape.rank != 4 || x->dtype != CORACLE_FLOAT32 || !axes || axes->count != 2 ||
        !cr_attributes_int(&node->attributes, "keepdim", 0) || cr_attributes_int(&node->attributes, "reduce_all", 0))
        return;
    int64_t a = cr_get_int(axes, 0), b = cr_get_int(axes, 1);
    if (!((a == 2 || a == -2) && (b == 3 || b == -1)))
        return;
    cr_node_become(pass, node, "pool2d", x, cr_value_new_ints(pass->graph, (int64_t[]){1, 1}, 2));
    cr_attributes_set_int(&pass->graph->region, &node->attributes, "adaptive", 1);
    cr_attributes_set_text(&pass->graph->region, &node->attributes, "pooling_type", "avg");
}

static void simplify_prelu(cr_pass *pass, cr_node *node)
{
    const cr_tensor *slopes = cr_elements(pass, node->inputs[1]);
    if (!slopes || slopes->count != 1 || !cr_equal(cr_attributes_text(&node->attributes, "mode", "all"), "all"))
        return;
    double slope = cr_get_real(slopes, 0);
    cr_node_become(pass, node, "leaky_relu", node->inputs[0], NULL);
    cr_attributes_set_real(&pass->graph->region, &node->attributes, "negative_slope", slope);
}

static bool is_linear(const cr_node *node, float factor, float bias)
{
    cr_activation activation;
    return cr_node_activation(node, &activation) && activation.kind == CR_LINEAR && activation.a == factor &&
           activation.b == bias;
}

void cr_simplify(cr_pass *pass, cr_node *node)
{
    if (fold_constants(pass, node))
        return;
    if (cr_is(node, "add") || cr_is(node, "subtract") || cr_is(node, "multiply"))
        simplify_arithmetic(pass, node);
    else if (cr_is(node, "dropout"))
        simplify_dropout(pass, node);
    else if (cr_is(node, "mean"))
        simplify_mean(pass, node);
    else if (cr_is(node, "prelu"))
        simplify_prelu(pass, node);
    if (cr_is(node, "assign") || (is_linear(node, 1, 0) && node->inputs[0]->dtype != CORACLE_FLOAT64))
        cr_node_bypass(node, node->inputs[0]);
}

/* x * sigmoid(x), x * hardsigmoid(x) and x * clip(x + 3, 0, 6). */
void cr_recognize_activation(cr_pass *pass, cr_node *node)
{
    for (int side = 0; side < 2 && cr_is(node, "multiply"); side++) {
        cr_value *x = node->inputs[side];
        cr_node *gate = node->inputs[!side]->producer;
        cr_activation g;
        if (x->dtype != CORACLE_FLOAT32 || !cr_node_activation(gate, &g))
            continue;
        cr_node *before = gate->inputs[0]->producer;
        if (g.kind == CR_SIGMOID && gate->inputs[0] == x) {
            cr_node_become(pass, node, "silu", x, NULL);
        } else if (g.kind == CR_HARDSIGMOID && gate->inputs[0] == x && fabsf(g.a - 1.0f / 6) < 1e-7f && g.b == 0.5f) {
            cr_node_become(pass, node, "hardswish", x, NULL);
        } else if (g.kind == CR_CLAMP && g.a == 0 && g.b == 6 && is_linear(before, 1, 3) && before->inputs[0] == x) {
            cr_node *swish = cr_node_new(pass->graph, NULL, node);
            cr_node_become(pass, swish, "hardswish", x, NULL);
            cr_block_insert(node->parent, swish, node);
            swish->outputs[0]->dtype = x->dtype;
            swish->outputs[0]->shape = x->shape;
            become_scale(pass, node, swish->outputs[0], 6, 0);
        }
    }
}
