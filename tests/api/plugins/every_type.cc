// Kernels in the manner of a device's plug-in, for go/cmd/coracle/plugin_test.go. They are registered for types whose
// Scalar::to Paddle leaves undefined, and one has a signature that fits no operator.
#include "paddle/phi/capi/all.h"

#include <cstdlib>

using phi::dtype::bfloat16;
using phi::dtype::float16;
using complex64 = phi::dtype::complex<float>;
using complex128 = phi::dtype::complex<double>;

// Gives ten times each value, to show that it ran.
template <typename T>
void TenfoldValues(const phi::Context &context, const std::vector<int> &, phi::DataType,
                   const std::vector<phi::Scalar> &values, phi::DenseTensor *out)
{
    T *element = context.template Alloc<T>(out);
    for (const phi::Scalar &value : values)
        *element++ = value.to<T>() * T(10);
    if (std::getenv("ASK_FOR_FLOAT16"))
        values[0].to<float16>();
}
PD_BUILD_PHI_KERNEL(assign_value, custom_cpu, ALL_LAYOUT, TenfoldValues, float, float16, bfloat16, complex64,
                    complex128)
{
}

template <typename T>
void Misfit(const phi::Context &, const phi::DenseTensor &, const phi::DenseTensor &, phi::DenseTensor *)
{
    std::abort();
}
PD_BUILD_PHI_KERNEL(relu, custom_cpu, ALL_LAYOUT, Misfit, float) {}
