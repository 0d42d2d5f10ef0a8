/* A session's life, and the way of inputs into a run and of outputs out of it. */
#include "exec/session.h"

#include "backends/cpu/cpu.h"
#include "base/cpu.h"

#include <stdlib.h>

static void bind_call(coracle_session *session, cr_call *call, const cr_node *node)
{
    *call = (cr_call){node,
                      &node->attributes,
                      &session->context,
                      CR_NEW(&session->arena, const cr_tensor *, node->input_count),
                      CR_NEW(&session->arena, cr_tensor *, node->output_count),
                      node->input_count,
                      .out_count = node->output_count,
                      .compute = session->context.kernels ? cr_cpu_version(node->op) : NULL};
    for (int i = 0; i < node->input_count; i++)
        call->in[i] = node->inputs[i] ? &session->tensors[node->inputs[i]->id].tensor : NULL;
    for (int i = 0; i < node->output_count; i++)
        call->out[i] = &session->tensors[node->outputs[i]->id].tensor;
}

static void allocate_tables(coracle_session *session)
{
    const cr_schedule *schedule = &session->model->schedule;
    const cr_description *description = &session->model->description;
    cr_arena *arena = &session->arena;
    session->tensors = CR_NEW(arena, cr_owned, schedule->value_count);
    session->placements = CR_NEW(arena, cr_placement, schedule->value_count);
    session->slots = CR_NEW(arena, cr_arena_slot *, schedule->value_count);
    session->calls = CR_NEW(arena, cr_call, schedule->step_count);
    session->profile = CR_NEW(arena, coracle_step_profile, schedule->step_count);
    session->plans = CR_NEW(arena, cr_plan, schedule->segment_count);
    session->given = CR_NEW(arena, const coracle_tensor *, description->input_count);
    session->output_copies = CR_NEW(arena, cr_owned, description->output_count);
    session->outputs = CR_NEW(arena, coracle_tensor, description->output_count);
    for (int i = 0; i < schedule->value_count; i++)
        if (schedule->values[i].value->constant)
            session->tensors[i].tensor = schedule->values[i].value->constant->owned.tensor;
    for (int i = 0; i < schedule->step_count; i++)
        bind_call(session, &session->calls[i], schedule->steps[i].node);
    for (int i = 0; i < schedule->segment_count; i++)
        session->plans[i].entering = CR_NEW(arena, cr_tensor, schedule->segments[i].entering_count);
}

static cr_status furnish_session(coracle_session *session, cr_error *err)
{
    jmp_buf exhausted;
    if (setjmp(exhausted))
        return CR_FAIL(err, CORACLE_OUT_OF_MEMORY, "the system refused memory for a session");
    session->arena.exhausted = &exhausted;
    allocate_tables(session);
    const cr_status status = cr_bind_programs(session, err);
    session->arena.exhausted = NULL;
    return status;
}

cr_status cr_session_create(coracle_model *model, coracle_session **created, cr_error *err)
{
    *created = NULL;
    if (!model->runnable)
        return CR_FAIL(err, CORACLE_INVALID_ARGUMENT, "the model was opened only to be described");
    coracle_session *session = malloc(sizeof *session);
    if (!session)
        return CR_FAIL(err, CORACLE_OUT_OF_MEMORY, "the system refused memory for a session");
    *session = (coracle_session){
        model, .context = {model->reference_only ? NULL : model->kernels, .budget.limit = model->memory_limit},
        .threads = model->threads};
    const cr_status status = furnish_session(session, err);
    if (status == CORACLE_OK) {
        cr_model_retain(model);
        *created = session;
    } else {
        cr_arena_free(&session->arena);
        free(session);
    }
    return status;
}

size_t cr_session_trim(coracle_session *session)
{
    const cr_schedule *schedule = &session->model->schedule;
    cr_budget *budget = &session->context.budget;
    int64_t held = budget->used;
    for (int i = 0; i < schedule->value_count; i++)
        if (!schedule->values[i].value->constant)
            cr_owned_release(&session->tensors[i], budget);
    for (int i = 0; i < session->model->description.output_count; i++)
        cr_owned_release(&session->output_copies[i], budget);
    for (int i = 0; i < schedule->segment_count; i++)
        session->plans[i].valid = false;
    cr_storage_release(&session->tensor_arena, budget);
    cr_block_pool_release(&session->device_memory, budget);
    cr_storage_release(&session->context.scratch, budget);
    session->has_outputs = false;
    return (size_t)held;
}

void cr_session_destroy(coracle_session *session)
{
    cr_session_trim(session);
    cr_arena_free(&session->arena);
    cr_model_release(session->model);
    free(session);
}

static cr_shape shape_of(const coracle_tensor *tensor)
{
    cr_shape shape = {.rank = tensor->rank};
    memcpy(shape.dims, tensor->shape, sizeof shape.dims);
    return shape;
}

/* Declared sizes are not enforced: like Paddle, we let a network exported for one picture size take another. */
static cr_status check_against(const coracle_tensor *declared, const coracle_tensor *input, cr_error *err)
{
    if (input->dtype != declared->dtype)
        return CR_FAIL(err, CORACLE_BAD_INPUT, "its type is %s, and the model takes %s", cr_dtype_name(input->dtype),
                       cr_dtype_name(declared->dtype));
    if (input->rank < 0 || input->rank > CR_MAX_RANK)
        return CR_FAIL(err, CORACLE_BAD_INPUT, "rank %d is outside the limit of %d", (int)input->rank, CR_MAX_RANK);
    cr_shape shape = shape_of(input), wanted = shape_of(declared);
    if (declared->rank >= 0 && input->rank != declared->rank)
        return CR_FAIL(err, CORACLE_BAD_INPUT, "its shape %s has rank %d, and the model takes rank %d: %s",
                       CR_SHOW(&shape), shape.rank, wanted.rank, CR_SHOW(&wanted));
    cr_tensor tensor;
    CR_TRY(cr_tensor_describe(&tensor, input->dtype, &shape, err));
    if ((uint64_t)cr_tensor_bytes(&tensor) != input->size || (input->size > 0 && !input->data))
        return CR_FAIL(err, CORACLE_BAD_INPUT, "its shape %s needs %" PRId64 " bytes, and it has %zu", CR_SHOW(&shape),
                       cr_tensor_bytes(&tensor), input->data ? input->size : 0);
    if ((uintptr_t)input->data % (uintptr_t)cr_dtype_size(input->dtype) != 0)
        return CR_FAIL(err, CORACLE_BAD_INPUT, "its data is not aligned for %s", cr_dtype_name(input->dtype));
    for (size_t i = 0; i < input->lod_levels; i++)
        if (!input->lod || (input->lod[i].count > 0 && !input->lod[i].offsets))
            return CR_FAIL(err, CORACLE_BAD_INPUT, "level %zu of its LoD is NULL", i);
    return CORACLE_OK;
}

cr_status cr_check_input(const coracle_model *model, int index, const coracle_tensor *input, cr_error *err)
{
    const coracle_tensor *declared = &model->description.inputs[index];
    cr_status status = check_against(declared, input, err);
    if (status != CORACLE_OK)
        cr_error_prefix(err, "input \"%s\"", declared->name);
    return status;
}

static cr_status match_inputs(coracle_session *session, const coracle_tensor *inputs, size_t count, cr_error *err)
{
    const cr_description *description = &session->model->description;
    memset(session->given, 0, (size_t)description->input_count * sizeof(coracle_tensor *));
    for (size_t i = 0; i < count; i++) {
        bool named = inputs[i].name && *inputs[i].name;
        if (!named && i >= (size_t)description->input_count)
            return CR_FAIL(err, CORACLE_BAD_INPUT, "%zu inputs were given, and the model takes %d", count,
                           description->input_count);
        int index = (int)i;
        if (named)
            CR_TRY(cr_find_input(session->model, inputs[i].name, &index, err));
        if (session->given[index])
            return CR_FAIL(err, CORACLE_BAD_INPUT, "input \"%s\" was given twice", description->inputs[index].name);
        session->given[index] = &inputs[i];
    }
    for (int i = 0; i < description->input_count; i++) {
        const coracle_tensor *input = session->given[i];
        if (!input)
            return CR_FAIL(err, CORACLE_BAD_INPUT, "input \"%s\" is missing", description->inputs[i].name);
        CR_TRY(cr_check_input(session->model, i, input, err));
        cr_owned *bound = &session->tensors[session->model->graph.main.arguments[i]->id];
        cr_shape shape = shape_of(input);
        CR_TRY(cr_tensor_describe(&bound->tensor, input->dtype, &shape, err));
        bound->tensor.data = input->size > 0 ? (void *)input->data : session; /* never NULL, and never written */
        CR_TRY(cr_owned_set_lod(bound, (cr_lod){input->lod, input->lod_levels}, &session->context.budget, err));
    }
    return CORACLE_OK;
}

/* When an operator objects, the likeliest cause is an input that differs from its declaration. */
static void blame_input(const coracle_session *session, cr_error *err)
{
    const cr_description *description = &session->model->description;
    for (int i = 0; i < description->input_count; i++) {
        cr_shape given = shape_of(session->given[i]), declared = shape_of(&description->inputs[i]);
        for (int axis = 0; axis < declared.rank; axis++) {
            if (declared.dims[axis] >= 0 && declared.dims[axis] != given.dims[axis]) {
                cr_error_prefix(err, "input \"%s\" has shape %s where the model declares %s",
                                description->inputs[i].name, CR_SHOW(&given), CR_SHOW(&declared));
                return;
            }
        }
    }
    if (description->input_count == 1) {
        cr_shape given = shape_of(session->given[0]);
        cr_error_prefix(err, "with input \"%s\" of shape %s", description->inputs[0].name, CR_SHOW(&given));
    }
}

static cr_status publish_outputs(coracle_session *session, cr_error *err)
{
    const coracle_model *model = session->model;
    for (int i = 0; i < model->description.output_count; i++) {
        const cr_value *result = model->graph.main.results[i];
        const cr_tensor *tensor = &session->tensors[result->id].tensor;
        const char *name = model->description.outputs[i].name;
        if (tensor->dtype == CR_ARRAY)
            return CR_FAIL(err, CORACLE_UNSUPPORTED, "output \"%s\" is a tensor array, which cannot be returned", name);
        if (model->schedule.values[result->id].borrowed) {
            CR_TRY(cr_owned_assign(&session->output_copies[i], tensor, &session->context.budget, err));
            tensor = &session->output_copies[i].tensor;
        }
        session->outputs[i] = (coracle_tensor){name,
                                               tensor->dtype,
                                               tensor->shape.rank,
                                               {0},
                                               tensor->data,
                                               (size_t)cr_tensor_bytes(tensor),
                                               tensor->lod.count ? tensor->lod.levels : NULL,
                                               tensor->lod.count};
        memcpy(session->outputs[i].shape, tensor->shape.dims, (size_t)tensor->shape.rank * sizeof(int64_t));
    }
    session->has_outputs = true;
    return CORACLE_OK;
}

cr_status cr_session_run_within(coracle_session *session, cr_enclosing_call enclosing, const coracle_tensor *inputs,
                                size_t count, cr_error *err)
{
    session->has_outputs = false;
    CR_TRY(match_inputs(session, inputs, count, err));
    uint64_t mode = cr_float_mode_enter();
    session->context.err = err;
    session->context.team = enclosing.team;
    session->context.cancelled = enclosing.cancelled;
    cr_status status = cr_run_routine(session, &session->model->schedule.main);
    cr_float_mode_restore(mode);
    if (status == CORACLE_BAD_INPUT)
        blame_input(session, err);
    return status == CORACLE_OK ? publish_outputs(session, err) : status;
}

cr_status cr_session_run(coracle_session *session, const coracle_tensor *inputs, size_t count, cr_error *err)
{
    const cr_enclosing_call own = {cr_team_borrow(session->threads), &session->cancelled};
    const cr_status status = cr_session_run_within(session, own, inputs, count, err);
    cr_team_return(own.team);
    return status;
}

/* NULL unless the session owns the output's memory, and no other output lies there. */
static cr_storage *storage_of_output(coracle_session *session, int index)
{
    const void *data = session->outputs[index].data;
    for (int i = 0; i < session->model->description.output_count; i++)
        if (i != index && session->outputs[i].data == data)
            return NULL;
    for (int i = 0; i < session->model->schedule.value_count; i++)
        if (session->tensors[i].storage.data == data)
            return &session->tensors[i].storage;
    return NULL;
}

cr_status cr_session_give_output(coracle_session *session, int index, coracle_buffer *buffer, cr_error *err)
{
    coracle_tensor *output = &session->outputs[index];
    cr_storage *storage = output->size > 0 ? storage_of_output(session, index) : NULL;
    if (storage) {
        const int64_t size = storage->size;
        CR_TRY(cr_buffer_adopt(buffer, storage, err));
        session->context.budget.used -= size;
        for (int i = 0; i < session->model->schedule.segment_count; i++)
            session->plans[i].valid = false;
    }
    CR_TRY(coracle_buffer_allocate(buffer, err));
    if (!storage && output->size > 0)
        memcpy(buffer->host, output->data, output->size);
    *output = (coracle_tensor){0};
    return CORACLE_OK;
}
