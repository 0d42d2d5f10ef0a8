/* coracle.h: checks the caller's arguments and hands over to the engine. */
#include "exec/session.h"
#include "passes/passes.h"

const char *coracle_version(void)
{
    return CORACLE_VERSION;
}

size_t coracle_dtype_size(coracle_dtype dtype)
{
    return dtype == CR_ARRAY ? 0 : (size_t)cr_dtype_size(dtype);
}

const char *coracle_dtype_name(coracle_dtype dtype)
{
    return cr_dtype_name(dtype == CR_ARRAY ? CORACLE_UNKNOWN_DTYPE : dtype);
}

int32_t coracle_cpu_count(void)
{
    return cr_usable_cores();
}

static cr_status open_model(const cr_model_location *location, const coracle_options *given, coracle_model **model,
                            cr_error *err)
{
    static const int passes[] = {[CORACLE_OPTIMIZE_FULL] = CR_PASSES_ALL,
                                 [CORACLE_OPTIMIZE_UNFUSED] = CR_PASSES_UNFUSED,
                                 [CORACLE_OPTIMIZE_NONE] = 0};
    coracle_options options = {0};
    if (given && given->struct_size < sizeof given->struct_size)
        return CR_FAIL(err, CORACLE_INVALID_ARGUMENT, "the options' struct_size must be set to their size");
    if (given) /* a program built against an older header has fewer fields */
        memcpy(&options, given, CR_MIN(given->struct_size, sizeof options));
    if (options.threads < 0)
        return CR_FAIL(err, CORACLE_INVALID_ARGUMENT, "the number of threads is negative");
    if ((size_t)options.optimization >= CR_COUNT(passes))
        return CR_FAIL(err, CORACLE_INVALID_ARGUMENT, "there is no optimization level %d", (int)options.optimization);
    if (location->files ? location->file_count == 0 : !location->path || !*location->path)
        return CR_FAIL(err, CORACLE_INVALID_ARGUMENT, "no model was given");
    for (size_t i = 0; location->files && i < location->file_count; i++)
        if (!location->files[i].data && location->files[i].size > 0)
            return CR_FAIL(err, CORACLE_INVALID_ARGUMENT, "the data of file %zu is NULL", i);
    return cr_model_open(location, &options, passes[options.optimization], model, err);
}

coracle_model *coracle_model_open_files(const char *program, const char *weights, const coracle_options *options,
                                        coracle_error *error)
{
    coracle_model *model = NULL;
    open_model(&(cr_model_location){.path = program, .weights_path = weights}, options, &model, error);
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
    open_model(&(cr_model_location){.files = files, .file_count = count}, options, &model, error);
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
    return model ? model->kernels->name : "";
}

const coracle_operator_use *coracle_model_operator(const coracle_model *model, size_t index)
{
    return model && index < (size_t)model->description.operator_count ? model->description.operators[index] : NULL;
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
    return session && session->has_outputs && index < coracle_model_output_count(session->model)
               ? &session->outputs[index]
               : NULL;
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
        memset(session->profile, 0, (size_t)session->model->schedule.step_count * sizeof *session->profile);
}

const coracle_step_profile *coracle_session_profile(coracle_session *session, size_t index)
{
    return session ? cr_profile_step(session, index) : NULL;
}
