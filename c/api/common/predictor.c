#include "api/common/common.h"

#include "base/footprint.h"

#include <stdio.h>
#include <stdlib.h>

/* A model handle that a predictor shares with its clones. */
struct cr_shared_model {
    coracle_model *model;
    atomic_int users;
};

static _Thread_local coracle_error creation_error;

const coracle_error *cr_predictor_error(const cr_predictor *predictor)
{
    const coracle_error *error = predictor ? &predictor->error : &creation_error;
    return error->status == CORACLE_OK ? NULL : error;
}

bool cr_predictor_refuse(const char *function, coracle_status status, const char *message)
{
    cr_error_set(&creation_error, status, "%s", message);
    return cr_complain(function, message);
}

static void print_profile(coracle_session *session)
{
    fprintf(stderr, "coracle: %10s %8s  step\n", "total ms", "calls");
    const coracle_step_profile *step;
    for (size_t i = 0; (step = coracle_session_profile(session, i)); i++)
        if (step->calls > 0)
            fprintf(stderr, "coracle: %10.3f %8.0f  %s\n", step->seconds * 1e3, (double)step->calls, step->description);
}

static coracle_tensor unset_input(const cr_predictor *predictor, size_t index)
{
    const coracle_tensor *declared = coracle_model_input(predictor->model, index);
    return (coracle_tensor){declared->name, declared->dtype, .rank = -1};
}

static void drop_failure(cr_pending_failure *failure)
{
    free(failure->message);
    *failure = (cr_pending_failure){0};
}

static void release_input_data(cr_input_memory *memory)
{
    if (memory->data)
        cr_footprint_add(-(int64_t)memory->capacity);
    free(memory->data);
}

static void release_input_memory(cr_input_memory *memory)
{
    release_input_data(memory);
    free(memory->lod);
    for (int part = 0; part < CR_INPUT_PARTS; part++)
        drop_failure(&memory->failures[part]);
    *memory = (cr_input_memory){0};
}

void cr_predictor_unset(cr_predictor *predictor, size_t index)
{
    release_input_memory(&predictor->memory[index]);
    predictor->inputs[index] = unset_input(predictor, index);
}

void cr_predictor_close(cr_predictor *predictor)
{
    if (predictor->profile && predictor->session)
        print_profile(predictor->session);
    for (size_t i = 0; predictor->memory && i < coracle_model_input_count(predictor->model); i++)
        release_input_memory(&predictor->memory[i]);
    free(predictor->memory);
    free(predictor->inputs);
    coracle_session_destroy(predictor->session);
    if (atomic_fetch_sub(&predictor->shared->users, 1) == 1) {
        coracle_model_close(predictor->shared->model);
        free(predictor->shared);
    }
}

static bool start_predictor(cr_predictor *predictor, struct cr_shared_model *shared, bool profile, const char *function)
{
    size_t count = coracle_model_input_count(shared->model);
    atomic_fetch_add(&shared->users, 1);
    *predictor =
        (cr_predictor){shared, shared->model, coracle_session_create(shared->model, NULL),
                       calloc(count + 1, sizeof(coracle_tensor)), .memory = calloc(count + 1, sizeof(cr_input_memory))};
    if (!predictor->session || !predictor->inputs || !predictor->memory) {
        cr_predictor_close(predictor);
        return cr_predictor_refuse(function, CORACLE_OUT_OF_MEMORY, "the system refused memory for a predictor");
    }
    for (size_t i = 0; i < count; i++)
        predictor->inputs[i] = unset_input(predictor, i);
    coracle_session_set_profiling(predictor->session, predictor->profile = profile);
    creation_error.status = CORACLE_OK;
    return true;
}

bool cr_predictor_open(cr_predictor *predictor, const cr_settings *settings, const char *function)
{
    static atomic_bool warned;
    if (settings->declined && !settings->quiet && !atomic_exchange(&warned, true))
        fprintf(stderr, "coracle: %s is not available; running on the %s\n", settings->declined,
                *settings->gpu ? "GPU through OpenCL" : "CPU");
    struct cr_shared_model *shared = settings->lost_text ? NULL : calloc(1, sizeof *shared);
    if (!shared)
        return cr_predictor_refuse(function, CORACLE_OUT_OF_MEMORY, "the system refused memory for the config");
    const coracle_options options = {sizeof options, CR_MAX(settings->threads, 1),
                                     .optimization =
                                         settings->unfused ? CORACLE_OPTIMIZE_UNFUSED : CORACLE_OPTIMIZE_FULL,
                                     .backend = settings->gpu, .precision = settings->precision};
    coracle_error error;
    if (settings->from_memory)
        shared->model = coracle_model_open_memory(settings->buffers, 2, &options, &error);
    else if (*cr_text_or_empty(settings->folder))
        shared->model = coracle_model_open(settings->folder, &options, &error);
    else
        shared->model = coracle_model_open_files(
            settings->program, *cr_text_or_empty(settings->weights) ? settings->weights : NULL, &options, &error);
    if (shared->model)
        return start_predictor(predictor, shared, settings->profile, function);
    free(shared);
    return cr_predictor_refuse(function, error.status, error.message);
}

bool cr_predictor_clone(cr_predictor *clone, const cr_predictor *source, const char *function)
{
    return start_predictor(clone, source->shared, source->profile, function);
}

bool cr_predictor_finish(cr_predictor *predictor, cr_status status, const char *function)
{
    predictor->error.status = status;
    return status == CORACLE_OK || cr_complain(function, predictor->error.message);
}

cr_status cr_predictor_note_set(cr_predictor *predictor, size_t index, cr_input_part part, cr_status status)
{
    cr_pending_failure *failure = &predictor->memory[index].failures[part];
    const char *message = predictor->error.message;
    drop_failure(failure);
    if (status != CORACLE_OK)
        *failure = (cr_pending_failure){status, cr_duplicate(message, strlen(message))};
    return status;
}

cr_status cr_predictor_find(cr_predictor *predictor, const char *name, bool output, size_t *index)
{
    const coracle_tensor *(*port)(const coracle_model *, size_t) = output ? coracle_model_output : coracle_model_input;
    const coracle_tensor *declared;
    for (*index = 0; name && (declared = port(predictor->model, *index)); ++*index)
        if (cr_equal(declared->name, name))
            return CORACLE_OK;
    char names[400] = "";
    for (size_t i = 0; (declared = port(predictor->model, i)); i++)
        cr_append(names, sizeof names, "%s\"%s\"", i ? ", " : "", declared->name);
    return CR_FAIL(&predictor->error, CORACLE_BAD_INPUT, "the model has no %s \"%s\"; it has %s",
                   output ? "output" : "input", cr_text_or_empty(name), names);
}

cr_status cr_predictor_reserve(cr_predictor *predictor, size_t index, size_t size)
{
    cr_input_memory *memory = &predictor->memory[index];
    coracle_tensor *input = &predictor->inputs[index];
    if (size > memory->capacity || !memory->data) {
        release_input_data(memory);
        memory->data = size < SIZE_MAX / 2 ? calloc(size + 1, 1) : NULL;
        memory->capacity = memory->data ? size : 0;
        cr_footprint_add((int64_t)memory->capacity);
    }
    input->data = memory->data;
    input->size = memory->data ? size : 0;
    if (!memory->data)
        return CR_FAIL(&predictor->error, CORACLE_OUT_OF_MEMORY, "the system refused %zu bytes for input \"%s\"", size,
                       input->name);
    return CORACLE_OK;
}

cr_status cr_predictor_set_lod(cr_predictor *predictor, size_t index, const coracle_lod_level *levels, size_t count)
{
    int64_t size = cr_size_mul((int64_t)count, sizeof *levels);
    for (size_t i = 0; i < count; i++) {
        if (levels[i].count > 0 && !levels[i].offsets)
            return CR_FAIL(&predictor->error, CORACLE_BAD_INPUT, "the LoD of input \"%s\" is NULL",
                           predictor->inputs[index].name);
        size = cr_size_add(size, cr_size_mul((int64_t)levels[i].count, sizeof(size_t)));
    }
    coracle_lod_level *copy = count > 0 && size < CR_TOO_LARGE ? malloc((size_t)size) : NULL;
    if (count > 0 && !copy)
        return CR_FAIL(&predictor->error, CORACLE_OUT_OF_MEMORY, "the system refused memory for a LoD");
    for (size_t i = 0, used = 0; i < count; used += levels[i++].count) {
        copy[i] = (coracle_lod_level){(size_t *)(copy + count) + used, levels[i].count};
        if (levels[i].count > 0)
            memcpy((size_t *)(copy + count) + used, levels[i].offsets, levels[i].count * sizeof(size_t));
    }
    free(predictor->memory[index].lod);
    predictor->inputs[index].lod = predictor->memory[index].lod = copy;
    predictor->inputs[index].lod_levels = count;
    return CORACLE_OK;
}

void cr_predictor_lend(cr_predictor *predictor, size_t index, const coracle_tensor *input, coracle_lod_level lod)
{
    cr_input_memory *memory = &predictor->memory[index];
    coracle_tensor *lent = &predictor->inputs[index];
    const char *name = lent->name;
    memory->lent = true;
    memory->lent_lod = lod;
    *lent = *input;
    lent->name = name;
    lent->lod = &memory->lent_lod;
    lent->lod_levels = lod.count > 0;
}

static void end_loans(cr_predictor *predictor, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (predictor->memory[i].lent)
            cr_predictor_unset(predictor, i);
}

/* Gives the first of the setters' failures, and drops them all. */
static cr_status take_failures(cr_predictor *predictor, size_t count)
{
    cr_status first = CORACLE_OK;
    for (size_t i = 0; i < count; i++) {
        for (int part = 0; part < CR_INPUT_PARTS; part++) {
            cr_pending_failure *failure = &predictor->memory[i].failures[part];
            if (failure->status == CORACLE_OK)
                continue;
            if (first == CORACLE_OK)
                first = CR_FAIL(&predictor->error, failure->status, "%s",
                                failure->message ? failure->message : "an input could not be set");
            drop_failure(failure);
        }
    }
    return first;
}

static cr_status run_on_inputs(cr_predictor *predictor, size_t count)
{
    CR_TRY(take_failures(predictor, count));
    for (size_t i = 0; i < count; i++)
        if (predictor->inputs[i].rank < 0)
            return CR_FAIL(&predictor->error, CORACLE_BAD_INPUT, "input \"%s\" has not been set",
                           predictor->inputs[i].name);
    return coracle_session_run(predictor->session, predictor->inputs, count, &predictor->error);
}

cr_status cr_predictor_run(cr_predictor *predictor)
{
    const size_t count = coracle_model_input_count(predictor->model);
    const cr_status status = run_on_inputs(predictor, count);
    predictor->outputs_hidden = status != CORACLE_OK;
    end_loans(predictor, count);
    return status;
}

const coracle_tensor *cr_predictor_output(const cr_predictor *predictor, size_t index)
{
    return predictor->outputs_hidden ? NULL : coracle_session_output(predictor->session, index);
}

size_t cr_compat_size(const coracle_tensor *tensor)
{
    int64_t size = (int64_t)coracle_dtype_size(tensor->dtype);
    for (int i = 0; i < tensor->rank; i++)
        size = cr_size_mul(size, tensor->shape[i]);
    return size < CR_TOO_LARGE && (uint64_t)size < SIZE_MAX ? (size_t)size : SIZE_MAX;
}

bool cr_compat_shape(const coracle_tensor *tensor, int32_t shape[CORACLE_MAX_RANK])
{
    for (int i = 0; i < tensor->rank; i++) {
        if (tensor->shape[i] > INT32_MAX)
            return false;
        shape[i] = (int32_t)tensor->shape[i];
    }
    return true;
}
