/* PD_AnalysisConfig. */
#include "api/paddle_v1/paddle_v1.h"

#include <stdlib.h>

PD_AnalysisConfig *PD_NewAnalysisConfig(void)
{
    PD_AnalysisConfig *config = calloc(1, sizeof *config);
    if (!config) {
        cr_complain(__func__, "the system refused memory");
        return NULL;
    }
    config->settings.threads = 1;
    pthread_mutex_init(&config->lock, NULL);
    return config;
}

void PD_DeleteAnalysisConfig(PD_AnalysisConfig *config)
{
    if (!config)
        return;
    PD_DeletePredictor(config->predictor);
    pthread_mutex_destroy(&config->lock);
    cr_settings_release(&config->settings);
    free(config);
}

/* The settings, for a change after which the one-call runs must load the model again. */
static cr_settings *changing(PD_AnalysisConfig *config)
{
    PD_DeletePredictor(config->predictor);
    config->predictor = NULL;
    return &config->settings;
}

#define SETTER(name, statement, ...)                                                                                   \
    void PD_##name(__VA_ARGS__)                                                                                        \
    {                                                                                                                  \
        if (config)                                                                                                    \
            (statement);                                                                                               \
    }
#define ACTION(name, statement) SETTER(name, statement, PD_AnalysisConfig *config)
#define SETTER_OF(name, statement, ...) SETTER(name, statement, PD_AnalysisConfig *config, __VA_ARGS__)
#define GETTER(type, name, value, without_config)                                                                      \
    type PD_##name(const PD_AnalysisConfig *config)                                                                    \
    {                                                                                                                  \
        return config ? (value) : (without_config);                                                                    \
    }
#define FLAG(name, value) GETTER(bool, name, value, false)
#define PATH(name, field) GETTER(const char *, name, cr_text_or_empty(config->settings.field), "")

void PD_SetModel(PD_AnalysisConfig *config, const char *model, const char *params)
{
    if (params) {
        PD_SetProgFile(config, model);
        PD_SetParamsFile(config, params);
    } else if (config) {
        cr_settings_set_text(changing(config), &config->settings.folder, model);
    }
}

void PD_EnableTensorRtEngine(PD_AnalysisConfig *config, int workspace_size, int max_batch_size, int min_subgraph_size,
                             Precision precision, bool use_static, bool use_calib_mode)
{
    (void)workspace_size, (void)max_batch_size, (void)min_subgraph_size, (void)precision, (void)use_static,
        (void)use_calib_mode;
    if (config)
        config->settings.declined = "TensorRT";
}

// clang-format off
SETTER_OF(SetProgFile, cr_settings_set_text(changing(config), &config->settings.program, path), const char *path)
SETTER_OF(SetParamsFile, cr_settings_set_text(changing(config), &config->settings.weights, path), const char *path)
SETTER_OF(SetModelBuffer, cr_settings_set_buffers(changing(config), program, program_size, params, params_size),
          const char *program, size_t program_size, const char *params, size_t params_size)
SETTER_OF(SetCpuMathLibraryNumThreads, changing(config)->threads = threads, int threads)
SETTER_OF(SwitchIrOptim, changing(config)->unfused = !on, bool on)
SETTER_OF(SwitchReducedPrecision, changing(config)->precision = cr_precision_of(on), bool on)
SETTER_OF(SwitchSpecifyInputNames, config->specify_names = on, bool on)
ACTION(DisableGlogInfo, config->settings.quiet = true)
ACTION(EnableProfile, changing(config)->profile = true)
PATH(ModelDir, folder)
PATH(ProgFile, program)
PATH(ParamsFile, weights)
FLAG(ModelFromMemory, config->settings.from_memory)
GETTER(int, CpuMathLibraryNumThreads, config->settings.threads, 0)
FLAG(IrOptim, !config->settings.unfused)
FLAG(SpecifyInputName, config->specify_names)
FLAG(ProfileEnabled, config->settings.profile)

SETTER_OF(SwitchUseFeedFetchOps, config->no_feed_fetch = !on, bool on)
ACTION(EnableMemoryOptim, config->memory_optim = true)
ACTION(EnableMKLDNN, config->mkldnn = true)
ACTION(EnableMkldnnQuantizer, config->quantizer = true)
ACTION(EnableMkldnnBfloat16, config->bfloat16 = true)
ACTION(SetInValid, config->invalid = true)
SETTER_OF(SetMkldnnCacheCapacity, (void)capacity, int capacity)
SETTER_OF(SwitchIrDebug, (void)on, bool on)
SETTER_OF(SetOptimCacheDir, (void)path, const char *path)
SETTER_OF(DeletePass, (void)name, char *name)
FLAG(UseFeedFetchOpsEnabled, !config->no_feed_fetch)
FLAG(MemoryOptimEnabled, config->memory_optim)
FLAG(MkldnnEnabled, config->mkldnn)
FLAG(MkldnnQuantizerEnabled, config->quantizer)
FLAG(MkldnnBfloat16Enabled, config->bfloat16)
FLAG(IsValid, !config->invalid)

SETTER_OF(EnableUseGpu, ((void)pool_mb, cr_settings_use_gpu(&config->settings, device_id)),
          int pool_mb, int device_id)
SETTER_OF(EnableXpu, ((void)l3_workspace_size, config->settings.declined = "XPU"), int l3_workspace_size)
ACTION(EnableCUDNN, config->settings.declined = "cuDNN")
ACTION(EnableNgraph, config->settings.declined = "nGraph")
ACTION(DisableGpu, (config->settings.declined = NULL, *config->settings.gpu = 0))
FLAG(UseGpu, *config->settings.gpu)
GETTER(int, GpuDeviceId, config->settings.gpu_id, 0)
GETTER(int, MemoryPoolInitSizeMb, 100, 0)

#define ALWAYS_ZERO(type, name) type PD_##name(const PD_AnalysisConfig *config) { (void)config; return 0; }
ALWAYS_ZERO(float, FractionOfGpuMemoryForPool)
ALWAYS_ZERO(bool, CudnnEnabled)
ALWAYS_ZERO(bool, TensorrtEngineEnabled)
ALWAYS_ZERO(bool, UseXpu)
ALWAYS_ZERO(int, XpuDeviceId)
ALWAYS_ZERO(bool, NgraphEnabled)
// clang-format on
