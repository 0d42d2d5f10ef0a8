/* Transcendental functions and activations on vectors. scripts/fit_maths.py fits the coefficients, and
 * tests/kernels/maths_test.c holds each function to the error stated here. */
#include <math.h>

INLINE vec v_polynomial(vec x, const float *coefficients, int count)
{
    vec sum = v_splat(coefficients[count - 1]);
    UNROLL
    for (int i = count - 2; i >= 0; i--)
        sum = v_fma(sum, x, v_splat(coefficients[i]));
    return sum;
}
#define POLYNOMIAL(x, coefficients) v_polynomial(x, coefficients, CR_COUNT(coefficients))

/* exp(x) / 2^shrink, for x / ln 2 - shrink in [-127.4, 127.4]. The low end of that range gives exactly zero. */
INLINE vec v_exp_in_range(vec x, float shrink)
{
    static const float series[] = {
        1.0f, 9.999997071e-01f, 4.999914955e-01f, 1.666763664e-01f, 4.189792912e-02f, 8.290276078e-03f};
    const vec rounder = v_splat(0x1.8p23f + 127 - shrink); /* leaves the biased exponent in the lowest bits */
    vec rounded = v_fma(x, v_splat(1.44269504f), rounder), n = rounded - rounder;
    vec r = v_fma(n, v_splat(-0.693145752f), x); /* ln 2 in two parts, the first exact when multiplied by n */
    r = v_fma(n, v_splat(-1.42860677e-6f), r);
    return POLYNOMIAL(r, series) * (vec)((vec_bits)rounded << 23);
}

/* Relative error under 3e-7 for x above -86; below that the result may be zero. */
INLINE vec v_exp(vec x)
{
    return v_exp_in_range(v_clamp(x, -87.3f, 88.9f), 1) * v_splat(2);
}

/* With x = m 2^n and m near 1, ln m = 2 atanh((m - 1) / (m + 1)). Relative error under 3e-7. */
INLINE vec v_log(vec x)
{
    static const float series[] = {2, 2.0f / 3, 2.0f / 5, 2.0f / 7, 2.0f / 9};
    const vec_mask subnormal = x < v_splat(0x1p-126f);
    const vec_bits bits = (vec_bits)v_select(subnormal, x * v_splat(0x1p23f), x);
    const vec_mask exponent = (vec_mask)(bits - (vec_bits)v_splat(0.70710678f)) >> 23;
    const vec m = (vec)(bits - ((vec_bits)exponent << 23)), ratio = (m - v_splat(1)) / (m + v_splat(1));
    const vec n = __builtin_convertvector(exponent - (subnormal & 23), vec);
    const vec finite = v_fma(n, v_splat(0.693147181f), ratio * POLYNOMIAL(ratio * ratio, series));
    const vec not_positive = v_select(x < v_splat(0), v_splat(NAN), v_splat(-INFINITY));
    return v_select(x <= v_splat(0), not_positive, v_select(x < v_splat(INFINITY), finite, x));
}

/* Relative error under 4e-7 for x above -86. */
INLINE vec v_sigmoid_times(vec x, vec factor)
{
    return factor / (v_splat(1) + v_exp(-x));
}

/* Relative error under 5e-7. */
INLINE vec v_tanh(vec x)
{
    static const float above[] = {9.999999795e-01f, 1.338101671e-01f, 3.495577468e-03f, 2.060890461e-05f,
                                  1.335441157e-08f};
    static const float below[] = {1.0f, 4.671433230e-01f, 2.587694180e-02f, 3.285617284e-04f, 7.776456751e-07f};
    x = v_clamp(x, -9, 9);
    vec square = x * x;
    return v_clamp(x * POLYNOMIAL(square, above) / POLYNOMIAL(square, below), -1, 1);
}

/* x (1 + erf(x / sqrt 2)) / 2 through a rational erf. The error is under 4e-7 times max(1, |x|). */
INLINE vec v_gelu(vec x)
{
    static const float above[] = {3.989422137e-01f, 4.944550911e-02f, 5.513438776e-03f, 3.111495096e-04f,
                                  5.716451785e-06f};
    static const float below[] = {
        1.0f, 2.906055360e-01f, 3.726114605e-02f, 2.694468561e-03f, 1.109231277e-04f, 4.887635498e-07f};
    x = v_max(v_splat(-5.3f), x); /* or the error of the tail would grow with |x| */
    vec bounded = v_min(v_splat(5.3f), x), square = bounded * bounded;
    return x * v_fma(bounded, POLYNOMIAL(square, above) / POLYNOMIAL(square, below), v_splat(0.5f));
}

INLINE vec v_gelu_tanh(vec x)
{
    return v_sigmoid_times(x * v_fma(x * x, v_splat(0.0713548163f), v_splat(1.59576912f)), x);
}

/* x tanh(ln(1 + e)) = x n / (n + 2), where e = exp(x) and n = e (e + 2). */
INLINE vec v_mish(vec x)
{
    vec e = v_exp(v_min(v_splat(20), x)), n = e * (e + v_splat(2));
    return x * (n / (n + v_splat(2)));
}

/* Adding this to a float under 2^22 in size rounds it to the nearest integer, and leaves that in the lowest bits. */
#define INTEGER_ROUNDER 0x1.8p23f

/* The level of x, plus INTEGER_ROUNDER. Setting the lowest bit moves a tie away from zero, and nothing else past one.
 */
INLINE vec v_level(vec x, const cr_levels *levels)
{
    const vec bounded = v_clamp(x * v_splat(levels->gain), levels->low, levels->high);
    return (vec)((vec_bits)bounded | (uint32_t)levels->ties_away) + v_splat(INTEGER_ROUNDER);
}

/* `kind` is a constant wherever this is used, so the switch folds away. */
INLINE vec v_activate(vec x, cr_activation_kind kind, float a, float b)
{
    switch (kind) {
    case CR_RELU:
        return v_greater(x, v_splat(0));
    case CR_CLAMP:
        return v_clamp(x, a, b);
    case CR_HARDSWISH:
        return x * v_clamp(v_fma(x, v_splat(1.0f / 6), v_splat(0.5f)), 0, 1);
    case CR_HARDSIGMOID:
        return v_clamp(v_fma(x, v_splat(a), v_splat(b)), 0, 1);
    case CR_LEAKY:
        return v_select(x < v_splat(0), x * v_splat(a), x);
    case CR_LINEAR:
        return v_fma(x, v_splat(a), v_splat(b));
    case CR_SIGMOID:
        return v_sigmoid_times(x, v_splat(1));
    case CR_SILU:
        return v_sigmoid_times(x, x);
    case CR_GELU:
        return v_gelu(x);
    case CR_GELU_TANH:
        return v_gelu_tanh(x);
    case CR_TANH:
        return v_tanh(x);
    case CR_MISH:
        return v_mish(x);
    case CR_EXP:
        return v_exp(x);
    case CR_SQRT:
        return v_sqrt(x);
    case CR_ABS:
        return (vec)((vec_bits)x << 1 >> 1);
    case CR_LOG:
        return v_log(x);
    default:
        return x;
    }
}

INLINE void activate_vectors(vec *x, int count, cr_activation_kind kind, const cr_activation *activation)
{
    float a = activation->a, b = activation->b;
    UNROLL
    for (int i = 0; i < count; i++)
        x[i] = v_activate(x[i], kind, a, b);
}

/* The cheap activation, scale and shift of a tile held in registers: `pixels` by `vectors`, from channel `first`. */
INLINE void finish_tile(vec *tile, int pixels, int vectors, const cr_epilogue *epilogue, ptrdiff_t first)
{
    const cr_activation *activation = &epilogue->activation;
    if (activation->kind == CR_RELU)
        activate_vectors(tile, pixels * vectors, CR_RELU, activation);
    else if (activation->kind == CR_CLAMP)
        activate_vectors(tile, pixels * vectors, CR_CLAMP, activation);
    else if (activation->kind == CR_HARDSWISH)
        activate_vectors(tile, pixels * vectors, CR_HARDSWISH, activation);
    else if (activation->kind == CR_HARDSIGMOID)
        activate_vectors(tile, pixels * vectors, CR_HARDSIGMOID, activation);
    else if (activation->kind == CR_LEAKY)
        activate_vectors(tile, pixels * vectors, CR_LEAKY, activation);
    if (!epilogue->scale)
        return;
    UNROLL
    for (int v = 0; v < vectors; v++) {
        vec scale = v_load(epilogue->scale + first + v * LANES), shift = v_load(epilogue->shift + first + v * LANES);
        UNROLL
        for (int p = 0; p < pixels; p++)
            tile[p * vectors + v] = v_fma(tile[p * vectors + v], scale, shift);
    }
}
