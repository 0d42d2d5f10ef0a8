/* coracle.h: checks the caller's arguments and hands over to the engine. */
#include "exec/session.h"

const char *coracle_version(void)
{
    return CORACLE_VERSION;
}

size_t coracle_dtype_size(coracle_dtype dtype)
{
    return cr_is_public(dtype) ? (size_t)cr_dtype_size(dtype) : 0;
}

const char *coracle_dtype_name(coracle_dtype dtype)
{
    return cr_dtype_name(cr_is_public(dtype) ? dtype : CORACLE_UNKNOWN_DTYPE);
}

int32_t coracle_cpu_count(void)
{
    return cr_usable_cores();
}

coracle_model *coracle_model_open_files(const char *program, const char *weights, const coracle_options *options,
                                        coracle_error *error)
{
    coracle_model *model = NULL;
    cr_model_open_checked(&(cr_model_location){.path = program, .weights_path = weights}, options, 0, &model, error);
    return model;
}

coracle_model *coracle_model_open(const char *path, const coracle_options *options, coracle_error *error)
{
    return coracle_model_open_files(path, NULL, options, error);
}

coracle_model *coracle_model_open_memory(const coracle_file *files, size_t count, const coracle_options *options,
                                         coracle_error *error)
{
    coracle_model *model = NULL;
    cr_model_open_checked(&(cr_model_location){.files = files, .file_count = count}, options, 0, &model, error);
    return model;
}

void coracle_model_close(coracle_model *model)
{
    if (model)
        cr_model_release(model);
}

size_t coracle_model_input_count(const coracle_model *model)
{
    return model ? (size_t)model->description.input_count : 0;
}

size_t coracle_model_output_count(const coracle_model *model)
{
    return model ? (size_t)model->description.output_count : 0;
}

const coracle_tensor *coracle_model_input(const coracle_model *model, size_t index)
{
    return index < coracle_model_input_count(model) ? &model->description.inputs[index] : NULL;
}

const coracle_tensor *coracle_model_output(const coracle_model *model, size_t index)
{
    return index < coracle_model_output_count(model) ? &model->description.outputs[index] : NULL;
}

const char *coracle_model_format(const coracle_model *model)
{
    return model ? model->description.format : "";
}

const char *coracle_model_instruction_set(const coracle_model *model)
{
    return model ? model->instruction_set.name : "";
}

const char *coracle_model_precision(const coracle_model *model)
{
    return model ? model->precision : "";
}

const coracle_operator_use *coracle_model_operator(const coracle_model *model, size_t index)
{
    return model && index < (size_t)model->description.operator_count ? &model->description.operators[index]->use
                                                                      : NULL;
}

const char *coracle_model_operator_refusal(const coracle_model *model, size_t index)
{
    return coracle_model_operator(model, index) ? model->description.operators[index]->refusal : NULL;
}

coracle_status coracle_model_check_input(const coracle_model *model, const coracle_tensor *input, size_t *index,
                                         coracle_error *error)
{
    if (!model || !input)
        return CR_FAIL(error, CORACLE_INVALID_ARGUMENT, "the model or the input is NULL");
    int found;
    CR_TRY(cr_find_input(model, input->name ? input->name : "", &found, error));
    if (index)
        *index = (size_t)found;
    return cr_check_input(model, found, input, error);
}

coracle_status coracle_model_measure_peak(const coracle_model *model, double *flops, double *bytes,
                                          coracle_error *error)
{
    if (!model || !flops || !bytes)
        return CR_FAIL(error, CORACLE_INVALID_ARGUMENT, "an argument is NULL");
    return cr_measure_peak(model->kernels, flops, bytes, error);
}

coracle_session *coracle_session_create(coracle_model *model, coracle_error *error)
{
    coracle_session *session = NULL;
    if (model)
        cr_session_create(model, &session, error);
    else
        cr_error_set(error, CORACLE_INVALID_ARGUMENT, "the model is NULL");
    return session;
}

void coracle_session_destroy(coracle_session *session)
{
    if (session)
        cr_session_destroy(session);
}

coracle_status coracle_session_run(coracle_session *session, const coracle_tensor *inputs, size_t count,
                                   coracle_error *error)
{
    if (!session)
        return CR_FAIL(error, CORACLE_INVALID_ARGUMENT, "the session is NULL");
    return cr_session_run(session, inputs, inputs ? count : 0, error);
}

const coracle_tensor *coracle_session_output(const coracle_session *session, size_t index)
{
    return session ? cr_session_output(session, index) : NULL;
}

coracle_status coracle_session_bind_output(coracle_session *session, size_t index, void *data, size_t capacity,
                                           coracle_overflow overflow, coracle_error *error)
{
    if (!session)
        return CR_FAIL(error, CORACLE_INVALID_ARGUMENT, "the session is NULL");
    if (index >= coracle_model_output_count(session->model))
        return CR_FAIL(error, CORACLE_INVALID_ARGUMENT, "the model has no output %zu", index);
    if (overflow != CORACLE_OVERFLOW_FAILS && overflow != CORACLE_OVERFLOW_TO_SESSION)
        return CR_FAIL(error, CORACLE_INVALID_ARGUMENT, "there is no coracle_overflow %d", (int)overflow);
    const cr_output_binding binding = {data, data ? capacity : 0, .must_fit = overflow == CORACLE_OVERFLOW_FAILS};
    return cr_bind_output(session, (int)index, binding, error);
}

void coracle_session_set_cancelled(coracle_session *session, bool cancelled)
{
    if (session)
        atomic_store(&session->cancelled, cancelled);
}

size_t coracle_session_trim(coracle_session *session)
{
    return session ? cr_session_trim(session) : 0;
}

void coracle_session_set_profiling(coracle_session *session, bool enabled)
{
    if (session && (session->profiling = enabled))
        cr_profile_clear(session);
}

const coracle_step_profile *coracle_session_profile(coracle_session *session, size_t index)
{
    return session ? cr_profile_entry(session, index) : NULL;
}
