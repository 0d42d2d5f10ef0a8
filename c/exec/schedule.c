#include "exec/schedule.h"

/* Placing a segment's values takes time quadratic in their number, so this keeps planning linear in the graph. */
enum { LONGEST_SEGMENT = 2048 };

typedef struct {
    cr_schedule *schedule;
    cr_arena *arena;
    bool optimized;
} scheduler;

/* Numbers the value when it is first met. */
static cr_value_info *info_of(scheduler *s, cr_value *value)
{
    cr_schedule *schedule = s->schedule;
    assert(value && schedule->values);
    if (value->id < 0) {
        value->id = schedule->value_count++;
        schedule->values[value->id] = (cr_value_info){.value = value,
                                                      .step = CR_NO_STEP,
                                                      .last_read = CR_NO_STEP,
                                                      .concat_step = CR_NO_STEP,
                                                      .output = CR_NO_OUTPUT,
                                                      .from_shapes = value->constant != NULL};
    }
    return &schedule->values[value->id];
}

static cr_segment *open_segment(const scheduler *s)
{
    return &s->schedule->segments[s->schedule->segment_count - 1];
}

static bool accepts_any_pitch(const scheduler *s, const cr_node *node)
{
    return s->optimized && node->op->any_pitch && !node->program;
}

static bool needs_new_segment(scheduler *s, const cr_node *node)
{
    const cr_segment *segment = open_segment(s);
    const bool both_have_shape_rules = node->op->infer && s->schedule->steps[segment->first_step].node->op->infer;
    if (!both_have_shape_rules || segment->end_step - segment->first_step >= LONGEST_SEGMENT)
        return true;
    for (int i = 0; i < node->input_count;
         i++) { /* its shape rule may need data that exists only once the segment runs */
        const cr_value_info *input = node->inputs[i] ? info_of(s, node->inputs[i]) : NULL;
        if (input && input->step >= segment->first_step && !input->from_shapes &&
            cr_node_operand(node, i)->sizes_output)
            return true;
    }
    return false;
}

/* The step that was added last reads the value's memory. */
static void note_read(scheduler *s, cr_value_info *value)
{
    const cr_segment *segment = open_segment(s);
    value->last_read = segment->end_step - 1;
    value->owns_memory |= value->step < segment->first_step;
}

/* A program runs in the place of its last node, and only then reads what all of its nodes do, and writes what they
 * make. So even an output that nothing reads keeps its memory until then. */
static void read_at_launch(scheduler *s, const cr_program *program)
{
    for (size_t i = 0; i < program->shown.operation_count; i++) {
        const cr_node *node = program->nodes[i];
        for (int j = 0; j < node->input_count; j++)
            if (node->inputs[j] && !cr_node_operand(node, j)->shape_only)
                note_read(s, info_of(s, node->inputs[j]));
        for (int j = 0; j < node->output_count; j++)
            note_read(s, info_of(s, node->outputs[j]));
    }
}

static bool may_lie_in_output(const cr_node *node, int index)
{
    const bool is_part = cr_is(node, &cr_op_concat) && cr_node_operand(node, index)->list;
    return is_part && !node->program && !cr_is(node->inputs[index]->producer, &cr_op_concat);
}

/* Returns whether all that the step reads comes from shapes and constants. */
static bool note_inputs(scheduler *s, int index)
{
    cr_step *step = &s->schedule->steps[index];
    cr_segment *segment = open_segment(s);
    const cr_node *node = step->node;
    bool from_shapes = true;
    for (int i = 0; i < node->input_count; i++) {
        if (!node->inputs[i])
            continue;
        cr_value_info *input = info_of(s, node->inputs[i]);
        if (input->step != CR_NO_STEP)
            CR_PUSH(s->arena, step->sources, step->source_count, input->step);
        if (input->step < segment->first_step && !input->value->constant)
            CR_PUSH(s->arena, segment->live_in, segment->live_in_count, input->value->id);
        if (cr_node_operand(node, i)->shape_only)
            continue;
        note_read(s, input);
        from_shapes &= input->from_shapes;
        input->any_pitch &= accepts_any_pitch(s, node);
        if (input->concat_step == CR_NO_STEP && may_lie_in_output(node, i))
            input->concat_step = index;
    }
    return from_shapes;
}

static void add_step(scheduler *s, const cr_node *node, cr_block_schedule *block)
{
    cr_schedule *schedule = s->schedule;
    const int index = schedule->step_count;
    if (block->segment_count == 0 || needs_new_segment(s, node)) {
        CR_PUSH(s->arena, schedule->segments, schedule->segment_count, ((cr_segment){.first_step = index}));
        block->segment_count++;
    }
    CR_PUSH(s->arena, schedule->steps, schedule->step_count, ((cr_step){node, .segment = schedule->segment_count - 1}));
    open_segment(s)->end_step = index + 1;

    const bool inputs_from_shapes = note_inputs(s, index);
    for (int i = 0; i < node->output_count; i++) {
        cr_value_info *output = info_of(s, node->outputs[i]);
        output->step = output->last_read = index;
        output->from_shapes = inputs_from_shapes && node->op->infer && !node->op->has_effect;
        output->owns_memory = !node->op->infer;
        output->borrowed = cr_is_view(node) && info_of(s, node->inputs[0])->borrowed;
        output->any_pitch = i == 0 && accepts_any_pitch(s, node);
    }
    if (node->program && node->program->last == node)
        read_at_launch(s, node->program);
}

/* A block's steps are consecutive, and those of its nested blocks come after them. */
static cr_block_schedule schedule_block(scheduler *s, const cr_block *block)
{
    cr_schedule *schedule = s->schedule;
    cr_block_schedule scheduled = {block, .first_segment = schedule->segment_count};
    for (int i = 0; i < block->argument_count; i++) {
        cr_value_info *argument = info_of(s, block->arguments[i]);
        argument->argument_of = block;
        argument->borrowed = true;
    }
    const int first = schedule->step_count;
    CR_EACH_NODE(node, block)
        add_step(s, node, &scheduled);
    for (int i = 0; i < block->result_count; i++)
        info_of(s, block->results[i])->owns_memory = true;
    for (int step = first, end = schedule->step_count; step < end; step++) {
        const cr_node *node = schedule->steps[step].node;
        for (int i = 0; i < 2 && node->blocks[i]; i++) {
            const cr_block_schedule nested = schedule_block(s, node->blocks[i]); /* which may move the steps */
            schedule->steps[step].blocks[i] = nested;
        }
    }
    return scheduled;
}

/* What a shape rule reads must be made while planning, and so must all that it is made from. */
static void trace_planned_inputs(scheduler *s, cr_segment *segment, const cr_step *step)
{
    const cr_node *node = step->node;
    for (int i = 0; i < node->input_count; i++) {
        const cr_operand *operand = cr_node_operand(node, i);
        const bool read_when_planned = operand->sizes_output || (step->runs_when_planned && !operand->shape_only);
        if (!read_when_planned || !node->inputs[i] || node->inputs[i]->constant)
            continue;
        const int writer = info_of(s, node->inputs[i])->step;
        if (writer >= segment->first_step)
            s->schedule->steps[writer].runs_when_planned = true;
        else
            segment->shapes_read_live_in = true;
    }
}

/* Works backwards, from readers to writers. */
static void trace_segment(scheduler *s, cr_segment *segment)
{
    for (int index = segment->end_step - 1; index >= segment->first_step; index--) {
        const cr_step *step = &s->schedule->steps[index];
        const cr_node *node = step->node;
        for (int i = 0; i < node->output_count; i++)
            info_of(s, node->outputs[i])->owns_memory |= step->runs_when_planned;
        trace_planned_inputs(s, segment, step);
        if (cr_is_view(node)) { /* which keeps its source alive */
            cr_value_info *source = info_of(s, node->inputs[0]);
            const cr_value_info *view = info_of(s, node->outputs[0]);
            source->owns_memory |= view->owns_memory;
            source->last_read = CR_MAX(source->last_read, view->last_read);
        }
    }
}

/* The value whose memory a block's result lies in. */
static cr_value *source_of(const cr_block *block, cr_value *result)
{
    while (result->producer && result->producer->parent == block && cr_is_view(result->producer))
        result = result->producer->inputs[0];
    return result;
}

/* A result's source, if the next round can do without it: an argument of the body, or what the body makes anew. */
static cr_value_info *donor_of(scheduler *s, const cr_block *body, cr_value *result)
{
    cr_value *source = source_of(body, result);
    cr_value_info *info = info_of(s, source);
    if (source->producer)
        return source->producer->parent == body && !s->schedule->steps[info->step].runs_when_planned ? info : NULL;
    return info->argument_of == body ? info : NULL;
}

static void choose_donors(scheduler *s, cr_step *loop)
{
    const cr_block *body = loop->node->blocks[0];
    loop->donors = CR_NEW(s->arena, const cr_value *, loop->node->output_count);
    for (int i = 0; i < loop->node->output_count; i++) {
        cr_value_info *donor = donor_of(s, body, body->results[1 + i]); /* result 0 is the condition */
        if (donor && !donor->donates) {
            donor->donates = true;
            loop->donors[i] = donor->value;
        }
    }
}

/* Finds the outputs that their operators can write straight into the caller's memory. */
static void find_output_sources(scheduler *s, const cr_block *main)
{
    cr_schedule *schedule = s->schedule;
    int *outputs_in = CR_NEW(s->arena, int, schedule->value_count);
    for (int i = 0; i < main->result_count; i++)
        outputs_in[source_of(main, main->results[i])->id]++;
    for (int i = 0; i < main->result_count; i++) {
        cr_value *source = source_of(main, main->results[i]);
        cr_value_info *info = info_of(s, source);
        const bool planned_before_written =
            source->producer && source->producer->op->infer && !schedule->steps[info->step].runs_when_planned;
        if (!planned_before_written || outputs_in[source->id] > 1)
            continue;
        cr_segment *segment = &schedule->segments[schedule->steps[info->step].segment];
        info->output = i;
        CR_PUSH(s->arena, segment->output_sources, segment->output_source_count, source->id);
    }
}

void cr_schedule_build(cr_schedule *schedule, cr_graph *graph, bool optimized)
{
    scheduler s = {schedule, &graph->arena, optimized};
    *schedule = (cr_schedule){.values = CR_NEW(&graph->arena, cr_value_info, graph->value_count)};
    for (int i = 0; i < graph->value_count; i++)
        graph->values[i]->id = -1;
    schedule->main = schedule_block(&s, &graph->main);
    for (int i = schedule->segment_count - 1; i >= 0; i--)
        trace_segment(&s, &schedule->segments[i]);
    for (int i = 0; i < schedule->step_count; i++)
        if (cr_is(schedule->steps[i].node, &cr_op_while))
            choose_donors(&s, &schedule->steps[i]);
    find_output_sources(&s, &graph->main);
}
