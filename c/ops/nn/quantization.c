/* Simulated quantisation: float32 values rounded to the levels of an integer type, scaled back, or both. */
#include "ops/nn/quantization.h"

typedef struct {
    bool quantizes, dequantizes;

    int default_axis;    /* -1 for one scale in all */
    bool rounds_to_even; /* unless round_type says otherwise */
} quantizer;

/* Without them, each scale is the largest magnitude. */
static bool has_scales(const cr_call *call)
{
    return call->in_count > 1 && call->in[1];
}

static int64_t scale_axis(const cr_call *call)
{
    const quantizer *q = call->node->op->rule;
    if (call->in_count > 2 && call->in[2]) /* a weight's scales and an activation's, applied to a matmul of the two */
        return cr_int(call, "x_num_col_dims", 1) > 1 ? 2 : 1;
    return q->default_axis < 0 ? -1 : cr_int(call, "quant_axis", q->default_axis);
}

static cr_status scale_lines(const cr_call *call, cr_lines *lines)
{
    const cr_tensor *x = call->in[0];
    const int64_t axis = scale_axis(call);
    CR_REQUIRE(call, axis < x->shape.rank, "quant_axis %" PRId64 " is outside rank %d", axis, x->shape.rank);
    *lines = axis < 0 ? (cr_lines){1, 1, x->count} : cr_lines_along(&x->shape, (int)axis);
    CR_REQUIRE(call, !has_scales(call) || call->in[1]->count == lines->extent, "it needs %" PRId64 " scales",
               lines->extent);
    return CORACLE_OK;
}

static cr_status quantizer_infer(cr_call *call)
{
    cr_lines lines;
    CR_TRY(scale_lines(call, &lines));
    if (call->out_count > 1)
        CR_TRY(cr_output(call, 1, CORACLE_FLOAT32, &CR_SHAPE(lines.extent)));
    return cr_output(call, 0, CORACLE_FLOAT32, &call->in[0]->shape);
}

static float highest_level(const cr_call *call)
{
    const cr_attribute *bits = cr_attributes_list(call->attributes, "quant_bits");
    double level = exp2(cr_real(call, "bit_length", bits->count ? bits->reals[0] : 8) - 1) - 1;
    if (call->in_count > 2 && call->in[2])
        level *= (exp2((bits->count > 1 ? bits->reals[1] : 8) - 1) - 1) / cr_scalar_real(call->in[2], 1);
    return (float)cr_real(call, "max_range", cr_real(call, "qmax", level));
}

static float channel_scale(const cr_call *call, cr_lines lines, int64_t channel)
{
    if (has_scales(call))
        return (float)cr_get_real(call->in[1], channel);
    float largest = 0;
    for (int64_t o = 0; o < lines.outer; o++)
        for (int64_t i = 0; i < lines.inner; i++)
            largest =
                fmaxf(largest, fabsf((float)cr_get_real(call->in[0], (o * lines.extent + channel) * lines.inner + i)));
    return largest;
}

bool cr_is_quantizer(const cr_node *node)
{
    return node->op->infer == quantizer_infer;
}

cr_quantizer cr_quantizer_of(const cr_call *call)
{
    const quantizer *q = call->node->op->rule;
    const bool active = !cr_flag(call, "only_observer", false);
    const bool ties_away = cr_int(call, "round_type", !q->rounds_to_even) != 0;
    const float high = highest_level(call), low = ties_away ? -high : (float)cr_real(call, "qmin", -high - 1);
    return (cr_quantizer){active && q->quantizes, active && q->dequantizes, low, high, ties_away, scale_axis(call)};
}

static cr_status quantizer_reference(cr_call *call)
{
    const cr_quantizer q = cr_quantizer_of(call);
    cr_lines lines;
    CR_TRY(scale_lines(call, &lines));
    float *out = call->out[0]->data;
    for (int64_t c = 0; c < lines.extent; c++) {
        const float scale = channel_scale(call, lines, c), gain = cr_quantizer_gain(&q, scale);
        if (call->out_count > 1)
            cr_set_real(call->out[1], c, scale);
        for (int64_t o = 0; o < lines.outer; o++) {
            for (int64_t i = (o * lines.extent + c) * lines.inner, end = i + lines.inner; i < end; i++) {
                float x = (float)cr_get_real(call->in[0], i);
                if (q.quantizes) {
                    x = q.ties_away ? roundf(gain * x) : rintf(gain * x);
                    x = x < q.low ? q.low : x > q.high ? q.high : x;
                }
                out[i] = q.dequantizes ? x * scale / q.high : x;
            }
        }
    }
    return CORACLE_OK;
}

#define QUANTIZER(...)                                                                                                 \
    .trains_in_place = true, .infer = quantizer_infer, .reference = quantizer_reference, .rule = &(const quantizer)    \
    {                                                                                                                  \
        __VA_ARGS__                                                                                                    \
    }

const cr_op cr_op_quantize_linear = {
    .name = "quantize_linear",
    .inputs = {{"x", .type = CR_ANY_TYPE},
               {"scale", .type = CR_REALS},
               {"zero_point", .type = CR_IGNORED},
               {"in_accum", .type = CR_IGNORED},
               {"in_state", .type = CR_IGNORED}},
    .outputs = 1,
    .honours = "round_type=0|1 bit_length quant_axis only_observer qmin qmax",
    .ignores = "moving_rate",
    QUANTIZER(.quantizes = true, .rounds_to_even = true),
};

const cr_op cr_op_dequantize_linear = {
    .name = "dequantize_linear",
    .inputs = {{"x", .type = CR_ANY_TYPE},
               {"scale", .type = CR_REALS},
               {"zero_point", .type = CR_IGNORED},
               {"in_accum", .type = CR_IGNORED},
               {"in_state", .type = CR_IGNORED}},
    .outputs = 1,
    .honours = "round_type=0|1 bit_length quant_axis only_observer qmin qmax",
    .ignores = "moving_rate",
    QUANTIZER(.dequantizes = true),
};

const cr_op cr_op_fake_quantize_abs_max = {
    .name = "fake_quantize_abs_max",
    .inputs = {{"x", .type = CR_FLOAT32}},
    .outputs = 2,
    .honours = "round_type=0|1 bit_length",
    QUANTIZER(.quantizes = true, .default_axis = -1),
};

const cr_op cr_op_fake_quantize_moving_average_abs_max = {
    .name = "fake_quantize_moving_average_abs_max",
    .inputs = {{"x", .type = CR_FLOAT32},
               {"in_scale", .type = CR_REALS},
               {"in_accum", .type = CR_IGNORED},
               {"in_state", .type = CR_IGNORED}},
    .outputs = 2,
    .honours = "round_type=0|1 bit_length",
    .ignores = "moving_rate",
    QUANTIZER(.quantizes = true, .default_axis = -1),
};

const cr_op cr_op_fake_channel_wise_quantize_abs_max = {
    .name = "fake_channel_wise_quantize_abs_max",
    .inputs = {{"x", .type = CR_FLOAT32}, {"stored_scales", .type = CR_REALS, .optional = true}},
    .outputs = 2,
    .honours = "round_type=0|1 bit_length quant_axis",
    QUANTIZER(.quantizes = true),
};

const cr_op cr_op_fake_dequantize_max_abs = {
    .name = "fake_dequantize_max_abs",
    .inputs = {{"x", .type = CR_ANY_TYPE}, {"scale", .type = CR_REALS}},
    .outputs = 1,
    .honours = "max_range",
    QUANTIZER(.dequantizes = true, .default_axis = -1),
};

const cr_op cr_op_fake_channel_wise_dequantize_max_abs = {
    .name = "fake_channel_wise_dequantize_max_abs",
    .inputs = {{"x", .type = CR_ANY_TYPE},
               {"scale", .type = CR_REALS},
               {"second_scale", .type = CR_REALS, .optional = true}},
    .outputs = 1,
    .honours = "quant_bits quant_axis x_num_col_dims",
    QUANTIZER(.dequantizes = true),
};

const cr_op cr_op_fake_quantize_dequantize_abs_max = {
    .name = "fake_quantize_dequantize_abs_max",
    .inputs = {{"x", .type = CR_FLOAT32}},
    .outputs = 2,
    .honours = "round_type=0|1 bit_length",
    QUANTIZER(.quantizes = true, .dequantizes = true, .default_axis = -1),
};

const cr_op cr_op_fake_quantize_dequantize_moving_average_abs_max = {
    .name = "fake_quantize_dequantize_moving_average_abs_max",
    .inputs = {{"x", .type = CR_FLOAT32},
               {"in_scale", .type = CR_REALS},
               {"in_accum", .type = CR_IGNORED},
               {"in_state", .type = CR_IGNORED}},
    .outputs = 2,
    .honours = "round_type=0|1 bit_length",
    .ignores = "moving_rate",
    QUANTIZER(.quantizes = true, .dequantizes = true, .default_axis = -1),
};

const cr_op cr_op_fake_channel_wise_quantize_dequantize_abs_max = {
    .name = "fake_channel_wise_quantize_dequantize_abs_max",
    .inputs = {{"x", .type = CR_FLOAT32}},
    .outputs = 2,
    .honours = "round_type=0|1 bit_length quant_axis",
    QUANTIZER(.quantizes = true, .dequantizes = true),
};
