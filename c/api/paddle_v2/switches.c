/* PD_Config's switches, as tables. Arguments that nothing uses are never looked at: old binaries leave rubbish in them.
 */
#include "api/paddle_v2/paddle_v2.h"

#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wunused-parameter"
/* NOLINTBEGIN(misc-unused-parameters) */

// clang-format off
#define SET(name, field, value, ...) void PD_Config##name(__VA_ARGS__) { if (config) config->field = (value); }
#define GET(type, name, value) type PD_Config##name(PD_Config *config) { return config ? (type)(value) : 0; }
#define IGNORED(name, ...) void PD_Config##name(__VA_ARGS__) {}
#define DECLINED(name, what, ...) SET(name, settings.declined, what, __VA_ARGS__)

SET(SetCpuMathLibraryNumThreads, settings.threads, threads, PD_Config *config, int32_t threads)
SET(SwitchIrOptim, settings.unfused, !on, PD_Config *config, PD_Bool on)
SET(SwitchReducedPrecision, settings.precision, cr_precision_of(on), PD_Config *config, PD_Bool on)
SET(EnableProfile, settings.profile, true, PD_Config *config)
SET(DisableGlogInfo, settings.quiet, true, PD_Config *config)
SET(SetInvalid, invalid, true, PD_Config *config)
SET(DisableFCPadding, no_fc_padding, true, PD_Config *config)
SET(EnableMemoryOptim, memory_optim, on, PD_Config *config, PD_Bool on)
SET(EnableNewIR, new_ir, on, PD_Config *config, PD_Bool on)
SET(EnableNewExecutor, new_executor, on, PD_Config *config, PD_Bool on)
SET(EnableMkldnnBfloat16, bfloat16, true, PD_Config *config)
SET(EnableOnednnBfloat16, bfloat16, true, PD_Config *config)
SET(EnableMkldnnInt8, int8, true, PD_Config *config)
SET(EnableOnednnInt8, int8, true, PD_Config *config)
SET(EnableMkldnnQuantizer, quantizer, true, PD_Config *config)

GET(int32_t, GetCpuMathLibraryNumThreads, config->settings.threads)
GET(PD_Bool, ModelFromMemory, config->settings.from_memory)
GET(PD_Bool, IrOptim, !config->settings.unfused)
GET(PD_Bool, ProfileEnabled, config->settings.profile)
GET(PD_Bool, GlogInfoDisabled, config->settings.quiet)
GET(PD_Bool, IsValid, !config->invalid)
GET(PD_Bool, UseFcPadding, !config->no_fc_padding)
GET(PD_Bool, ShapeRangeInfoCollected, config->shape_range_path != NULL)
GET(PD_Bool, MemoryOptimEnabled, config->memory_optim)
GET(PD_Bool, NewIREnabled, config->new_ir)
GET(PD_Bool, NewExecutorEnabled, config->new_executor)
GET(PD_Bool, MkldnnBfloat16Enabled, config->bfloat16)
GET(PD_Bool, OnednnBfloat16Enabled, config->bfloat16)
GET(PD_Bool, MkldnnInt8Enabled, config->int8)
GET(PD_Bool, OnednnInt8Enabled, config->int8)
GET(PD_Bool, MkldnnQuantizerEnabled, config->quantizer)
GET(PD_Bool, MkldnnEnabled, 1)
GET(PD_Bool, OnednnEnabled, 1)
GET(PD_Bool, UseGpu, *config->settings.gpu != 0)
GET(PD_Bool, CudnnEnabled, 0)
GET(PD_Bool, ThreadLocalStreamEnabled, 0)
GET(PD_Bool, UseXpu, 0)
GET(PD_Bool, UseNpu, 0)
GET(PD_Bool, UseCustomDevice, 0)
GET(PD_Bool, ONNXRuntimeEnabled, 0)
GET(PD_Bool, TensorRtEngineEnabled, 0)
GET(PD_Bool, TensorRtDynamicShapeEnabled, 0)
GET(PD_Bool, TunedTensorRtDynamicShape, 0)
GET(PD_Bool, TrtAllowBuildAtRuntime, 0)
GET(PD_Bool, TensorRtOssEnabled, 0)
GET(PD_Bool, TensorRtDlaEnabled, 0)
GET(PD_Bool, LiteEngineEnabled, 0)
GET(int32_t, GpuDeviceId, config->settings.gpu_id)
GET(int32_t, XpuDeviceId, 0)
GET(int32_t, NpuDeviceId, 0)
GET(int32_t, CustomDeviceId, 0)
GET(int32_t, MemoryPoolInitSizeMb, 100)
GET(float, FractionOfGpuMemoryForPool, 0)

IGNORED(EnableMKLDNN, PD_Config *config)
IGNORED(EnableONEDNN, PD_Config *config)
IGNORED(SetMkldnnCacheCapacity, PD_Config *config, int32_t capacity)
IGNORED(SetOnednnCacheCapacity, PD_Config *config, int32_t capacity)
IGNORED(SetMkldnnOp, PD_Config *config, size_t count, const char **names)
IGNORED(SetOnednnOp, PD_Config *config, size_t count, const char **names)
IGNORED(SetBfloat16Op, PD_Config *config, size_t count, const char **names)
IGNORED(SetOptimCacheDir, PD_Config *config, const char *path)
IGNORED(SwitchIrDebug, PD_Config *config, PD_Bool on)
IGNORED(UseOptimizedModel, PD_Config *config, PD_Bool on)
IGNORED(PartiallyRelease, PD_Config *config)
SET(DisableGpu, settings.gpu[0], 0, PD_Config *config)
IGNORED(DisableONNXRuntime, PD_Config *config)

void PD_ConfigEnableUseGpu(PD_Config *config, uint64_t pool_mb, int32_t device, PD_PrecisionType precision)
{
    if (config)
        cr_settings_use_gpu(&config->settings, device);
}
DECLINED(EnableCudnn, "cuDNN", PD_Config *config)
DECLINED(EnableGpuMultiStream, "a choice of GPU streams", PD_Config *config)
DECLINED(SetExecStream, "a choice of GPU streams", PD_Config *config, void *stream)
DECLINED(EnableXpu, "XPU", PD_Config *config, int32_t l3_size, PD_Bool locked, PD_Bool autotune, const char
    *autotune_file, const char *precision, PD_Bool adaptive_seqlen, PD_Bool multi_stream)
DECLINED(EnableNpu, "NPU", PD_Config *config, int32_t device)
DECLINED(EnableCustomDevice, "a custom device", PD_Config *config, char *type, int32_t device, PD_PrecisionType
    precision)
DECLINED(EnableONNXRuntime, "ONNX Runtime", PD_Config *config)
DECLINED(EnableORTOptimization, "ONNX Runtime", PD_Config *config)
DECLINED(EnableTensorRtEngine, "TensorRT", PD_Config *config, int64_t workspace, int32_t max_batch, int32_t
    min_subgraph, PD_PrecisionType precision, PD_Bool use_static, PD_Bool use_calib)
DECLINED(SetTrtDynamicShapeInfo, "TensorRT", PD_Config *config, size_t count, const char **names, size_t *ranks,
    int32_t **min, int32_t **max, int32_t **opt, PD_Bool no_plugin_fp16)
DECLINED(EnableTunedTensorRtDynamicShape, "TensorRT", PD_Config *config, const char *path, PD_Bool
    build_at_runtime)
DECLINED(DisableTensorRtOPs, "TensorRT", PD_Config *config, size_t count, const char **names)
DECLINED(EnableVarseqlen, "TensorRT", PD_Config *config)
DECLINED(EnableTensorRtOSS, "TensorRT", PD_Config *config)
DECLINED(EnableTensorRtDla, "TensorRT", PD_Config *config, int32_t core)
DECLINED(EnableLiteEngine, "Paddle Lite", PD_Config *config, PD_PrecisionType precision, PD_Bool zero_copy, size_t
    pass_count, const char **passes, size_t op_count, const char **ops)
// clang-format on

/* NOLINTEND(misc-unused-parameters) */
#pragma GCC diagnostic pop
