/* Each node gets a level, which rises wherever the host reads what the device has made. The nodes of one level can then
 * be joined freely, since no path between two of them leads through the host. Sorting the block by level puts every
 * reader of a subgraph after its last node. */
#include "partition/partition.h"

#include "fused/fused_conv.h"
#include "partition/expression.h"

#include <stdlib.h>

typedef struct {
    cr_node *node;
    int position, level;
    int subgraph; /* the position of a later node of its subgraph, its own if it is the last, or -1 on the host */
} ranked_node;

typedef struct {
    cr_compilation *compilation;
    cr_arena *arena;
    const cr_target *target;
    const cr_target *elementwise;
    bool *from_shapes; /* by value id */
    int *positions;    /* by value id: of its producer in its block */
} partitioner;

static bool is_plain_tensor(const cr_value *value)
{
    return value->dtype != CORACLE_UNKNOWN_DTYPE && value->dtype != CR_ARRAY;
}

/* Such a node keeps its place: it has effects, or reads values that its inputs do not list. */
static bool is_barrier(const cr_node *node)
{
    bool barrier = node->blocks[0] || node->op->has_effect;
    for (int i = 0; i < node->input_count; i++)
        barrier |= node->inputs[i] && node->inputs[i]->dtype == CR_ARRAY;
    return barrier;
}

static const char *reason_to_stay(const cr_target *target, const cr_node *node)
{
    if (!node->op->infer || is_barrier(node) || node->output_count == 0)
        return "its sizes depend on data, or it has effects";
    for (int i = 0; i < node->input_count + node->output_count; i++) {
        const bool is_input = i < node->input_count;
        const cr_value *value = is_input ? node->inputs[i] : node->outputs[i - node->input_count];
        if (value && is_input && cr_is_host_operand(node, i)) {
            const cr_operand *operand = cr_node_operand(node, i);
            if (!operand->sizes_output && !operand->shape_only && !value->constant)
                return "a parameter is not constant";
            if (value->constant && cr_constant_load(value->constant, NULL) != CORACLE_OK)
                return "a parameter could not be read";
        } else if (value && !is_plain_tensor(value)) {
            return "the type of a value is not declared";
        }
    }
    const coracle_operation operation = {
        node->op->name,          NULL, NULL, (size_t)node->input_count, (size_t)node->output_count,
        node->outputs[0]->dtype, node};
    return target->backend.refuse(target->device.context, &operation);
}

static void reserve_block(const cr_target *target, cr_graph *graph, cr_block *block)
{
    CR_EACH_NODE(node, block) {
        for (int i = 0; i < 2 && node->blocks[i]; i++)
            reserve_block(target, graph, node->blocks[i]);
        if (reason_to_stay(target, node))
            continue;
        cr_op *disguise = CR_NEW(&graph->arena, cr_op, 1);
        *disguise = (cr_op){"reserved", .outputs = node->op->outputs, .rule = node->op};
        memcpy(disguise->inputs, node->op->inputs, sizeof disguise->inputs);
        node->reserved = true;
        node->op = disguise;
    }
}

void cr_reserve_for(const cr_target *target, cr_graph *graph)
{
    reserve_block(target, graph, &graph->main);
}

static bool from_shapes(const partitioner *p, const cr_node *node)
{
    return node->output_count > 0 && p->from_shapes[node->outputs[0]->id];
}

/* Takes off disguises, and learns what the rest needs to know about values. */
static void survey_block(partitioner *p, cr_block *block)
{
    CR_EACH_NODE(node, block) {
        const bool reserved = node->reserved;
        if (reserved)
            node->op = node->op->rule;
        bool only_shapes = node->op->infer && !node->op->has_effect;
        for (int i = 0; i < node->input_count; i++) {
            if (node->inputs[i] && cr_node_operand(node, i)->shape_only)
                p->compilation->data_uses[node->inputs[i]->id]--;
            else if (node->inputs[i])
                only_shapes &= node->inputs[i]->constant || p->from_shapes[node->inputs[i]->id];
        }
        const bool keeps_type = node->op->view || cr_is(node, &cr_op_transpose) || cr_is(node, &cr_op_matmul);
        for (int i = 0; i < node->output_count; i++) {
            cr_value *output = node->outputs[i];
            p->from_shapes[output->id] = only_shapes;
            if (!output->dtype) /* the loader or a pass made it */
                output->dtype = keeps_type && node->inputs[0]    ? node->inputs[0]->dtype
                                : cr_is(node, &cr_op_fused_conv) ? CORACLE_FLOAT32
                                                                 : CORACLE_UNKNOWN_DTYPE;
        }
        if (only_shapes)
            node->stays_because = "it computes with shapes alone";
        else if (!p->target)
            node->stays_because = "it is not one of several elementwise operators in a row";
        else if (!(node->stays_because = reason_to_stay(p->target, node)) && !reserved && !p->target->built_in)
            node->stays_because = "a pass made it for the CPU";
        for (int i = 0; i < 2 && node->blocks[i]; i++)
            survey_block(p, node->blocks[i]);
    }
}

static int last_of_subgraph(ranked_node *ranks, int position)
{
    while (ranks[position].subgraph != position)
        position = ranks[position].subgraph = ranks[ranks[position].subgraph].subgraph;
    return position;
}

static ranked_node *producer_of(const partitioner *p, ranked_node *ranks, const cr_node *reader, int input)
{
    const cr_value *value = reader->inputs[input];
    return value && value->producer && value->producer->parent == reader->parent ? &ranks[p->positions[value->id]]
                                                                                 : NULL;
}

static void rank_node(const partitioner *p, ranked_node *ranks, ranked_node *rank)
{
    const cr_node *node = rank->node;
    for (int i = 0; i < node->input_count; i++) {
        const ranked_node *source = producer_of(p, ranks, node, i);
        const bool leaves_device = source && source->subgraph >= 0 && !cr_node_operand(node, i)->shape_only &&
                                   (rank->subgraph < 0 || cr_is_host_operand(node, i));
        rank->level = CR_MAX(rank->level, source ? source->level + leaves_device : 0);
    }
    for (int i = 0; rank->subgraph >= 0 && i < node->input_count; i++) {
        const ranked_node *source = producer_of(p, ranks, node, i);
        if (source && source->subgraph >= 0 && source->level == rank->level)
            ranks[last_of_subgraph(ranks, source->position)].subgraph = rank->position;
    }
    for (int i = 0; i < node->output_count; i++)
        p->positions[node->outputs[i]->id] = rank->position;
}

static int compare_levels(const void *first, const void *second)
{
    const ranked_node *a = first, *b = second;
    return a->level != b->level ? a->level - b->level : a->position - b->position;
}

/* A built-in back end is also worth one layer alone. */
static void add_if_worthwhile(partitioner *p, const cr_target *target, cr_node **nodes, int count)
{
    size_t worth = 0;
    for (int i = 0; i < count; i++)
        worth += cr_is(nodes[i], &cr_op_fused_conv) || cr_is(nodes[i], &cr_op_matmul)
                     ? target->built_in ? target->backend.least_operations : 1
                     : !(nodes[i]->op->view);
    if (count > 0 && worth >= target->backend.least_operations)
        cr_program_add(p->compilation, target, nodes, count);
    for (int i = 0; i < count && !target->is_cpu; i++)
        nodes[i]->stays_because = "its subgraph is too small to be worth the journey";
}

/* `lasts` gives for each node the last of its group, or -1. */
static void add_groups(partitioner *p, const cr_target *target, cr_node **nodes, const int *lasts, int count)
{
    struct member_list {
        cr_node **nodes;
        int count;
    } *members = CR_NEW(p->arena, struct member_list, count);
    for (int i = 0; i < count; i++) {
        if (lasts[i] >= 0)
            CR_PUSH(p->arena, members[lasts[i]].nodes, members[lasts[i]].count, nodes[i]);
        add_if_worthwhile(p, target, members[i].nodes, members[i].count);
    }
}

static void find_subgraphs(partitioner *p, cr_block *block, cr_node **nodes, int count)
{
    ranked_node *ranks = CR_NEW(p->arena, ranked_node, count);
    int *lasts = CR_NEW(p->arena, int, count);
    for (int i = 0, least_level = 0, top_level = 0; i < count; i++) {
        if (is_barrier(nodes[i]))
            least_level = top_level + 1;
        ranks[i] = (ranked_node){nodes[i], i, least_level, nodes[i]->stays_because ? -1 : i};
        rank_node(p, ranks, &ranks[i]);
        top_level = CR_MAX(top_level, ranks[i].level);
    }
    for (int i = 0; i < count; i++)
        lasts[i] = ranks[i].subgraph < 0 ? -1 : last_of_subgraph(ranks, i);
    add_groups(p, p->target, nodes, lasts, count);
    qsort(ranks, (size_t)count, sizeof *ranks, compare_levels);
    for (int i = 0; i < count; i++) {
        cr_node_remove(nodes[i] = ranks[i].node);
        cr_block_insert(block, nodes[i], NULL);
    }
}

static void partition_block(partitioner *p, cr_block *block)
{
    cr_node **nodes = NULL;
    int count = 0, left = 0;
    CR_EACH_NODE(node, block) {
        CR_PUSH(p->arena, nodes, count, node);
        for (int i = 0; i < 2 && node->blocks[i]; i++)
            partition_block(p, node->blocks[i]);
    }
    if (p->target && count > 0)
        find_subgraphs(p, block, nodes, count);
    for (int i = 0; p->elementwise && i < count; i++)
        if (!nodes[i]->program && !from_shapes(p, nodes[i]))
            nodes[left++] = nodes[i];
    add_groups(p, p->elementwise, nodes, cr_group_expressions(p->compilation, nodes, left), left);
}

void cr_partition(cr_compilation *compilation, const cr_target *target, const cr_target *elementwise)
{
    cr_graph *graph = compilation->graph;
    partitioner p = {compilation,
                     &graph->arena,
                     target,
                     elementwise,
                     CR_NEW(&graph->arena, bool, graph->value_count),
                     CR_NEW(&graph->arena, int, graph->value_count)};
    compilation->data_uses = CR_NEW(p.arena, int, graph->value_count);
    compilation->numbers = CR_NEW(p.arena, int, graph->value_count);
    for (int i = 0; i < graph->value_count; i++)
        compilation->data_uses[i] = graph->values[i]->uses;
    survey_block(&p, &graph->main);
    partition_block(&p, &graph->main);
}
