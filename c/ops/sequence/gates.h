/* The activations of recurrent cells. */
#ifndef CR_OPS_SEQUENCE_GATES_H
#define CR_OPS_SEQUENCE_GATES_H

#include "ops/op.h"

typedef enum { CR_GATE_SIGMOID, CR_GATE_TANH, CR_GATE_RELU, CR_GATE_IDENTITY } cr_gate;

/* `out` may be `in`. */
static inline void cr_apply_gate(const cr_call *call, cr_gate gate, float *out, const float *in, int64_t count)
{
    static const cr_activation activations[] = {
        {CR_SIGMOID, 0, 0}, {CR_TANH, 0, 0}, {CR_RELU, 0, 0}, {CR_IDENTITY, 0, 0}};
    if (call->context->kernels) {
        call->context->kernels->activate(out, in, count, activations[gate]);
        return;
    }
    for (int64_t i = 0; i < count; i++) {
        float x = in[i];
        if (gate == CR_GATE_SIGMOID)
            out[i] = 1 / (1 + expf(-x));
        else if (gate == CR_GATE_TANH)
            out[i] = tanhf(x);
        else
            out[i] = gate == CR_GATE_RELU && x < 0 ? 0 : x;
    }
}

#endif
