/* What each step costs, and what the machine could do at best. */
#include "exec/session.h"

#include "fused/fused_conv.h"
#include "plugin/custom.h"

static void count_launch(const coracle_launch *launch, coracle_step_profile *profile)
{
    const cr_program *program = launch->program;
    for (size_t i = 0; i < program->shown.operation_count; i++)
        profile->flops += launch->calls[i]->flops;
    for (size_t i = 0; i < program->shown.argument_count; i++)
        if (program->arguments[i].role != CR_INTERNAL)
            profile->bytes += (double)cr_tensor_bytes(launch->bindings[i].tensor);
}

static void count_call(const cr_call *call, coracle_step_profile *profile)
{
    profile->flops += call->flops;
    profile->bytes += call->weight_bytes;
    for (int i = 0; i < call->in_count; i++)
        if (call->in[i])
            profile->bytes += (double)cr_tensor_bytes(call->in[i]);
    for (int i = 0; i < call->out_count; i++)
        profile->bytes += (double)cr_tensor_bytes(call->out[i]);
}

void cr_profile_record(coracle_session *session, int step, double seconds)
{
    coracle_step_profile *profile = &session->profile[step];
    profile->seconds += seconds;
    if (session->calls[step].rows.first > 0) /* the turns of a streamed step are one call */
        return;
    profile->calls++;
    if (session->launches[step])
        count_launch(session->launches[step], profile);
    else if (!cr_is_view(session->calls[step].node))
        count_call(&session->calls[step], profile);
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
        const double start = cr_seconds();
        const double operations = kernels->saturate(ROUNDS, &sink);
        const double middle = cr_seconds();
        kernels->copy_pixels(buffer + FLOATS, FLOATS, buffer, FLOATS, 1, FLOATS);
        const double end = cr_seconds();
        *flops = fmax(*flops, operations / (middle - start));
        *bytes = fmax(*bytes, 2 * sizeof(float) * FLOATS / (end - middle));
    }
    cr_storage_release(&storage, NULL);
    return CORACLE_OK;
}
