#include "load/old_onednn.h"

#include "load/finish.h"
#include "ops/expansion.h"
#include "ops/words.h"

typedef struct {
    cr_loader *loader;
    const cr_old_operator *old;
    cr_expansion e;
    int levels; /* of the result */
} onednn_tail;

/* An expansion emits before its node, so it gets a stand-in at the end of the block. */
static void begin_emitting(onednn_tail *t)
{
    t->e = (cr_expansion){.graph = t->loader->graph, .node = cr_begin_node(t->loader, NULL)};
    cr_block_insert(t->loader->block, t->e.node, NULL);
}

static void end_emitting(onednn_tail *t)
{
    cr_node_remove(t->e.node);
}

static double number_of(const onednn_tail *t, const char *name, double fallback)
{
    return cr_attributes_real(&t->old->attributes, name, fallback);
}

static int levels_in(const cr_old_operator *old, const char *slot_name)
{
    const cr_slot *slot = cr_slot_find(old->inputs, slot_name);
    return slot ? (int)slot->variables[0]->levels : CR_NO_LEVELS;
}

static void mark_outputs(const cr_old_operator *old, int levels)
{
    for (const cr_slot *slot = old->outputs; slot; slot = slot->next) {
        for (int i = 0; i < slot->count; i++) {
            slot->variables[i]->levels = levels;
            slot->variables[i]->dtype = levels ? CORACLE_FLOAT32 : slot->variables[i]->dtype;
        }
    }
}

static cr_value *emit_levels(onednn_tail *t, cr_value *x, double scale, double shift, int levels)
{
    t->levels = levels;
    cr_value *rounded = CR_EMIT(&t->e, round, cr_emit_scale(&t->e, x, scale, shift));
    return levels == CR_SIGNED_LEVELS ? cr_emit_clip(&t->e, rounded, -128, 127) : cr_emit_clip(&t->e, rounded, 0, 255);
}

static cr_value *emit_fused_activation(onednn_tail *t, cr_value *x, const char *name)
{
    cr_expansion *e = &t->e;
    const double alpha = number_of(t, "fuse_alpha", 0), beta = number_of(t, "fuse_beta", 0);
    if (cr_equal(name, "leaky_relu") || (cr_equal(name, "relu") && alpha != 0))
        return cr_with_real(e, CR_EMIT(e, leaky_relu, x), "negative_slope", alpha);
    if (cr_has_word("relu sigmoid tanh abs sqrt", name))
        return cr_emit(e, cr_op_find(name), &x, 1);
    if (cr_has_word("gelu gelu_erf gelu_tanh", name))
        return cr_with_int(e, CR_EMIT(e, gelu, x), "approximate", cr_equal(name, "gelu_tanh"));
    if (cr_has_word("relu6 clip", name)) /* before 2.5, relu6 had its limit in alpha */
        return cr_equal(name, "relu6") && beta == 0 ? cr_emit_clip(e, x, 0, alpha) : cr_emit_clip(e, x, alpha, beta);
    if (cr_equal(name, "swish"))
        return CR_EMIT(e, multiply, x, CR_EMIT(e, sigmoid, cr_emit_scale(e, x, alpha, 0)));
    if (cr_equal(name, "mish"))
        return CR_EMIT(e, mish, x);
    if (cr_equal(name, "hard_swish") && alpha == 0 && beta == 0) /* and hard_swish had no parameters */
        return CR_EMIT(e, hardswish, x);
    if (!cr_has_word("hard_swish hard_sigmoid", name))
        return x;
    cr_value *gate = cr_with_real(e, cr_with_real(e, CR_EMIT(e, hardsigmoid, x), "slope", alpha), "offset", beta);
    return cr_equal(name, "hard_swish") ? CR_EMIT(e, multiply, x, gate) : gate;
}

static cr_status read_optional(onednn_tail *t, const char *slot_name, cr_value **value)
{
    const cr_slot *slot = cr_slot_find(t->old->inputs, slot_name);
    *value = NULL;
    return slot ? cr_variable_read(t->loader, slot->variables[0], value) : CORACLE_OK;
}

/* Since 2.5 Paddle leaves the bias and the residual to fused_conv2d. */
static cr_status read_addends(onednn_tail *t, cr_value **bias, cr_value **residual)
{
    CR_TRY(read_optional(t, "Bias", bias));
    CR_TRY(read_optional(t, "ResidualData", residual));
    if (number_of(t, "fuse_residual_connection", 0) == 0)
        *residual = NULL;
    if ((*bias || *residual) && cr_has_word("conv2d depthwise_conv2d", t->old->type)) {
        cr_warn(t->loader,
                "a conv2d of this model has a Bias or ResidualData for oneDNN. Paddle 2.5 and later leave those "
                "out, and so does Coracle: for the answers that were meant, export the model again");
        *bias = *residual = NULL;
    }
    return CORACLE_OK;
}

/* The weights rounded to their levels, and divided by the scales of both operands, so that the layer gives reals. */
static cr_value *emit_rounded_weights(onednn_tail *t, cr_value *weights, bool is_matrix)
{
    cr_expansion *e = &t->e;
    const cr_attribute *given = cr_attributes_list(&t->old->attributes, "Scale_weights");
    const int64_t count = CR_MAX(given->count, 1);
    cr_value *scales =
        cr_value_new_constant(e->graph, CORACLE_FLOAT32, is_matrix ? &CR_SHAPE(count) : &CR_SHAPE(count, 1, 1, 1));
    for (int64_t i = 0; i < count; i++)
        cr_set_real(&scales->constant->owned.tensor, i, given->count ? given->reals[i] : 1);
    cr_value *levels = cr_emit_cast(e, weights, CORACLE_FLOAT32);
    if (weights->dtype != CORACLE_INT8)
        levels = cr_emit_clip(e, CR_EMIT(e, round, CR_EMIT(e, multiply, levels, scales)), -128, 127);
    return CR_EMIT(e, divide, levels, cr_emit_scale(e, scales, number_of(t, "Scale_in", 1), 0));
}

static cr_status follow_layer(onednn_tail *t, const cr_node *layer, cr_value **out)
{
    cr_expansion *e = &t->e;
    const cr_old_operator *old = t->old;
    const bool is_fc = cr_equal(old->type, "fc"), takes_levels = levels_in(old, "Input") != CR_NO_LEVELS;
    cr_value *bias, *residual;
    CR_TRY(read_addends(t, &bias, &residual));
    if (bias && !is_fc && !cr_channels_last(&layer->attributes))
        bias = CR_EMIT(e, reshape, bias, CR_INTS(e, -1, 1, 1));
    if (bias)
        *out = CR_EMIT(e, add, *out, bias);
    const int residual_levels = residual ? levels_in(old, "ResidualData") : CR_NO_LEVELS;
    if (residual)
        *out = CR_EMIT(e, add, *out,
                       cr_emit_scale(e, residual, residual_levels ? 1 / number_of(t, "Scale_in_eltwise", 1) : 1, 0));
    const char *activation = cr_attributes_text(&old->attributes, "activation_type", "");
    if (!*activation && old->uses_onednn && !strstr(old->type, "transpose"))
        activation = cr_attributes_text(&old->attributes, "fuse_activation", "");
    *out = emit_fused_activation(t, *out, activation);
    if (!takes_levels || number_of(t, "force_fp32_output", 0) != 0)
        return CORACLE_OK;
    const bool is_never_negative = cr_has_word("relu relu6", activation) && cr_has_word("fused_conv2d fc", old->type);
    const int levels = residual_levels ? residual_levels : is_never_negative ? CR_UNSIGNED_LEVELS : CR_SIGNED_LEVELS;
    *out = emit_levels(t, *out, number_of(t, "Scale_out", 1), 0, levels);
    return CORACLE_OK;
}

static cr_value *follow_conversion(onednn_tail *t, cr_value *x)
{
    const double scale = number_of(t, "Scale", 1), shift = number_of(t, "Shift", 0);
    if (cr_equal(t->old->type, "dequantize"))
        return cr_emit_scale(&t->e, x, 1 / scale, -shift / scale);
    if (cr_equal(t->old->type, "quantize")) {
        const bool is_signed = number_of(t, "is_negative_input", 0) != 0 && shift == 0;
        return number_of(t, "bfloat16", 0) != 0
                   ? x
                   : emit_levels(t, x, scale, shift, is_signed ? CR_SIGNED_LEVELS : CR_UNSIGNED_LEVELS);
    }
    const double ratio = number_of(t, "Scale_out", 1) / number_of(t, "Scale_in", 1);
    const double shift_in = number_of(t, "Shift_in", 0), shift_out = number_of(t, "Shift_out", 0);
    return emit_levels(t, x, ratio, shift_out - ratio * shift_in,
                       shift_out != 0 ? CR_UNSIGNED_LEVELS : levels_in(t->old, "Input"));
}

static cr_value *follow_matmul(onednn_tail *t, cr_value *product)
{
    const bool gives_reals = number_of(t, "force_fp32_output", 0) != 0;
    const double scale =
        (gives_reals ? 1 : number_of(t, "Scale_out", 1)) / (number_of(t, "Scale_x", 1) * number_of(t, "Scale_y", 1));
    if (gives_reals || !levels_in(t->old, "X"))
        return cr_emit_scale(&t->e, product, scale, 0);
    return emit_levels(t, product, scale, 0, CR_SIGNED_LEVELS);
}

static const char onednn_layers[] = "conv2d fused_conv2d depthwise_conv2d conv2d_transpose depthwise_conv2d_transpose";
static const char onednn_conversions[] = "quantize requantize dequantize";
static const char movers_of_levels[] = "reshape2 transpose2 squeeze2 unsqueeze2 flatten2 flatten_contiguous_range "
                                       "concat split slice nearest_interp nearest_interp_v2";

static int levels_among_inputs(const cr_old_operator *old)
{
    int levels = CR_NO_LEVELS;
    for (const cr_slot *slot = old->inputs; slot; slot = slot->next)
        for (int i = 0; i < slot->count; i++)
            levels =
                levels == CR_SIGNED_LEVELS || !slot->variables[i]->levels ? levels : (int)slot->variables[i]->levels;
    return levels;
}

static cr_status follow_tail(onednn_tail *t, const cr_node *node, cr_value **out)
{
    const char *type = t->old->type;
    if (cr_has_word(onednn_conversions, type))
        *out = follow_conversion(t, *out);
    else if (cr_equal(type, "matmul"))
        *out = follow_matmul(t, *out);
    else if (cr_equal(type, "batch_norm"))
        *out = CR_EMIT(&t->e, relu, *out);
    else if (cr_equal(type, "pool2d"))
        *out = emit_levels(t, *out, 1, 0, levels_in(t->old, "X"));
    else
        return follow_layer(t, node, out);
    return CORACLE_OK;
}

static bool has_tail(const cr_old_operator *old, int levels)
{
    const char *type = old->type;
    if (cr_has_word(onednn_conversions, type) || cr_equal(type, "fc"))
        return true;
    if (cr_equal(type, "batch_norm"))
        return old->uses_onednn && !levels && cr_attributes_int(&old->attributes, "fuse_with_relu", 0);
    if (cr_equal(type, "pool2d"))
        return levels != CR_NO_LEVELS;
    return old->uses_onednn && (cr_has_word(onednn_layers, type) || cr_equal(type, "matmul"));
}

/* The passes fuse only what is declared. The node and all that follows it are like the operator's output. */
static void declare_like_output(const cr_old_operator *old, const cr_node *first)
{
    const cr_slot *slot = cr_slot_find(old->outputs, "Output");
    slot = slot ? slot : cr_slot_find(old->outputs, cr_equal(old->type, "batch_norm") ? "Y" : "Out");
    for (const cr_node *node = first; slot && node; node = node->next) {
        if (!cr_is(node, &cr_op_reshape)) {
            node->outputs[0]->dtype = slot->variables[0]->dtype;
            node->outputs[0]->shape = slot->variables[0]->shape;
        }
    }
}

cr_status cr_follow_onednn(cr_loader *loader, const cr_old_operator *old, cr_node **node)
{
    const int levels = levels_among_inputs(old);
    if (!has_tail(old, levels)) {
        const bool moves_levels = cr_has_word(movers_of_levels, old->type);
        if (levels && !moves_levels && !cr_has_word("shape prior_box", old->type))
            cr_refuse_operator(loader, "it is not implemented for oneDNN's 8-bit tensors");
        mark_outputs(old, moves_levels ? levels : CR_NO_LEVELS);
        return CORACLE_OK;
    }
    onednn_tail t = {.loader = loader, .old = old};
    cr_node *own = *node;
    if (levels_in(old, "Input") && own->input_count > 1 && own->inputs[1]) {
        begin_emitting(&t);
        own->inputs[1] = emit_rounded_weights(&t, own->inputs[1], cr_equal(old->type, "fc"));
        end_emitting(&t);
    }
    cr_value *out = cr_node_add_output(loader->graph, own, NULL);
    CR_TRY(cr_finish_node(loader, own));
    const cr_node *first = out->producer;
    begin_emitting(&t);
    const cr_status status = follow_tail(&t, own, &out);
    end_emitting(&t);
    CR_TRY(status);
    mark_outputs(old, t.levels);
    declare_like_output(old, first);
    *node = cr_begin_node(loader, &cr_op_assign);
    cr_node_add_input(loader->graph, *node, out);
    return CORACLE_OK;
}
