/* Each of these frees a struct that the library returned, with all that it points to, and accepts NULL. */
#ifndef PD_UTILS_H
#define PD_UTILS_H

#include "pd_types.h"

#ifdef __cplusplus
extern "C" {
#endif

PADDLE_CAPI_EXPORT void PD_OneDimArrayInt32Destroy(PD_OneDimArrayInt32 *array);
PADDLE_CAPI_EXPORT void PD_OneDimArrayInt64Destroy(PD_OneDimArrayInt64 *array);
PADDLE_CAPI_EXPORT void PD_OneDimArraySizeDestroy(PD_OneDimArraySize *array);
PADDLE_CAPI_EXPORT void PD_OneDimArrayCstrDestroy(PD_OneDimArrayCstr *array);
PADDLE_CAPI_EXPORT void PD_TwoDimArraySizeDestroy(PD_TwoDimArraySize *array);
PADDLE_CAPI_EXPORT void PD_CstrDestroy(PD_Cstr *text);
PADDLE_CAPI_EXPORT void PD_IOInfoDestroy(PD_IOInfo *info);
PADDLE_CAPI_EXPORT void PD_IOInfosDestroy(PD_IOInfos *infos);

#ifdef __cplusplus
}
#endif

#endif
