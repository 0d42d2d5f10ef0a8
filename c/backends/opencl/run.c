/* One run of a program: its inputs go to the device, its commands are enqueued, and its outputs come back. */
#include "backends/opencl/backend.h"

static cr_status check_sizes_fit_ints(const coracle_launch *launch, cr_error *err)
{
    for (size_t i = 0; i < launch->program->shown.argument_count; i++) {
        const cr_tensor *tensor = launch->bindings[i].tensor;
        if (tensor->count >= CR_CL_MOST_ELEMENTS)
            return CR_FAIL(err, CORACLE_UNSUPPORTED, "a tensor of shape %s is over OpenCL's limit of 2^30 elements",
                           CR_SHOW(&tensor->shape));
    }
    return CORACLE_OK;
}

static void narrow_to_halves(const cr_cl_program *program, coracle_launch *launch)
{
    for (size_t i = 0; i < launch->program->shown.argument_count; i++)
        if (program->in_halves[i])
            launch->bindings[i].buffer.type.bits = 16;
}

/* A copy waits for all that is before it in the queue, so none is left until its reader's turn. */
static cr_status send_inputs(coracle_launch *launch, cr_cl_queue *queue, cr_error *err)
{
    for (size_t i = 0; i < launch->program->shown.argument_count; i++) {
        if (launch->program->arguments[i].role != CR_INPUT)
            continue;
        queue->next.part = (int)i;
        CR_TRY(coracle_buffer_allocate(&launch->bindings[i].buffer, err));
        CR_TRY(coracle_buffer_copy_to_device(&launch->bindings[i].buffer, err));
    }
    return CORACLE_OK;
}

static cr_status fetch_outputs(coracle_launch *launch, cr_cl_queue *queue, cr_error *err)
{
    for (size_t i = 0; i < launch->program->shown.argument_count; i++) {
        queue->next.part = (int)i;
        if (launch->program->arguments[i].role == CR_OUTPUT)
            CR_TRY(coracle_buffer_copy_to_host(&launch->bindings[i].buffer, err));
    }
    return CORACLE_OK;
}

static bool makes_any_element(const cr_call *call)
{
    for (int i = 0; i < call->out_count; i++)
        if (call->out[i]->count > 0)
            return true;
    return false;
}

/* An old file may declare a type that its value does not have. */
static cr_status check_floats(const cr_cl_dispatch *d)
{
    for (int i = 0; !d->command->converter->any_type && i < d->call->in_count; i++)
        if (d->operation->inputs[i] >= 0 && d->call->in[i]->dtype != CORACLE_FLOAT32)
            return CR_NOT_IMPLEMENTED(d->call, "input %d was declared as float32", i);
    return CORACLE_OK;
}

static cr_status enqueue_command(const cr_cl_dispatch *d)
{
    const cr_cl_converter *converter = d->command->converter;
    const bool has_work = makes_any_element(d->call);
    const bool is_view = has_work && converter->is_view && converter->is_view(d->call);
    if (is_view)
        cr_launch_share(d->launch, d->operation->outputs[0], d->operation->inputs[0]);
    CR_TRY(coracle_launch_prepare(d->launch, (size_t)d->command->first, (size_t)d->command->last + 1, d->err));
    if (!has_work || is_view)
        return CORACLE_OK;
    d->queue->next.part = 0;
    cr_status status = check_floats(d);
    if (status == CORACLE_OK)
        status = converter->enqueue(d);
    if (status != CORACLE_OK)
        cr_call_explain(d->call);
    return status;
}

static cr_status compute(cr_cl_program *program, coracle_launch *launch, cr_cl_queue *queue, cl_report *report,
                         cr_error *err)
{
    const int after_arguments = (int)launch->program->shown.argument_count;
    if (program->in_halves && !atomic_load(&program->overflowed))
        narrow_to_halves(program, launch);
    queue->next.part = after_arguments;
    CR_TRY(cr_cl_queue_clear_report(queue, err));
    CR_TRY(send_inputs(launch, queue, err));
    for (int i = 0; i < program->command_count; i++) {
        const cr_cl_command *command = &program->commands[i];
        CR_TRY(enqueue_command(&(cr_cl_dispatch){program, command, &launch->program->shown.operations[command->last],
                                                 launch->calls[command->last], launch, queue, err}));
    }
    queue->next.part = after_arguments;
    return cr_cl_queue_read_report(queue, report, err);
}

static cr_status explain_failure(const coracle_launch *launch, const cl_report *report, cr_error *err)
{
    const cr_call *call = launch->calls[report->failed_operation - 1];
    const int64_t index = (int64_t)((uint64_t)report->index_high << 32 | report->index_low);
    if (cr_is_one_of(call->node, cr_cl_integers.ops))
        cr_error_set(err, CORACLE_BAD_INPUT, "integer division by zero");
    else
        cr_cl_explain_index(call, index, report->extent);
    cr_call_explain(call);
    return CORACLE_BAD_INPUT;
}

static cr_status compute_and_fetch(cr_cl_program *program, coracle_launch *launch, cr_cl_queue *queue, cr_error *err)
{
    cl_report report;
    CR_TRY(compute(program, launch, queue, &report, err));
    if (report.overflowed) {
        atomic_store(&program->overflowed, true);
        CR_TRY(cr_launch_rewind(launch, err));
        CR_TRY(compute(program, launch, queue, &report, err));
    }
    return report.failed_operation ? explain_failure(launch, &report, err) : fetch_outputs(launch, queue, err);
}

cr_status cr_cl_run(cr_cl_program *program, coracle_launch *launch, cr_cl_queue *queue, cr_error *err)
{
    CR_TRY(check_sizes_fit_ints(launch, err));
    queue->profile = launch->profile;
    const cr_status status = compute_and_fetch(program, launch, queue, err);
    const cr_status timed = cr_cl_queue_end_profile(queue, status == CORACLE_OK ? err : NULL);
    CR_TRY(status);
    CR_TRY(timed);
    cr_cl_binary *binary = program->compiler.binary;
    if (binary && !atomic_load(&binary->saved)) {
        CR_TRY(queue->interface->sync(queue, err));
        cr_cl_binary_save(binary);
    }
    return CORACLE_OK;
}
