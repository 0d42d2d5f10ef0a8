/* What follows a layer's sums, while they are in registers:
 *
 *     activation(sum + bias + residual) * scale + shift    or    activation(sum + bias) * scale + shift + residual
 *
 * Layers of any activation share their kernels, so that few are built. The host defines ACTIVATIONS(F) to list those
 * that the program uses, each as F(number, name). */
#ifndef EPILOGUE_CL
#define EPILOGUE_CL

#include "functions.cl"

#define DEFINE_ACTIVATION(name, expression)                                                                            \
    INLINE float activation_##name(float x, float a, float b)                                                          \
    {                                                                                                                  \
        return expression;                                                                                             \
    }
/* clang-format off */
DEFINE_ACTIVATION(identity, x)
DEFINE_ACTIVATION(relu, x > 0 ? x : 0)
DEFINE_ACTIVATION(clamp, bounded(x, a, b))
DEFINE_ACTIVATION(hardswish, x * bounded(x * (1.0f / 6) + 0.5f, 0, 1))
DEFINE_ACTIVATION(hardsigmoid, bounded(a * x + b, 0, 1))
DEFINE_ACTIVATION(leaky, x < 0 ? a * x : x)
DEFINE_ACTIVATION(linear, a * x + b)
DEFINE_ACTIVATION(sigmoid, logistic(x))
DEFINE_ACTIVATION(silu, x * logistic(x))
DEFINE_ACTIVATION(gelu, x / 2 * (1 + erf(x * 0.70710678f)))
DEFINE_ACTIVATION(gelu_tanh, x * logistic(x * (1.59576912f + 0.0713548163f * x * x)))
DEFINE_ACTIVATION(tanh, tanh(x))
DEFINE_ACTIVATION(mish, x * tanh(x > 20 ? x : log1p(exp(x))))
DEFINE_ACTIVATION(exp, exp(x))
DEFINE_ACTIVATION(sqrt, sqrt(x))
DEFINE_ACTIVATION(abs, fabs(x))
DEFINE_ACTIVATION(log, log(x))
/* clang-format on */

#define RETURN_IF_ACTIVATION(number, name)                                                                             \
    if (p->activation == number)                                                                                       \
        return (float4)(activation_##name(x.s0, p->a, p->b), activation_##name(x.s1, p->a, p->b),                      \
                        activation_##name(x.s2, p->a, p->b), activation_##name(x.s3, p->a, p->b));

INLINE float4 activate(const cl_layer_parameters *p, float4 x)
{
    ACTIVATIONS(RETURN_IF_ACTIVATION)
    return x;
}

INLINE const global void *matrices_of(const cl_weight_layout *layout, const global void *weights)
{
    return (const global float *)weights + 4 * layout->array_length;
}

typedef struct {
    float4 factor, bias, scale, shift;
} channel_constants;

INLINE channel_constants constants_of_channels(const cl_weight_layout *layout, const global void *weights, int offset)
{
    const global float4 *own = (const global float4 *)((const global float *)weights + offset);
    const int apart = layout->array_length / 4;
    return (channel_constants){HALVES && layout->halves ? own[0] : (float4)1, own[apart], own[2 * apart],
                               own[3 * apart]};
}

/* A quad of a layer's result, of which `count` filters exist. */
typedef struct {
    int pixel, filter, count;
} layer_place;

/* A smaller residual is upsampled or broadcast. */
INLINE float4 residual_quad(const cl_layer_parameters *p, const global void *residual, layer_place at)
{
    int offset = at.pixel * p->residual.channels + at.filter;
    if (p->repeats_residual) {
        const position own = numbered_position(&p->places, at.pixel);
        const int image = min(own.image, p->residual.batch - 1);
        const int y = min(own.y >> p->residual_shift[0], p->residual.size[0] - 1);
        const int x = min(own.x >> p->residual_shift[1], p->residual.size[1] - 1);
        offset = map_offset(&p->residual, image, y, x, at.filter);
    }
    return load_quad(residual, offset, 1, at.count, p->residual.halves);
}

/* A transposed layer's filters make every phase of its stride, one after another, and each phase is another pixel. */
INLINE void scatter_phases(const cl_layer_parameters *p, global void *out, layer_place at, float4 quad)
{
    const position own = numbered_position(&p->places, at.pixel);
    const int at_once = (p->out.channels & 3) == 0 ? 4 : 1;
#pragma unroll 1
    for (int i = 0; i < min(at.count, 4); i += at_once, quad = quad.s1230) {
        int phase = at.filter + i;
        const int channel = take_digit(&phase, p->phase_channels);
        const int x = own.x * p->phases_across.value + take_digit(&phase, p->phases_across) - p->crop[1];
        const int y = own.y * p->phases_down + phase - p->crop[0];
        if (is_inside(&p->out, y, x))
            store_quad(out, map_offset(&p->out, own.image, y, x, channel), 1, at_once, p->out.halves, quad);
    }
}

INLINE void finish_quad(const cl_layer_parameters *p, global void *out, const global void *residual,
                        global cl_report *report, const channel_constants *constants, layer_place at, float4 sums)
{
    const float4 added = p->residual_order == CR_CL_NO_RESIDUAL ? 0 : residual_quad(p, residual, at);
    float4 result = sums * constants->factor + constants->bias;
    if (p->residual_order == CR_CL_RESIDUAL_BEFORE_ACTIVATION)
        result += added;
    result = activate(p, result) * constants->scale + constants->shift;
    if (p->residual_order == CR_CL_RESIDUAL_LAST)
        result += added;

    const float largest_half = 65504;
    if (HALVES && p->out.halves && any(fabs(result) > largest_half))
        atomic_or(&report->overflowed, 1);
    if (p->transposed)
        scatter_phases(p, out, at, result);
    else
        store_quad(out, at.pixel * p->out.channels + at.filter, 1, at.count, p->out.halves, result);
}

#endif
