/* The settings of a predictor. Setters only store, and copy their arguments. */
#ifndef PD_CONFIG_H
#define PD_CONFIG_H

#include "pd_types.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct PD_Config PD_Config;

PADDLE_CAPI_EXPORT PD_Config *PD_ConfigCreate(void);
PADDLE_CAPI_EXPORT void PD_ConfigDestroy(PD_Config *config);

/* ---- Honoured. Buffers win over a program file, and that over a folder. ---- */

/* If `program` is a folder, `params` is the stem of the model's files in it. */
PADDLE_CAPI_EXPORT void PD_ConfigSetModel(PD_Config *config, const char *program, const char *params);
PADDLE_CAPI_EXPORT void PD_ConfigSetProgFile(PD_Config *config, const char *path);
PADDLE_CAPI_EXPORT void PD_ConfigSetParamsFile(PD_Config *config, const char *path);
PADDLE_CAPI_EXPORT void PD_ConfigSetModelDir(PD_Config *config, const char *path);
/* The config owns these strings. */
PADDLE_CAPI_EXPORT const char *PD_ConfigGetProgFile(PD_Config *config);
PADDLE_CAPI_EXPORT const char *PD_ConfigGetParamsFile(PD_Config *config);
PADDLE_CAPI_EXPORT const char *PD_ConfigGetModelDir(PD_Config *config);
PADDLE_CAPI_EXPORT void PD_ConfigSetModelBuffer(PD_Config *config, const char *program, size_t program_size,
                                                const char *params, size_t params_size);
/* Below 1 means 1. */
PADDLE_CAPI_EXPORT void PD_ConfigSetCpuMathLibraryNumThreads(PD_Config *config, int32_t threads);
PADDLE_CAPI_EXPORT int32_t PD_ConfigGetCpuMathLibraryNumThreads(PD_Config *config);
/* False turns fusion off. */
PADDLE_CAPI_EXPORT void PD_ConfigSwitchIrOptim(PD_Config *config, PD_Bool on);
/* Coracle's addition. True multiplies in 16-bit integers where that is faster, and in 8 bits where the model was
 * quantised. Unless this is called, the environment variable CORACLE_PRECISION decides. */
PADDLE_CAPI_EXPORT void PD_ConfigSwitchReducedPrecision(PD_Config *config, PD_Bool on);
/* Timings go to stderr when the predictor is destroyed. */
PADDLE_CAPI_EXPORT void PD_ConfigEnableProfile(PD_Config *config);
PADDLE_CAPI_EXPORT void PD_ConfigDisableGlogInfo(PD_Config *config);
PADDLE_CAPI_EXPORT void PD_ConfigSetInvalid(PD_Config *config);
PADDLE_CAPI_EXPORT PD_Bool PD_ConfigModelFromMemory(PD_Config *config);
PADDLE_CAPI_EXPORT PD_Bool PD_ConfigIrOptim(PD_Config *config);
PADDLE_CAPI_EXPORT PD_Bool PD_ConfigProfileEnabled(PD_Config *config);
PADDLE_CAPI_EXPORT PD_Bool PD_ConfigGlogInfoDisabled(PD_Config *config);
PADDLE_CAPI_EXPORT PD_Bool PD_ConfigIsValid(PD_Config *config);
/* The caller destroys it. */
PADDLE_CAPI_EXPORT PD_Cstr *PD_ConfigSummary(PD_Config *config);

/* ---- Recorded for their getters, or ignored. They change no result. ---- */

PADDLE_CAPI_EXPORT void PD_ConfigEnableMemoryOptim(PD_Config *config, PD_Bool on);
PADDLE_CAPI_EXPORT PD_Bool PD_ConfigMemoryOptimEnabled(PD_Config *config);
PADDLE_CAPI_EXPORT void PD_ConfigEnableNewIR(PD_Config *config, PD_Bool on);
PADDLE_CAPI_EXPORT PD_Bool PD_ConfigNewIREnabled(PD_Config *config);
PADDLE_CAPI_EXPORT void PD_ConfigEnableNewExecutor(PD_Config *config, PD_Bool on);
PADDLE_CAPI_EXPORT PD_Bool PD_ConfigNewExecutorEnabled(PD_Config *config);
PADDLE_CAPI_EXPORT void PD_ConfigEnableMkldnnBfloat16(PD_Config *config);
PADDLE_CAPI_EXPORT PD_Bool PD_ConfigMkldnnBfloat16Enabled(PD_Config *config);
PADDLE_CAPI_EXPORT void PD_ConfigEnableOnednnBfloat16(PD_Config *config);
PADDLE_CAPI_EXPORT PD_Bool PD_ConfigOnednnBfloat16Enabled(PD_Config *config);
PADDLE_CAPI_EXPORT void PD_ConfigEnableMkldnnInt8(PD_Config *config);
PADDLE_CAPI_EXPORT PD_Bool PD_ConfigMkldnnInt8Enabled(PD_Config *config);
PADDLE_CAPI_EXPORT void PD_ConfigEnableOnednnInt8(PD_Config *config);
PADDLE_CAPI_EXPORT PD_Bool PD_ConfigOnednnInt8Enabled(PD_Config *config);
PADDLE_CAPI_EXPORT void PD_ConfigEnableMkldnnQuantizer(PD_Config *config);
PADDLE_CAPI_EXPORT PD_Bool PD_ConfigMkldnnQuantizerEnabled(PD_Config *config);
PADDLE_CAPI_EXPORT void PD_ConfigDisableFCPadding(PD_Config *config);
PADDLE_CAPI_EXPORT PD_Bool PD_ConfigUseFcPadding(PD_Config *config);
PADDLE_CAPI_EXPORT PD_Bool PD_ConfigMkldnnEnabled(PD_Config *config);
PADDLE_CAPI_EXPORT PD_Bool PD_ConfigOnednnEnabled(PD_Config *config);
PADDLE_CAPI_EXPORT void PD_ConfigEnableMKLDNN(PD_Config *config);
PADDLE_CAPI_EXPORT void PD_ConfigEnableONEDNN(PD_Config *config);
PADDLE_CAPI_EXPORT void PD_ConfigSetMkldnnCacheCapacity(PD_Config *config, int32_t capacity);
PADDLE_CAPI_EXPORT void PD_ConfigSetOnednnCacheCapacity(PD_Config *config, int32_t capacity);
PADDLE_CAPI_EXPORT void PD_ConfigSetMkldnnOp(PD_Config *config, size_t count, const char **names);
PADDLE_CAPI_EXPORT void PD_ConfigSetOnednnOp(PD_Config *config, size_t count, const char **names);
PADDLE_CAPI_EXPORT void PD_ConfigSetBfloat16Op(PD_Config *config, size_t count, const char **names);
PADDLE_CAPI_EXPORT void PD_ConfigSetOptimCacheDir(PD_Config *config, const char *path);
PADDLE_CAPI_EXPORT void PD_ConfigSwitchIrDebug(PD_Config *config, PD_Bool on);
PADDLE_CAPI_EXPORT void PD_ConfigUseOptimizedModel(PD_Config *config, PD_Bool on);
PADDLE_CAPI_EXPORT void PD_ConfigPartiallyRelease(PD_Config *config);
PADDLE_CAPI_EXPORT void PD_ConfigDisableGpu(PD_Config *config);
PADDLE_CAPI_EXPORT void PD_ConfigDisableONNXRuntime(PD_Config *config);
PADDLE_CAPI_EXPORT void PD_ConfigCollectShapeRangeInfo(PD_Config *config, const char *path);
PADDLE_CAPI_EXPORT PD_Bool PD_ConfigShapeRangeInfoCollected(PD_Config *config);
/* The caller passes it to free. */
PADDLE_CAPI_EXPORT const char *PD_ConfigShapeRangeInfoPath(PD_Config *config);
PADDLE_CAPI_EXPORT void PD_ConfigDeletePass(PD_Config *config, const char *name);
PADDLE_CAPI_EXPORT void PD_ConfigAppendPass(PD_Config *config, const char *name);
PADDLE_CAPI_EXPORT void PD_ConfigInsertPass(PD_Config *config, size_t index, const char *name);
/* The caller destroys it. */
PADDLE_CAPI_EXPORT PD_OneDimArrayCstr *PD_ConfigAllPasses(PD_Config *config);

/* ---- Declined with one warning: the getters keep their defaults, and the model runs on the CPU. ---- */

PADDLE_CAPI_EXPORT void PD_ConfigEnableUseGpu(PD_Config *config, uint64_t pool_mb, int32_t device,
                                              PD_PrecisionType precision);
PADDLE_CAPI_EXPORT void PD_ConfigEnableCudnn(PD_Config *config);
PADDLE_CAPI_EXPORT void PD_ConfigEnableGpuMultiStream(PD_Config *config);
PADDLE_CAPI_EXPORT void PD_ConfigSetExecStream(PD_Config *config, void *stream);
PADDLE_CAPI_EXPORT void PD_ConfigEnableXpu(PD_Config *config, int32_t l3_size, PD_Bool locked, PD_Bool autotune,
                                           const char *autotune_file, const char *precision, PD_Bool adaptive_seqlen,
                                           PD_Bool multi_stream);
PADDLE_CAPI_EXPORT void PD_ConfigEnableNpu(PD_Config *config, int32_t device);
PADDLE_CAPI_EXPORT void PD_ConfigEnableCustomDevice(PD_Config *config, char *type, int32_t device,
                                                    PD_PrecisionType precision);
PADDLE_CAPI_EXPORT void PD_ConfigEnableONNXRuntime(PD_Config *config);
PADDLE_CAPI_EXPORT void PD_ConfigEnableORTOptimization(PD_Config *config);
PADDLE_CAPI_EXPORT void PD_ConfigEnableTensorRtEngine(PD_Config *config, int64_t workspace, int32_t max_batch,
                                                      int32_t min_subgraph, PD_PrecisionType precision,
                                                      PD_Bool use_static, PD_Bool use_calib);
PADDLE_CAPI_EXPORT void PD_ConfigSetTrtDynamicShapeInfo(PD_Config *config, size_t count, const char **names,
                                                        size_t *ranks, int32_t **min, int32_t **max, int32_t **opt,
                                                        PD_Bool no_plugin_fp16);
PADDLE_CAPI_EXPORT void PD_ConfigEnableTunedTensorRtDynamicShape(PD_Config *config, const char *path,
                                                                 PD_Bool build_at_runtime);
PADDLE_CAPI_EXPORT void PD_ConfigDisableTensorRtOPs(PD_Config *config, size_t count, const char **names);
PADDLE_CAPI_EXPORT void PD_ConfigEnableVarseqlen(PD_Config *config);
PADDLE_CAPI_EXPORT void PD_ConfigEnableTensorRtOSS(PD_Config *config);
PADDLE_CAPI_EXPORT void PD_ConfigEnableTensorRtDla(PD_Config *config, int32_t core);
PADDLE_CAPI_EXPORT void PD_ConfigEnableLiteEngine(PD_Config *config, PD_PrecisionType precision, PD_Bool zero_copy,
                                                  size_t pass_count, const char **passes, size_t op_count,
                                                  const char **ops);
PADDLE_CAPI_EXPORT PD_Bool PD_ConfigUseGpu(PD_Config *config);
PADDLE_CAPI_EXPORT PD_Bool PD_ConfigCudnnEnabled(PD_Config *config);
PADDLE_CAPI_EXPORT PD_Bool PD_ConfigThreadLocalStreamEnabled(PD_Config *config);
PADDLE_CAPI_EXPORT PD_Bool PD_ConfigUseXpu(PD_Config *config);
PADDLE_CAPI_EXPORT PD_Bool PD_ConfigUseNpu(PD_Config *config);
PADDLE_CAPI_EXPORT PD_Bool PD_ConfigUseCustomDevice(PD_Config *config);
PADDLE_CAPI_EXPORT PD_Bool PD_ConfigONNXRuntimeEnabled(PD_Config *config);
PADDLE_CAPI_EXPORT PD_Bool PD_ConfigTensorRtEngineEnabled(PD_Config *config);
PADDLE_CAPI_EXPORT PD_Bool PD_ConfigTensorRtDynamicShapeEnabled(PD_Config *config);
PADDLE_CAPI_EXPORT PD_Bool PD_ConfigTunedTensorRtDynamicShape(PD_Config *config);
PADDLE_CAPI_EXPORT PD_Bool PD_ConfigTrtAllowBuildAtRuntime(PD_Config *config);
PADDLE_CAPI_EXPORT PD_Bool PD_ConfigTensorRtOssEnabled(PD_Config *config);
PADDLE_CAPI_EXPORT PD_Bool PD_ConfigTensorRtDlaEnabled(PD_Config *config);
PADDLE_CAPI_EXPORT PD_Bool PD_ConfigLiteEngineEnabled(PD_Config *config);
PADDLE_CAPI_EXPORT int32_t PD_ConfigGpuDeviceId(PD_Config *config);
PADDLE_CAPI_EXPORT int32_t PD_ConfigXpuDeviceId(PD_Config *config);
PADDLE_CAPI_EXPORT int32_t PD_ConfigNpuDeviceId(PD_Config *config);
PADDLE_CAPI_EXPORT int32_t PD_ConfigCustomDeviceId(PD_Config *config);
PADDLE_CAPI_EXPORT int32_t PD_ConfigMemoryPoolInitSizeMb(PD_Config *config);
PADDLE_CAPI_EXPORT float PD_ConfigFractionOfGpuMemoryForPool(PD_Config *config);
/* The caller passes it to free. */
PADDLE_CAPI_EXPORT char *PD_ConfigCustomDeviceType(PD_Config *config);

/* ---- Calls written for older releases of Paddle, which had fewer arguments, get the missing ones. ---- */

#if defined(__cplusplus) || (defined(__STDC_VERSION__) && __STDC_VERSION__ >= 199901L)
#define CORACLE_FIRST_2_(a, b, ...) a, b
#define CORACLE_FIRST_7_(a, b, c, d, e, f, g, ...) a, b, c, d, e, f, g

#define PD_ConfigEnableMemoryOptim(...) PD_ConfigEnableMemoryOptim(CORACLE_FIRST_2_(__VA_ARGS__, 1, 0))
#define PD_ConfigEnableUseGpu(config, pool_mb, ...)                                                                    \
    PD_ConfigEnableUseGpu(config, pool_mb, CORACLE_FIRST_2_(__VA_ARGS__, PD_PRECISION_FLOAT32, 0))
#define PD_ConfigEnableCustomDevice(config, type, ...)                                                                 \
    PD_ConfigEnableCustomDevice(config, type, CORACLE_FIRST_2_(__VA_ARGS__, PD_PRECISION_FLOAT32, 0))
#define PD_ConfigEnableXpu(config, ...) PD_ConfigEnableXpu(config, CORACLE_FIRST_7_(__VA_ARGS__, 0, 0, 0, 0, 0, 0, 0))
#endif

#ifdef __cplusplus
}
#endif

#endif
