/* PD_Predictor. */
#include "api/paddle_v2/paddle_v2.h"

#include <stdlib.h>

const char *PD_GetVersion(void)
{
    return "version: 3.2.2\ncommit: none\nbranch: coracle-" CORACLE_VERSION "\n";
}

/* Takes over `core`. */
static PD_Predictor *new_predictor(cr_predictor *core, const char *function)
{
    PD_Predictor *predictor = malloc(sizeof *predictor);
    if (predictor) {
        *predictor = (PD_Predictor){*core, 1};
        return predictor;
    }
    cr_predictor_close(core);
    cr_predictor_refuse(function, CORACLE_OUT_OF_MEMORY, "the system refused memory for a predictor");
    return NULL;
}

PD_Predictor *PD_PredictorCreate(PD_Config *config)
{
    if (!config || config->invalid) {
        cr_predictor_refuse(__func__, CORACLE_INVALID_ARGUMENT,
                            config ? "the config is invalid: one makes only one predictor" : "the config is NULL");
        return NULL;
    }
    cr_settings settings = config->settings;
    if (*cr_text_or_empty(settings.program) || *cr_text_or_empty(settings.weights)) { /* here files win over a folder */
        settings.program = *cr_text_or_empty(settings.program) ? settings.program : settings.folder;
        settings.folder = NULL;
    }
    cr_predictor core;
    if (!cr_predictor_open(&core, &settings, __func__))
        return NULL;
    config->invalid = true;
    cr_settings_drop_buffers(&config->settings); /* most callers never destroy the config */
    return new_predictor(&core, __func__);
}

PD_Predictor *PD_PredictorClone(PD_Predictor *predictor)
{
    cr_predictor core;
    bool cloned = predictor ? cr_predictor_clone(&core, &predictor->core, __func__)
                            : cr_predictor_refuse(__func__, CORACLE_INVALID_ARGUMENT, "the predictor is NULL");
    return predictor && cloned ? new_predictor(&core, __func__) : NULL;
}

void PD_PredictorDestroy(PD_Predictor *predictor)
{
    if (!predictor || atomic_fetch_sub(&predictor->references, 1) > 1)
        return;
    cr_predictor_close(&predictor->core);
    free(predictor);
}

const char *PD_PredictorGetLastError(const PD_Predictor *predictor)
{
    const coracle_error *error = cr_predictor_error(predictor ? &predictor->core : NULL);
    return error ? error->message : NULL;
}

void *cr_current_made(PD_Predictor *predictor, void *result, const char *function)
{
    cr_predictor *core = &predictor->core;
    cr_predictor_finish(core,
                        result ? CORACLE_OK : CR_FAIL(&core->error, CORACLE_OUT_OF_MEMORY, "the system refused memory"),
                        function);
    return result;
}

static PD_Tensor *new_handle(PD_Predictor *predictor, const char *name, bool output, const char *function)
{
    size_t index = 0;
    if (!predictor ||
        !cr_predictor_finish(&predictor->core, cr_predictor_find(&predictor->core, name, output, &index), function))
        return NULL;
    PD_Tensor *tensor = malloc(sizeof *tensor);
    if (tensor) {
        *tensor = (PD_Tensor){predictor, index, output};
        atomic_fetch_add(&predictor->references, 1);
    }
    return cr_current_made(predictor, tensor, function);
}

#define PORT_FUNCTIONS(Side, side, is_output)                                                                          \
    static const char *side##_name(const void *model, size_t index)                                                    \
    {                                                                                                                  \
        return coracle_model_##side(model, index)->name;                                                               \
    }                                                                                                                  \
    size_t PD_PredictorGet##Side##Num(PD_Predictor *p)                                                                 \
    {                                                                                                                  \
        return p && cr_predictor_finish(&p->core, CORACLE_OK, __func__) ? coracle_model_##side##_count(p->core.model)  \
                                                                        : 0;                                           \
    }                                                                                                                  \
    PD_OneDimArrayCstr *PD_PredictorGet##Side##Names(PD_Predictor *p)                                                  \
    {                                                                                                                  \
        return p ? cr_current_made(p, cr_new_cstrs(p->core.model, PD_PredictorGet##Side##Num(p), side##_name),         \
                                   __func__)                                                                           \
                 : NULL;                                                                                               \
    }                                                                                                                  \
    PD_IOInfos *PD_PredictorGet##Side##Infos(PD_Predictor *p)                                                          \
    {                                                                                                                  \
        size_t count = PD_PredictorGet##Side##Num(p);                                                                  \
        return p ? cr_current_made(p, cr_new_infos(p->core.model, count, coracle_model_##side), __func__) : NULL;      \
    }                                                                                                                  \
    PD_Tensor *PD_PredictorGet##Side##Handle(PD_Predictor *p, const char *name)                                        \
    {                                                                                                                  \
        return new_handle(p, name, is_output, __func__);                                                               \
    }
PORT_FUNCTIONS(Input, input, false)
PORT_FUNCTIONS(Output, output, true)

PD_Bool PD_PredictorRun(PD_Predictor *predictor)
{
    if (!predictor)
        return (PD_Bool)cr_complain(__func__, "the predictor is NULL");
    return (PD_Bool)cr_predictor_finish(&predictor->core, cr_predictor_run(&predictor->core), __func__);
}

void PD_PredictorClearIntermediateTensor(PD_Predictor *predictor)
{
    if (predictor)
        cr_predictor_finish(&predictor->core, CORACLE_OK, __func__);
}

uint64_t PD_PredictorTryShrinkMemory(PD_Predictor *predictor)
{
    PD_PredictorClearIntermediateTensor(predictor);
    return predictor ? coracle_session_trim(predictor->core.session) : 0;
}
