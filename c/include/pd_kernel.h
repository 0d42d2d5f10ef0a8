/* Paddle's kernel plug-in ABI (the "phi C API") as plain C, with a few functions of Coracle's own at the end.
 * docs/custom-kernels.md walks through it. PD_Tensor and PD_DataType here are not those of paddle_c_api.h or
 * pd_inference_api.h, so one file cannot include both.
 *
 * A `status` may be NULL. A NULL handle or an index out of range gives C_FAILED and a zero result. What a context
 * returns is borrowed until the kernel returns, except for the lists that are marked "to delete". */
#ifndef PD_KERNEL_H
#define PD_KERNEL_H

#include "coracle.h"

#ifdef __cplusplus
extern "C" {
#endif

/* clang-format off */
typedef enum {
    UNDEFINED, BOOL, UINT8, UINT16, UINT32, UINT64, INT8, INT16, INT32, INT64, FLOAT16, FLOAT32, FLOAT64, BFLOAT16,
    COMPLEX64, COMPLEX128
} PD_DataType;
typedef enum { ANY, NHWC, NCHW, NCDHW, NDHWC, STRIDED, NUM_DATA_LAYOUTS, ALL_LAYOUT = ANY } PD_DataLayout;
typedef enum { C_SUCCESS, C_WARNING, C_FAILED, C_ERROR, C_INTERNAL_ERROR } PD_Status;

typedef enum {
    PD_ARG_TYPE_CONTEXT, PD_ARG_TYPE_TENSOR, PD_ARG_TYPE_BOOL, PD_ARG_TYPE_BFLOAT16, PD_ARG_TYPE_FLOAT16,
    PD_ARG_TYPE_FLOAT32, PD_ARG_TYPE_FLOAT64, PD_ARG_TYPE_INT32, PD_ARG_TYPE_INT64, PD_ARG_TYPE_STRING,
    PD_ARG_TYPE_SCALAR, PD_ARG_TYPE_INT_ARRAY, PD_ARG_TYPE_DATA_TYPE, PD_ARG_TYPE_DATA_LAYOUT, PD_ARG_TYPE_PLACE,
    PD_ARG_TYPE_LIST_BOOL, PD_ARG_TYPE_LIST_INT32, PD_ARG_TYPE_LIST_INT64, PD_ARG_TYPE_LIST_BFLOAT16,
    PD_ARG_TYPE_LIST_FLOAT16, PD_ARG_TYPE_LIST_FLOAT32, PD_ARG_TYPE_LIST_FLOAT64, PD_ARG_TYPE_LIST_STRING,
    PD_ARG_TYPE_LIST_SCALAR, PD_ARG_TYPE_OPTIONAL_TENSOR, PD_ARG_TYPE_LIST_TENSOR, PD_ARG_TYPE_OPTIONAL_MULTI_TENSOR
} PD_KernelArgumentType;
/* clang-format on */

typedef PD_DataType C_DataType;
typedef PD_DataLayout C_DataLayout;
typedef PD_Status C_Status;

typedef struct {
    size_t size; /* in elements */
    void *data;
} PD_List;

typedef struct C_Stream_st *PD_Stream;
typedef struct PD_Tensor PD_Tensor;
typedef struct PD_MetaTensor PD_MetaTensor;
typedef struct PD_Scalar PD_Scalar;
typedef struct PD_IntArray PD_IntArray;
typedef struct PD_Place PD_Place;
typedef struct PD_DeviceContext PD_DeviceContext;
typedef struct PD_KernelContext PD_KernelContext;
typedef struct PD_InferMetaContext PD_InferMetaContext;
typedef struct PD_Kernel PD_Kernel;
typedef struct PD_KernelKey PD_KernelKey;
typedef struct PD_KernelArgsDef PD_KernelArgsDef;
typedef struct PD_TensorArgDef PD_TensorArgDef;

/* ---- Registration. It applies to models that are opened afterwards, and cannot be undone. ---- */

/* Serves the operator of this name, Paddle's own included, where its first input is of this type; UNDEFINED is any.
 * A later kernel for the same name and type replaces it. Kernels for accelerators' back ends are ignored.
 * `define` may be NULL, and `variadic` is never called. */
CORACLE_API void PD_RegisterPhiKernel(const char *name, const char *backend, PD_DataType dtype, PD_DataLayout layout,
                                      size_t input_count, PD_KernelArgumentType *inputs, size_t attribute_count,
                                      PD_KernelArgumentType *attributes, size_t output_count,
                                      PD_KernelArgumentType *outputs, void (*define)(const PD_KernelKey *, PD_Kernel *),
                                      void (*kernel)(PD_KernelContext *), void *variadic);
/* Gives a new operator the function that describes its outputs before each call of its kernel. */
CORACLE_API void PD_RegisterOperator(const char *name, size_t input_count, PD_KernelArgumentType *inputs,
                                     size_t attribute_count, PD_KernelArgumentType *attributes, size_t output_count,
                                     PD_KernelArgumentType *outputs, void (*infer_shape)(PD_InferMetaContext *));

/* For `define`. Tensors reach a kernel as the model has them, whatever is set here. The lists are to delete. */
CORACLE_API PD_DataType PD_KernelKeyGetDataType(PD_KernelKey *key, PD_Status *status);
CORACLE_API PD_DataLayout PD_KernelKeyGetLayout(PD_KernelKey *key, PD_Status *status);
CORACLE_API PD_KernelArgsDef *PD_KernelGetArgsDef(PD_Kernel *kernel, PD_Status *status);
CORACLE_API PD_List PD_KernelArgsDefGetInputArgDefs(PD_KernelArgsDef *definitions, PD_Status *status);
CORACLE_API PD_List PD_KernelArgsDefGetOutputArgDefs(PD_KernelArgsDef *definitions, PD_Status *status);
CORACLE_API void PD_TensorArgDefSetDataType(PD_TensorArgDef *definition, PD_DataType dtype, PD_Status *status);
CORACLE_API void PD_TensorArgDefSetDataLayout(PD_TensorArgDef *definition, PD_DataLayout layout, PD_Status *status);

/* ---- A kernel's arguments ----
 * Inputs, attributes and outputs each count from 0, and a list takes one index. An absent optional input is NULL.
 * A getter that does not suit the registered kind fails the run. Inputs must not be written. Outputs come described,
 * as far as that is known, and without memory. */

CORACLE_API PD_DeviceContext *PD_KernelContextGetDeviceContext(PD_KernelContext *context);
CORACLE_API PD_Tensor *PD_KernelContextInputAt(PD_KernelContext *context, size_t index);
CORACLE_API PD_Tensor *PD_KernelContextOutputAt(PD_KernelContext *context, size_t index);
CORACLE_API bool PD_KernelContextBoolAttrAt(PD_KernelContext *context, size_t index);
CORACLE_API int32_t PD_KernelContextInt32AttrAt(PD_KernelContext *context, size_t index);
CORACLE_API int64_t PD_KernelContextInt64AttrAt(PD_KernelContext *context, size_t index);
CORACLE_API float PD_KernelContextFloatAttrAt(PD_KernelContext *context, size_t index);
CORACLE_API double PD_KernelContextDoubleAttrAt(PD_KernelContext *context, size_t index);
CORACLE_API char *PD_KernelContextStringAttrAt(PD_KernelContext *context, size_t index);
CORACLE_API PD_Scalar *PD_KernelContextScalarAttrAt(PD_KernelContext *context, size_t index);
CORACLE_API PD_IntArray *PD_KernelContextIntArrayAttrAt(PD_KernelContext *context, size_t index);
CORACLE_API PD_Place *PD_KernelContextPlaceAttrAt(PD_KernelContext *context, size_t index);
CORACLE_API PD_DataType PD_KernelContextDataTypeAttrAt(PD_KernelContext *context, size_t index);
CORACLE_API PD_DataLayout PD_KernelContextDataLayoutAttrAt(PD_KernelContext *context, size_t index);
CORACLE_API PD_List PD_KernelContextListInt32AttrAt(PD_KernelContext *context, size_t index);
CORACLE_API PD_List PD_KernelContextListInt64AttrAt(PD_KernelContext *context, size_t index);
CORACLE_API PD_List PD_KernelContextListFloatAttrAt(PD_KernelContext *context, size_t index);
CORACLE_API PD_List PD_KernelContextListDoubleAttrAt(PD_KernelContext *context, size_t index);
/* To delete: the first with PD_DeleteUInt8List, the others with PD_DeletePointerList. */
CORACLE_API PD_List PD_KernelContextListBoolAttrAt(PD_KernelContext *context, size_t index);
CORACLE_API PD_List PD_KernelContextListStringAttrAt(PD_KernelContext *context, size_t index);
CORACLE_API PD_List PD_KernelContextListScalarAttrAt(PD_KernelContext *context, size_t index);
CORACLE_API PD_List PD_KernelContextMultiInputAt(PD_KernelContext *context, size_t index);
CORACLE_API PD_List PD_KernelContextMultiOutputAt(PD_KernelContext *context, size_t index);

/* ---- The same, for a shape function ---- */

CORACLE_API PD_MetaTensor *PD_InferMetaContextInputAt(PD_InferMetaContext *context, size_t index);
CORACLE_API PD_MetaTensor *PD_InferMetaContextOutputAt(PD_InferMetaContext *context, size_t index);
CORACLE_API bool PD_InferMetaContextBoolAttrAt(PD_InferMetaContext *context, size_t index);
CORACLE_API int32_t PD_InferMetaContextInt32AttrAt(PD_InferMetaContext *context, size_t index);
CORACLE_API int64_t PD_InferMetaContextInt64AttrAt(PD_InferMetaContext *context, size_t index);
CORACLE_API float PD_InferMetaContextFloatAttrAt(PD_InferMetaContext *context, size_t index);
CORACLE_API double PD_InferMetaContextDoubleAttrAt(PD_InferMetaContext *context, size_t index);
CORACLE_API char *PD_InferMetaContextStringAttrAt(PD_InferMetaContext *context, size_t index);
CORACLE_API PD_Scalar *PD_InferMetaContextScalarAttrAt(PD_InferMetaContext *context, size_t index);
CORACLE_API PD_IntArray *PD_InferMetaContextIntArrayAttrAt(PD_InferMetaContext *context, size_t index);
CORACLE_API PD_Place *PD_InferMetaContextPlaceAttrAt(PD_InferMetaContext *context, size_t index);
CORACLE_API PD_DataType PD_InferMetaContextDataTypeAttrAt(PD_InferMetaContext *context, size_t index);
CORACLE_API PD_DataLayout PD_InferMetaContextDataLayoutAttrAt(PD_InferMetaContext *context, size_t index);
CORACLE_API PD_List PD_InferMetaContextListInt32AttrAt(PD_InferMetaContext *context, size_t index);
CORACLE_API PD_List PD_InferMetaContextListInt64AttrAt(PD_InferMetaContext *context, size_t index);
CORACLE_API PD_List PD_InferMetaContextListFloatAttrAt(PD_InferMetaContext *context, size_t index);
CORACLE_API PD_List PD_InferMetaContextListDoubleAttrAt(PD_InferMetaContext *context, size_t index);
/* To delete: the first with PD_DeleteUInt8List, the others with PD_DeletePointerList. */
CORACLE_API PD_List PD_InferMetaContextListBoolAttrAt(PD_InferMetaContext *context, size_t index);
CORACLE_API PD_List PD_InferMetaContextListStringAttrAt(PD_InferMetaContext *context, size_t index);
CORACLE_API PD_List PD_InferMetaContextListScalarAttrAt(PD_InferMetaContext *context, size_t index);
CORACLE_API PD_List PD_InferMetaContextMultiInputAt(PD_InferMetaContext *context, size_t index);
CORACLE_API PD_List PD_InferMetaContextMultiOutputAt(PD_InferMetaContext *context, size_t index);

/* ---- Tensors. Strides count elements. ---- */

CORACLE_API PD_DataType PD_TensorGetPDDataType(const PD_Tensor *tensor, PD_Status *status);
CORACLE_API PD_DataLayout PD_TensorGetDataLayout(const PD_Tensor *tensor, PD_Status *status);
CORACLE_API int64_t PD_TensorGetElementCount(const PD_Tensor *tensor, PD_Status *status);
CORACLE_API int64_t PD_TensorGetNumDims(const PD_Tensor *tensor, PD_Status *status);
CORACLE_API int64_t PD_TensorGetNumStrides(const PD_Tensor *tensor, PD_Status *status);
CORACLE_API bool PD_TensorIsValid(const PD_Tensor *tensor, PD_Status *status);
CORACLE_API int64_t PD_TensorGetDim(const PD_Tensor *tensor, size_t axis, PD_Status *status);
CORACLE_API int64_t PD_TensorGetStride(const PD_Tensor *tensor, size_t axis, PD_Status *status);
CORACLE_API void PD_TensorSetDims(PD_Tensor *tensor, int64_t rank, const int64_t *dims, PD_Status *status);
CORACLE_API void PD_TensorSetStrides(PD_Tensor *tensor, int64_t rank, const int64_t *strides, PD_Status *status);
CORACLE_API void PD_TensorSetDataType(PD_Tensor *tensor, PD_DataType dtype, PD_Status *status);
CORACLE_API void PD_TensorSetDataLayout(PD_Tensor *tensor, PD_DataLayout layout, PD_Status *status);
/* Of its storage, which it may share: the offset and size are in bytes, and the holder is only an identity. */
CORACLE_API bool PD_TensorIsInitialized(const PD_Tensor *tensor, PD_Status *status);
CORACLE_API int64_t PD_TensorGetByteSize(const PD_Tensor *tensor, PD_Status *status);
CORACLE_API void *PD_TensorGetDataPointer(const PD_Tensor *tensor, PD_Status *status);
CORACLE_API void *PD_TensorGetHolder(const PD_Tensor *tensor, PD_Status *status);
CORACLE_API size_t PD_TensorGetOffset(const PD_Tensor *tensor, PD_Status *status);
CORACLE_API void PD_TensorSetOffset(PD_Tensor *tensor, int64_t offset, PD_Status *status);
/* Both lists hold size_t, and level i is data[offsets[i]] up to data[offsets[i + 1]]. Those returned are to delete. */
CORACLE_API void PD_TensorGetLoD(const PD_Tensor *tensor, PD_List *data, PD_List *offsets, PD_Status *status);
CORACLE_API void PD_TensorResetLoD(PD_Tensor *tensor, PD_List data, PD_List offsets, PD_Status *status);
CORACLE_API void PD_TensorShareDataWith(PD_Tensor *to, const PD_Tensor *from, PD_Status *status);
CORACLE_API void PD_TensorShareLoDWith(PD_Tensor *to, const PD_Tensor *from, PD_Status *status);
/* A temporary, float32 and without memory. */
CORACLE_API PD_Tensor *PD_NewTensor(void);
CORACLE_API void PD_DeleteTensor(PD_Tensor *tensor);

/* ---- Tensors as a shape function sees them ---- */

CORACLE_API PD_DataType PD_MetaTensorGetPDDataType(const PD_MetaTensor *tensor, PD_Status *status);
CORACLE_API PD_DataLayout PD_MetaTensorGetDataLayout(const PD_MetaTensor *tensor, PD_Status *status);
CORACLE_API int64_t PD_MetaTensorGetElementCount(const PD_MetaTensor *tensor, PD_Status *status);
CORACLE_API int64_t PD_MetaTensorGetNumDims(const PD_MetaTensor *tensor, PD_Status *status);
CORACLE_API int64_t PD_MetaTensorGetNumStrides(const PD_MetaTensor *tensor, PD_Status *status);
CORACLE_API bool PD_MetaTensorIsValid(const PD_MetaTensor *tensor, PD_Status *status);
CORACLE_API int64_t PD_MetaTensorGetDim(const PD_MetaTensor *tensor, size_t axis, PD_Status *status);
CORACLE_API int64_t PD_MetaTensorGetStride(const PD_MetaTensor *tensor, size_t axis, PD_Status *status);
CORACLE_API void PD_MetaTensorSetDims(PD_MetaTensor *tensor, int64_t rank, const int64_t *dims, PD_Status *status);
CORACLE_API void PD_MetaTensorSetStrides(PD_MetaTensor *tensor, int64_t rank, const int64_t *strides,
                                         PD_Status *status);
CORACLE_API void PD_MetaTensorSetDataType(PD_MetaTensor *tensor, PD_DataType dtype, PD_Status *status);
CORACLE_API void PD_MetaTensorSetDataLayout(PD_MetaTensor *tensor, PD_DataLayout layout, PD_Status *status);

/* ---- The device, scalars, places and lists ---- */

/* Sets the type and gives the tensor memory: for 0, as much as its dimensions need. `context` may be NULL. */
CORACLE_API void *PD_DeviceContextAllocateTensor(const PD_DeviceContext *context, PD_Tensor *tensor, size_t size,
                                                 PD_DataType dtype, PD_Status *status);
CORACLE_API PD_Stream PD_DeviceContextGetStream(const PD_DeviceContext *context, PD_Status *status);
/* The seed is that of coracle_set_seed. */
CORACLE_API void PD_DeviceContextSetSeed(const PD_DeviceContext *context, uint64_t seed, PD_Status *status);
CORACLE_API uint64_t PD_DeviceContextGetSeed(const PD_DeviceContext *context, PD_Status *status);
CORACLE_API uint64_t PD_DeviceContextGetRandom(const PD_DeviceContext *context, PD_Status *status);

CORACLE_API PD_DataType PD_ScalarGetDataType(PD_Scalar *scalar);
CORACLE_API bool PD_ScalarGetBoolData(PD_Scalar *scalar);
CORACLE_API int8_t PD_ScalarGetInt8Data(PD_Scalar *scalar);
CORACLE_API int16_t PD_ScalarGetInt16Data(PD_Scalar *scalar);
CORACLE_API int32_t PD_ScalarGetInt32Data(PD_Scalar *scalar);
CORACLE_API int64_t PD_ScalarGetInt64Data(PD_Scalar *scalar);
CORACLE_API uint8_t PD_ScalarGetUInt8Data(PD_Scalar *scalar);
CORACLE_API uint16_t PD_ScalarGetUInt16Data(PD_Scalar *scalar);
CORACLE_API uint32_t PD_ScalarGetUInt32Data(PD_Scalar *scalar);
CORACLE_API uint64_t PD_ScalarGetUInt64Data(PD_Scalar *scalar);
CORACLE_API float PD_ScalarGetFloat32Data(PD_Scalar *scalar);
CORACLE_API double PD_ScalarGetFloat64Data(PD_Scalar *scalar);
CORACLE_API PD_List PD_IntArrayGetDataPointer(PD_IntArray *array);
CORACLE_API size_t PD_IntArrayGetElementCount(PD_IntArray *array);
CORACLE_API bool PD_PlaceIsHost(PD_Place *place);
CORACLE_API int8_t PD_PlaceGetDeviceId(PD_Place *place);
/* These free the array, and not what its entries point to. */
CORACLE_API void PD_DeletePointerList(PD_List list);
CORACLE_API void PD_DeleteUInt8List(PD_List list);
CORACLE_API void PD_DeleteInt32List(PD_List list);
CORACLE_API void PD_DeleteInt64List(PD_List list);
CORACLE_API void PD_DeleteFloat32List(PD_List list);
CORACLE_API void PD_DeleteFloat64List(PD_List list);

/* ---- Paddle's eager mode, which plug-ins link against. A kernel that calls one of these fails its run. ---- */

CORACLE_API const char *PD_StringAttr(void *attribute);
CORACLE_API PD_DataType PD_DatatTypeAttr(void *attribute);
CORACLE_API PD_DataLayout PD_DatatLayoutAttr(void *attribute);
CORACLE_API PD_List PD_ListBoolAttr(void *attribute);
CORACLE_API PD_List PD_ListInt32Attr(void *attribute);
CORACLE_API PD_List PD_ListInt64Attr(void *attribute);
CORACLE_API PD_List PD_ListFloatAttr(void *attribute);
CORACLE_API PD_List PD_ListDoubleAttr(void *attribute);
CORACLE_API PD_List PD_ListStringAttr(void *attribute);
CORACLE_API PD_List PD_ListScalarAttr(void *attribute);
CORACLE_API PD_Tensor *PD_OptionalTensorGetPointer(PD_Tensor *tensor);
CORACLE_API PD_List PD_TensorVectorToList(PD_Tensor *tensor);

/* ---- Coracle's own ---- */

/* Opens a shared library, which registers its kernels as it loads, and keeps it for good. */
CORACLE_API coracle_status coracle_plugin_load(const char *path, coracle_error *error);

/* Says which of an operator's named arguments a kernel takes, in order, where the model does not. Each list is names
 * between commas, or NULL. An attribute "@2" is the value of the operator's input 2. */
CORACLE_API coracle_status coracle_kernel_set_order(const char *name, const char *inputs, const char *attributes,
                                                    const char *outputs, coracle_error *error);

/* Makes the run fail with this message once the kernel, or the shape function, returns. */
CORACLE_API void coracle_kernel_fail(PD_KernelContext *context, const char *message);
CORACLE_API void coracle_infer_fail(PD_InferMetaContext *context, const char *message);

/* Registers one function for each of the types, when the program or library loads. The kinds are in parentheses:
 *
 *     CORACLE_BUILD_KERNEL(leaky_relu, my_kernel, (PD_ARG_TYPE_TENSOR), (PD_ARG_TYPE_FLOAT32), (PD_ARG_TYPE_TENSOR),
 *                          FLOAT32, FLOAT64)
 */
#define CORACLE_BUILD_KERNEL(name, function, inputs, attributes, outputs, ...)                                         \
    __attribute__((constructor)) static void coracle_register_##name##_##function(void)                                \
    {                                                                                                                  \
        PD_KernelArgumentType in[] = {PD_ARG_TYPE_CONTEXT, CORACLE_KINDS_ inputs};                                     \
        PD_KernelArgumentType attr[] = {PD_ARG_TYPE_CONTEXT, CORACLE_KINDS_ attributes};                               \
        PD_KernelArgumentType out[] = {PD_ARG_TYPE_CONTEXT, CORACLE_KINDS_ outputs};                                   \
        const PD_DataType types[] = {__VA_ARGS__};                                                                     \
        for (size_t i = 0; i < sizeof types / sizeof *types; i++)                                                      \
            PD_RegisterPhiKernel(#name, "CPU", types[i], ALL_LAYOUT, sizeof in / sizeof *in - 1, in + 1,               \
                                 sizeof attr / sizeof *attr - 1, attr + 1, sizeof out / sizeof *out - 1, out + 1,      \
                                 NULL, function, NULL);                                                                \
    }
#define CORACLE_KINDS_(...) __VA_ARGS__

#ifdef __cplusplus
}
#endif
#endif
