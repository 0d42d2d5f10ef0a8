/* What the operators of simulated quantisation do, for the passes that make it real. */
#ifndef CR_OPS_NN_QUANTIZATION_H
#define CR_OPS_NN_QUANTIZATION_H

#include "ops/op.h"

typedef struct {
    bool quantizes;   /* x becomes clamp(round(x * cr_quantizer_gain), low, high) */
    bool dequantizes; /* and then x * scale / high */
    float low, high;
    bool ties_away;
    int64_t axis; /* that has a scale for each index, or negative for one scale in all */
} cr_quantizer;

bool cr_is_quantizer(const cr_node *node);
/* It reads the call's attributes and scales, and not input 0. */
cr_quantizer cr_quantizer_of(const cr_call *call);

static inline float cr_quantizer_gain(const cr_quantizer *q, float scale)
{
    return q->high * (1 / (scale <= 1e-30f ? scale + 1e-6f : scale));
}

#endif
