/* One run of a session, from the caller's inputs to its outputs. */
#include "base/cpu.h"
#include "exec/session.h"

cr_status cr_session_run_within(coracle_session *session, cr_enclosing_call enclosing, const coracle_tensor *inputs,
                                size_t count, cr_error *err)
{
    session->has_outputs = false;
    CR_TRY(cr_match_inputs(session, inputs, count, err));
    CR_TRY(cr_bind_inputs(session, err));
    uint64_t mode = cr_float_mode_enter();
    session->context.err = err;
    session->context.team = enclosing.team;
    session->context.cancelled = enclosing.cancelled;
    cr_status status = cr_run_block(session, &session->model->schedule.main);
    cr_float_mode_restore(mode);
    if (status == CORACLE_BAD_INPUT)
        cr_blame_input(session, err);
    return status == CORACLE_OK ? cr_publish_outputs(session, err) : status;
}

cr_status cr_session_run(coracle_session *session, const coracle_tensor *inputs, size_t count, cr_error *err)
{
    const cr_enclosing_call own = {cr_team_borrow(session->threads), &session->cancelled};
    const cr_status status = cr_session_run_within(session, own, inputs, count, err);
    cr_team_return(own.team);
    return status;
}
