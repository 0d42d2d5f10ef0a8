/* Plans a segment for the shapes that enter it. A session keeps only each segment's latest plan, so planning is cheap:
 *
 *  1. The shape rules are applied in order, and the few steps whose results they read are run on the spot.
 *  2. Each value that lives only within the segment gets a slot. It shares one where it can:
 *       - a view has its source's;
 *       - a part of a concat along the channels lies among the channels of the whole, by taking the whole's pitch;
 *       - an output overwrites an input that nothing reads afterwards.
 *  3. The slots of large maps shrink to windows of a few rows, where their steps can stream (stream.h).
 *  4. The slots are placed in the session's one tensor arena (slots.h), which all segments use in turn. */
#include "exec/session.h"

#include "fused/fused_conv.h"

/* Sequences are not compared, so a plan with any is never reused. */
static bool plan_is_current(const coracle_session *session, const cr_segment *segment, const cr_plan *plan)
{
    if (!plan->valid || segment->shapes_read_live_in)
        return false;
    for (int i = 0; i < segment->live_in_count; i++) {
        const cr_tensor *now = &session->tensors[segment->live_in[i]].tensor, *then = &plan->live_in[i];
        if (now->dtype != then->dtype || !cr_shape_equal(&now->shape, &then->shape) || now->lod.count > 0 ||
            then->lod.count > 0)
            return false;
    }
    return true;
}

static cr_status infer_step(coracle_session *session, int index)
{
    const cr_step *step = &session->model->schedule.steps[index];
    cr_call *call = &session->calls[index];
    call->flops = call->weight_bytes = 0;
    CR_TRY(cr_call_infer(call));
    for (int i = 0; i < call->out_count; i++) {
        const cr_value *output = step->node->outputs[i];
        session->placements[output->id] = (cr_placement){0};
        const cr_value_info *info = cr_info_of(session, output);
        if (info->owns_memory && info->output == CR_NO_OUTPUT && !output->internal && !cr_is_view(step->node))
            CR_TRY(cr_owned_reserve(cr_tensor_of(session, output), &session->context.budget, session->context.err));
    }
    return step->runs_when_planned ? cr_call_run(call) : CORACLE_OK;
}

static cr_status infer_segment(coracle_session *session, const cr_segment *segment)
{
    for (int step = segment->first_step; step < segment->end_step; step++) {
        const cr_status status = infer_step(session, step);
        if (status != CORACLE_OK) {
            cr_call_explain(&session->calls[step]);
            return status;
        }
    }
    return CORACLE_OK;
}

/* ---- Slots ---- */

typedef struct {
    coracle_session *session;
    int slot_count;
} planner;

static cr_placement *placement_of(const planner *p, const cr_value *value)
{
    return &p->session->placements[value->id];
}

static bool takes_any_pitch(const planner *p, const cr_value *value)
{
    const cr_value_info *info = cr_info_of(p->session, value);
    const cr_tensor *tensor = &cr_tensor_of(p->session, value)->tensor;
    return info->any_pitch && !info->owns_memory && tensor->dtype == CORACLE_FLOAT32 && tensor->shape.rank >= 2 &&
           tensor->count > 0;
}

static int64_t best_pitch(const planner *p, const cr_value *value)
{
    const int64_t channels = cr_last_dim(&cr_tensor_of(p->session, value)->tensor);
    return takes_any_pitch(p, value) ? cr_padded_pitch(channels) : channels;
}

static void share_slot(const planner *p, const cr_value *value, cr_arena_slot *slot)
{
    const cr_value_info *info = cr_info_of(p->session, value);
    placement_of(p, value)->slot = slot;
    slot->first_step = CR_MIN(slot->first_step, info->step);
    slot->last_step = CR_MAX(slot->last_step, info->last_read);
}

static void give_own_slot(planner *p, const cr_value *value)
{
    cr_placement *placement = placement_of(p, value);
    cr_tensor *tensor = &cr_tensor_of(p->session, value)->tensor;
    const cr_value_info *info = cr_info_of(p->session, value);
    tensor->pitch = best_pitch(p, value);
    const int64_t pixels = tensor->count > 0 ? tensor->count / cr_last_dim(tensor) : 0;
    const int64_t bytes = pixels * tensor->pitch * cr_dtype_size(tensor->dtype);
    placement->own = (cr_arena_slot){info->step, info->last_read, .size = cr_round_up(bytes, CR_ALIGNMENT)};
    placement->slot = &placement->own;
    p->session->slots[p->slot_count++] = placement->slot;
}

static bool embed_in_concat(planner *p, const cr_value *part)
{
    const int step = cr_info_of(p->session, part)->concat_step;
    if (step == CR_NO_STEP || !takes_any_pitch(p, part))
        return false;
    const cr_call *concat = &p->session->calls[step];
    const cr_value *whole = concat->node->outputs[0];
    cr_tensor *tensor = &cr_tensor_of(p->session, part)->tensor;
    const int64_t axis = cr_scalar_int(concat->in[concat->in_count - 1], 0);
    const bool along_channels = axis == -1 || axis == tensor->shape.rank - 1;
    if (!along_channels || cr_info_of(p->session, whole)->owns_memory)
        return false;
    if (!placement_of(p, whole)->slot)
        give_own_slot(p, whole);

    cr_placement *placement = placement_of(p, part);
    for (int i = 0; concat->in[i] != tensor; i++)
        if (concat->in[i]->count > 0)
            placement->offset += cr_last_dim(concat->in[i]) * (int64_t)sizeof(float);
    placement->embedded = true;
    tensor->pitch = concat->out[0]->pitch;
    share_slot(p, part, placement_of(p, whole)->slot);
    return true;
}

static bool operator_can_overwrite(const cr_node *node, int input)
{
    if (cr_is(node, &cr_op_fused_conv))
        return input == cr_fused_conv_overwritable_input(node->fused);
    return node->op->in_place;
}

static bool other_input_shares_slot(const planner *p, const cr_node *node, int input)
{
    const cr_arena_slot *slot = placement_of(p, node->inputs[input])->slot;
    for (int i = 0; i < node->input_count; i++)
        if (i != input && node->inputs[i] && placement_of(p, node->inputs[i])->slot == slot)
            return true;
    return false;
}

static bool can_overwrite(const planner *p, int step, int input)
{
    const cr_call *call = &p->session->calls[step];
    const cr_node *node = call->node;
    if (!node->inputs[input] || !operator_can_overwrite(node, input))
        return false;
    const cr_placement *placement = placement_of(p, node->inputs[input]);
    const cr_tensor *in = call->in[input], *out = call->out[0];
    const bool dies_here = placement->slot && !placement->embedded && placement->slot->last_step == step;
    return dies_here && in->dtype == out->dtype && cr_shape_equal(&in->shape, &out->shape) &&
           in->pitch == best_pitch(p, node->outputs[0]) && !other_input_shares_slot(p, node, input);
}

/* That memory is also the warmest. */
static bool overwrite_input(planner *p, int step)
{
    const cr_call *call = &p->session->calls[step];
    for (int i = 0; i < call->in_count; i++) {
        if (can_overwrite(p, step, i)) {
            call->out[0]->pitch = call->in[i]->pitch;
            share_slot(p, call->node->outputs[0], placement_of(p, call->node->inputs[i])->slot);
            return true;
        }
    }
    return false;
}

static void assign_slot(planner *p, int step, int output)
{
    const cr_node *node = p->session->calls[step].node;
    const cr_value *value = node->outputs[output];
    if (cr_info_of(p->session, value)->owns_memory || value->internal || placement_of(p, value)->slot)
        return;
    if (cr_is_view(node)) {
        placement_of(p, value)->slot = placement_of(p, node->inputs[0])->slot;
        return;
    }
    if (embed_in_concat(p, value))
        return;
    const bool streams = p->session->streamed[step].end_step > 0; /* beside the input's other readers */
    if (output == 0 && !node->program && !streams && overwrite_input(p, step))
        return;
    give_own_slot(p, value);
}

/* ---- The arena ---- */

static cr_status reserve_tensor_arena(coracle_session *session, int64_t size)
{
    if (!session->tensor_arena.data || size > session->tensor_arena.size)
        cr_forget_plans(session); /* which point into the old one */
    CR_TRY(cr_storage_reserve(&session->tensor_arena, size, &session->context.budget, session->context.err));
    enum { BETWEEN_CHECKS = 16 << 20 };
    for (int64_t ready = 0; ready < size && !cr_is_cancelled(&session->context); ready += BETWEEN_CHECKS)
        cr_storage_populate(&session->tensor_arena, CR_MIN(ready + BETWEEN_CHECKS, size), session->context.team);
    return CORACLE_OK;
}

static void point_into_arena(coracle_session *session, const cr_call *call)
{
    for (int i = 0; i < call->out_count; i++) {
        const cr_placement *placement = &session->placements[call->node->outputs[i]->id];
        if (placement->slot)
            call->out[i]->data = (char *)session->tensor_arena.data + placement->slot->offset + placement->offset;
    }
}

cr_status cr_plan_segment(coracle_session *session, int index)
{
    const cr_segment *segment = &session->model->schedule.segments[index];
    cr_plan *plan = &session->plans[index];
    if (plan_is_current(session, segment, plan))
        return CORACLE_OK;
    plan->valid = false;
    CR_TRY(infer_segment(session, segment));
    cr_find_streams(session, segment);

    planner p = {session, .slot_count = 0};
    for (int step = segment->first_step; step < segment->end_step; step++)
        for (int output = 0; output < session->calls[step].out_count; output++)
            assign_slot(&p, step, output);
    cr_fit_windows(session, segment, p.slot_count);
    CR_TRY(reserve_tensor_arena(session, cr_place_slots(session->slots, p.slot_count)));
    for (int step = segment->first_step; step < segment->end_step; step++)
        point_into_arena(session, &session->calls[step]);

    for (int i = 0; i < segment->live_in_count; i++)
        plan->live_in[i] = session->tensors[segment->live_in[i]].tensor;
    plan->valid = true;
    return CORACLE_OK;
}
