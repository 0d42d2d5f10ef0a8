/* What a kernel does with each sum before it stores it. */
#ifndef CR_KERNELS_EPILOGUE_H
#define CR_KERNELS_EPILOGUE_H

#include "base/common.h"

typedef enum {
    CR_IDENTITY,
    CR_RELU,        /* which as in Paddle makes 0 of NaN */
    CR_CLAMP,       /* to [a, b] */
    CR_HARDSWISH,   /* x * clamp(x / 6 + 1/2, 0, 1) */
    CR_HARDSIGMOID, /* clamp(a * x + b, 0, 1) */
    CR_LEAKY,       /* a * x below zero */
    CR_LAST_CHEAP_ACTIVATION = CR_LEAKY,
    CR_LINEAR, /* a * x + b */
    CR_SIGMOID,
    CR_SILU,
    CR_GELU,
    CR_GELU_TANH,
    CR_TANH,
    CR_MISH,
    CR_EXP,
    CR_SQRT,
    CR_ABS,
    CR_LOG
} cr_activation_kind;

typedef struct {
    cr_activation_kind kind;
    float a, b;
} cr_activation;

/* Whether it needs so few registers that a kernel can apply it to a tile of sums. */
static inline bool cr_is_cheap(cr_activation activation)
{
    return activation.kind <= CR_LAST_CHEAP_ACTIVATION;
}

/* y = activation(sum + bias + residual) * scale + shift, or with the residual added last.
 *
 *                           activations   residual       bias
 *     GEMM                  cheap         first          may be NULL
 *     GEMV                  cheap         first          needed
 *     depthwise, Winograd   cheap         none           needed
 *     pixelwise             all           first or last  may be NULL
 *
 * The per-channel arrays are readable for a vector past their end. `scale` and `shift` are NULL together. */
typedef struct {
    const float *bias, *scale, *shift;
    const float *residual;
    ptrdiff_t residual_pitch;
    bool residual_last;
    cr_activation activation;
} cr_epilogue;

/* The epilogue of the channels from `first` on. */
static inline cr_epilogue cr_epilogue_from(const cr_epilogue *epilogue, ptrdiff_t first)
{
    cr_epilogue part = *epilogue;
    if (part.bias)
        part.bias += first;
    if (part.residual)
        part.residual += first;
    if (part.scale) {
        part.scale += first;
        part.shift += first;
    }
    return part;
}

#endif
