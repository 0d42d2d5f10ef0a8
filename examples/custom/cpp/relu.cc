// Replaces relu with a leaky one, so that the output shows which ran. It uses only Paddle's own headers:
//   c++ -std=c++17 -shared -fPIC -I PADDLE/include -I PADDLE/include/third_party relu.cc -o relu.so
#include "paddle/phi/capi/all.h"

template <typename T> void LeakyRelu(const phi::Context &context, const phi::DenseTensor &x, phi::DenseTensor *out)
{
    T *to = context.template Alloc<T>(out);
    const T *from = x.data<T>();
    for (int64_t i = 0; i < x.numel(); i++)
        to[i] = from[i] > 0 ? from[i] : from[i] / 4;
}

PD_BUILD_PHI_KERNEL(relu, CPU, ALL_LAYOUT, LeakyRelu, float, double)
{
}
