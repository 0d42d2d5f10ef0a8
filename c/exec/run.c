/* One run of a session, from the caller's inputs to its outputs. */
#include "base/cpu.h"
#include "exec/session.h"

static cr_status run_graph(coracle_session *session, cr_error *err)
{
    CR_TRY(cr_bind_inputs(session, err));
    const cr_status status = cr_run_block(session, &session->model->schedule.main);
    if (status == CORACLE_BAD_INPUT)
        cr_blame_input(session, err);
    return status == CORACLE_OK ? cr_publish_outputs(session, err) : status;
}

/* What earlier runs left may suit other shapes, and count against the limit. It must not decide whether this run fits.
 */
static cr_status run_or_start_afresh(coracle_session *session, bool holds_memory, cr_error *err)
{
    cr_error first_failure; /* the caller's is written only by a call that fails */
    first_failure.message[0] = '\0';
    session->context.err = &first_failure;
    const cr_status status = run_graph(session, &first_failure);
    session->context.err = err;
    if (status == CORACLE_OUT_OF_MEMORY && holds_memory) {
        cr_release_working_memory(session);
        return run_graph(session, err);
    }
    if (status != CORACLE_OK && err)
        *err = first_failure;
    return status;
}

cr_status cr_session_run_within(coracle_session *session, cr_enclosing_call enclosing, const coracle_tensor *inputs,
                                size_t count, cr_error *err)
{
    session->has_outputs = false;
    CR_TRY(cr_match_inputs(session, inputs, count, err));
    const bool holds_memory = session->context.budget.used > 0;
    cr_status status = cr_hold_inputs(session, err);
    if (status == CORACLE_OK) {
        session->context.team = enclosing.team;
        session->context.cancelled = enclosing.cancelled;
        const uint64_t mode = cr_float_mode_enter();
        status = run_or_start_afresh(session, holds_memory, err);
        cr_float_mode_restore(mode);
    }
    if (status != CORACLE_OK) /* whatever it had reached, the next run starts as in a new session */
        cr_session_trim(session);
    return status;
}

cr_status cr_session_run(coracle_session *session, const coracle_tensor *inputs, size_t count, cr_error *err)
{
    const cr_enclosing_call own = {cr_team_borrow(session->threads), &session->cancelled};
    const cr_status status = cr_session_run_within(session, own, inputs, count, err);
    cr_team_return(own.team);
    return status;
}
