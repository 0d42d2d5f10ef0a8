/* PD_Config's life, and the settings that hold text. */
#include "api/paddle_v2/paddle_v2.h"
#include "base/system.h"

#include <stdlib.h>

PD_Config *PD_ConfigCreate(void)
{
    PD_Config *config = calloc(1, sizeof *config);
    if (config)
        config->settings.threads = 1;
    else
        cr_complain(__func__, "the system refused memory");
    return config;
}

void PD_ConfigDestroy(PD_Config *config)
{
    if (!config)
        return;
    for (size_t i = 0; i < config->passes.size; i++)
        free(config->passes.data[i]);
    free(config->passes.data);
    free(config->shape_range_path);
    cr_settings_release(&config->settings);
    free(config);
}

#define PATH_SETTING(name, field)                                                                                      \
    void PD_ConfigSet##name(PD_Config *config, const char *path)                                                       \
    {                                                                                                                  \
        if (config)                                                                                                    \
            cr_settings_set_text(&config->settings, &config->settings.field, path);                                    \
    }                                                                                                                  \
    const char *PD_ConfigGet##name(PD_Config *config)                                                                  \
    {                                                                                                                  \
        return config ? cr_text_or_empty(config->settings.field) : "";                                                 \
    }
PATH_SETTING(ProgFile, program)
PATH_SETTING(ParamsFile, weights)
PATH_SETTING(ModelDir, folder)

static bool file_exists(const char *path)
{
    int64_t size;
    FILE *file = cr_file_open(path, &size);
    if (file)
        fclose(file);
    return file != NULL;
}

void PD_ConfigSetModel(PD_Config *config, const char *program, const char *params)
{
    if (!config || !program || !params || !*params || !cr_is_folder(program)) {
        PD_ConfigSetProgFile(config, program);
        PD_ConfigSetParamsFile(config, params);
        return;
    }
    size_t size = strlen(program) + strlen(params) + sizeof "/.pdiparams";
    char *paths = malloc(3 * size);
    config->settings.lost_text |= !paths;
    if (!paths)
        return;
    const char *const suffixes[] = {"json", "pdmodel", "pdiparams"};
    for (size_t i = 0; i < 3; i++)
        snprintf(paths + i * size, size, "%s/%s.%s", program, params, suffixes[i]);
    PD_ConfigSetProgFile(config, !file_exists(paths) && file_exists(paths + size) ? paths + size : paths);
    PD_ConfigSetParamsFile(config, paths + 2 * size);
    free(paths);
}

void PD_ConfigSetModelBuffer(PD_Config *config, const char *program, size_t program_size, const char *params,
                             size_t params_size)
{
    if (config)
        cr_settings_set_buffers(&config->settings, program, program_size, params, params_size);
}

PD_Cstr *PD_ConfigSummary(PD_Config *config)
{
    if (!config)
        return NULL;
    char text[2048] = "";
    cr_append(text, sizeof text,
              "engine       Coracle %s, on the CPU\nthreads      %d\nfusion       %s\nfrom_memory  %s\n",
              coracle_version(), CR_MAX(config->settings.threads, 1), config->settings.unfused ? "off" : "on",
              config->settings.from_memory ? "yes" : "no");
    if (config->settings.precision != CORACLE_PRECISION_UNSET)
        cr_append(text, sizeof text, "precision    %s\n",
                  config->settings.precision == CORACLE_PRECISION_REDUCED ? "reduced" : "float32");
    cr_append(text, sizeof text, "model_dir    %s\nmodel_file   %s\nparams_file  %s\n", PD_ConfigGetModelDir(config),
              PD_ConfigGetProgFile(config), PD_ConfigGetParamsFile(config));
    return cr_new_cstr(text);
}

void PD_ConfigCollectShapeRangeInfo(PD_Config *config, const char *path)
{
    if (config)
        cr_settings_set_text(&config->settings, &config->shape_range_path, cr_text_or_empty(path));
}

const char *PD_ConfigShapeRangeInfoPath(PD_Config *config)
{
    const char *path = config ? cr_text_or_empty(config->shape_range_path) : "";
    return cr_duplicate(path, strlen(path));
}

char *PD_ConfigCustomDeviceType(PD_Config *config)
{
    (void)config;
    return cr_duplicate("", 0);
}

void PD_ConfigInsertPass(PD_Config *config, size_t index, const char *name)
{
    if (!config || !name)
        return;
    PD_OneDimArrayCstr *passes = &config->passes;
    char **grown = realloc(passes->data, (passes->size + 1) * sizeof(char *));
    passes->data = grown ? grown : passes->data;
    char *copy = grown ? cr_duplicate(name, strlen(name)) : NULL;
    if (!copy) {
        cr_complain(__func__, "the system refused memory");
        return;
    }
    index = CR_MIN(index, passes->size);
    memmove(grown + index + 1, grown + index, (passes->size++ - index) * sizeof(char *));
    grown[index] = copy;
}

void PD_ConfigAppendPass(PD_Config *config, const char *name)
{
    PD_ConfigInsertPass(config, SIZE_MAX, name);
}

void PD_ConfigDeletePass(PD_Config *config, const char *name)
{
    if (!config || !name)
        return;
    size_t kept = 0;
    for (size_t i = 0; i < config->passes.size; i++) {
        if (cr_equal(config->passes.data[i], name))
            free(config->passes.data[i]);
        else
            config->passes.data[kept++] = config->passes.data[i];
    }
    config->passes.size = kept;
}

static const char *pass_at(const void *config, size_t index)
{
    return ((const PD_Config *)config)->passes.data[index];
}

PD_OneDimArrayCstr *PD_ConfigAllPasses(PD_Config *config)
{
    return config ? cr_new_cstrs(config, config->passes.size, pass_at) : NULL;
}
