/* PD_Predictor. */
#include "api/paddle_v1/paddle_v1.h"

#include <stdlib.h>

/* Takes over `core`. */
static PD_Predictor *wrap_predictor(cr_predictor *core)
{
    size_t inputs = coracle_model_input_count(core->model), count = inputs + coracle_model_output_count(core->model);
    PD_Predictor *predictor = malloc(sizeof *predictor + count * sizeof(char *));
    bool complete = predictor != NULL;
    for (size_t i = 0; complete && i < count; i++) {
        predictor->names[i] = cr_intern(
            (i < inputs ? coracle_model_input(core->model, i) : coracle_model_output(core->model, i - inputs))->name);
        complete = predictor->names[i] != NULL;
    }
    if (complete) {
        predictor->core = *core;
        return predictor;
    }
    free(predictor);
    cr_predictor_close(core);
    cr_predictor_refuse("PD_NewPredictor", CORACLE_OUT_OF_MEMORY, "the system refused memory for a predictor");
    return NULL;
}

PD_Predictor *PD_NewPredictor(const PD_AnalysisConfig *config)
{
    if (!config) {
        cr_predictor_refuse(__func__, CORACLE_INVALID_ARGUMENT, "the config is NULL");
        return NULL;
    }
    /* Copied first, since a client's finalizer may delete the config during a slow load. */
    cr_settings settings;
    cr_settings_copy(&settings, &config->settings);
    ((PD_AnalysisConfig *)config)->invalid = true;
    cr_predictor core;
    bool opened = cr_predictor_open(&core, &settings, __func__);
    cr_settings_release(&settings);
    return opened ? wrap_predictor(&core) : NULL;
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
    return (int)(outputs ? coracle_model_output_count : coracle_model_input_count)(predictor->core.model);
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
        return predictor->names[index + (output ? count_ports(predictor, false) : 0)];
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

static cr_status set_input(cr_predictor *core, const PD_ZeroCopyTensor *tensor)
{
    if (!tensor)
        return CR_FAIL(&core->error, CORACLE_INVALID_ARGUMENT, "the tensor is NULL");
    size_t rank = tensor->shape.length / sizeof(int), index;
    if (rank > CORACLE_MAX_RANK || (rank > 0 && !tensor->shape.data))
        return CR_FAIL(&core->error, CORACLE_BAD_INPUT, "input \"%s\": its shape is NULL, or has over 9 dimensions",
                       cr_text_or_empty(tensor->name));
    coracle_tensor input = {tensor->name, cr_legacy_dtype(tensor->dtype), (int32_t)rank, .data = tensor->data.data};
    for (size_t i = 0; i < rank; i++)
        input.shape[i] = ((const int *)tensor->shape.data)[i];
    input.size = cr_compat_size(&input);
    if (tensor->data.length > 0) /* clients that leave it 0 are believed */
        input.size = CR_MIN(input.size, tensor->data.length);
    const void *elements = input.data;
    input.data = elements ? core : NULL; /* they are copied, so their alignment is of no account */
    CR_TRY(coracle_model_check_input(core->model, &input, &index, &core->error));
    CR_TRY(cr_predictor_set_lod(core, index,
                                &(coracle_lod_level){tensor->lod.data, tensor->lod.length / sizeof(size_t)},
                                tensor->lod.length > 0));
    CR_TRY(cr_predictor_reserve(core, index, input.size));
    if (elements)
        memcpy(core->memory[index].data, elements, input.size);
    core->inputs[index].rank = input.rank;
    memcpy(core->inputs[index].shape, input.shape, sizeof input.shape);
    return CORACLE_OK;
}

void PD_SetZeroCopyInput(PD_Predictor *predictor, const PD_ZeroCopyTensor *tensor)
{
    if (predictor)
        cr_predictor_finish_setter(&predictor->core, set_input(&predictor->core, tensor), __func__);
    else
        cr_complain(__func__, "the predictor is NULL");
}

void PD_ZeroCopyRun(PD_Predictor *predictor)
{
    if (predictor)
        cr_predictor_finish(&predictor->core, cr_predictor_run(&predictor->core), __func__);
    else
        cr_complain(__func__, "the predictor is NULL");
}

static cr_status get_output(cr_predictor *core, PD_ZeroCopyTensor *tensor)
{
    size_t index;
    int32_t shape[CORACLE_MAX_RANK];
    if (!tensor)
        return CR_FAIL(&core->error, CORACLE_INVALID_ARGUMENT, "the tensor is NULL");
    CR_TRY(cr_predictor_find(core, tensor->name, true, &index));
    const coracle_tensor *output = cr_predictor_output(core, index);
    if (!output)
        return CR_FAIL(&core->error, CORACLE_INVALID_ARGUMENT, "there is no output \"%s\" until a run has succeeded",
                       tensor->name);
    if (!cr_compat_shape(output, shape))
        return CR_FAIL(&core->error, CORACLE_UNSUPPORTED, "a dimension of output \"%s\" does not fit in an int",
                       tensor->name);
    for (tensor->dtype = PD_FLOAT32; tensor->dtype < PD_UNKDTYPE && cr_legacy_dtype(tensor->dtype) != output->dtype;)
        tensor->dtype++;
    const coracle_lod_level lod = output->lod_levels ? output->lod[0] : (coracle_lod_level){0};
    if (cr_buffer_assign(&tensor->data, output->data, output->size) &&
        cr_buffer_assign(&tensor->shape, shape, (size_t)output->rank * sizeof(int)) &&
        cr_buffer_assign(&tensor->lod, lod.offsets, lod.count * sizeof(size_t)))
        return CORACLE_OK;
    return CR_FAIL(&core->error, CORACLE_OUT_OF_MEMORY, "the system refused memory for output \"%s\"", tensor->name);
}

void PD_GetZeroCopyOutput(PD_Predictor *predictor, PD_ZeroCopyTensor *tensor)
{
    bool done = predictor ? cr_predictor_finish(&predictor->core, get_output(&predictor->core, tensor), __func__)
                          : cr_complain(__func__, "the predictor is NULL");
    if (!done && tensor)
        tensor->data.length = tensor->shape.length = tensor->lod.length = 0;
}
