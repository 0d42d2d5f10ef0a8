/* A session's life: its tables, and giving its memory back. */
#include "exec/session.h"

#include "backends/cpu/cpu.h"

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
    session->streamed = CR_NEW(arena, cr_streamed_step, schedule->step_count);
    session->profile = CR_NEW(arena, coracle_step_profile, schedule->step_count);
    session->plans = CR_NEW(arena, cr_plan, schedule->segment_count);
    session->given = CR_NEW(arena, const coracle_tensor *, description->input_count);
    session->inputs = CR_NEW(arena, cr_owned, description->input_count);
    session->output_copies = CR_NEW(arena, cr_owned, description->output_count);
    session->bindings = CR_NEW(arena, cr_output_binding, description->output_count);
    session->outputs = CR_NEW(arena, coracle_tensor, description->output_count);
    for (int i = 0; i < schedule->value_count; i++)
        if (schedule->values[i].value->constant)
            session->tensors[i].tensor = schedule->values[i].value->constant->owned.tensor;
    for (int i = 0; i < schedule->step_count; i++)
        bind_call(session, &session->calls[i], schedule->steps[i].node);
    for (int i = 0; i < schedule->segment_count; i++)
        session->plans[i].live_in = CR_NEW(arena, cr_tensor, schedule->segments[i].live_in_count);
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
        .threads = model->threads, .turn_bytes = cr_turn_bytes(model->threads)};
    const cr_status status = furnish_session(session, err);
    if (status == CORACLE_OK) {
        cr_model_retain(model);
        *created = session;
    } else {
        coracle_device_release(&session->own_device);
        cr_arena_free(&session->arena);
        free(session);
    }
    return status;
}

void cr_session_share_budget(coracle_session *session, cr_budget *whole)
{
    assert(session->context.budget.used == 0);
    session->context.budget.whole = whole;
}

void cr_forget_plans(coracle_session *session)
{
    for (int i = 0; i < session->model->schedule.segment_count; i++)
        session->plans[i].valid = false;
}

void cr_release_working_memory(coracle_session *session)
{
    const cr_schedule *schedule = &session->model->schedule;
    cr_budget *budget = &session->context.budget;
    for (int i = 0; i < schedule->value_count; i++)
        if (!schedule->values[i].value->constant)
            cr_owned_release(&session->tensors[i], budget);
    for (int i = 0; i < session->model->description.output_count; i++) {
        cr_owned_release(&session->output_copies[i], budget);
        session->outputs[i] = (coracle_tensor){0};
    }
    session->has_outputs = false;
    cr_forget_plans(session);
    cr_storage_release(&session->tensor_arena, budget);
    cr_block_pool_release(&session->device_memory, budget);
    cr_block_pool_release(&session->host_memory, budget);
    cr_storage_release(&session->context.scratch, budget);
}

size_t cr_session_trim(coracle_session *session)
{
    const int64_t held = session->context.budget.used;
    cr_release_working_memory(session);
    for (int i = 0; i < session->model->description.input_count; i++)
        cr_owned_release(&session->inputs[i], &session->context.budget);
    return (size_t)held;
}

void cr_session_destroy(coracle_session *session)
{
    cr_session_trim(session);
    coracle_device_release(&session->own_device);
    cr_list_release(&session->device_work, NULL);
    cr_list_release(&session->device_profile, NULL);
    cr_arena_free(&session->arena);
    cr_model_release(session->model);
    free(session);
}
