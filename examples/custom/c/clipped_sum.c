/* A plug-in for the operator clipped_sum:  cc -shared -fPIC -I c/include clipped_sum.c -o clipped_sum.so */
#include "pd_kernel.h"

static void clipped_sum(PD_KernelContext *context)
{
    const PD_DeviceContext *device = PD_KernelContextGetDeviceContext(context);
    const PD_Tensor *x = PD_KernelContextInputAt(context, 0), *bias = PD_KernelContextInputAt(context, 2);
    const float low = PD_KernelContextFloatAttrAt(context, 0), high = PD_KernelContextFloatAttrAt(context, 1);
    float *out = PD_DeviceContextAllocateTensor(device, PD_KernelContextOutputAt(context, 0), 0, FLOAT32, NULL);
    int64_t *clipped = PD_DeviceContextAllocateTensor(device, PD_KernelContextOutputAt(context, 1), 0, INT64, NULL);
    if (!out || !clipped)
        return; /* the run fails, and says why */

    const int64_t count = PD_TensorGetElementCount(x, NULL);
    const float *first = PD_TensorGetDataPointer(x, NULL), *offset = PD_TensorGetDataPointer(bias, NULL);
    for (int64_t i = 0; i < count; i++)
        out[i] = first[i] + (offset ? *offset : 0);

    const PD_List ys = PD_KernelContextMultiInputAt(context, 1);
    for (size_t term = 0; term < ys.size; term++) {
        const PD_Tensor *y = ((PD_Tensor **)ys.data)[term];
        if (PD_TensorGetElementCount(y, NULL) != count) {
            coracle_kernel_fail(context, "the terms differ in size");
            break;
        }
        const float *numbers = PD_TensorGetDataPointer(y, NULL);
        for (int64_t i = 0; i < count; i++)
            out[i] += numbers[i];
    }
    PD_DeletePointerList(ys);

    *clipped = 0;
    for (int64_t i = 0; i < count; i++) {
        *clipped += out[i] < low || out[i] > high;
        out[i] = out[i] < low ? low : out[i] > high ? high : out[i];
    }
}

CORACLE_BUILD_KERNEL(clipped_sum, clipped_sum,
                     (PD_ARG_TYPE_TENSOR, PD_ARG_TYPE_LIST_TENSOR, PD_ARG_TYPE_OPTIONAL_TENSOR),
                     (PD_ARG_TYPE_FLOAT32, PD_ARG_TYPE_FLOAT32), (PD_ARG_TYPE_TENSOR, PD_ARG_TYPE_TENSOR), FLOAT32)

/* The model names the attributes, and the older format the tensors too, without saying which comes first. */
__attribute__((constructor)) static void say_order(void)
{
    coracle_kernel_set_order("clipped_sum", "X,Ys,Bias", "low,high", "Out,Clipped", NULL);
}
