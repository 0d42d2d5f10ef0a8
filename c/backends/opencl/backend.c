#include "backends/opencl/backend.h"

#include "partition/expression.h"

static const cr_cl_converter *converter_for(const cr_node *node)
{
    static const cr_cl_converter *const converters[] = {
        &cr_cl_fused_conv, &cr_cl_top_class, &cr_cl_convolution, &cr_cl_matmul,      &cr_cl_einsum,
        &cr_cl_attention,  &cr_cl_pooling,   &cr_cl_resize,      &cr_cl_grid_sample, &cr_cl_softmax,
        &cr_cl_norm,       &cr_cl_reduction, &cr_cl_extreme,     &cr_cl_top_k,       &cr_cl_strided_copy,
        &cr_cl_join,       &cr_cl_split,     &cr_cl_reshape,     &cr_cl_gather,      &cr_cl_integers};
    cr_element_rule rule;
    if (cr_expression_rule(node, &rule))
        return &cr_cl_elementwise;
    for (size_t i = 0; i < CR_COUNT(converters); i++)
        if (cr_is_one_of(node, converters[i]->ops))
            return converters[i];
    return NULL;
}

static bool has_only_floats(const cr_node *node)
{
    for (int i = 0; i < node->input_count; i++)
        if (node->inputs[i] && !cr_is_host_operand(node, i) && node->inputs[i]->dtype != CORACLE_FLOAT32)
            return false;
    for (int i = 0; i < node->output_count; i++)
        if (node->outputs[i]->dtype != CORACLE_FLOAT32)
            return false;
    return true;
}

static const char *cl_refuse(void *context, const coracle_operation *operation)
{
    (void)context;
    const cr_node *node = operation->node;
    const cr_cl_converter *converter = converter_for(node);
    if (!converter)
        return "OpenCL has no kernel for it";
    if (!converter->any_type && !has_only_floats(node))
        return "it has a value that is not float32";
    return converter->refuse ? converter->refuse(node) : NULL;
}

static cr_status prepare_commands(cr_cl_program *compiled)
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

static cr_status compile_or_run_out(cr_cl_program *compiled, jmp_buf *exhausted)
{
    if (setjmp(*exhausted))
        return CR_FAIL(compiled->compiler.err, CORACLE_OUT_OF_MEMORY, "the system refused memory for a program");
    CR_TRY(prepare_commands(compiled));
    if (compiled->compiler.halves)
        cr_cl_choose_halves(compiled);
    return compiled->compiler.kernel_count > 0 ? cr_cl_build(&compiled->compiler) : CORACLE_OK;
}

static void cl_discard(void *context, void *opaque)
{
    (void)context;
    cr_cl_program *compiled = opaque;
    cr_cl_release_kernels(&compiled->compiler);
    for (int i = 0; i < compiled->command_count; i++)
        coracle_buffer_destroy(&compiled->commands[i].weights);
    cr_arena_free(&compiled->compiler.arena);
    pthread_mutex_destroy(&compiled->lock);
    free(compiled);
}

static coracle_status cl_compile(void *context, const coracle_program *shown, void **opaque, coracle_error *error)
{
    const cr_program *program = (const cr_program *)shown;
    cr_cl_program *compiled = calloc(1, sizeof *compiled);
    if (!compiled)
        return CR_FAIL(error, CORACLE_OUT_OF_MEMORY, "the system refused memory for a program");
    pthread_mutex_init(&compiled->lock, NULL);
    jmp_buf exhausted;
    compiled->compiler = (cr_cl_compiler){program, .queue = context, .halves = program->target->reduced,
                                          .arena.exhausted = &exhausted, .err = error};
    const cr_status status = compile_or_run_out(compiled, &exhausted);
    compiled->compiler.arena.exhausted = NULL;
    cr_storage_release(&compiled->compiler.scratch, NULL);
    if (status == CORACLE_OK)
        *opaque = compiled;
    else
        cl_discard(context, compiled);
    return status;
}

/* No sum's order depends on which work-item is first, so there is no faster way that is not deterministic. */
static coracle_status cl_run(void *context, void *compiled, coracle_launch *launch, const coracle_value *arguments,
                             bool deterministic, coracle_error *error)
{
    (void)arguments, (void)deterministic;
    return cr_cl_run(compiled, launch, context, error);
}

coracle_backend cr_cl_backend = {.struct_size = sizeof cr_cl_backend,
                                 .name = "opencl",
                                 .least_operations = 8,
                                 .refuse = cl_refuse,
                                 .compile = cl_compile,
                                 .run = cl_run,
                                 .discard = cl_discard};
