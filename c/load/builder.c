#include "load/builder.h"

#include <stdlib.h>

struct cr_rebinding {
    cr_variable *variable;
    cr_value *previous;
};

struct cr_port {
    const char *name;
    int64_t column;
    int order;
    cr_value *value;
};

static const char *lasting_text(cr_loader *loader, const char *text)
{
    return cr_arena_text(&loader->graph->arena, text, strlen(text));
}

cr_variable *cr_variable_named(cr_loader *loader, const char *name)
{
    cr_variable *variable = cr_names_get(&loader->variables, name);
    if (!variable) {
        variable = CR_NEW(&loader->temporary, cr_variable, 1);
        *variable = (cr_variable){name, loader->depth, .shape.rank = -1};
        cr_names_put(&loader->variables, &loader->temporary, name, variable);
    }
    return variable;
}

cr_status cr_variable_read(cr_loader *loader, const cr_variable *variable, cr_value **value)
{
    if (!(*value = variable->value))
        return CR_BAD_PROGRAM(loader, "it reads \"%s\", which is not a tensor computed before it", variable->name);
    return CORACLE_OK;
}

void cr_variable_write(cr_loader *loader, cr_variable *variable, cr_value *value)
{
    if (loader->depth > 0)
        CR_PUSH(&loader->temporary, loader->rebindings, loader->rebinding_count,
                ((struct cr_rebinding){variable, variable->value}));
    variable->value = value;
    value->dtype = variable->dtype;
    value->shape = variable->shape;
}

void cr_add_parameter(cr_loader *loader, cr_variable *variable, const char *name, bool sparse)
{
    cr_value *value = cr_value_new(loader->graph);
    value->name = lasting_text(loader, name);
    if (sparse)
        cr_names_put(&loader->sparse_parameters, &loader->temporary, value->name, value);
    cr_variable_write(loader, variable, value);
    CR_PUSH(&loader->temporary, loader->parameters, loader->parameter_count, value);
}

void cr_add_input(cr_loader *loader, cr_variable *variable, const char *name, int64_t column)
{
    struct cr_port port = {lasting_text(loader, name), column, loader->input_count, cr_value_new(loader->graph)};
    cr_variable_write(loader, variable, port.value);
    CR_PUSH(&loader->temporary, loader->inputs, loader->input_count, port);
}

cr_status cr_add_output(cr_loader *loader, const cr_variable *variable, const char *name, int64_t column)
{
    struct cr_port port = {lasting_text(loader, name), column, loader->output_count, NULL};
    if (loader->depth > 0)
        return CR_BAD_PROGRAM(loader, "an output is fetched inside a nested block");
    CR_TRY(cr_variable_read(loader, variable, &port.value));
    CR_PUSH(&loader->temporary, loader->outputs, loader->output_count, port);
    return CORACLE_OK;
}

static int compare_ports(const void *left, const void *right)
{
    const struct cr_port *a = left, *b = right;
    return a->column != b->column ? (a->column < b->column ? -1 : 1) : a->order - b->order;
}

static coracle_tensor *describe_ports(cr_loader *loader, struct cr_port *ports, int count, cr_value ***values)
{
    coracle_tensor *described = CR_NEW(&loader->graph->arena, coracle_tensor, count);
    *values = CR_NEW(&loader->graph->arena, cr_value *, count);
    if (count > 0)
        qsort(ports, (size_t)count, sizeof *ports, compare_ports);
    for (int i = 0; i < count; i++) {
        cr_value *value = (*values)[i] = ports[i].value;
        described[i] =
            (coracle_tensor){ports[i].name, cr_is_public(value->dtype) ? value->dtype : CORACLE_UNKNOWN_DTYPE,
                             .rank = value->shape.rank};
        for (int axis = 0; axis < value->shape.rank; axis++)
            described[i].shape[axis] = CR_MAX(value->shape.dims[axis], -1);
    }
    return described;
}

cr_status cr_finish_ports(cr_loader *loader)
{
    cr_description *d = &loader->description;
    cr_block *main = &loader->graph->main;
    d->input_count = main->argument_count = loader->input_count;
    d->output_count = main->result_count = loader->output_count;
    d->inputs = describe_ports(loader, loader->inputs, d->input_count, &main->arguments);
    d->outputs = describe_ports(loader, loader->outputs, d->output_count, &main->results);
    if (d->output_count == 0)
        return CR_BAD_PROGRAM(loader, "the program has no outputs; it was not saved for inference");
    for (int i = 0; i < d->input_count; i++)
        if (d->inputs[i].dtype == CORACLE_UNKNOWN_DTYPE)
            return CR_FAIL(loader->err, CORACLE_UNSUPPORTED, "input \"%s\" has an element type that is not supported",
                           d->inputs[i].name);
    for (int i = 0; i < d->output_count; i++)
        if (main->results[i]->dtype == CR_COMPLEX)
            return CR_FAIL(loader->err, CORACLE_UNSUPPORTED,
                           "output \"%s\" is complex, which cannot be returned: export paddle.as_real of it",
                           d->outputs[i].name);
    return CORACLE_OK;
}

void cr_allow_for_bytes(cr_loader *loader, int64_t file_bytes)
{
    cr_budget *budget = &loader->graph->budget;
    budget->limit = cr_size_add(budget->limit, cr_size_mul(file_bytes, CR_LOAD_GROWTH));
}

cr_status cr_expect_operators(cr_loader *loader, int count)
{
    enum { MOST_OPERATORS = 200000 };
    if ((loader->expected_operators += count) > MOST_OPERATORS)
        return CR_FAIL(loader->err, CORACLE_UNSUPPORTED, "the program is over the limit of %d operators",
                       MOST_OPERATORS);
    return CORACLE_OK;
}

void cr_meet_operator(cr_loader *loader, const char *written_name)
{
    cr_description *d = &loader->description;
    cr_operator_use *met = cr_names_get(&loader->operators_by_name, written_name);
    if (!met) {
        met = CR_NEW(&loader->graph->arena, cr_operator_use, 1);
        met->use = (coracle_operator_use){lasting_text(loader, written_name), .supported = true};
        cr_names_put(&loader->operators_by_name, &loader->temporary, met->use.name, met);
        CR_PUSH(&loader->graph->arena, d->operators, d->operator_count, met);
    }
    met->use.count++;
    loader->written_name = met->use.name;
    loader->position++;
}

const char cr_unknown_operator[] = "there is no such operator here, and no kernel is registered for it";

void cr_refuse_operator(cr_loader *loader, const char *reason)
{
    cr_operator_use *met = cr_names_get(&loader->operators_by_name, loader->written_name);
    if (!met->refusal)
        met->refusal = reason == cr_unknown_operator ? reason : lasting_text(loader, reason);
    met->use.supported = false;
    loader->met_unsupported = true;
}

void cr_warn(cr_loader *loader, const char *warning)
{
    if (cr_names_get(&loader->warnings, warning))
        return;
    cr_names_put(&loader->warnings, &loader->temporary, warning, loader);
    fprintf(stderr, "coracle: %s\n", warning);
}

cr_node *cr_begin_node(cr_loader *loader, const cr_op *op)
{
    return cr_node_new(loader->graph, op,
                       &(cr_node){.written_name = loader->written_name, .position = loader->position});
}

cr_node *cr_append_node(cr_loader *loader, const cr_op *op, cr_value *a, cr_value *b)
{
    cr_node *node = cr_begin_node(loader, op);
    if (a)
        cr_node_add_input(loader->graph, node, a);
    if (b)
        cr_node_add_input(loader->graph, node, b);
    cr_status status = cr_node_bind(loader->graph, node, NULL);
    assert(status == CORACLE_OK);
    (void)status;
    cr_block_insert(loader->block, node, NULL);
    return node;
}

static cr_status append_with_blocks(cr_loader *loader, cr_node *node)
{
    CR_TRY(cr_node_bind(loader->graph, node, loader->err));
    cr_block_insert(loader->block, node, NULL);
    return CORACLE_OK;
}

cr_value *cr_empty_value(cr_loader *loader)
{
    return cr_value_new_constant(loader->graph, CORACLE_FLOAT32, &CR_SHAPE(0));
}

cr_status cr_enter_block(cr_loader *loader, cr_scope *scope)
{
    if (loader->depth == CR_MAX_NESTING)
        return CR_FAIL(loader->err, CORACLE_UNSUPPORTED, "blocks are nested more than %d deep", CR_MAX_NESTING);
    *scope = (cr_scope){CR_NEW(&loader->graph->arena, cr_block, 1), loader->block,
                        .first_rebinding = loader->rebinding_count};
    loader->block = scope->block;
    loader->depth++;
    return CORACLE_OK;
}

void cr_leave_block(cr_loader *loader, cr_scope *scope)
{
    loader->block = scope->outer;
    loader->depth--;
    int most = loader->rebinding_count - scope->first_rebinding;
    scope->changed = CR_NEW(&loader->temporary, cr_variable *, most);
    scope->last_values = CR_NEW(&loader->temporary, cr_value *, most);
    while (loader->rebinding_count > scope->first_rebinding) {
        const struct cr_rebinding *rebinding = &loader->rebindings[--loader->rebinding_count];
        cr_variable *variable = rebinding->variable;
        if (variable->depth <= loader->depth && !variable->carried) {
            variable->carried = true;
            scope->changed[scope->changed_count] = variable;
            scope->last_values[scope->changed_count++] = variable->value;
        }
        variable->value = rebinding->previous;
    }
    for (int i = 0; i < scope->changed_count; i++)
        scope->changed[i]->carried = false;
}

void cr_block_add_result(cr_loader *loader, cr_block *block, cr_value *value)
{
    CR_PUSH(&loader->graph->arena, block->results, block->result_count, value ? value : cr_empty_value(loader));
}

cr_value *cr_block_add_argument(cr_loader *loader, cr_block *block)
{
    CR_PUSH(&loader->graph->arena, block->arguments, block->argument_count, cr_value_new(loader->graph));
    return block->arguments[block->argument_count - 1];
}

/* The variable's value at the end of a block that has been left. */
static cr_value *value_after(const cr_scope *scope, const cr_variable *variable)
{
    for (int i = 0; i < scope->changed_count; i++)
        if (scope->changed[i] == variable)
            return scope->last_values[i];
    return variable->value;
}

cr_status cr_finish_if(cr_loader *loader, cr_node *node, const cr_scope branches[2])
{
    for (int side = 0; side < 2; side++) {
        node->blocks[side] = branches[side].block;
        if (node->blocks[side]->result_count != node->output_count || node->blocks[side]->argument_count > 0)
            return CR_BAD_PROGRAM(loader, "a branch does not give the operator's %d results", node->output_count);
    }
    for (int side = 0; side < 2; side++) {
        for (int i = 0; i < branches[side].changed_count; i++) {
            cr_variable *variable = branches[side].changed[i];
            if (variable->value && variable->value->producer == node)
                continue;
            for (int each = 0; each < 2; each++)
                cr_block_add_result(loader, node->blocks[each], value_after(&branches[each], variable));
            cr_variable_write(loader, variable, cr_node_add_output(loader->graph, node, NULL));
        }
    }
    return append_with_blocks(loader, node);
}

static void refresh_block(cr_block *block)
{
    CR_EACH_NODE(node, block) {
        cr_node_refresh(node);
        for (int i = 0; i < 2 && node->blocks[i]; i++)
            refresh_block(node->blocks[i]);
    }
    for (int i = 0; i < block->result_count; i++)
        block->results[i] = cr_value_current(block->results[i]);
}

/* Inputs: the condition, then the first value of each argument. Results: the same for the next round. */
cr_status cr_finish_while(cr_loader *loader, cr_node *node, const cr_scope *body)
{
    cr_block *block = node->blocks[0] = body->block;
    const int declared = block->argument_count;
    if (node->input_count != declared + 1 || block->result_count != declared + 1 || node->output_count != declared)
        return CR_BAD_PROGRAM(loader, "the loop's inputs, arguments and results do not match");
    for (int i = 0; i < body->changed_count; i++) {
        cr_value *before = body->changed[i]->value, *argument = cr_block_add_argument(loader, block);
        argument->dtype = body->changed[i]->dtype;
        argument->shape = body->changed[i]->shape;
        cr_node_add_input(loader->graph, node, before ? before : cr_empty_value(loader));
        cr_block_add_result(loader, block, body->last_values[i]);
        if (before) /* the body has read it as if it never changed */
            before->replacement = argument;
    }
    refresh_block(block);
    for (int i = 0; i < body->changed_count; i++) {
        node->inputs[1 + declared + i]->replacement = NULL;
        cr_variable_write(loader, body->changed[i], cr_node_add_output(loader->graph, node, NULL));
    }
    for (int i = 0; i < node->input_count; i++)
        node->inputs[i] = node->inputs[i] ? node->inputs[i] : cr_empty_value(loader);
    return append_with_blocks(loader, node);
}
