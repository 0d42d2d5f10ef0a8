/* Chooses the steps that stream, and the memory of their windows. See stream.h. */
#include "exec/session.h"

#include "ops/nn/window.h"

enum {
    LONE_TURN_BYTES = 512 << 10, /* which stay in one core's L2 */
    /* Threads wait for each other at the end of every turn, so theirs are longer. At a third of this, two threads
       lost a tenth of their speed. */
    TURN_BYTES_PER_THREAD = 768 << 10,
    MOST_TURN_BYTES = 3 << 20, /* past which the windows would grow to what the maps were */
    MOST_THREADS_PER_TURN = 8,
    LEAST_TURNS = 4,          /* a map that would take fewer stays whole */
    LEAST_PIXELS_ALONE = 384, /* in a turn, so that the weights are worth fetching */
    LEAST_PIXELS_PER_THREAD = 1536
};

static int threads_per_turn(int threads)
{
    return CR_MIN(threads, MOST_THREADS_PER_TURN);
}

int64_t cr_turn_bytes(int threads)
{
    return threads == 1 ? LONE_TURN_BYTES : CR_MIN((int64_t)TURN_BYTES_PER_THREAD * threads, MOST_TURN_BYTES);
}

/* 0 if the step cannot be part of a stream. */
static int64_t row_unit_of(const coracle_session *session, int step)
{
    const cr_call *call = &session->calls[step];
    const cr_spatial_rule *rule = &call->node->op->spatial;
    if (!call->compute || !rule->row_unit || call->node->program)
        return 0;
    const cr_tensor *out = call->out[0];
    const bool is_one_map = out->shape.rank == 4 && out->shape.dims[0] == 1 && out->shape.dims[1] > 1;
    return is_one_map && out->count > 0 ? rule->row_unit(call) : 0;
}

static bool is_already_done(const coracle_session *session, int step)
{
    return session->model->schedule.steps[step].runs_when_planned;
}

/* The last reader of the step's output, if that is a large map which could be a window. Otherwise the step itself. */
static int reach_of_output(const coracle_session *session, int step)
{
    const cr_call *call = &session->calls[step];
    if (call->out_count == 0 || cr_tensor_bytes(call->out[0]) < LEAST_TURNS * session->turn_bytes)
        return step;
    const cr_value_info *map = cr_info_of(session, call->node->outputs[0]);
    if (map->owns_memory)
        return step;
    for (int between = step; between <= map->last_read; between++)
        if (!is_already_done(session, between) && row_unit_of(session, between) == 0)
            return step;
    return map->last_read;
}

static void size_turns(const coracle_session *session, int step, cr_streamed_step *streamed)
{
    const cr_call *call = &session->calls[step];
    const cr_feature_map out = cr_as_map(call->out[0]);
    const int64_t threads = threads_per_turn(session->threads), unit = row_unit_of(session, step);
    const int64_t bytes = CR_MAX(cr_tensor_bytes(call->in[0]), cr_tensor_bytes(call->out[0]));
    const int64_t usual_rows = cr_ceil_div(session->turn_bytes, cr_ceil_div(bytes, out.size[0]));
    const int64_t least_pixels = threads == 1 ? LEAST_PIXELS_ALONE : LEAST_PIXELS_PER_THREAD * threads;
    const int64_t rows_worth_a_turn = CR_MIN(cr_ceil_div(least_pixels, out.size[1]), usual_rows);
    /* Threads cannot share the rows of one unit, if it has several. */
    const int64_t rows_for_all = unit > 1 ? unit * threads : 1;
    streamed->height = out.size[0];
    streamed->row_unit = unit;
    streamed->least_rows = cr_round_up(rows_worth_a_turn, rows_for_all);
    streamed->most_rows = cr_round_up(usual_rows, rows_for_all);
}

/* Each map that could be a window ties together the steps from its writer to its last reader. */
void cr_find_streams(coracle_session *session, const cr_segment *segment)
{
    for (int first = segment->first_step, last; first < segment->end_step; first = last + 1) {
        last = first;
        for (int step = first; step <= last; step++) {
            const int reach = reach_of_output(session, step);
            last = CR_MAX(last, reach);
        }
        for (int step = first; step <= last; step++) {
            cr_streamed_step *streamed = &session->streamed[step];
            *streamed = last > first ? (cr_streamed_step){first, .end_step = last + 1} : (cr_streamed_step){0};
            if (last > first && !is_already_done(session, step))
                size_turns(session, step, streamed);
        }
    }
}

static void open_window(const coracle_session *session, int step)
{
    const cr_streamed_step *streamed = &session->streamed[step];
    const cr_call *call = &session->calls[step];
    cr_arena_slot *slot = streamed->height > 0 ? session->placements[call->node->outputs[0]->id].slot : NULL;
    if (slot && slot->first_step >= streamed->first_step && slot->last_step < streamed->end_step)
        slot->window.row_bytes = cr_as_map(call->out[0]).stride[0] * (int64_t)sizeof(float);
}

/* The steps of a stream all run at once, so whatever one of them touches must last throughout. */
static void fit_slot(const coracle_session *session, cr_arena_slot *slot)
{
    const cr_streamed_step *at_birth = &session->streamed[slot->first_step];
    const cr_streamed_step *at_death = &session->streamed[slot->last_step];
    if (at_birth->end_step > 0)
        slot->first_step = at_birth->first_step;
    if (at_death->end_step > 0)
        slot->last_step = at_death->end_step - 1;
    if (slot->window.row_bytes > 0)
        slot->size = cr_round_up(slot->window.rows * slot->window.row_bytes, CR_ALIGNMENT);
}

void cr_fit_windows(coracle_session *session, const cr_segment *segment, int slot_count)
{
    for (int step = segment->first_step; step < segment->end_step; step++) {
        open_window(session, step);
        if (session->streamed[step].end_step == step + 1)
            cr_rehearse_stream(session, session->streamed[step].first_step);
    }
    for (int i = 0; i < slot_count; i++)
        fit_slot(session, session->slots[i]);
}
