/* What each step costs, and what the machine could do at best. */
#include "exec/session.h"

#include "fused/fused_conv.h"
#include "plugin/custom.h"

void cr_profile_record(coracle_session *session, int step, double seconds)
{
    const cr_call *call = &session->calls[step];
    const coracle_launch *launch = session->launches[step];
    coracle_step_profile *profile = &session->profile[step];
    profile->calls++;
    profile->seconds += seconds;
    if (launch) {
        for (size_t i = 0; i < launch->program->shown.operation_count; i++)
            profile->flops += launch->calls[i]->flops;
        for (size_t i = 0; i < launch->program->shown.argument_count; i++)
            profile->bytes += launch->program->arguments[i].role == CR_INTERNAL
                                  ? 0
                                  : (double)cr_tensor_bytes(launch->bindings[i].tensor);
    } else if (!cr_is_view(call->node)) {
        profile->flops += call->flops;
        profile->bytes += call->weight_bytes;
        for (int i = 0; i < call->in_count + call->out_count; i++) {
            const cr_tensor *tensor = i < call->in_count ? call->in[i] : call->out[i - call->in_count];
            profile->bytes += tensor ? (double)cr_tensor_bytes(tensor) : 0;
        }
    }
}

void cr_describe_node(const cr_node *node, char *text, size_t capacity)
{
    if (cr_is(node, &cr_op_fused_conv))
        cr_fused_conv_describe(node->fused, text, capacity);
    else if (cr_is(node, &cr_op_custom))
        cr_append(text, capacity, "%s (registered kernel)", node->written_name);
    else
        cr_append(text, capacity, "%s", node->op->name);
}

const coracle_step_profile *cr_profile_step(coracle_session *session, size_t step)
{
    if (step >= (size_t)session->model->schedule.step_count)
        return NULL;
    const cr_call *call = &session->calls[step];
    const coracle_program *program = session->launches[step] ? &call->node->program->shown : NULL;
    char *text = session->description;
    text[0] = '\0';
    if (program)
        cr_append(text, sizeof session->description, "%s: %zu operators, to ", program->name, program->operation_count);
    cr_describe_node(call->node, text, sizeof session->description);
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
