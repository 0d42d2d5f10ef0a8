/* Paddle's ZeroCopyTensor C API (that of Paddle 1.7 to 2.1), on Coracle. Link with -lpaddle_fluid_c.
 *
 * Nothing here ends the process. A call that fails writes one line to stderr and returns NULL, false or 0, and
 * PD_PredictorLastError tells why. Every function accepts NULL handles. */
#ifndef PADDLE_C_API_H
#define PADDLE_C_API_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>

#if defined(_WIN32) && defined(PADDLE_DLL_INFERENCE)
#define PADDLE_CAPI_EXPORT __declspec(dllexport)
#elif defined(_WIN32)
#define PADDLE_CAPI_EXPORT
#else
#define PADDLE_CAPI_EXPORT __attribute__((visibility("default")))
#endif

#ifdef __cplusplus
extern "C" {
#endif

typedef enum PD_DataType { PD_FLOAT32, PD_INT32, PD_INT64, PD_UINT8, PD_UNKDTYPE } PD_DataType;
typedef enum Precision { kFloat32, kInt8, kHalf } Precision;

typedef struct PD_AnalysisConfig PD_AnalysisConfig;
typedef struct PD_Predictor PD_Predictor;
typedef struct PD_Tensor PD_Tensor;
typedef struct PD_PaddleBuf PD_PaddleBuf;

/* Memory from malloc. Both sizes count bytes. */
typedef struct PD_Buffer {
    void *data;
    size_t length;
    size_t capacity;
} PD_Buffer;

typedef struct PD_ZeroCopyTensor {
    PD_Buffer data;  /* dense row-major elements */
    PD_Buffer shape; /* int */
    PD_Buffer lod;   /* size_t: one level of sequence offsets */
    PD_DataType dtype;
    char *name; /* never freed with the tensor */
} PD_ZeroCopyTensor;

typedef struct PD_ZeroCopyData {
    char *name;
    void *data;
    PD_DataType dtype;
    int *shape;
    int shape_size;
} PD_ZeroCopyData;

/* No function takes these two. */
typedef struct InTensorShape {
    char *name;
    int *tensor_shape;
    int shape_size;
} InTensorShape;

typedef struct PD_MaxInputShape {
    char *name;
    int *shape;
    int shape_size;
} PD_MaxInputShape;

/* ---- Zero-copy tensors ---- */

PADDLE_CAPI_EXPORT PD_ZeroCopyTensor *PD_NewZeroCopyTensor(void);
PADDLE_CAPI_EXPORT void PD_InitZeroCopyTensor(PD_ZeroCopyTensor *tensor);
/* Frees the three buffers and leaves them empty. */
PADDLE_CAPI_EXPORT void PD_DestroyZeroCopyTensor(PD_ZeroCopyTensor *tensor);
PADDLE_CAPI_EXPORT void PD_DeleteZeroCopyTensor(PD_ZeroCopyTensor *tensor);

/* Coracle's additions. Each copies its argument, and on failure returns false or NULL and changes nothing. */

/* The name lasts for the life of the process. */
PADDLE_CAPI_EXPORT bool PD_ZeroCopyTensorRename(PD_ZeroCopyTensor *tensor, const char *name);
/* Leaves the data alone. */
PADDLE_CAPI_EXPORT bool PD_ZeroCopyTensorReshape(PD_ZeroCopyTensor *tensor, const int *shape, int rank);
/* The tensor owns the result. */
PADDLE_CAPI_EXPORT const int *PD_ZeroCopyTensorShape(const PD_ZeroCopyTensor *tensor, int *rank);
/* One level of sequence offsets: two sequences of 3 and 4 rows are {0, 3, 7}. A count of 0 removes them. */
PADDLE_CAPI_EXPORT bool PD_ZeroCopyTensorSetLod(PD_ZeroCopyTensor *tensor, const size_t *offsets, size_t count);
/* The tensor owns the result. */
PADDLE_CAPI_EXPORT const size_t *PD_ZeroCopyTensorLod(const PD_ZeroCopyTensor *tensor, size_t *count);
/* What the data holds; 0 for the unknown type. */
PADDLE_CAPI_EXPORT size_t PD_ZeroCopyTensorElementCount(const PD_ZeroCopyTensor *tensor);
PADDLE_CAPI_EXPORT PD_DataType PD_ZeroCopyTensorDataType(const PD_ZeroCopyTensor *tensor);
/* These set the type and the data, and leave the shape alone. */
PADDLE_CAPI_EXPORT bool PD_ZeroCopyTensorSetFloat(PD_ZeroCopyTensor *tensor, const float *elements, size_t count);
PADDLE_CAPI_EXPORT bool PD_ZeroCopyTensorSetInt32(PD_ZeroCopyTensor *tensor, const int32_t *elements, size_t count);
PADDLE_CAPI_EXPORT bool PD_ZeroCopyTensorSetInt64(PD_ZeroCopyTensor *tensor, const int64_t *elements, size_t count);
PADDLE_CAPI_EXPORT bool PD_ZeroCopyTensorSetUint8(PD_ZeroCopyTensor *tensor, const uint8_t *elements, size_t count);
/* These fail if the tensor has another type, more elements than `capacity`, or no value, as after a failed run. */
PADDLE_CAPI_EXPORT bool PD_ZeroCopyTensorGetFloat(const PD_ZeroCopyTensor *tensor, float *elements, size_t capacity);
PADDLE_CAPI_EXPORT bool PD_ZeroCopyTensorGetInt32(const PD_ZeroCopyTensor *tensor, int32_t *elements, size_t capacity);
PADDLE_CAPI_EXPORT bool PD_ZeroCopyTensorGetInt64(const PD_ZeroCopyTensor *tensor, int64_t *elements, size_t capacity);
PADDLE_CAPI_EXPORT bool PD_ZeroCopyTensorGetUint8(const PD_ZeroCopyTensor *tensor, uint8_t *elements, size_t capacity);

/* The tensor's own elements, without a copy. The pointers last until the tensor needs more room or is destroyed. */

/* For writing. These set the type and the number of elements, and leave the shape alone. If the tensor has the room,
 * its bytes stay as they are; otherwise they are undefined until written. */
PADDLE_CAPI_EXPORT float *PD_ZeroCopyTensorMutableDataFloat(PD_ZeroCopyTensor *tensor, size_t count);
PADDLE_CAPI_EXPORT int32_t *PD_ZeroCopyTensorMutableDataInt32(PD_ZeroCopyTensor *tensor, size_t count);
PADDLE_CAPI_EXPORT int64_t *PD_ZeroCopyTensorMutableDataInt64(PD_ZeroCopyTensor *tensor, size_t count);
PADDLE_CAPI_EXPORT uint8_t *PD_ZeroCopyTensorMutableDataUint8(PD_ZeroCopyTensor *tensor, size_t count);
/* For reading. These fail if the tensor has another type or no value. `count` may be NULL. */
PADDLE_CAPI_EXPORT const float *PD_ZeroCopyTensorDataFloat(const PD_ZeroCopyTensor *tensor, size_t *count);
PADDLE_CAPI_EXPORT const int32_t *PD_ZeroCopyTensorDataInt32(const PD_ZeroCopyTensor *tensor, size_t *count);
PADDLE_CAPI_EXPORT const int64_t *PD_ZeroCopyTensorDataInt64(const PD_ZeroCopyTensor *tensor, size_t *count);
PADDLE_CAPI_EXPORT const uint8_t *PD_ZeroCopyTensorDataUint8(const PD_ZeroCopyTensor *tensor, size_t *count);

/* ---- Predictors. One serves one caller at a time, from any thread. ---- */

/* The config may be deleted, or used again, afterwards. */
PADDLE_CAPI_EXPORT PD_Predictor *PD_NewPredictor(const PD_AnalysisConfig *config);
/* Coracle's addition: a predictor on the same weights, with nothing set or bound. The source may be running. */
PADDLE_CAPI_EXPORT PD_Predictor *PD_ClonePredictor(const PD_Predictor *predictor);
PADDLE_CAPI_EXPORT void PD_DeletePredictor(PD_Predictor *predictor);
PADDLE_CAPI_EXPORT int PD_GetInputNum(const PD_Predictor *predictor);
PADDLE_CAPI_EXPORT int PD_GetOutputNum(const PD_Predictor *predictor);
/* Names last for the life of the process. */
PADDLE_CAPI_EXPORT const char *PD_GetInputName(const PD_Predictor *predictor, int index);
PADDLE_CAPI_EXPORT const char *PD_GetOutputName(const PD_Predictor *predictor, int index);
/* Copies the tensor into the input of its name, and ends any binding of that input. If this fails, so does the next
 * run, unless the input is set or bound first. */
PADDLE_CAPI_EXPORT void PD_SetZeroCopyInput(PD_Predictor *predictor, const PD_ZeroCopyTensor *tensor);
PADDLE_CAPI_EXPORT void PD_ZeroCopyRun(PD_Predictor *predictor);
/* Copies the output of the tensor's name into it, replacing the buffers that are too small. After a failed run it
 * comes back empty. A type that PD_DataType lacks comes as its bytes, with PD_UNKDTYPE. */
PADDLE_CAPI_EXPORT void PD_GetZeroCopyOutput(PD_Predictor *predictor, PD_ZeroCopyTensor *tensor);
/* Coracle's addition: NULL if the predictor's last call worked, else the reason. Given NULL, it tells why this thread's
 * last attempt to create a predictor failed. */
PADDLE_CAPI_EXPORT const char *PD_PredictorLastError(const PD_Predictor *predictor);

/* ---- Bound tensors: Coracle's additions, with which a run copies nothing ----
 *
 * The predictor keeps the address of the struct, and each run takes its fields as they then are. So between runs a
 * bound tensor may be reshaped and refilled. It must be unbound before it is deleted, unless the predictor is deleted
 * first. */

/* Makes runs read the input of the tensor's name from the tensor, in place. `data.length` must cover the shape. */
PADDLE_CAPI_EXPORT bool PD_BindZeroCopyInput(PD_Predictor *predictor, const PD_ZeroCopyTensor *tensor);
/* Makes runs write the output of the tensor's name into the tensor, in place. A buffer that proves too small is
 * replaced, as by PD_GetZeroCopyOutput, at the cost of one copy. A failed run leaves the tensor empty. */
PADDLE_CAPI_EXPORT bool PD_BindZeroCopyOutput(PD_Predictor *predictor, PD_ZeroCopyTensor *tensor);
/* Ends all of the tensor's bindings to this predictor. An input is then not set. */
PADDLE_CAPI_EXPORT void PD_UnbindZeroCopyTensor(PD_Predictor *predictor, const PD_ZeroCopyTensor *tensor);

/* ---- Configs. Strings and buffers are copied; the config owns the strings that it returns. ---- */

PADDLE_CAPI_EXPORT PD_AnalysisConfig *PD_NewAnalysisConfig(void);
PADDLE_CAPI_EXPORT void PD_DeleteAnalysisConfig(PD_AnalysisConfig *config);

/* With NULL `params`, `model` is a folder. A folder wins over files. */
PADDLE_CAPI_EXPORT void PD_SetModel(PD_AnalysisConfig *config, const char *model, const char *params);
PADDLE_CAPI_EXPORT void PD_SetProgFile(PD_AnalysisConfig *config, const char *path);
PADDLE_CAPI_EXPORT void PD_SetParamsFile(PD_AnalysisConfig *config, const char *path);
PADDLE_CAPI_EXPORT void PD_SetModelBuffer(PD_AnalysisConfig *config, const char *program, size_t program_size,
                                          const char *params, size_t params_size);
PADDLE_CAPI_EXPORT const char *PD_ModelDir(const PD_AnalysisConfig *config);
PADDLE_CAPI_EXPORT const char *PD_ProgFile(const PD_AnalysisConfig *config);
PADDLE_CAPI_EXPORT const char *PD_ParamsFile(const PD_AnalysisConfig *config);
PADDLE_CAPI_EXPORT bool PD_ModelFromMemory(const PD_AnalysisConfig *config);
PADDLE_CAPI_EXPORT void PD_SetCpuMathLibraryNumThreads(PD_AnalysisConfig *config, int threads);
PADDLE_CAPI_EXPORT int PD_CpuMathLibraryNumThreads(const PD_AnalysisConfig *config);
/* False turns fusion off. */
PADDLE_CAPI_EXPORT void PD_SwitchIrOptim(PD_AnalysisConfig *config, bool on);
PADDLE_CAPI_EXPORT bool PD_IrOptim(const PD_AnalysisConfig *config);
/* Coracle's addition. True multiplies in 16-bit integers where that is faster, and in 8 bits where the model was
 * quantised. Unless this is called, the environment variable CORACLE_PRECISION decides. */
PADDLE_CAPI_EXPORT void PD_SwitchReducedPrecision(PD_AnalysisConfig *config, bool on);
/* Makes PD_PredictorRun match its input by name. */
PADDLE_CAPI_EXPORT void PD_SwitchSpecifyInputNames(PD_AnalysisConfig *config, bool on);
PADDLE_CAPI_EXPORT bool PD_SpecifyInputName(const PD_AnalysisConfig *config);
PADDLE_CAPI_EXPORT void PD_DisableGlogInfo(PD_AnalysisConfig *config);
/* Timings go to stderr when the predictor is deleted. */
PADDLE_CAPI_EXPORT void PD_EnableProfile(PD_AnalysisConfig *config);
PADDLE_CAPI_EXPORT bool PD_ProfileEnabled(const PD_AnalysisConfig *config);

/* These are recorded, and change no result. */
PADDLE_CAPI_EXPORT void PD_SwitchUseFeedFetchOps(PD_AnalysisConfig *config, bool on);
PADDLE_CAPI_EXPORT bool PD_UseFeedFetchOpsEnabled(const PD_AnalysisConfig *config);
PADDLE_CAPI_EXPORT void PD_EnableMemoryOptim(PD_AnalysisConfig *config);
PADDLE_CAPI_EXPORT bool PD_MemoryOptimEnabled(const PD_AnalysisConfig *config);
PADDLE_CAPI_EXPORT void PD_EnableMKLDNN(PD_AnalysisConfig *config);
PADDLE_CAPI_EXPORT bool PD_MkldnnEnabled(const PD_AnalysisConfig *config);
PADDLE_CAPI_EXPORT void PD_SetMkldnnCacheCapacity(PD_AnalysisConfig *config, int capacity);
PADDLE_CAPI_EXPORT void PD_EnableMkldnnQuantizer(PD_AnalysisConfig *config);
PADDLE_CAPI_EXPORT bool PD_MkldnnQuantizerEnabled(const PD_AnalysisConfig *config);
PADDLE_CAPI_EXPORT void PD_EnableMkldnnBfloat16(PD_AnalysisConfig *config);
PADDLE_CAPI_EXPORT bool PD_MkldnnBfloat16Enabled(const PD_AnalysisConfig *config);
PADDLE_CAPI_EXPORT void PD_SwitchIrDebug(PD_AnalysisConfig *config, bool on);
PADDLE_CAPI_EXPORT void PD_SetOptimCacheDir(PD_AnalysisConfig *config, const char *path);
PADDLE_CAPI_EXPORT void PD_DeletePass(PD_AnalysisConfig *config, char *name);
PADDLE_CAPI_EXPORT void PD_SetInValid(PD_AnalysisConfig *config);
PADDLE_CAPI_EXPORT bool PD_IsValid(const PD_AnalysisConfig *config);

/* These are declined with one warning: the getters keep their defaults, and the model runs on the CPU. */
PADDLE_CAPI_EXPORT void PD_EnableUseGpu(PD_AnalysisConfig *config, int pool_mb, int device_id);
PADDLE_CAPI_EXPORT void PD_DisableGpu(PD_AnalysisConfig *config);
PADDLE_CAPI_EXPORT bool PD_UseGpu(const PD_AnalysisConfig *config);
PADDLE_CAPI_EXPORT int PD_GpuDeviceId(const PD_AnalysisConfig *config);
PADDLE_CAPI_EXPORT int PD_MemoryPoolInitSizeMb(const PD_AnalysisConfig *config);
PADDLE_CAPI_EXPORT float PD_FractionOfGpuMemoryForPool(const PD_AnalysisConfig *config);
PADDLE_CAPI_EXPORT void PD_EnableCUDNN(PD_AnalysisConfig *config);
PADDLE_CAPI_EXPORT bool PD_CudnnEnabled(const PD_AnalysisConfig *config);
PADDLE_CAPI_EXPORT void PD_EnableTensorRtEngine(PD_AnalysisConfig *config, int workspace_size, int max_batch_size,
                                                int min_subgraph_size, Precision precision, bool use_static,
                                                bool use_calib_mode);
PADDLE_CAPI_EXPORT bool PD_TensorrtEngineEnabled(const PD_AnalysisConfig *config);
PADDLE_CAPI_EXPORT void PD_EnableXpu(PD_AnalysisConfig *config, int l3_workspace_size);
PADDLE_CAPI_EXPORT bool PD_UseXpu(const PD_AnalysisConfig *config);
PADDLE_CAPI_EXPORT int PD_XpuDeviceId(const PD_AnalysisConfig *config);
PADDLE_CAPI_EXPORT void PD_EnableNgraph(PD_AnalysisConfig *config);
PADDLE_CAPI_EXPORT bool PD_NgraphEnabled(const PD_AnalysisConfig *config);

/* ---- Buffers, plain tensors and one-call runs ---- */

PADDLE_CAPI_EXPORT PD_PaddleBuf *PD_NewPaddleBuf(void);
PADDLE_CAPI_EXPORT void PD_DeletePaddleBuf(PD_PaddleBuf *buffer);
/* Only grows, which loses the contents, and fails for borrowed memory. */
PADDLE_CAPI_EXPORT void PD_PaddleBufResize(PD_PaddleBuf *buffer, size_t length);
/* Borrows the caller's memory. */
PADDLE_CAPI_EXPORT void PD_PaddleBufReset(PD_PaddleBuf *buffer, void *data, size_t length);
PADDLE_CAPI_EXPORT bool PD_PaddleBufEmpty(PD_PaddleBuf *buffer);
PADDLE_CAPI_EXPORT void *PD_PaddleBufData(PD_PaddleBuf *buffer);
PADDLE_CAPI_EXPORT size_t PD_PaddleBufLength(PD_PaddleBuf *buffer);

PADDLE_CAPI_EXPORT PD_Tensor *PD_NewPaddleTensor(void);
PADDLE_CAPI_EXPORT void PD_DeletePaddleTensor(PD_Tensor *tensor);
PADDLE_CAPI_EXPORT void PD_SetPaddleTensorName(PD_Tensor *tensor, char *name);
PADDLE_CAPI_EXPORT void PD_SetPaddleTensorDType(PD_Tensor *tensor, PD_DataType dtype);
PADDLE_CAPI_EXPORT void PD_SetPaddleTensorShape(PD_Tensor *tensor, int *shape, int rank);
/* Owned bytes are copied, and borrowed ones stay borrowed. */
PADDLE_CAPI_EXPORT void PD_SetPaddleTensorData(PD_Tensor *tensor, PD_PaddleBuf *buffer);
PADDLE_CAPI_EXPORT const char *PD_GetPaddleTensorName(const PD_Tensor *tensor);
PADDLE_CAPI_EXPORT PD_DataType PD_GetPaddleTensorDType(const PD_Tensor *tensor);
PADDLE_CAPI_EXPORT const int *PD_GetPaddleTensorShape(const PD_Tensor *tensor, int *rank);
/* A new buffer, for the caller to delete. */
PADDLE_CAPI_EXPORT PD_PaddleBuf *PD_GetPaddleTensorData(const PD_Tensor *tensor);

/* Both runs keep their predictor inside the config. */

/* Takes one input. `*outputs` is the first output, to be released with PD_DeletePaddleTensor. */
PADDLE_CAPI_EXPORT bool PD_PredictorRun(const PD_AnalysisConfig *config, PD_Tensor *inputs, int in_size,
                                        PD_Tensor **outputs, int *out_size, int batch_size);
/* The caller frees `*outputs` and each output's name, data and shape. */
PADDLE_CAPI_EXPORT bool PD_PredictorZeroCopyRun(const PD_AnalysisConfig *config, PD_ZeroCopyData *inputs, int in_size,
                                                PD_ZeroCopyData **outputs, int *out_size);

#ifdef __cplusplus
}
#endif
#endif
