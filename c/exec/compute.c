/* Computes one step that has no blocks of its own: an operator, or a compiled program. */
#include "exec/session.h"

static cr_status run_operator(cr_call *call)
{
    cr_status status = CORACLE_OK;
    if (!call->node->op->infer) /* so no plan has checked its inputs */
        status = cr_call_infer(call);
    if (status == CORACLE_OK)
        status = cr_call_run(call);
    if (status != CORACLE_OK)
        cr_call_explain(call);
    return status;
}

cr_status cr_compute_step(coracle_session *session, int step)
{
    if (cr_is_cancelled(&session->context))
        return CR_CANCELLED(&session->context);
    cr_call *call = &session->calls[step];
    coracle_launch *launch = session->launches[step];
    if (call->node->program && !launch) /* the program's last node stands for all */
        return CORACLE_OK;
    cr_team_adjust(session->context.team);
    const double start = session->profiling ? cr_seconds() : 0;
    if (launch)
        launch->profile = session->profiling ? &session->device_work : NULL;
    session->device_work.count = 0;
    CR_TRY(launch ? cr_launch_run(launch) : run_operator(call));
    return session->profiling ? cr_profile_record(session, step, cr_seconds() - start) : CORACLE_OK;
}
