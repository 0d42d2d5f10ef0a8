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

/* The totals of one kernel or copy. */
typedef struct {
    const coracle_launch *launch;
    cr_device_work latest;
    coracle_step_profile totals;
} device_entry;

static bool is_entry_of(const device_entry *entry, const coracle_launch *launch, const cr_device_work *work)
{
    return entry->launch == launch && entry->latest.operation == work->operation && entry->latest.part == work->part &&
           entry->latest.name == work->name;
}

/* Runs repeat their order, so the search begins at `position` and goes round. It is left after the entry. */
static cr_status count_device_work(coracle_session *session, const coracle_launch *launch, const cr_device_work *work,
                                   int64_t *position)
{
    cr_list *list = &session->device_profile;
    const device_entry *known = list->items.data;
    int64_t tried = 0;
    while (tried < list->count && !is_entry_of(&known[(*position + tried) % list->count], launch, work))
        tried++;
    const int64_t index = tried < list->count ? (*position + tried) % list->count : list->count;
    if (index == list->count)
        CR_TRY(CR_APPEND(list, ((device_entry){.launch = launch}), NULL, session->context.err));
    *position = index + 1;

    device_entry *entry = (device_entry *)list->items.data + index;
    coracle_step_profile of_call = {0};
    if (work->operation != CR_NO_OPERATION && work->part == 0)
        count_call(launch->calls[work->operation], &of_call);
    entry->latest = *work;
    entry->totals.calls++;
    entry->totals.seconds += work->seconds;
    entry->totals.flops += work->flops;
    entry->totals.bytes += work->bytes + of_call.bytes;
    return CORACLE_OK;
}

/* A program whose work the device has timed keeps only the time that is left: the host's, and the gaps. */
static cr_status count_timed_launch(coracle_session *session, const coracle_launch *launch, double *seconds)
{
    const cr_device_work *works = session->device_work.items.data;
    for (int64_t i = 0, position = 0; i < session->device_work.count; i++) {
        CR_TRY(count_device_work(session, launch, &works[i], &position));
        *seconds = fmax(*seconds - works[i].seconds, 0);
    }
    return CORACLE_OK;
}

void cr_profile_clear(coracle_session *session)
{
    memset(session->profile, 0, (size_t)session->model->schedule.step_count * sizeof *session->profile);
    session->device_profile.count = 0;
}

cr_status cr_profile_record(coracle_session *session, int step, double seconds)
{
    coracle_step_profile *profile = &session->profile[step];
    const coracle_launch *launch = session->launches[step];
    const bool device_timed_it = session->device_work.count > 0;
    if (device_timed_it)
        CR_TRY(count_timed_launch(session, launch, &seconds));
    profile->seconds += seconds;
    if (session->calls[step].rows.first > 0) /* the turns of a streamed step are one call */
        return CORACLE_OK;
    profile->calls++;
    if (launch && !device_timed_it)
        count_launch(launch, profile);
    else if (!launch && !cr_is_view(session->calls[step].node))
        count_call(&session->calls[step], profile);
    return CORACLE_OK;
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

static void describe_call(const cr_call *call, char *text, size_t capacity)
{
    cr_describe_node(call->node, text, capacity);
    if (call->out_count > 0)
        cr_append(text, capacity, " %s", CR_SHOW(&call->out[0]->shape));
}

static void describe_step(const coracle_session *session, size_t step, char *text, size_t capacity)
{
    const cr_call *call = &session->calls[step];
    const coracle_program *program = session->launches[step] ? &call->node->program->shown : NULL;
    if (program)
        cr_append(text, capacity, "%s: %zu operators, to ", program->name, program->operation_count);
    describe_call(call, text, capacity);
}

static void describe_device_entry(const device_entry *entry, char *text, size_t capacity)
{
    const cr_device_work *work = &entry->latest;
    cr_append(text, capacity, "%s: %s", entry->launch->program->shown.name, work->name);
    if (work->operation == CR_NO_OPERATION) {
        cr_append(text, capacity, ", %.0f bytes", work->bytes);
        return;
    }
    cr_append(text, capacity, " in %" PRId64 " groups, for ", work->groups);
    describe_call(entry->launch->calls[work->operation], text, capacity);
}

const coracle_step_profile *cr_profile_entry(coracle_session *session, size_t index)
{
    const size_t steps = (size_t)session->model->schedule.step_count;
    if (index >= steps + (size_t)session->device_profile.count)
        return NULL;
    char *text = session->description;
    text[0] = '\0';
    coracle_step_profile *profile;
    if (index < steps) {
        describe_step(session, index, text, sizeof session->description);
        profile = &session->profile[index];
    } else {
        device_entry *entry = (device_entry *)session->device_profile.items.data + (index - steps);
        describe_device_entry(entry, text, sizeof session->description);
        profile = &entry->totals;
    }
    profile->description = text;
    return profile;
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
