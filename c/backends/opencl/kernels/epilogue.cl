/* What follows a layer's sums, while they are in registers:
 *
 *     activation(sum + bias + residual) * scale + shift    or    activation(sum + bias) * scale + shift + residual
 *
 * A kernel calls start_epilogue, then its activation, then finish_epilogue. */
#ifndef EPILOGUE_CL
#define EPILOGUE_CL

#include "functions.cl"

#define DEFINE_ACTIVATION(name, expression)                                                                            \
    float activation_##name(float x, float a, float b)                                                                 \
    {                                                                                                                  \
        return expression;                                                                                             \
    }
/* clang-format off */
DEFINE_ACTIVATION(identity, x)
DEFINE_ACTIVATION(relu, x > 0 ? x : 0)
DEFINE_ACTIVATION(clamp, bounded(x, a, b))
DEFINE_ACTIVATION(hardswish, x * bounded(x / 6 + 0.5f, 0, 1))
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
/* clang-format on */

#define ACTIVATE_QUAD(function, quad, a, b)                                                                            \
    (float4)(function(quad.s0, a, b), function(quad.s1, a, b), function(quad.s2, a, b), function(quad.s3, a, b))

const global float *weight_matrix(const cl_weight_layout *layout, const global float *weights, int group)
{
    return weights + 3 * layout->array_length + group * layout->rows * layout->row_stride;
}

/* Zeros, unless the layer adds its residual at this point. A smaller residual is upsampled or broadcast. */
float4 residual_quad(const cl_layer_parameters *p, const global float *residual, int order, position at, int count)
{
    if (p->residual_order != order)
        return 0;
    const int image = min(at.image, p->residual.batch - 1);
    const int y = min(at.y >> p->residual_shift[0], p->residual.size[0] - 1);
    const int x = min(at.x >> p->residual_shift[1], p->residual.size[1] - 1);
    return load_quad(residual + map_offset(p->residual, image, y, x, at.channel), 1, count);
}

float4 start_epilogue(const cl_layer_parameters *p, const global float *weights, const global float *residual,
                      position at, int count, float4 sums)
{
    const float4 bias = vload4(0, weights + at.channel);
    return sums + (bias + residual_quad(p, residual, CR_CL_RESIDUAL_BEFORE_ACTIVATION, at, count));
}

/* A transposed layer's filters make every phase of its stride, one after another, and each phase is another pixel. */
void scatter_phases(const cl_layer_parameters *p, global float *out, position at, int count, float4 quad)
{
    for (int i = 0; i < min(count, 4); i++, quad = quad.s1230) {
        const int phase = (at.channel + i) / p->out.channels, channel = (at.channel + i) % p->out.channels;
        const int y = at.y * p->phases[0] + phase / p->phases[1] - p->crop[0];
        const int x = at.x * p->phases[1] + phase % p->phases[1] - p->crop[1];
        if (is_inside(p->out, y, x))
            out[map_offset(p->out, at.image, y, x, channel)] = quad.s0;
    }
}

void finish_epilogue(const cl_layer_parameters *p, global float *out, const global float *weights,
                     const global float *residual, position at, int count, float4 activated)
{
    const float4 scale = vload4(0, weights + p->weights.array_length + at.channel);
    const float4 shift = vload4(0, weights + 2 * p->weights.array_length + at.channel);
    const float4 result = activated * scale + shift + residual_quad(p, residual, CR_CL_RESIDUAL_LAST, at, count);
    if (p->transposed)
        scatter_phases(p, out, at, count, result);
    else
        store_quad(out + map_offset(p->out, at.image, at.y, at.x, at.channel), 1, count, result);
}

#endif
