/* An operator that passes on its first input, and notes where the elements of both were. */
#include "pd_kernel.h"

const void *witnessed[2];

static void witness(PD_KernelContext *context)
{
    for (size_t i = 0; i < 2; i++)
        witnessed[i] = PD_TensorGetDataPointer(PD_KernelContextInputAt(context, i), NULL);
    PD_TensorShareDataWith(PD_KernelContextOutputAt(context, 0), PD_KernelContextInputAt(context, 0), NULL);
}

CORACLE_BUILD_KERNEL(witness, witness, (PD_ARG_TYPE_TENSOR, PD_ARG_TYPE_TENSOR), (), (PD_ARG_TYPE_TENSOR), FLOAT32)
