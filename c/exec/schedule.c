#include "exec/schedule.h"

/* Placing a segment's values takes time quadratic in their number, so this keeps planning linear in the graph. */
enum { LONGEST_SEGMENT = 2048 };

typedef struct {
    cr_schedule *schedule;
    cr_arena *arena;
    bool optimized;
} scheduler;

static cr_value_facts *facts_of(scheduler *s, cr_value *value)
{
    cr_schedule *schedule = s->schedule;
    assert(value && schedule->values);
    if (value->id < 0) {
        value->id = schedule->value_count++;
        schedule->values[value->id] = (cr_value_facts){value, -1, -1, -1, .from_shapes = value->constant != NULL};
    }
    return &schedule->values[value->id];
}

static bool accepts_pitch(const scheduler *s, const cr_node *node)
{
    return s->optimized && node->op->any_pitch && !node->program;
}

/* Whether the node's shape rule needs data that the current segment only has once it runs. */
static bool needs_new_segment(scheduler *s, const cr_node *node, const cr_segment *segment)
{
    if (!node->op->infer || !s->schedule->steps[segment->first_step].node->op->infer ||
        segment->end_step - segment->first_step >= LONGEST_SEGMENT)
        return true;
    for (int i = 0; i < node->input_count; i++) {
        const cr_value_facts *input = node->inputs[i] ? facts_of(s, node->inputs[i]) : NULL;
        if (input && input->step >= segment->first_step && !input->from_shapes &&
            cr_node_operand(node, i)->sizes_output)
            return true;
    }
    return false;
}

/* A program runs in the place of its last node, and only then reads what all of its nodes do. */
static void read_at_launch(scheduler *s, const cr_program *program, const cr_segment *segment)
{
    for (size_t i = 0; i < program->shown.operation_count; i++) {
        const cr_node *node = program->nodes[i];
        for (int j = 0; j < node->input_count; j++) {
            if (!node->inputs[j] || cr_node_operand(node, j)->shape_only)
                continue;
            cr_value_facts *input = facts_of(s, node->inputs[j]);
            input->last_read = segment->end_step - 1;
            input->kept |= input->step < segment->first_step;
        }
    }
}

static void add_step(scheduler *s, const cr_node *node, cr_routine *routine)
{
    cr_schedule *schedule = s->schedule;
    const int index = schedule->step_count;
    if (routine->segment_count == 0 || needs_new_segment(s, node, &schedule->segments[schedule->segment_count - 1])) {
        CR_PUSH(s->arena, schedule->segments, schedule->segment_count, ((cr_segment){.first_step = index}));
        routine->segment_count++;
    }
    CR_PUSH(s->arena, schedule->steps, schedule->step_count, ((cr_step){.node = node}));
    cr_segment *segment = &schedule->segments[schedule->segment_count - 1];
    segment->end_step = index + 1;
    bool from_shapes = node->op->infer && !node->op->has_effect;
    for (int i = 0; i < node->input_count; i++) {
        if (!node->inputs[i])
            continue;
        cr_value_facts *input = facts_of(s, node->inputs[i]);
        if (input->step >= 0)
            CR_PUSH(s->arena, schedule->steps[index].sources, schedule->steps[index].source_count, input->step);
        if (input->step < segment->first_step && !input->value->constant)
            CR_PUSH(s->arena, segment->entering, segment->entering_count, input->value->id);
        if (cr_node_operand(node, i)->shape_only)
            continue;
        from_shapes &= input->from_shapes;
        input->last_read = index;
        input->kept |= input->step < segment->first_step;
        input->pitched &= accepts_pitch(s, node);
        if (cr_is(node, &cr_op_concat) && !node->program && input->joined_by < 0 && i < node->input_count - 1 &&
            !cr_is(input->value->producer, &cr_op_concat))
            input->joined_by = index;
    }
    for (int i = 0; i < node->output_count; i++) {
        cr_value_facts *output = facts_of(s, node->outputs[i]);
        output->step = output->last_read = index;
        output->from_shapes = from_shapes;
        output->kept = !node->op->infer;
        output->borrowed = cr_is_view(node) && facts_of(s, node->inputs[0])->borrowed;
        output->pitched = i == 0 && accepts_pitch(s, node);
    }
    if (node->program && node->program->last == node)
        read_at_launch(s, node->program, segment);
}

static void schedule_block(scheduler *s, const cr_block *block, cr_routine *routine)
{
    cr_schedule *schedule = s->schedule;
    *routine = (cr_routine){block, schedule->segment_count, 0};
    for (int i = 0; i < block->argument_count; i++)
        facts_of(s, block->arguments[i])->borrowed = true;
    const int first = schedule->step_count;
    CR_EACH_NODE(node, block)
        add_step(s, node, routine);
    for (int i = 0; i < block->result_count; i++)
        facts_of(s, block->results[i])->kept = true;
    for (int step = first, end = schedule->step_count; step < end; step++) {
        for (int i = 0; i < 2 && schedule->steps[step].node->blocks[i]; i++) {
            cr_routine nested;
            schedule_block(s, schedule->steps[step].node->blocks[i], &nested);
            schedule->steps[step].routines[i] = nested;
        }
    }
}

/* Works backwards from readers to writers: which steps run early, and how long views keep their source alive. */
static void trace_segment(scheduler *s, cr_segment *segment)
{
    for (int index = segment->end_step - 1; index >= segment->first_step; index--) {
        const cr_step *step = &s->schedule->steps[index];
        const cr_node *node = step->node;
        for (int i = 0; i < node->output_count; i++)
            facts_of(s, node->outputs[i])->kept |= step->early;
        for (int i = 0; i < node->input_count; i++) {
            const cr_operand *operand = cr_node_operand(node, i);
            if (!node->inputs[i] || node->inputs[i]->constant ||
                !(operand->sizes_output || (step->early && !operand->shape_only)))
                continue;
            int writer = facts_of(s, node->inputs[i])->step;
            if (writer >= segment->first_step)
                s->schedule->steps[writer].early = true;
            else
                segment->reads_entering_data = true;
        }
        if (cr_is_view(node)) {
            cr_value_facts *source = facts_of(s, node->inputs[0]), *view = facts_of(s, node->outputs[0]);
            source->kept |= view->kept;
            source->last_read = CR_MAX(source->last_read, view->last_read);
        }
    }
}

void cr_schedule_build(cr_schedule *schedule, cr_graph *graph, bool optimized)
{
    scheduler s = {schedule, &graph->arena, optimized};
    *schedule = (cr_schedule){.values = CR_NEW(&graph->arena, cr_value_facts, graph->value_count)};
    for (int i = 0; i < graph->value_count; i++)
        graph->values[i]->id = -1;
    schedule_block(&s, &graph->main, &schedule->main);
    for (int i = schedule->segment_count - 1; i >= 0; i--)
        trace_segment(&s, &schedule->segments[i]);
}
