/* PD_Predictor's life, and the names of its inputs and outputs. */
#include "api/paddle_v1/paddle_v1.h"

#include <stdlib.h>

/* Takes over `core`. */
static PD_Predictor *wrap_predictor(cr_predictor *core, const char *function)
{
    const size_t inputs = coracle_model_input_count(core->model), outputs = coracle_model_output_count(core->model);
    PD_Predictor *predictor = calloc(1, sizeof *predictor + (inputs + outputs) * sizeof(cr_port));
    bool complete = predictor != NULL;
    for (size_t i = 0; complete && i < inputs + outputs; i++) {
        const coracle_tensor *declared =
            i < inputs ? coracle_model_input(core->model, i) : coracle_model_output(core->model, i - inputs);
        predictor->ports[i].name = cr_intern(declared->name);
        complete = predictor->ports[i].name != NULL;
    }
    if (complete) {
        predictor->core = *core;
        predictor->input_count = inputs;
        predictor->output_count = outputs;
        return predictor;
    }
    free(predictor);
    cr_predictor_close(core);
    cr_predictor_refuse(function, CORACLE_OUT_OF_MEMORY, "the system refused memory for a predictor");
    return NULL;
}

PD_Predictor *cr_legacy_open(const PD_AnalysisConfig *config, const char *function)
{
    if (!config) {
        cr_predictor_refuse(function, CORACLE_INVALID_ARGUMENT, "the config is NULL");
        return NULL;
    }
    /* Copied first, since a client's finalizer may delete the config during a slow load. */
    cr_settings settings;
    cr_settings_copy(&settings, &config->settings);
    ((PD_AnalysisConfig *)config)->invalid = true;
    cr_predictor core;
    bool opened = cr_predictor_open(&core, &settings, function);
    cr_settings_release(&settings);
    return opened ? wrap_predictor(&core, function) : NULL;
}

PD_Predictor *cr_legacy_clone(const PD_Predictor *source, const char *function)
{
    if (!source) {
        cr_predictor_refuse(function, CORACLE_INVALID_ARGUMENT, "the predictor is NULL");
        return NULL;
    }
    cr_predictor core;
    return cr_predictor_clone(&core, &source->core, function) ? wrap_predictor(&core, function) : NULL;
}

PD_Predictor *PD_NewPredictor(const PD_AnalysisConfig *config)
{
    return cr_legacy_open(config, __func__);
}

PD_Predictor *PD_ClonePredictor(const PD_Predictor *predictor)
{
    return cr_legacy_clone(predictor, __func__);
}

void PD_DeletePredictor(PD_Predictor *predictor)
{
    if (predictor)
        cr_predictor_close(&predictor->core);
    free(predictor);
}

const char *PD_PredictorLastError(const PD_Predictor *predictor)
{
    const coracle_error *error = cr_predictor_error(predictor ? &predictor->core : NULL);
    return error ? error->message : NULL;
}

/* The getters take a const predictor, but like every call they leave their outcome in it. */
static cr_predictor *core_of(const PD_Predictor *predictor)
{
    return (cr_predictor *)&predictor->core;
}

static int count_ports(const PD_Predictor *predictor, bool outputs)
{
    if (!predictor)
        return 0;
    if (predictor->core.error.status != CORACLE_OK)
        core_of(predictor)->error.status = CORACLE_OK;
    return (int)(outputs ? predictor->output_count : predictor->input_count);
}

int PD_GetInputNum(const PD_Predictor *predictor)
{
    return count_ports(predictor, false);
}

int PD_GetOutputNum(const PD_Predictor *predictor)
{
    return count_ports(predictor, true);
}

static const char *port_name(const PD_Predictor *predictor, bool output, int index, const char *function)
{
    if (index >= 0 && index < count_ports(predictor, output))
        return predictor->ports[(size_t)index + (output ? predictor->input_count : 0)].name;
    if (predictor)
        cr_predictor_finish(core_of(predictor),
                            CR_FAIL(&core_of(predictor)->error, CORACLE_INVALID_ARGUMENT, "the model has no %s %d",
                                    output ? "output" : "input", index),
                            function);
    return NULL;
}

const char *PD_GetInputName(const PD_Predictor *predictor, int index)
{
    return port_name(predictor, false, index, __func__);
}

const char *PD_GetOutputName(const PD_Predictor *predictor, int index)
{
    return port_name(predictor, true, index, __func__);
}
