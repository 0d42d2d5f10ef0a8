/* Runs the steps of a block, and the branches and loops among them. */
#include "exec/session.h"

static cr_status check_cancelled(coracle_session *session)
{
    return cr_is_cancelled(&session->context) ? CR_CANCELLED(&session->context) : CORACLE_OK;
}

static cr_status read_condition(const cr_call *call, const cr_tensor *condition, bool *holds)
{
    if (condition->count != 1 || condition->dtype == CR_ARRAY) {
        cr_error_set(call->context->err, CORACLE_BAD_INPUT, "the condition must be one value, and has shape %s",
                     CR_SHOW(&condition->shape));
        cr_call_explain(call);
        return CORACLE_BAD_INPUT;
    }
    *holds = cr_get_real(condition, 0) != 0;
    return CORACLE_OK;
}

static cr_status copy_results(coracle_session *session, cr_call *call, cr_value *const *results)
{
    for (int i = 0; i < call->out_count; i++)
        CR_TRY(cr_copy_to_output(call, i, &cr_tensor_of(session, results[i])->tensor));
    return CORACLE_OK;
}

static cr_status run_if(coracle_session *session, const cr_step *step, cr_call *call)
{
    bool holds;
    CR_TRY(read_condition(call, call->in[0], &holds));
    const cr_block_schedule *branch = &step->blocks[holds ? 0 : 1];
    CR_TRY(cr_run_block(session, branch));
    return copy_results(session, call, branch->block->results);
}

/* NULL if the loop's output must be a copy of the body's result. */
static cr_owned *donor_of_output(coracle_session *session, const cr_step *loop, int index)
{
    if (!loop->donors[index])
        return NULL;
    cr_owned *donor = cr_tensor_of(session, loop->donors[index]);
    const cr_owned *result = cr_tensor_of(session, loop->blocks[0].block->results[1 + index]);
    return donor->storage.data == result->tensor.data ? donor : NULL; /* a user's kernel may have lent its own */
}

/* The copies come first, since they may read what a donor is about to give away. */
static cr_status take_results(coracle_session *session, const cr_step *loop, cr_call *call)
{
    cr_value *const *results = loop->blocks[0].block->results + 1;
    for (int i = 0; i < call->out_count; i++)
        if (!donor_of_output(session, loop, i))
            CR_TRY(cr_copy_to_output(call, i, &cr_tensor_of(session, results[i])->tensor));
    for (int i = 0; i < call->out_count; i++) {
        cr_owned *donor = donor_of_output(session, loop, i), *output = (cr_owned *)call->out[i];
        if (!donor)
            continue;
        const cr_tensor result = cr_tensor_of(session, results[i])->tensor;
        const cr_storage spare = output->storage;
        output->storage = donor->storage;
        output->tensor = result;
        donor->storage = spare;
        CR_TRY(cr_set_output_lod(call, i, result.lod));
        if (loop->donors[i]->producer) /* the body's plan expects it to have memory */
            CR_TRY(cr_owned_reserve(donor, &session->context.budget, session->context.err));
    }
    return CORACLE_OK;
}

/* The carried tensors are copied once, into the loop's outputs. From then on their memory goes round: from the outputs
 * to the body's arguments, and from its results back to the outputs. */
static cr_status run_while(coracle_session *session, const cr_step *step, cr_call *call)
{
    const cr_block *body = step->blocks[0].block;
    bool holds;
    CR_TRY(read_condition(call, call->in[0], &holds));
    CR_TRY(copy_results(session, call, step->node->inputs + 1));
    while (holds) {
        CR_TRY(check_cancelled(session));
        for (int i = 0; i < call->out_count; i++) {
            cr_owned *argument = cr_tensor_of(session, body->arguments[i]), *output = (cr_owned *)call->out[i];
            const cr_owned spare = *argument;
            *argument = *output;
            *output = spare;
        }
        CR_TRY(cr_run_block(session, &step->blocks[0]));
        CR_TRY(read_condition(call, &cr_tensor_of(session, body->results[0])->tensor, &holds));
        CR_TRY(take_results(session, step, call));
    }
    return CORACLE_OK;
}

static cr_status run_step(coracle_session *session, int index)
{
    const cr_step *step = &session->model->schedule.steps[index];
    cr_call *call = &session->calls[index];
    if (cr_is(step->node, &cr_op_if))
        return run_if(session, step, call);
    if (cr_is(step->node, &cr_op_while))
        return run_while(session, step, call);
    return cr_compute_step(session, index);
}

static cr_status run_segment(coracle_session *session, const cr_segment *segment)
{
    int step = segment->first_step;
    while (step < segment->end_step) {
        const int stream_end = session->streamed[step].end_step;
        if (stream_end > 0)
            CR_TRY(cr_run_stream(session, step));
        else if (!session->model->schedule.steps[step].runs_when_planned)
            CR_TRY(run_step(session, step));
        step = CR_MAX(step + 1, stream_end);
    }
    return CORACLE_OK;
}

cr_status cr_run_block(coracle_session *session, const cr_block_schedule *block)
{
    const cr_schedule *schedule = &session->model->schedule;
    for (int i = block->first_segment; i < block->first_segment + block->segment_count; i++) {
        const cr_segment *segment = &schedule->segments[i];
        CR_TRY(check_cancelled(session));
        if (schedule->steps[segment->first_step].node->op->infer) {
            CR_TRY(cr_plan_segment(session, i));
            CR_TRY(cr_place_outputs(session, segment));
        }
        CR_TRY(run_segment(session, segment));
    }
    return CORACLE_OK;
}
