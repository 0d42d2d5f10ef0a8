/* The macros and scalar types of pd_inference_api.h. */
#ifndef PD_COMMON_H
#define PD_COMMON_H

#include <stdint.h>
#include <stdio.h>

#if defined(_WIN32) && defined(PADDLE_DLL_INFERENCE)
#define PADDLE_CAPI_EXPORT __declspec(dllexport)
#elif defined(_WIN32)
#define PADDLE_CAPI_EXPORT
#else
#define PADDLE_CAPI_EXPORT __attribute__((visibility("default")))
#endif

#ifndef TRUE
#define TRUE 1
#endif
#ifndef FALSE
#define FALSE 0
#endif

/* Marks of ownership that clients may use. They mean nothing to the compiler. */
/* NOLINTBEGIN(bugprone-reserved-identifier) */
#define __pd_give
#define __pd_take
#define __pd_keep
/* NOLINTEND(bugprone-reserved-identifier) */

#define PD_ENUM(type)                                                                                                  \
    typedef int32_t type;                                                                                              \
    enum

typedef int8_t PD_Bool;

// clang-format off
PD_ENUM(PD_PrecisionType) { PD_PRECISION_FLOAT32, PD_PRECISION_INT8, PD_PRECISION_HALF };
PD_ENUM(PD_PlaceType) { PD_PLACE_UNK = -1, PD_PLACE_CPU, PD_PLACE_GPU, PD_PLACE_XPU, PD_PLACE_CUSTOM };
PD_ENUM(PD_DataType) { PD_DATA_UNK = -1, PD_DATA_FLOAT32, PD_DATA_INT32, PD_DATA_INT64, PD_DATA_UINT8, PD_DATA_INT8 };
// clang-format on

#endif
