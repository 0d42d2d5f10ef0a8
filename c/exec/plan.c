/* Plans a segment for the shapes that enter it: applies the shape rules, and gives each value a place in the arena. */
#include "exec/session.h"

#include "fused/fused_conv.h"

static bool plan_is_current(const coracle_session *session, const cr_segment *segment, const cr_plan *plan)
{
    if (!plan->valid || segment->reads_entering_data)
        return false;
    for (int i = 0; i < segment->entering_count; i++) {
        const cr_tensor *now = &session->tensors[segment->entering[i]].tensor, *then = &plan->entering[i];
        if (now->dtype != then->dtype || !cr_shape_equal(&now->shape, &then->shape) || now->lod.count > 0 ||
            then->lod.count > 0)
            return false;
    }
    return true;
}

static const cr_value_facts *facts_about(const coracle_session *session, const cr_value *value)
{
    return &session->model->schedule.values[value->id];
}

static cr_status infer_step(coracle_session *session, int index)
{
    const cr_step *step = &session->model->schedule.steps[index];
    cr_call *call = &session->calls[index];
    call->flops = call->weight_bytes = 0;
    CR_TRY(cr_call_infer(call));
    for (int i = 0; i < call->out_count && !cr_is_view(step->node); i++)
        if (facts_about(session, step->node->outputs[i])->kept && !step->node->outputs[i]->internal)
            CR_TRY(cr_owned_reserve((cr_owned *)call->out[i], &session->context.budget, session->context.err));
    return step->early ? cr_call_run(call) : CORACLE_OK;
}

static bool takes_any_pitch(const cr_value_facts *facts, const cr_tensor *tensor)
{
    return facts->pitched && !facts->kept && tensor->dtype == CORACLE_FLOAT32 && tensor->shape.rank >= 2 &&
           tensor->count > 0;
}

typedef struct {
    coracle_session *session;
    int slot_count;
} planner;

static void join_slot(cr_placement *placement, cr_arena_slot *slot, const cr_value_facts *facts)
{
    placement->slot = slot;
    slot->first_step = CR_MIN(slot->first_step, facts->step);
    slot->last_step = CR_MAX(slot->last_step, facts->last_read);
}

static int64_t best_pitch(const cr_value_facts *facts, const cr_tensor *tensor)
{
    return takes_any_pitch(facts, tensor) ? cr_padded_pitch(cr_last_dim(tensor)) : cr_last_dim(tensor);
}

static void give_own_slot(planner *p, const cr_value *value)
{
    cr_placement *placement = &p->session->placements[value->id];
    cr_tensor *tensor = &p->session->tensors[value->id].tensor;
    const cr_value_facts *facts = facts_about(p->session, value);
    tensor->pitch = best_pitch(facts, tensor);
    int64_t bytes = tensor->count ? cr_tensor_bytes(tensor) / cr_last_dim(tensor) * tensor->pitch : 0;
    placement->own = (cr_arena_slot){facts->step, facts->last_read, cr_round_up(bytes, CR_ALIGNMENT), 0};
    p->session->slots[p->slot_count++] = placement->slot = &placement->own;
}

/* Lets a value be written straight into its place among the channels of a concat's output. */
static bool embed_in_concat(planner *p, const cr_value *value)
{
    coracle_session *session = p->session;
    const cr_value_facts *facts = facts_about(session, value);
    cr_tensor *tensor = &session->tensors[value->id].tensor;
    if (facts->joined_by < 0 || !takes_any_pitch(facts, tensor))
        return false;
    const cr_call *concat = &session->calls[facts->joined_by];
    const cr_value *whole = concat->node->outputs[0];
    int64_t axis = cr_scalar_int(concat->in[concat->in_count - 1], 0);
    if (facts_about(session, whole)->kept || (axis != -1 && axis != tensor->shape.rank - 1))
        return false;
    if (!session->placements[whole->id].slot)
        give_own_slot(p, whole);
    cr_placement *placement = &session->placements[value->id];
    for (int i = 0; concat->in[i] != tensor; i++)
        placement->offset += concat->in[i]->count ? cr_last_dim(concat->in[i]) * (int64_t)sizeof(float) : 0;
    tensor->pitch = concat->out[0]->pitch;
    placement->embedded = true;
    join_slot(placement, session->placements[whole->id].slot, facts);
    return true;
}

/* Lets output 0 take over the memory of an input that nothing reads afterwards, which is also the warmest. */
static bool overwrite_input(planner *p, int index)
{
    coracle_session *session = p->session;
    const cr_call *call = &session->calls[index];
    const cr_node *node = call->node;
    const cr_value_facts *facts = facts_about(session, node->outputs[0]);
    cr_tensor *out = call->out[0];
    int only = cr_is(node, &cr_op_fused_conv) ? cr_fused_conv_overwritable_input(node->fused) : -1;
    for (int i = 0; i < call->in_count; i++) {
        const cr_placement *input = node->inputs[i] ? &session->placements[node->inputs[i]->id] : NULL;
        bool usable = (node->op->in_place || i == only) && input && input->slot && !input->embedded &&
                      input->slot->last_step == index && call->in[i]->dtype == out->dtype &&
                      cr_shape_equal(&call->in[i]->shape, &out->shape) && call->in[i]->pitch == best_pitch(facts, out);
        for (int other = 0; usable && other < call->in_count; other++)
            usable =
                other == i || !node->inputs[other] || session->placements[node->inputs[other]->id].slot != input->slot;
        if (usable) {
            out->pitch = call->in[i]->pitch;
            join_slot(&session->placements[node->outputs[0]->id], input->slot, facts);
            return true;
        }
    }
    return false;
}

static void assign_slots(planner *p, int index)
{
    coracle_session *session = p->session;
    const cr_node *node = session->calls[index].node;
    for (int i = 0; i < node->output_count; i++) {
        const cr_value *value = node->outputs[i];
        if (facts_about(session, value)->kept || value->internal || session->placements[value->id].slot)
            continue;
        if (cr_is_view(node))
            session->placements[value->id].slot = session->placements[node->inputs[0]->id].slot;
        else if (!embed_in_concat(p, value) && (i > 0 || node->program || !overwrite_input(p, index)))
            give_own_slot(p, value);
    }
}

/* Largest first, each in the lowest gap that is free throughout its life. Returns the size of the arena. */
static int64_t place_slots(cr_arena_slot **slots, int count)
{
    for (int i = 1; i < count; i++) {
        cr_arena_slot *slot = slots[i];
        int at = i;
        for (; at > 0 && slots[at - 1]->size < slot->size; at--)
            slots[at] = slots[at - 1];
        slots[at] = slot;
    }
    int64_t total = 0;
    for (int i = 0; i < count; i++) { /* those before i are placed, and kept in order of offset */
        cr_arena_slot *slot = slots[i];
        for (int j = 0; j < i; j++) {
            const cr_arena_slot *other = slots[j];
            if (other->offset >= slot->offset + slot->size)
                break;
            if (other->first_step <= slot->last_step && slot->first_step <= other->last_step)
                slot->offset = CR_MAX(slot->offset, cr_size_add(other->offset, other->size));
        }
        int at = i;
        for (; at > 0 && slots[at - 1]->offset > slot->offset; at--)
            slots[at] = slots[at - 1];
        slots[at] = slot;
        total = CR_MAX(total, cr_size_add(slot->offset, slot->size));
    }
    return total;
}

static cr_status reserve_arena(coracle_session *session, int64_t size)
{
    if (!session->tensor_arena.data ||
        size > session->tensor_arena.size) /* the other segments' plans point into the old one */
        for (int i = 0; i < session->model->schedule.segment_count; i++)
            session->plans[i].valid = false;
    return cr_storage_reserve(&session->tensor_arena, size, &session->context.budget, session->context.err);
}

cr_status cr_plan_segment(coracle_session *session, int index)
{
    const cr_segment *segment = &session->model->schedule.segments[index];
    cr_plan *plan = &session->plans[index];
    if (plan_is_current(session, segment, plan))
        return CORACLE_OK;
    plan->valid = false;
    for (int step = segment->first_step; step < segment->end_step; step++) {
        const cr_node *node = session->calls[step].node;
        for (int i = 0; i < node->output_count; i++)
            session->placements[node->outputs[i]->id] = (cr_placement){0};
        cr_status status = infer_step(session, step);
        if (status != CORACLE_OK) {
            cr_call_explain(&session->calls[step]);
            return status;
        }
    }
    planner p = {session, 0};
    for (int step = segment->first_step; step < segment->end_step; step++)
        assign_slots(&p, step);
    CR_TRY(reserve_arena(session, place_slots(session->slots, p.slot_count)));
    for (int step = segment->first_step; step < segment->end_step; step++) {
        const cr_call *call = &session->calls[step];
        for (int i = 0; i < call->out_count; i++) {
            const cr_placement *placement = &session->placements[call->node->outputs[i]->id];
            if (placement->slot)
                call->out[i]->data = (char *)session->tensor_arena.data + placement->slot->offset + placement->offset;
        }
    }
    for (int i = 0; i < segment->entering_count; i++)
        plan->entering[i] = session->tensors[segment->entering[i]].tensor;
    plan->valid = true;
    return CORACLE_OK;
}
