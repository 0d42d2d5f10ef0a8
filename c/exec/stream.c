/* Takes the turns of a stream. See stream.h. */
#include "exec/session.h"

typedef struct {
    coracle_session *session;
    int first_step, end_step;
    bool rehearsal;
} stream;

/* NULL if the value has memory for all of its rows. */
static cr_arena_slot *window_of(const stream *s, const cr_value *value)
{
    cr_arena_slot *slot = value ? s->session->placements[value->id].slot : NULL;
    return slot && slot->window.row_bytes > 0 ? slot : NULL;
}

static const cr_value *map_made_by(const stream *s, int step)
{
    return s->session->calls[step].node->outputs[0];
}

static bool is_finished(const cr_streamed_step *streamed)
{
    return streamed->rows_made >= streamed->height;
}

/* ---- Windows ---- */

/* The rows that must be in the window: from the first that a reader still needs, to the last that was written. The
 * parts of a concat share one window, so there may be several writers. */
static cr_range rows_in_use(const stream *s, const cr_arena_slot *window)
{
    cr_range used = {INT64_MAX, 0};
    for (int step = s->first_step; step < s->end_step; step++) {
        const cr_streamed_step *streamed = &s->session->streamed[step];
        const cr_call *call = &s->session->calls[step];
        if (streamed->height > 0 && window_of(s, map_made_by(s, step)) == window) {
            used.first = CR_MIN(used.first, streamed->rows_made);
            used.end = CR_MAX(used.end, streamed->rows_made);
        }
        const cr_range next_row = {streamed->rows_made, streamed->rows_made + 1};
        for (int i = 0; i < call->in_count && !is_finished(streamed); i++) {
            if (window_of(s, call->node->inputs[i]) == window) {
                const int64_t first_read = call->node->op->spatial.rows_read(call, i, next_row).first;
                used.first = CR_MIN(used.first, first_read);
            }
        }
    }
    return used;
}

static void slide_window(const stream *s, cr_arena_slot *window, cr_range kept)
{
    char *top = (char *)s->session->tensor_arena.data + window->offset;
    const int64_t row_bytes = window->window.row_bytes;
    memmove(top, top + (kept.first - window->window.first_row) * row_bytes,
            (size_t)((kept.end - kept.first) * row_bytes));
    window->window.first_row = kept.first;
    for (int step = s->first_step; step < s->end_step; step++)
        if (s->session->streamed[step].height > 0 && window_of(s, map_made_by(s, step)) == window)
            s->session->calls[step].out[0]->first_row = kept.first;
}

static void make_room(const stream *s, cr_arena_slot *window, int64_t end_row)
{
    if (s->rehearsal) {
        const cr_range used = rows_in_use(s, window);
        window->window.rows = CR_MAX(window->window.rows, CR_MAX(used.end, end_row) - used.first);
    } else if (end_row - window->window.first_row > window->window.rows) {
        slide_window(s, window, rows_in_use(s, window));
    }
}

/* ---- Turns ---- */

/* Turns towards one row are about equal, and none leaves a sliver of the map for another. */
static cr_range next_turn(const cr_streamed_step *streamed, int64_t wanted_end)
{
    const int64_t missing = wanted_end - streamed->rows_made;
    const int64_t turns = CR_MAX((missing + streamed->most_rows / 2) / streamed->most_rows, 1);
    const int64_t rows = CR_MAX(cr_ceil_div(missing, turns), streamed->least_rows);
    const int64_t end = cr_round_up(streamed->rows_made + rows, streamed->row_unit);
    return (cr_range){streamed->rows_made, end + streamed->least_rows / 2 >= streamed->height ? streamed->height : end};
}

static cr_status pull_rows(const stream *s, int step, int64_t wanted_end);

static cr_status pull_inputs(const stream *s, const cr_call *call, cr_range rows)
{
    for (int i = 0; i < call->in_count; i++) {
        const cr_value *input = call->node->inputs[i];
        const int writer = input ? cr_info_of(s->session, input)->step : CR_NO_STEP;
        if (writer < s->first_step || writer >= s->end_step)
            continue;
        const bool is_map = input == map_made_by(s, writer); /* a mean is ready only after the last row */
        const cr_range read = is_map ? call->node->op->spatial.rows_read(call, i, rows) : CR_ALL_ROWS;
        CR_TRY(pull_rows(s, writer, read.end));
    }
    return CORACLE_OK;
}

static cr_status pull_rows(const stream *s, int step, int64_t wanted_end)
{
    cr_streamed_step *streamed = &s->session->streamed[step];
    cr_call *call = &s->session->calls[step];
    wanted_end = CR_MIN(wanted_end, streamed->height);
    while (streamed->rows_made < wanted_end) {
        const cr_range rows = next_turn(streamed, wanted_end);
        CR_TRY(pull_inputs(s, call, rows));
        cr_arena_slot *window = window_of(s, map_made_by(s, step));
        if (window)
            make_room(s, window, rows.end);
        if (!s->rehearsal) {
            call->rows = rows;
            const cr_status status = cr_compute_step(s->session, step);
            call->rows = (cr_range){0};
            CR_TRY(status);
        }
        streamed->rows_made = rows.end;
    }
    return CORACLE_OK;
}

static double share_made(const stream *s, int step)
{
    return (double)s->session->streamed[step].rows_made / (double)s->session->streamed[step].height;
}

/* Of the steps whose results outlast the stream, the one that is furthest behind, and so holds the most rows in the
 * windows. Of equals it is the last, which pulls the others along. */
static int next_to_pull(const stream *s)
{
    int chosen = CR_NO_STEP;
    for (int step = s->first_step; step < s->end_step; step++) {
        if (is_finished(&s->session->streamed[step]))
            continue;
        const bool outlasts_stream = !window_of(s, map_made_by(s, step)) || s->session->calls[step].out_count > 1;
        if (outlasts_stream && (chosen == CR_NO_STEP || share_made(s, step) <= share_made(s, chosen)))
            chosen = step;
    }
    return chosen;
}

static cr_status take_turns(coracle_session *session, int first_step, bool rehearsal)
{
    const stream s = {session, first_step, session->streamed[first_step].end_step, rehearsal};
    for (int step = s.first_step; step < s.end_step; step++) {
        session->streamed[step].rows_made = 0;
        cr_arena_slot *window = session->streamed[step].height > 0 ? window_of(&s, map_made_by(&s, step)) : NULL;
        if (window)
            window->window.first_row = session->calls[step].out[0]->first_row = 0;
    }
    for (int step = next_to_pull(&s); step != CR_NO_STEP; step = next_to_pull(&s))
        CR_TRY(pull_rows(&s, step, session->streamed[step].rows_made + session->streamed[step].most_rows));
    return CORACLE_OK;
}

void cr_rehearse_stream(coracle_session *session, int first_step)
{
    take_turns(session, first_step, true);
}

cr_status cr_run_stream(coracle_session *session, int first_step)
{
    return take_turns(session, first_step, false);
}
