/* Two nodes that a back end takes cannot always share a program: if a path between them leads through the host, the
 * program would need a result that needs the program. So each node gets a level, which rises wherever the host reads
 * what the device has made:
 *
 *     device   a --> b --------> d      a and b are of level 0, and c and d of level 1.
 *                     \         /       So the subgraphs are {a, b} and {d}.
 *     host             +-> c --+
 *
 * Neighbours of one level are joined, by union-find. Sorting the block by level then puts every reader of a subgraph
 * after its last node. */
#include "partition/partition.h"

#include "fused/attention.h"
#include "fused/top_class.h"
#include "partition/expression.h"

#include <stdlib.h>

typedef struct {
    cr_compilation *compilation;
    cr_arena *arena;
    const cr_target *target, *elementwise;
    bool *from_shapes; /* by value id: it follows from shapes and constants alone */
    int *positions;    /* by value id: of its producer in its block */
} partitioner;

/* ---- What a back end can take ---- */

/* Such a node keeps its place: it has effects, or reads values that its inputs do not list. */
static bool is_barrier(const cr_node *node)
{
    for (int i = 0; i < node->input_count; i++)
        if (node->inputs[i] && node->inputs[i]->dtype == CR_ARRAY)
            return true;
    return node->blocks[0] || node->op->has_effect;
}

static const char *reason_against_argument(const cr_value *value)
{
    if (value->dtype == CR_COMPLEX)
        return "a value is complex";
    return cr_is_public(value->dtype) ? NULL : "the type of a value is not declared";
}

static const char *reason_against_input(const cr_node *node, int index)
{
    const cr_value *input = node->inputs[index];
    if (!input)
        return NULL;
    if (!cr_is_host_operand(node, index))
        return reason_against_argument(input);
    if (input->constant)
        return cr_constant_load(input->constant, NULL) == CORACLE_OK ? NULL : "a parameter could not be read";
    const cr_operand *operand = cr_node_operand(node, index);
    return operand->sizes_output || operand->shape_only ? NULL : "a parameter is not constant";
}

/* NULL if the back end takes the node. */
static const char *reason_to_stay(const cr_target *target, const cr_node *node)
{
    if (!node->op->infer || is_barrier(node) || node->output_count == 0)
        return "its sizes depend on data, or it has effects";
    const char *reason = NULL;
    for (int i = 0; !reason && i < node->input_count; i++)
        reason = reason_against_input(node, i);
    for (int i = 0; !reason && i < node->output_count; i++)
        reason = reason_against_argument(node->outputs[i]);
    if (reason)
        return reason;
    const coracle_operation operation = {.name = node->op->name,
                                         .input_count = (size_t)node->input_count,
                                         .output_count = (size_t)node->output_count,
                                         .dtype = node->outputs[0]->dtype,
                                         .node = node};
    return target->backend.refuse(target->device.context, &operation);
}

static const cr_op opaque_op = {
    .name = "opaque",
    .inputs = {{"inputs", .type = CR_ANY_TYPE, .list = true}},
    .outputs = CR_ANY_OUTPUTS,
};

static void reserve_block(const cr_target *target, cr_block *block)
{
    CR_EACH_NODE(node, block) {
        for (int i = 0; i < 2 && node->blocks[i]; i++)
            reserve_block(target, node->blocks[i]);
        if (!reason_to_stay(target, node)) {
            node->reserved_op = node->op;
            node->op = &opaque_op;
        }
    }
}

void cr_reserve_for(const cr_target *target, cr_graph *graph)
{
    reserve_block(target, &graph->main);
}

/* ---- The survey ---- */

static bool computes_with_shapes_alone(const partitioner *p, const cr_node *node)
{
    for (int i = 0; i < node->input_count; i++) {
        const cr_value *input = node->inputs[i];
        if (input && !cr_node_operand(node, i)->shape_only && !input->constant && !p->from_shapes[input->id])
            return false;
    }
    return node->op->infer && !node->op->has_effect;
}

/* For a value that the loader or a pass made, and the file did not declare. */
static cr_dtype implied_output_type(const cr_node *node)
{
    const bool keeps_type = node->op->view || cr_is(node, &cr_op_transpose) || cr_is(node, &cr_op_matmul);
    if (keeps_type && node->inputs[0])
        return node->inputs[0]->dtype;
    return cr_is_one_of(node, CR_OPS(&cr_op_fused_conv, &cr_op_top_class)) ? CORACLE_FLOAT32 : CORACLE_UNKNOWN_DTYPE;
}

static const char *reason_for_the_host(const partitioner *p, const cr_node *node)
{
    if (computes_with_shapes_alone(p, node))
        return "it computes with shapes alone";
    if (!p->target)
        return "it is not one of several elementwise operators in a row";
    const char *reason = reason_to_stay(p->target, node);
    if (reason)
        return reason;
    return node->reserved_op || p->target->built_in ? NULL : "a pass made it for the CPU";
}

/* Gives reserved nodes their operators back, learns about values, and gives a reason to each node that must stay. */
static void survey_block(partitioner *p, cr_block *block)
{
    CR_EACH_NODE(node, block) {
        if (node->reserved_op)
            node->op = node->reserved_op;
        for (int i = 0; i < node->input_count; i++)
            if (node->inputs[i] && cr_node_operand(node, i)->shape_only)
                p->compilation->data_uses[node->inputs[i]->id]--;
        const bool from_shapes = computes_with_shapes_alone(p, node);
        for (int i = 0; i < node->output_count; i++) {
            cr_value *output = node->outputs[i];
            p->from_shapes[output->id] = from_shapes;
            if (output->dtype == CORACLE_UNKNOWN_DTYPE)
                output->dtype = implied_output_type(node);
        }
        node->stays_because = reason_for_the_host(p, node);
        for (int i = 0; i < 2 && node->blocks[i]; i++)
            survey_block(p, node->blocks[i]);
    }
}

/* ---- From groups of nodes to programs ---- */

/* Views do no work. To a built-in back end, one layer or matmul is worth a program. */
static bool is_worthwhile(const cr_target *target, cr_node *const *nodes, int count)
{
    size_t working = 0;
    for (int i = 0; i < count; i++) {
        if (target->built_in &&
            cr_is_one_of(nodes[i], CR_OPS(&cr_op_fused_conv, &cr_op_top_class, &cr_op_matmul, &cr_op_attention)))
            return true;
        if (!nodes[i]->op->view)
            working++;
    }
    return working >= target->backend.least_operations;
}

static void add_if_worthwhile(partitioner *p, const cr_target *target, cr_node **nodes, int count)
{
    if (is_worthwhile(target, nodes, count))
        cr_program_add(p->compilation, target, nodes, count);
    else if (!target->takes_expressions)
        for (int i = 0; i < count; i++)
            nodes[i]->stays_because = "its subgraph is too small to be worth the journey";
}

/* `lasts` gives for each node the last of its group, or -1. */
static void add_groups(partitioner *p, const cr_target *target, cr_node **nodes, const int *lasts, int count)
{
    struct member_list {
        cr_node **nodes;
        int count;
    } *groups = CR_NEW(p->arena, struct member_list, count);
    for (int i = 0; i < count; i++) {
        if (lasts[i] < 0)
            continue;
        struct member_list *group = &groups[lasts[i]];
        CR_PUSH(p->arena, group->nodes, group->count, nodes[i]);
        if (lasts[i] == i)
            add_if_worthwhile(p, target, group->nodes, group->count);
    }
}

/* ---- Subgraphs ---- */

typedef struct {
    cr_node *node;
    int position, level;
    bool on_device;
    int joined_to; /* the position of a later node of its subgraph, or its own if it is the last so far */
} leveled_node;

/* It halves the path as it goes. */
static int last_of_subgraph(leveled_node *nodes, int position)
{
    while (nodes[position].joined_to != position) {
        const int two_on = nodes[nodes[position].joined_to].joined_to;
        nodes[position].joined_to = two_on;
        position = two_on;
    }
    return position;
}

/* NULL unless the input is made in the reader's own block. */
static const leveled_node *producer_of(const partitioner *p, const leveled_node *nodes, const cr_node *reader,
                                       int input)
{
    const cr_value *value = reader->inputs[input];
    if (!value || !value->producer || value->producer->parent != reader->parent)
        return NULL;
    return &nodes[p->positions[value->id]];
}

static void raise_to_inputs(const partitioner *p, const leveled_node *nodes, leveled_node *reader)
{
    const cr_node *node = reader->node;
    for (int i = 0; i < node->input_count; i++) {
        const leveled_node *producer = producer_of(p, nodes, node, i);
        if (!producer)
            continue;
        const bool read_on_host = !reader->on_device || cr_is_host_operand(node, i);
        const bool leaves_device = producer->on_device && read_on_host && !cr_node_operand(node, i)->shape_only;
        reader->level = CR_MAX(reader->level, producer->level + (leaves_device ? 1 : 0));
    }
}

static void join_producers(const partitioner *p, leveled_node *nodes, const leveled_node *reader)
{
    for (int i = 0; i < reader->node->input_count; i++) {
        const leveled_node *producer = producer_of(p, nodes, reader->node, i);
        if (producer && producer->on_device && producer->level == reader->level)
            nodes[last_of_subgraph(nodes, producer->position)].joined_to = reader->position;
    }
}

/* A barrier begins a level above all before it, and nothing after it is lower. */
static leveled_node *assign_levels(partitioner *p, cr_node *const *nodes, int count)
{
    leveled_node *leveled = CR_NEW(p->arena, leveled_node, count);
    int least_level = 0, top_level = 0;
    for (int i = 0; i < count; i++) {
        cr_node *node = nodes[i];
        if (is_barrier(node))
            least_level = top_level + 1;
        leveled[i] = (leveled_node){
            .node = node, .position = i, .level = least_level, .on_device = !node->stays_because, .joined_to = i};
        raise_to_inputs(p, leveled, &leveled[i]);
        if (leveled[i].on_device)
            join_producers(p, leveled, &leveled[i]);
        for (int j = 0; j < node->output_count; j++)
            p->positions[node->outputs[j]->id] = i;
        top_level = CR_MAX(top_level, leveled[i].level);
    }
    return leveled;
}

static int compare_levels(const void *first, const void *second)
{
    const leveled_node *a = first, *b = second;
    return a->level != b->level ? a->level - b->level : a->position - b->position;
}

/* It leaves both the block and `nodes` sorted by level. */
static void add_subgraphs(partitioner *p, cr_block *block, cr_node **nodes, int count)
{
    leveled_node *leveled = assign_levels(p, nodes, count);
    int *lasts = CR_NEW(p->arena, int, count);
    for (int i = 0; i < count; i++)
        lasts[i] = leveled[i].on_device ? last_of_subgraph(leveled, i) : -1;
    add_groups(p, p->target, nodes, lasts, count);

    qsort(leveled, (size_t)count, sizeof *leveled, compare_levels);
    for (int i = 0; i < count; i++) {
        nodes[i] = leveled[i].node;
        cr_node_remove(nodes[i]);
        cr_block_insert(block, nodes[i], NULL);
    }
}

/* ---- The whole graph ---- */

static void add_elementwise_programs(partitioner *p, cr_node **nodes, int count)
{
    int left = 0;
    for (int i = 0; i < count; i++) {
        const bool from_shapes = nodes[i]->output_count > 0 && p->from_shapes[nodes[i]->outputs[0]->id];
        if (!nodes[i]->program && !from_shapes)
            nodes[left++] = nodes[i];
    }
    add_groups(p, p->elementwise, nodes, cr_group_expressions(p->compilation, nodes, left), left);
}

static void partition_block(partitioner *p, cr_block *block)
{
    cr_node **nodes = NULL;
    int count = 0;
    CR_EACH_NODE(node, block) {
        CR_PUSH(p->arena, nodes, count, node);
        for (int i = 0; i < 2 && node->blocks[i]; i++)
            partition_block(p, node->blocks[i]);
    }
    if (p->target && count > 0)
        add_subgraphs(p, block, nodes, count);
    if (p->elementwise)
        add_elementwise_programs(p, nodes, count);
}

void cr_partition(cr_compilation *compilation, const cr_target *target, const cr_target *elementwise)
{
    cr_graph *graph = compilation->graph;
    partitioner p = {.compilation = compilation,
                     .arena = &graph->arena,
                     .target = target,
                     .elementwise = elementwise,
                     .from_shapes = CR_NEW(&graph->arena, bool, graph->value_count),
                     .positions = CR_NEW(&graph->arena, int, graph->value_count)};
    compilation->data_uses = CR_NEW(p.arena, int, graph->value_count);
    compilation->numbers = CR_NEW(p.arena, int, graph->value_count);
    for (int i = 0; i < graph->value_count; i++)
        compilation->data_uses[i] = graph->values[i]->uses;
    survey_block(&p, &graph->main);
    partition_block(&p, &graph->main);
}
