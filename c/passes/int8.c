/* Makes simulated quantisation real, in two passes.
 *
 * Exporters spell it in three ways. The first pass brings them all to one:
 *
 *     quantize_dequantize -> conv
 *     quantize -> dequantize -> conv      =>      round_to_levels -> conv -> any scaling
 *     quantize -> conv -> dequantize
 *
 * The weights have by then been folded to floats, which are whole multiples of a step. After lowering, the second pass
 * finds that step for each filter, from their scales if they were stored in int8 and otherwise from their values, and
 * the layer takes over the rounding of its input. A layer whose weights are no such multiples stays as it is. */
#include "backends/cpu/method.h"
#include "fused/fused_conv.h"
#include "fused/round_to_levels.h"
#include "ops/nn/quantization.h"
#include "passes/rewrite.h"

enum { HIGHEST_INT8 = 127 };

static void become_rounding(cr_pass *pass, cr_node *node, cr_value *x, cr_levels levels)
{
    cr_node_become(pass, node, &cr_op_round_to_levels, x, NULL);
    node->fused = CR_NEW(&pass->graph->arena, cr_levels, 1);
    *(cr_levels *)node->fused = levels;
    node->outputs[0]->dtype = CORACLE_FLOAT32;
}

static void rewrite_rounding(cr_pass *pass, cr_node *node, const cr_quantizer *q, const cr_tensor *scales)
{
    const bool fits_int8 = q->low >= -HIGHEST_INT8 - 1 && q->low <= 0 && q->high >= 1 && q->high <= HIGHEST_INT8 &&
                           q->low == rintf(q->low) && q->high == rintf(q->high);
    if (!fits_int8 || q->axis >= 0)
        return;
    const float scale = (float)cr_get_real(scales, 0), gain = cr_quantizer_gain(q, scale);
    if (!isfinite(gain) || !isfinite(scale))
        return;
    if (node->output_count > 1) {
        cr_value *own_scale = cr_value_new_constant(pass->graph, CORACLE_FLOAT32, &CR_SHAPE(1));
        cr_fill(&own_scale->constant->owned.tensor, scale);
        cr_value_replace(node->outputs[1], own_scale);
        node->output_count = 1;
    }
    const cr_levels levels = {gain, q->low, q->high, q->dequantizes ? scale / q->high : 1, q->ties_away};
    become_rounding(pass, node, node->inputs[0], levels);
}

static void rewrite_scaling(cr_pass *pass, cr_node *node, const cr_quantizer *q, const cr_tensor *scales)
{
    cr_value *x = node->inputs[0];
    if (q->axis < 0 && cr_is(x->producer, &cr_op_round_to_levels)) {
        cr_levels levels = *(const cr_levels *)x->producer->fused;
        levels.step *= (float)cr_get_real(scales, 0) / q->high;
        become_rounding(pass, node, x->producer->inputs[0], levels);
        return;
    }
    if (q->axis >= 0 && (q->axis >= x->shape.rank || x->shape.dims[q->axis] != scales->count))
        return;
    cr_shape shape = {.rank = q->axis < 0 ? 0 : x->shape.rank};
    for (int i = 0; i < shape.rank; i++)
        shape.dims[i] = i == q->axis ? scales->count : 1;
    cr_value *factors = cr_value_new_constant(pass->graph, CORACLE_FLOAT32, &shape);
    for (int64_t i = 0; i < scales->count; i++)
        cr_set_real(&factors->constant->owned.tensor, i, cr_get_real(scales, i) / q->high);
    cr_node_become(pass, node, &cr_op_multiply, x, factors);
}

void cr_rewrite_quantizer(cr_pass *pass, cr_node *node)
{
    if (!pass->instruction_set->int8 || !cr_is_quantizer(node) || node->input_count < 2 ||
        node->inputs[0]->dtype != CORACLE_FLOAT32)
        return;
    const cr_tensor *inputs[CR_MAX_OPERANDS] = {0};
    for (int i = 1; i < node->input_count; i++) {
        inputs[i] = cr_elements(pass, node->inputs[i]);
        if (node->inputs[i] && (!inputs[i] || inputs[i]->count == 0))
            return;
    }
    const cr_tensor *scales = inputs[1];
    const cr_quantizer q =
        cr_quantizer_of(&(cr_call){node, &node->attributes, .in = inputs, .in_count = node->input_count});
    if (!scales || (q.axis < 0 && scales->count != 1))
        return;
    if (q.quantizes)
        rewrite_rounding(pass, node, &q, scales);
    else if (q.dequantizes)
        rewrite_scaling(pass, node, &q, scales);
    else if (node->output_count == 1)
        cr_node_bypass(node, node->inputs[0]);
}

/* ---- Choosing the layers ---- */

static bool are_multiples(const float *weights, int64_t stride, int64_t count, float step)
{
    const float inverse = 1 / step, rounder = 0x1.8p23f;
    for (int64_t i = 0; i < count; i++) {
        const float level = weights[i * stride] * inverse;
        const float nearest = (level + rounder) - rounder;
        if (!(fabsf(level - nearest) < 1e-4f))
            return false;
    }
    return true;
}

/* With a scale for each filter its largest weight is 127 steps; with one for the layer it may be any fewer. Returns 0
 * if it is no number of them. */
static float find_step(const float *weights, int64_t stride, int64_t count)
{
    float largest = 0;
    for (int64_t i = 0; i < count; i++)
        largest = CR_MAX(largest, fabsf(weights[i * stride]));
    if (largest == 0)
        largest = 1;
    for (int levels = HIGHEST_INT8; levels > 0; levels--)
        if (are_multiples(weights, stride, count, largest / (float)levels))
            return largest / (float)levels;
    return 0;
}

/* The kernels take levels from -127. */
static bool holds_lowest_int8(cr_pass *pass, const cr_constant *filter)
{
    int8_t stored[16 << 10];
    const int64_t count = filter->owned.tensor.count;
    for (int64_t done = 0; done < count; done += (int64_t)sizeof stored) {
        const int64_t length = CR_MIN(count - done, (int64_t)sizeof stored);
        pass->status = cr_source_read(filter->source, filter->offset + done, stored, length, pass->context->err);
        if (pass->status != CORACLE_OK || memchr(stored, INT8_MIN, (size_t)length))
            return true;
    }
    return false;
}

/* Of a filter that the file holds in int8, with a scale for each filter or one for all. Otherwise NULL. */
static double *stored_filter_steps(cr_pass *pass, const cr_layer *layer)
{
    const cr_constant *filter = layer->filter->constant;
    const cr_level_scales *levels = &filter->levels;
    const int64_t filters = cr_layer_filters(layer);
    const bool by_filter = levels->count == filters && levels->run == (layer->matrix ? 1 : cr_filter_depth(layer));
    if (filter->form != CR_STORED_LEVELS || !(by_filter || levels->count == 1) || holds_lowest_int8(pass, filter))
        return NULL;
    double *steps = CR_NEW(&pass->graph->arena, double, filters);
    for (int64_t c = 0; c < filters; c++) {
        steps[c] = (double)levels->scales[c % levels->count] / levels->highest;
        if (steps[c] != 0 && !isnormal((float)steps[c]))
            return NULL;
    }
    return steps;
}

static double *find_filter_steps(cr_pass *pass, const cr_layer *layer)
{
    double *stored = stored_filter_steps(pass, layer);
    if (stored)
        return stored;
    const cr_tensor *filter = cr_elements(pass, layer->filter);
    if (!filter)
        return NULL;
    const int64_t filters = cr_layer_filters(layer), depth = cr_filter_depth(layer);
    double *steps = CR_NEW(&pass->graph->arena, double, filters);
    for (int64_t c = 0; c < filters; c++) {
        const float *weights = (const float *)filter->data + (layer->matrix ? c : c * depth);
        steps[c] = find_step(weights, layer->matrix ? filters : 1, depth);
        if (steps[c] == 0)
            return NULL;
    }
    return steps;
}

void cr_choose_int8(cr_pass *pass, cr_node *node)
{
    if (!cr_is(node, &cr_op_fused_conv))
        return;
    cr_layer *layer = ((cr_fused_conv *)node->fused)->layers;
    const cr_node *rounding = node->inputs[0]->producer;
    while (rounding && (rounding->op->view || cr_is(rounding, &cr_op_transpose)))
        rounding = rounding->inputs[0]->producer;
    if (!cr_is(rounding, &cr_op_round_to_levels) || !cr_integers_pay(layer, pass->instruction_set->int8))
        return;
    layer->input_levels = *(const cr_levels *)rounding->fused;
    if (!isnormal(layer->input_levels.step))
        return;
    layer->filter_step = find_filter_steps(pass, layer);
    if (layer->filter_step && rounding == node->inputs[0]->producer) {
        cr_drop_use(node->inputs[0]);
        node->inputs[0] = rounding->inputs[0];
        node->inputs[0]->uses++;
    } else { /* its input is rounded already */
        layer->input_levels.gain = 1 / layer->input_levels.step;
    }
}
