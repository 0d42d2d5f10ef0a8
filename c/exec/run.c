/* Runs the steps of a block, and the branches and loops among them. */
#include "exec/session.h"

static cr_owned *tensor_of(coracle_session *session, const cr_value *value)
{
    return &session->tensors[value->id];
}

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
        CR_TRY(cr_copy_to_output(call, i, &tensor_of(session, results[i])->tensor));
    return CORACLE_OK;
}

static cr_status run_if(coracle_session *session, const cr_step *step, cr_call *call)
{
    bool holds;
    CR_TRY(read_condition(call, call->in[0], &holds));
    const cr_routine *branch = &step->routines[!holds];
    CR_TRY(cr_run_routine(session, branch));
    return copy_results(session, call, branch->block->results);
}

/* The carried values are always copied to the outputs, which then trade memory with the body's arguments. A result may
 * be any argument, so none could be overwritten before all are read. */
static cr_status run_while(coracle_session *session, const cr_step *step, cr_call *call)
{
    const cr_block *body = step->routines[0].block;
    bool holds;
    CR_TRY(read_condition(call, call->in[0], &holds));
    CR_TRY(copy_results(session, call, step->node->inputs + 1));
    while (holds) {
        CR_TRY(check_cancelled(session));
        for (int i = 0; i < call->out_count; i++) {
            cr_owned *argument = tensor_of(session, body->arguments[i]), *output = (cr_owned *)call->out[i],
                     spare = *argument;
            *argument = *output;
            *output = spare;
        }
        CR_TRY(cr_run_routine(session, &step->routines[0]));
        CR_TRY(read_condition(call, &tensor_of(session, body->results[0])->tensor, &holds));
        CR_TRY(copy_results(session, call, body->results + 1));
    }
    return CORACLE_OK;
}

static cr_status run_step(coracle_session *session, int index)
{
    const cr_step *step = &session->model->schedule.steps[index];
    cr_call *call = &session->calls[index];
    if (step->node->blocks[0])
        return step->node->blocks[1] ? run_if(session, step, call) : run_while(session, step, call);
    coracle_launch *launch = session->launches[index];
    if (step->node->program && !launch)
        return CORACLE_OK;
    cr_team_adjust(session->context.team);
    double start = session->profiling ? cr_seconds() : 0;
    cr_status status = step->node->op->infer ? CORACLE_OK : cr_call_infer(call);
    if (launch) {

        status = cr_launch_run(launch);
    } else if (status != CORACLE_OK || (status = cr_call_run(call)) != CORACLE_OK) {
        cr_call_explain(call);
    }
    if (status == CORACLE_OK && session->profiling)
        cr_profile_record(session, index, cr_seconds() - start);
    return status;
}

cr_status cr_run_routine(coracle_session *session, const cr_routine *routine)
{
    const cr_schedule *schedule = &session->model->schedule;
    for (int i = routine->first_segment; i < routine->first_segment + routine->segment_count; i++) {
        const cr_segment *segment = &schedule->segments[i];
        if (schedule->steps[segment->first_step].node->op->infer)
            CR_TRY(cr_plan_segment(session, i));
        for (int step = segment->first_step; step < segment->end_step; step++) {
            CR_TRY(check_cancelled(session));
            if (!schedule->steps[step].early)
                CR_TRY(run_step(session, step));
        }
    }
    return CORACLE_OK;
}
