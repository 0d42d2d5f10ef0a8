/* What each step costs, and what the machine could do at best. */
#include "exec/session.h"

#include "ops/layers.h"

void cr_profile_record(coracle_session *session, int step, double seconds)
{
    const cr_call *call = &session->calls[step];
    coracle_step_profile *profile = &session->profile[step];
    profile->calls++;
    profile->seconds += seconds;
    profile->flops += call->flops;
    if (call->node->op->flags & CR_OP_VIEW)
        return;
    profile->bytes += call->weight_bytes;
    for (int i = 0; i < call->in_count + call->out_count; i++) {
        const cr_tensor *tensor = i < call->in_count ? call->in[i] : call->out[i - call->in_count];
        profile->bytes += tensor ? (double)cr_tensor_bytes(tensor) : 0;
    }
}

const coracle_step_profile *cr_profile_step(coracle_session *session, size_t step)
{
    if (step >= (size_t)session->model->schedule.step_count)
        return NULL;
    const cr_call *call = &session->calls[step];
    char *text = session->description;
    text[0] = '\0';
    if (cr_is(call->node, "layers"))
        cr_chain_describe(call->node->fused, text, sizeof session->description);
    else if (cr_is(call->node, "custom"))
        cr_append(text, sizeof session->description, "%s (registered kernel)", call->node->written_name);
    else
        cr_append(text, sizeof session->description, "%s", call->node->op->name);
    if (call->out_count > 0)
        cr_append(text, sizeof session->description, " %s", CR_SHOW(&call->out[0]->shape));
    session->profile[step].description = text;
    return &session->profile[step];
}

cr_status cr_measure_peak(const cr_kernels *kernels, double *flops, double *bytes, cr_error *err)
{
    enum { FLOATS = 1 << 20, TRIES = 20, ROUNDS = 100000 };
    cr_storage storage = {0};
    CR_TRY(cr_storage_reserve(&storage, 2 * sizeof(float) * FLOATS, NULL, err));
    float *buffer = memset(storage.data, 0, (size_t)storage.size);
    *flops = *bytes = 0;
    for (int i = 0; i < TRIES; i++) {
        float sink = 0.5f;
        double start = cr_seconds(), done = kernels->saturate(ROUNDS, &sink), middle = cr_seconds();
        kernels->copy_pixels(buffer + FLOATS, FLOATS, buffer, FLOATS, 1, FLOATS);
        *bytes = fmax(*bytes, 2 * sizeof(float) * FLOATS / (cr_seconds() - middle));
        *flops = fmax(*flops, done / (middle - start));
    }
    cr_storage_release(&storage, NULL);
    return CORACLE_OK;
}
