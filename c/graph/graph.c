#include "graph/graph.h"

void cr_graph_free(cr_graph *graph)
{
    for (int i = 0; i < graph->value_count; i++)
        if (graph->values[i]->constant)
            cr_constant_unload(graph->values[i]->constant);
    cr_storage_release(&graph->packed_weights, NULL);
    cr_arena_free(&graph->arena);
}

cr_value *cr_value_new(cr_graph *graph)
{
    cr_value *value = CR_NEW(&graph->arena, cr_value, 1);
    value->id = graph->value_count;
    value->shape.rank = -1;
    CR_PUSH(&graph->arena, graph->values, graph->value_count, value);
    return value;
}

cr_value *cr_value_new_constant(cr_graph *graph, cr_dtype dtype, const cr_shape *shape)
{
    cr_value *value = cr_value_new(graph);
    value->dtype = dtype;
    value->shape = *shape;
    value->constant = CR_NEW(&graph->arena, cr_constant, 1);
    cr_owned *owned = &value->constant->owned;
    if (cr_tensor_describe(&owned->tensor, dtype, shape, NULL) != CORACLE_OK ||
        cr_owned_reserve(owned, &graph->budget, NULL) != CORACLE_OK)
        longjmp(*graph->arena.exhausted, 1);
    return value;
}

cr_value *cr_value_new_ints(cr_graph *graph, const int64_t *items, int64_t count)
{
    cr_value *value = cr_value_new_constant(graph, CORACLE_INT64, &CR_SHAPE(count));
    for (int64_t i = 0; i < count; i++)
        cr_set_int(&value->constant->owned.tensor, i, items[i]);
    return value;
}

cr_value *cr_value_new_real(cr_graph *graph, double number)
{
    cr_value *value = cr_value_new_constant(graph, CORACLE_FLOAT64, &(cr_shape){0});
    cr_set_real(&value->constant->owned.tensor, 0, number);
    return value;
}

cr_value *cr_value_current(cr_value *value)
{
    while (value && value->replacement)
        value = value->replacement;
    return value;
}

void cr_value_replace(cr_value *value, cr_value *replacement)
{
    value->replacement = replacement;
    replacement->uses += value->uses;
}

cr_node *cr_node_new(cr_graph *graph, const cr_op *op, const cr_node *origin)
{
    cr_node *node = CR_NEW(&graph->arena, cr_node, 1);
    node->op = op;
    if (origin) {
        node->written_name = origin->written_name;
        node->position = origin->position;
    }
    return node;
}

void cr_node_add_input(cr_graph *graph, cr_node *node, cr_value *value)
{
    CR_PUSH(&graph->arena, node->inputs, node->input_count, value);
    if (value)
        value->uses++;
}

cr_value *cr_node_add_output(cr_graph *graph, cr_node *node, cr_value *value)
{
    if (!value)
        value = cr_value_new(graph);
    CR_PUSH(&graph->arena, node->outputs, node->output_count, value);
    value->producer = node;
    return value;
}

void cr_node_set_output(cr_node *node, int index, cr_value *value)
{
    node->outputs[index] = value;
    value->producer = node;
}

void cr_node_refresh(cr_node *node)
{
    for (int i = 0; i < node->input_count; i++)
        node->inputs[i] = cr_value_current(node->inputs[i]);
}

void cr_block_insert(cr_block *block, cr_node *node, cr_node *next)
{
    node->parent = block;
    node->next = next;
    node->previous = next ? next->previous : block->last;
    *(node->previous ? &node->previous->next : &block->first) = node;
    *(next ? &next->previous : &block->last) = node;
}

void cr_node_remove(cr_node *node)
{
    *(node->previous ? &node->previous->next : &node->parent->first) = node->next;
    *(node->next ? &node->next->previous : &node->parent->last) = node->previous;
    node->parent = NULL;
}

static void count_block_uses(cr_block *block)
{
    CR_EACH_NODE(node, block) {
        cr_node_refresh(node);
        for (int i = 0; i < node->input_count; i++)
            if (node->inputs[i])
                node->inputs[i]->uses++;
        for (int i = 0; i < 2 && node->blocks[i]; i++)
            count_block_uses(node->blocks[i]);
    }
    for (int i = 0; i < block->result_count; i++) {
        block->results[i] = cr_value_current(block->results[i]);
        block->results[i]->uses++;
    }
}

void cr_graph_count_uses(cr_graph *graph)
{
    for (int i = 0; i < graph->value_count; i++)
        graph->values[i]->uses = 0;
    count_block_uses(&graph->main);
}
