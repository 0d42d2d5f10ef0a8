#include "partition/program.h"

#include "buffer/buffer.h"
#include "partition/expression.h"

#include <stdatomic.h>

bool cr_is_host_operand(const cr_node *node, int index)
{
    const cr_operand *operand = cr_node_operand(node, index);
    return operand->sizes_output || operand->shape_only || operand->or_attribute;
}

/* Each expression's nodes move down to the last of them, so that they can run as one step. */
static void order_by_expression(cr_compilation *c, cr_program *program, cr_node **nodes, int count)
{
    cr_arena *arena = &c->graph->arena;
    const int *roots = cr_group_expressions(c, nodes, count);
    int *ends = CR_NEW(arena, int, count + 1), *next = CR_NEW(arena, int, count);
    for (int i = 0; i < count; i++)
        ends[(roots[i] < 0 ? i : roots[i]) + 1]++;
    for (int i = 0; i < count; i++)
        ends[i + 1] += next[i] = ends[i];
    program->nodes = CR_NEW(arena, cr_node *, count);
    program->expression_starts = CR_NEW(arena, int, count);
    for (int i = 0; i < count; i++) {
        const int at = next[roots[i] < 0 ? i : roots[i]]++;
        program->nodes[at] = nodes[i];
        program->expression_starts[at] = roots[i] == i ? ends[i] : -1;
    }
}

static int32_t use_argument(cr_compilation *c, cr_program *program, cr_value *value, int operation, cr_role role)
{
    cr_arena *arena = &c->graph->arena;
    int *number = &c->numbers[value->id];
    if (*number == 0) {
        cr_argument argument = {cr_arena_printf(arena, "a%zu", program->shown.argument_count),
                                role,
                                value->dtype,
                                .shape.rank = -1,
                                .first_use = operation,
                                .value = value};
        if (value->constant) {
            argument.role = CR_CONSTANT;
            argument.shape = value->constant->owned.tensor.shape;
        } else if (role == CR_INPUT && program->target->is_cpu && cr_is(program->nodes[operation], &cr_op_cast)) {
            argument.dtype = CORACLE_UNKNOWN_DTYPE; /* old files often declare these wrongly */
        }
        CR_PUSH(arena, program->arguments, program->shown.argument_count, argument);
        *number = (int)program->shown.argument_count;
    }
    program->arguments[*number - 1].last_use = operation;
    return *number - 1;
}

void cr_program_add(cr_compilation *c, const cr_target *target, cr_node **nodes, int count)
{
    static atomic_uint programs_made;
    cr_arena *arena = &c->graph->arena;
    cr_program *program = CR_NEW(arena, cr_program, 1);
    coracle_operation *operations = CR_NEW(arena, coracle_operation, count);
    *program =
        (cr_program){{cr_arena_printf(arena, "%s_%u", target->backend.name, atomic_fetch_add(&programs_made, 1) + 1),
                      operations, (size_t)count, 0},
                     target,
                     .last = nodes[count - 1],
                     .next = c->programs};
    c->programs = program;
    order_by_expression(c, program, nodes, count);
    int *reads = NULL, read_count = 0;
    for (int i = 0; i < count; i++) {
        cr_node *node = program->nodes[i];
        int32_t *numbers = CR_NEW(arena, int32_t, node->input_count + node->output_count);
        for (int j = 0; j < node->input_count; j++) {
            numbers[j] = node->inputs[j] && !cr_is_host_operand(node, j)
                             ? use_argument(c, program, node->inputs[j], i, CR_INPUT)
                             : -1;
            while (read_count <= numbers[j])
                CR_PUSH(arena, reads, read_count, 0);
            if (numbers[j] >= 0)
                reads[numbers[j]]++;
        }
        for (int j = 0; j < node->output_count; j++)
            numbers[node->input_count + j] = use_argument(c, program, node->outputs[j], i, CR_OUTPUT);
        operations[i] = (coracle_operation){node->op->name,
                                            numbers,
                                            numbers + node->input_count,
                                            (size_t)node->input_count,
                                            (size_t)node->output_count,
                                            node->outputs[0]->dtype,
                                            node};
        node->program = program;
    }
    for (int i = 0; i < (int)program->shown.argument_count; i++) {
        cr_argument *argument = &program->arguments[i];
        c->numbers[argument->value->id] = 0;
        if (argument->role == CR_OUTPUT && c->data_uses[argument->value->id] == (i < read_count ? reads[i] : 0)) {
            argument->role = CR_INTERNAL;
            argument->value->internal = true;
        }
    }
}

static cr_status send_constant(cr_argument *argument, const coracle_device *device, cr_error *err)
{
    CR_TRY(cr_constant_load(argument->value->constant, err));
    const cr_tensor *tensor = &argument->value->constant->owned.tensor;
    coracle_buffer on_host;
    CR_TRY(coracle_buffer_init(&on_host, coracle_type_of(tensor->dtype), tensor->shape.rank, tensor->shape.dims, err));
    argument->constant = on_host;
    on_host.host = tensor->data;
    on_host.capacity = (size_t)cr_tensor_bytes(tensor);
    on_host.on_host = true;
    if (!device) {
        argument->constant = on_host;
        return CORACLE_OK;
    }
    argument->constant.device = device;
    return coracle_buffer_copy(&argument->constant, &on_host, err);
}

cr_status cr_program_compile(cr_program *program, cr_error *err)
{
    const cr_target *target = program->target;
    cr_status status = CORACLE_OK;
    for (size_t i = 0; status == CORACLE_OK && i < program->shown.argument_count; i++)
        if (program->arguments[i].role == CR_CONSTANT)
            status = send_constant(&program->arguments[i], cr_target_device(target), err);
    if (status == CORACLE_OK)
        status = target->backend.compile(target->device.context, &program->shown, &program->compiled, err);
    if (!(program->is_compiled = status == CORACLE_OK))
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

coracle_value coracle_operation_attribute(const coracle_operation *operation, const char *name, size_t index)
{
    if (!operation || !name)
        return (coracle_value){0};
    const cr_node *node = operation->node;
    const cr_attribute *a = cr_attributes_list(&node->attributes, name);
    if ((a->text && index == 0) || (a->texts && index < (size_t)a->count))
        return coracle_value_make(CORACLE_TAG_STRING, a->text ? &a->text : &a->texts[index]);
    cr_tensor numbers = {a->is_real ? CORACLE_FLOAT64 : CORACLE_INT64, .count = a->count,
                         .data = a->is_real ? (void *)a->reals : a->ints};
    for (int i = 0; i < node->input_count; i++)
        if (node->inputs[i] && cr_node_operand(node, i)->or_attribute && cr_equal(cr_node_operand(node, i)->name, name))
            numbers = node->inputs[i]->constant ? node->inputs[i]->constant->owned.tensor : (cr_tensor){0};
    if (!numbers.data || index >= (size_t)numbers.count)
        return (coracle_value){0};
    return cr_is_real(numbers.dtype)
               ? coracle_value_make(CORACLE_TAG_FLOAT64, &(double){cr_get_real(&numbers, (int64_t)index)})
               : coracle_value_make(CORACLE_TAG_INT64, &(int64_t){cr_get_int(&numbers, (int64_t)index)});
}
