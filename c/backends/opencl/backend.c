#include "backends/opencl/backend.h"

#include "backends/opencl/binaries.h"
#include "backends/opencl/converter.h"

typedef struct {
    cr_cl_compiler compiler; /* whose arena holds the rest */
    cr_cl_command *commands;
    int command_count;
    cr_cl_binary *binary;
} cl_compiled;

static const cr_cl_converter *converter_for(const cr_node *node)
{
    static const cr_cl_converter *const converters[] = {
        &cr_cl_fused_conv, &cr_cl_convolution,  &cr_cl_matmul, &cr_cl_pooling, &cr_cl_resize, &cr_cl_softmax,
        &cr_cl_norm,       &cr_cl_strided_copy, &cr_cl_join,   &cr_cl_split,   &cr_cl_reshape};
    for (size_t i = 0; i < CR_COUNT(converters); i++)
        if (cr_is_one_of(node, converters[i]->ops))
            return converters[i];
    cr_element_rule rule;
    return cr_expression_rule(node, &rule) ? &cr_cl_elementwise : NULL;
}

static bool takes_type(const cr_cl_converter *converter, cr_dtype dtype)
{
    return dtype == CORACLE_FLOAT32 || (dtype == CORACLE_BOOL && converter == &cr_cl_elementwise);
}

static bool takes_all_types(const cr_cl_converter *converter, const cr_node *node)
{
    for (int i = 0; i < node->input_count; i++)
        if (node->inputs[i] && !cr_is_host_operand(node, i) && !takes_type(converter, node->inputs[i]->dtype))
            return false;
    for (int i = 0; i < node->output_count; i++)
        if (!takes_type(converter, node->outputs[i]->dtype))
            return false;
    return true;
}

static const char *cl_refuse(void *context, const coracle_operation *operation)
{
    (void)context;
    const cr_node *node = operation->node;
    const cr_cl_converter *converter = converter_for(node);
    if (!takes_all_types(converter, node))
        return "it has a value that is not float32";
    if (!converter)
        return "OpenCL has no kernel for it";
    return converter->refuse ? converter->refuse(node) : NULL;
}

/* ---- Compiling ---- */

static cr_status prepare_commands(cl_compiled *compiled)
{
    cr_cl_compiler *compiler = &compiled->compiler;
    const cr_program *program = compiler->program;
    const int count = (int)program->shown.operation_count;
    compiled->commands = CR_NEW(&compiler->arena, cr_cl_command, count);
    for (int first = 0, last = 0; last < count; last++) {
        const cr_node *node = program->nodes[last];
        const cr_cl_converter *converter = converter_for(node);
        const bool inside_expression = converter == &cr_cl_elementwise && program->expression_starts[last] < 0;
        if (inside_expression)
            continue;
        cr_cl_command *command = &compiled->commands[compiled->command_count++];
        *command = (cr_cl_command){.converter = converter, .first = first, .last = last, .node = node};
        if (converter->prepare)
            CR_TRY(converter->prepare(compiler, command));
        first = last + 1;
    }
    return CORACLE_OK;
}

static cr_status build_kernels(cl_compiled *compiled)
{
    cr_cl_compiler *compiler = &compiled->compiler;
    CR_TRY(cr_cl_binary_get(compiler->queue->device, cr_cl_program_text(compiler), &compiled->binary, compiler->err));
    for (int i = 0; i < compiler->kernel_count; i++) {
        int32_t code;
        compiler->kernels[i]->handle = cr_cl.CreateKernel(compiled->binary->program, compiler->kernels[i]->name, &code);
        CR_TRY(cr_cl_check(code, "make a kernel", compiler->err));
    }
    return CORACLE_OK;
}

static cr_status compile_or_run_out(cl_compiled *compiled, jmp_buf *exhausted)
{
    if (setjmp(*exhausted))
        return CR_FAIL(compiled->compiler.err, CORACLE_OUT_OF_MEMORY, "the system refused memory for a program");
    CR_TRY(prepare_commands(compiled));
    return compiled->compiler.kernel_count > 0 ? build_kernels(compiled) : CORACLE_OK;
}

static void cl_discard(void *context, void *opaque)
{
    (void)context;
    cl_compiled *compiled = opaque;
    for (int i = 0; i < compiled->compiler.kernel_count; i++)
        if (compiled->compiler.kernels[i]->handle)
            cr_cl.ReleaseKernel(compiled->compiler.kernels[i]->handle);
    for (int i = 0; i < compiled->command_count; i++)
        coracle_buffer_destroy(&compiled->commands[i].weights);
    cr_arena_free(&compiled->compiler.arena);
    free(compiled);
}

static coracle_status cl_compile(void *context, const coracle_program *program, void **opaque, coracle_error *error)
{
    cl_compiled *compiled = calloc(1, sizeof *compiled);
    if (!compiled)
        return CR_FAIL(error, CORACLE_OUT_OF_MEMORY, "the system refused memory for a program");
    jmp_buf exhausted;
    compiled->compiler = (cr_cl_compiler){
        .program = (const cr_program *)program, .queue = context, .arena.exhausted = &exhausted, .err = error};
    const cr_status status = compile_or_run_out(compiled, &exhausted);
    compiled->compiler.arena.exhausted = NULL;
    cr_storage_release(&compiled->compiler.scratch, NULL);
    if (status == CORACLE_OK)
        *opaque = compiled;
    else
        cl_discard(context, compiled);
    return status;
}

/* ---- Running ---- */

static cr_status check_sizes_fit_ints(const coracle_launch *launch, cr_error *err)
{
    for (size_t i = 0; i < launch->program->shown.argument_count; i++) {
        const cr_tensor *tensor = launch->bindings[i].tensor;
        if (tensor->count >= 1 << 30)
            return CR_FAIL(err, CORACLE_UNSUPPORTED, "a tensor of shape %s is over OpenCL's limit of 2^30 elements",
                           CR_SHOW(&tensor->shape));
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

static cr_status enqueue_command(const cr_cl_command *command, coracle_launch *launch, cr_cl_queue *queue,
                                 cr_error *err)
{
    const cr_cl_dispatch d = {.command = command,
                              .operation = &launch->program->shown.operations[command->last],
                              .call = launch->calls[command->last],
                              .launch = launch,
                              .queue = queue,
                              .err = err};
    CR_TRY(coracle_launch_prepare(launch, (size_t)command->first, (size_t)command->last + 1, err));
    const cr_status status = makes_any_element(d.call) ? command->converter->enqueue(&d) : CORACLE_OK;
    if (status != CORACLE_OK)
        cr_call_explain(d.call);
    return status;
}

/* No kernel uses atomics, so there is no faster way that is not deterministic. */
static coracle_status cl_run(void *context, void *opaque, coracle_launch *launch, const coracle_value *arguments,
                             bool deterministic, coracle_error *error)
{
    (void)arguments, (void)deterministic;
    const cl_compiled *compiled = opaque;
    cr_cl_queue *queue = context;
    CR_TRY(check_sizes_fit_ints(launch, error));
    for (int i = 0; i < compiled->command_count; i++)
        CR_TRY(enqueue_command(&compiled->commands[i], launch, queue, error));
    if (compiled->binary && !atomic_load(&compiled->binary->saved)) {
        CR_TRY(queue->interface->sync(queue, error));
        cr_cl_binary_save(compiled->binary);
    }
    return CORACLE_OK;
}

const coracle_backend cr_cl_backend = {.struct_size = sizeof cr_cl_backend,
                                       .name = "opencl",
                                       .least_operations = 8,
                                       .refuse = cl_refuse,
                                       .compile = cl_compile,
                                       .run = cl_run,
                                       .discard = cl_discard};
