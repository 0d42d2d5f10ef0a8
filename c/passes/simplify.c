/* Gives operators their simplest spelling. */
#include "ops/math/elementwise.h"
#include "passes/rewrite.h"

static void become_scale(cr_pass *pass, cr_node *node, cr_value *x, double factor, double bias)
{
    cr_node_become(pass, node, &cr_op_scale, x, cr_value_new_real(pass->graph, factor));
    cr_attributes_set_real(&pass->graph->arena, &node->attributes, "bias", bias);
}

/* Adding, subtracting or multiplying by one number is a `scale`, with the same rounding. */
static void simplify_arithmetic(cr_pass *pass, cr_node *node)
{
    for (int side = 0; side < 2; side++) {
        cr_value *x = node->inputs[side], *other = node->inputs[1 - side];
        if (!other->constant || other->constant->owned.tensor.count != 1 || other->dtype != CORACLE_FLOAT32 ||
            x->dtype != CORACLE_FLOAT32 || x->shape.rank < other->shape.rank)
            continue;
        double number = cr_scalar_real(cr_elements(pass, other), 0);
        if (cr_is(node, &cr_op_multiply))
            become_scale(pass, node, x, number, -0.0); /* adding -0 keeps the sign of a zero */
        else if (cr_is(node, &cr_op_add))
            become_scale(pass, node, x, 1, number);
        else if (side == 0)
            become_scale(pass, node, x, 1, -number);
        else
            become_scale(pass, node, x, -1, number);
        return;
    }
}

static void simplify_dropout(cr_pass *pass, cr_node *node)
{
    const char *mode = cr_attributes_text(&node->attributes, "mode", "downgrade_in_infer");
    const cr_tensor *share = cr_elements(pass, node->inputs[2]);
    if (cr_equal(mode, "upscale_in_train"))
        cr_node_become(pass, node, &cr_op_assign, node->inputs[0], NULL);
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
    cr_node_become(pass, node, &cr_op_pool2d, x, cr_value_new_ints(pass->graph, (int64_t[]){1, 1}, 2));
    cr_attributes_set_int(&pass->graph->arena, &node->attributes, "adaptive", 1);
    cr_attributes_set_text(&pass->graph->arena, &node->attributes, "pooling_type", "avg");
}

static void simplify_prelu(cr_pass *pass, cr_node *node)
{
    const cr_tensor *slopes = cr_elements(pass, node->inputs[1]);
    if (!slopes || slopes->count != 1 || !cr_equal(cr_attributes_text(&node->attributes, "mode", "all"), "all"))
        return;
    double slope = cr_get_real(slopes, 0);
    cr_node_become(pass, node, &cr_op_leaky_relu, node->inputs[0], NULL);
    cr_attributes_set_real(&pass->graph->arena, &node->attributes, "negative_slope", slope);
}

/* Without its index it is the ordinary pooling, which the later passes know. */
static void simplify_indexed_pooling(cr_pass *pass, cr_node *node)
{
    if (node->outputs[1]->uses > 0)
        return;
    node->outputs[1]->producer = NULL;
    node->output_count = 1;
    node->op = &cr_op_pool2d;
    cr_attributes_set_text(&pass->graph->arena, &node->attributes, "pooling_type", "max");
}

static bool is_linear(const cr_node *node, float factor, float bias)
{
    cr_activation activation;
    return cr_node_activation(node, &activation) && activation.kind == CR_LINEAR && activation.a == factor &&
           activation.b == bias;
}

void cr_simplify(cr_pass *pass, cr_node *node)
{
    if (cr_fold_constants(pass, node))
        return;
    if (cr_is(node, &cr_op_add) || cr_is(node, &cr_op_subtract) || cr_is(node, &cr_op_multiply))
        simplify_arithmetic(pass, node);
    else if (cr_is(node, &cr_op_dropout))
        simplify_dropout(pass, node);
    else if (cr_is(node, &cr_op_mean))
        simplify_mean(pass, node);
    else if (cr_is(node, &cr_op_prelu))
        simplify_prelu(pass, node);
    else if (cr_is(node, &cr_op_max_pool2d_with_index))
        simplify_indexed_pooling(pass, node);
    if (cr_is(node, &cr_op_assign) || (is_linear(node, 1, 0) && node->inputs[0]->dtype != CORACLE_FLOAT64))
        cr_node_bypass(node, node->inputs[0]);
}

/* x * sigmoid(x), x * hardsigmoid(x) and x * clip(x + 3, 0, 6). */
void cr_recognize_activation(cr_pass *pass, cr_node *node)
{
    for (int side = 0; side < 2 && cr_is(node, &cr_op_multiply); side++) {
        cr_value *x = node->inputs[side];
        cr_node *gate = node->inputs[1 - side]->producer;
        cr_activation g;
        if (x->dtype != CORACLE_FLOAT32 || !cr_node_activation(gate, &g))
            continue;
        cr_node *before = gate->inputs[0]->producer;
        if (g.kind == CR_SIGMOID && gate->inputs[0] == x) {
            cr_node_become(pass, node, &cr_op_silu, x, NULL);
        } else if (g.kind == CR_HARDSIGMOID && gate->inputs[0] == x && fabsf(g.a - 1.0f / 6) < 1e-7f && g.b == 0.5f) {
            cr_node_become(pass, node, &cr_op_hardswish, x, NULL);
        } else if (g.kind == CR_CLAMP && g.a == 0 && g.b == 6 && is_linear(before, 1, 3) && before->inputs[0] == x) {
            cr_node *swish = cr_node_new(pass->graph, NULL, node);
            cr_node_become(pass, swish, &cr_op_hardswish, x, NULL);
            cr_block_insert(node->parent, swish, node);
            swish->outputs[0]->dtype = x->dtype;
            swish->outputs[0]->shape = x->shape;
            become_scale(pass, node, swish->outputs[0], 6, 0);
        }
    }
}
