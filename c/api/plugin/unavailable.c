/* Functions that plug-ins link against, and that nothing can stand behind. Without them a plug-in would not load; bound
 * lazily, as Paddle does it, a call would end the process. Here a call returns an empty value and fails the run. */
#include "api/plugin/plugin.h"

/* Paddle hands these C++ objects, in a mode that only it has. */
#define EAGER_HELPER(Result, Name, Parameter, empty)                                                                   \
    Result PD_##Name(Parameter *unused)                                                                                \
    {                                                                                                                  \
        (void)unused;                                                                                                  \
        cr_fail_running_kernel("PD_" #Name ", which serves only Paddle's eager mode");                                 \
        return empty;                                                                                                  \
    }

EAGER_HELPER(const char *, StringAttr, void, "")
EAGER_HELPER(PD_DataType, DatatTypeAttr, void, UNDEFINED)
EAGER_HELPER(PD_DataLayout, DatatLayoutAttr, void, ANY)
EAGER_HELPER(PD_List, ListBoolAttr, void, (PD_List){0})
EAGER_HELPER(PD_List, ListInt32Attr, void, (PD_List){0})
EAGER_HELPER(PD_List, ListInt64Attr, void, (PD_List){0})
EAGER_HELPER(PD_List, ListFloatAttr, void, (PD_List){0})
EAGER_HELPER(PD_List, ListDoubleAttr, void, (PD_List){0})
EAGER_HELPER(PD_List, ListStringAttr, void, (PD_List){0})
EAGER_HELPER(PD_List, ListScalarAttr, void, (PD_List){0})
EAGER_HELPER(PD_Tensor *, OptionalTensorGetPointer, PD_Tensor, NULL)
EAGER_HELPER(PD_List, TensorVectorToList, PD_Tensor, (PD_List){0})

#ifndef _WIN32 /* which has no plug-ins */

/* Paddle's headers declare phi::capi::Scalar::to<T> for every T, and define it only for C's own types. These are the
 * rest of the types that a kernel can be registered for, under their C++ symbols. Each struct is returned in the same
 * registers as the class that it stands for. */
typedef struct {
    uint16_t bits;
} half_bits;

typedef struct {
    float real, imaginary;
} complex_float;

typedef struct {
    double real, imaginary;
} complex_double;

#define SCALAR_TO(Result, type_name, mangled_type)                                                                     \
    CORACLE_API Result _ZNK3phi4capi6Scalar2toINS_5dtype##mangled_type##EEET_v(const void *scalar)                     \
    {                                                                                                                  \
        (void)scalar;                                                                                                  \
        cr_fail_running_kernel("Scalar::to<" type_name ">, which Paddle declares and does not define");                \
        return (Result){0};                                                                                            \
    }

/* NOLINTBEGIN(bugprone-reserved-identifier) */
SCALAR_TO(half_bits, "float16", 7float16)
SCALAR_TO(half_bits, "bfloat16", 8bfloat16)
SCALAR_TO(complex_float, "complex<float>", 7complexIfE)
SCALAR_TO(complex_double, "complex<double>", 7complexIdE)
/* NOLINTEND(bugprone-reserved-identifier) */

#endif
