/* Handles to a predictor's inputs and outputs. Two handles of one name see the same data. A handle keeps its
 * predictor's memory alive, so they may be destroyed in any order. If setting an input fails, so does the next run. */
#ifndef PD_TENSOR_H
#define PD_TENSOR_H

#include "pd_types.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct PD_Tensor PD_Tensor;

PADDLE_CAPI_EXPORT void PD_TensorDestroy(PD_Tensor *tensor);
/* For inputs. The data is kept if it still fits. */
PADDLE_CAPI_EXPORT void PD_TensorReshape(PD_Tensor *tensor, size_t rank, int32_t *shape);
/* [0] until an input is reshaped, or a run has made an output. The caller destroys it. */
PADDLE_CAPI_EXPORT PD_OneDimArrayInt32 *PD_TensorGetShape(PD_Tensor *tensor);
/* Copies the levels of sequence offsets. NULL clears them. */
PADDLE_CAPI_EXPORT void PD_TensorSetLod(PD_Tensor *tensor, PD_TwoDimArraySize *lod);
/* The caller destroys it. */
PADDLE_CAPI_EXPORT PD_TwoDimArraySize *PD_TensorGetLod(PD_Tensor *tensor);
PADDLE_CAPI_EXPORT const char *PD_TensorGetName(PD_Tensor *tensor);
PADDLE_CAPI_EXPORT PD_DataType PD_TensorGetDataType(PD_Tensor *tensor);

/* After PD_TensorReshape: these set the type, and copy as many elements as the shape holds. */
PADDLE_CAPI_EXPORT void PD_TensorCopyFromCpuFloat(PD_Tensor *tensor, const float *data);
PADDLE_CAPI_EXPORT void PD_TensorCopyFromCpuInt64(PD_Tensor *tensor, const int64_t *data);
PADDLE_CAPI_EXPORT void PD_TensorCopyFromCpuInt32(PD_Tensor *tensor, const int32_t *data);
PADDLE_CAPI_EXPORT void PD_TensorCopyFromCpuUint8(PD_Tensor *tensor, const uint8_t *data);
PADDLE_CAPI_EXPORT void PD_TensorCopyFromCpuInt8(PD_Tensor *tensor, const int8_t *data);

/* The same, but they return the input's own memory to fill. It lasts until a larger shape or type is set. */
PADDLE_CAPI_EXPORT float *PD_TensorMutableDataFloat(PD_Tensor *tensor, PD_PlaceType place);
PADDLE_CAPI_EXPORT int64_t *PD_TensorMutableDataInt64(PD_Tensor *tensor, PD_PlaceType place);
PADDLE_CAPI_EXPORT int32_t *PD_TensorMutableDataInt32(PD_Tensor *tensor, PD_PlaceType place);
PADDLE_CAPI_EXPORT uint8_t *PD_TensorMutableDataUint8(PD_Tensor *tensor, PD_PlaceType place);
PADDLE_CAPI_EXPORT int8_t *PD_TensorMutableDataInt8(PD_Tensor *tensor, PD_PlaceType place);

/* These copy all elements. They fail for another type, except that Uint8 gives the bytes of a PD_DATA_UNK tensor. */
PADDLE_CAPI_EXPORT void PD_TensorCopyToCpuFloat(PD_Tensor *tensor, float *data);
PADDLE_CAPI_EXPORT void PD_TensorCopyToCpuInt64(PD_Tensor *tensor, int64_t *data);
PADDLE_CAPI_EXPORT void PD_TensorCopyToCpuInt32(PD_Tensor *tensor, int32_t *data);
PADDLE_CAPI_EXPORT void PD_TensorCopyToCpuUint8(PD_Tensor *tensor, uint8_t *data);
PADDLE_CAPI_EXPORT void PD_TensorCopyToCpuInt8(PD_Tensor *tensor, int8_t *data);

/* The same without a copy. An output's memory lasts until the next run or shrink. `size` gets the element count. */
PADDLE_CAPI_EXPORT float *PD_TensorDataFloat(PD_Tensor *tensor, PD_PlaceType *place, int32_t *size);
PADDLE_CAPI_EXPORT int64_t *PD_TensorDataInt64(PD_Tensor *tensor, PD_PlaceType *place, int32_t *size);
PADDLE_CAPI_EXPORT int32_t *PD_TensorDataInt32(PD_Tensor *tensor, PD_PlaceType *place, int32_t *size);
PADDLE_CAPI_EXPORT uint8_t *PD_TensorDataUint8(PD_Tensor *tensor, PD_PlaceType *place, int32_t *size);
PADDLE_CAPI_EXPORT int8_t *PD_TensorDataInt8(PD_Tensor *tensor, PD_PlaceType *place, int32_t *size);

#ifdef __cplusplus
}
#endif

#endif
