#include "partition/program.h"

#include "buffer/buffer.h"
#include "partition/expression.h"

#include <stdatomic.h>

bool cr_is_host_operand(const cr_node *node, int index)
{
    const cr_operand *operand = cr_node_operand(node, index);
    return operand->sizes_output || operand->shape_only || operand->or_attribute;
}

/* Each expression's nodes move down to its root, so that they can run as one. That is a counting sort by root, in which
 * any other node is a group of its own. */
static void order_by_expression(cr_compilation *c, cr_program *program, cr_node **nodes, int count)
{
    cr_arena *arena = &c->graph->arena;
    const int *roots = cr_group_expressions(c, nodes, count);
    struct node_group {
        int size, start, placed;
    } *groups = CR_NEW(arena, struct node_group, count);
    for (int i = 0; i < count; i++)
        groups[roots[i] >= 0 ? roots[i] : i].size++;
    for (int i = 1; i < count; i++)
        groups[i].start = groups[i - 1].start + groups[i - 1].size;

    program->nodes = CR_NEW(arena, cr_node *, count);
    program->expression_starts = CR_NEW(arena, int, count);
    for (int i = 0; i < count; i++) {
        struct node_group *group = &groups[roots[i] >= 0 ? roots[i] : i];
        const int operation = group->start + group->placed++;
        program->nodes[operation] = nodes[i];
        program->expression_starts[operation] = roots[i] == i ? group->start : -1;
    }
}

/* Old files often declare the wrong type for an integer, or for what is cast. Our own back ends look as they run. */
static bool takes_any_type(const cr_program *program, const cr_value *value, int operation, cr_role role)
{
    const bool is_cast = role == CR_INPUT && cr_is(program->nodes[operation], &cr_op_cast);
    return (program->target->built_in || program->target->takes_expressions) && (is_cast || cr_is_index(value->dtype));
}

static cr_argument new_argument(cr_arena *arena, const cr_program *program, cr_value *value, int operation,
                                cr_role role)
{
    cr_argument argument = {.name = cr_arena_printf(arena, "a%zu", program->shown.argument_count),
                            .role = role,
                            .dtype = value->dtype,
                            .shape.rank = -1,
                            .first_use = operation,
                            .value = value};
    if (value->constant) {
        argument.role = CR_CONSTANT;
        argument.shape = value->constant->owned.tensor.shape;
    } else if (takes_any_type(program, value, operation, role)) {
        argument.dtype = CORACLE_UNKNOWN_DTYPE;
    }
    return argument;
}

/* The index of the value's argument, which its first use makes. */
static int32_t use_argument(cr_compilation *c, cr_program *program, cr_value *value, int operation, cr_role role)
{
    cr_arena *arena = &c->graph->arena;
    if (c->numbers[value->id] == 0) {
        const cr_argument added = new_argument(arena, program, value, operation, role);
        CR_PUSH(arena, program->arguments, program->shown.argument_count, added);
        c->numbers[value->id] = (int)program->shown.argument_count;
    }
    const int32_t index = c->numbers[value->id] - 1;
    program->arguments[index].last_use = operation;
    if (role == CR_INPUT)
        program->arguments[index].reads++;
    return index;
}

static coracle_operation describe_operation(cr_compilation *c, cr_program *program, int index)
{
    const cr_node *node = program->nodes[index];
    int32_t *inputs = CR_NEW(&c->graph->arena, int32_t, node->input_count + node->output_count);
    int32_t *outputs = inputs + node->input_count;
    for (int i = 0; i < node->input_count; i++) {
        const bool is_argument = node->inputs[i] && !cr_is_host_operand(node, i);
        inputs[i] = is_argument ? use_argument(c, program, node->inputs[i], index, CR_INPUT) : -1;
    }
    for (int i = 0; i < node->output_count; i++)
        outputs[i] = use_argument(c, program, node->outputs[i], index, CR_OUTPUT);
    return (coracle_operation){.name = node->op->name,
                               .inputs = inputs,
                               .outputs = outputs,
                               .input_count = (size_t)node->input_count,
                               .output_count = (size_t)node->output_count,
                               .dtype = node->outputs[0]->dtype,
                               .node = node};
}

static void find_internal_values(const cr_compilation *c, cr_program *program)
{
    for (size_t i = 0; i < program->shown.argument_count; i++) {
        cr_argument *argument = &program->arguments[i];
        /* A value that nothing reads is still written somewhere, unless our own back end keeps it on its device. */
        const bool may_stay = argument->reads > 0 || (program->target->built_in && cr_target_device(program->target));
        if (argument->role == CR_OUTPUT && may_stay && argument->reads == c->data_uses[argument->value->id]) {
            argument->role = CR_INTERNAL;
            argument->value->internal = true;
        }
    }
}

void cr_program_add(cr_compilation *c, const cr_target *target, cr_node **nodes, int count)
{
    static atomic_uint programs_made;
    cr_arena *arena = &c->graph->arena;
    const char *name = cr_arena_printf(arena, "%s_%u", target->backend.name, atomic_fetch_add(&programs_made, 1) + 1);
    coracle_operation *operations = CR_NEW(arena, coracle_operation, count);
    cr_program *program = CR_NEW(arena, cr_program, 1);
    *program = (cr_program){.shown = {.name = name, .operations = operations, .operation_count = (size_t)count},
                            .target = target,
                            .last = nodes[count - 1],
                            .next = c->programs};
    c->programs = program;

    order_by_expression(c, program, nodes, count);
    for (int i = 0; i < count; i++) {
        operations[i] = describe_operation(c, program, i);
        program->nodes[i]->program = program;
    }
    for (size_t i = 0; i < program->shown.argument_count; i++)
        c->numbers[program->arguments[i].value->id] = 0;
    find_internal_values(c, program);
}

static cr_status send_constant(cr_argument *argument, const coracle_device *device, cr_error *err)
{
    CR_TRY(cr_constant_load(argument->value->constant, err));
    const cr_tensor *tensor = &argument->value->constant->owned.tensor;
    coracle_buffer on_host;
    CR_TRY(coracle_buffer_init(&on_host, coracle_type_of(tensor->dtype), tensor->shape.rank, tensor->shape.dims, err));
    const coracle_buffer without_memory = on_host;
    on_host.host = tensor->data;
    on_host.capacity = (size_t)cr_tensor_bytes(tensor);
    on_host.on_host = true;
    if (!device) {
        argument->constant = on_host;
        return CORACLE_OK;
    }
    argument->constant = without_memory;
    argument->constant.device = device;
    return coracle_buffer_copy(&argument->constant, &on_host, err);
}

static cr_status send_constants(cr_program *program, cr_error *err)
{
    const coracle_device *device = cr_target_device(program->target);
    for (size_t i = 0; i < program->shown.argument_count; i++) {
        cr_argument *argument = &program->arguments[i];
        if (argument->role == CR_CONSTANT)
            CR_TRY(send_constant(argument, argument->stays_on_host ? NULL : device, err));
    }
    return device && device->sync ? device->sync(device->context, err) : CORACLE_OK; /* for other queues to see them */
}

cr_status cr_program_compile(cr_program *program, cr_error *err)
{
    const cr_target *target = program->target;
    cr_status status = target->backend.compile(target->device.context, &program->shown, &program->compiled, err);
    program->is_compiled = status == CORACLE_OK;
    if (program->is_compiled)
        status = send_constants(program, err);
    if (status != CORACLE_OK)
        cr_error_prefix(err, "program %s", program->shown.name);
    return status;
}

void cr_program_discard(cr_program *program)
{
    if (program->is_compiled && program->target->backend.discard)
        program->target->backend.discard(program->target->device.context, program->compiled);
    for (size_t i = 0; i < program->shown.argument_count; i++)
        coracle_buffer_destroy(&program->arguments[i].constant);
}
