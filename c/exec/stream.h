/* Streaming: steps that take turns, a few rows at a time, so that the large maps between them never exist whole.
 *
 * A stream is consecutive spatial steps (see cr_spatial_rule). A map that is born and dies within it has memory only
 * for a window of its rows. Work is pulled from the end. To make its next rows, a step first has the steps before it
 * make the rows that those need; when they would not fit in a window, the rows still wanted slide to its top:
 *
 *             3x3 convolution                   its input's window
 *            +--------------+                   +--------------+  <- first_row
 *     made   |##############|                   |    spent     |
 *     next   |..............|   reads these ->  |##############|     the halo, which slides up
 *            |              |                   |..............|     pulled from the step before
 *            +--------------+                   +--------------+
 *
 * No row is made twice. The planner sizes the windows by a rehearsal, which takes the same turns and computes nothing.
 * So any stream is right, and only its saving depends on how well it was chosen. */
#ifndef CR_EXEC_STREAM_H
#define CR_EXEC_STREAM_H

#include "exec/schedule.h"

/* A step's part in a stream under the current plan. All zero if it has none. */
typedef struct {
    int first_step, end_step; /* of the stream */
    int64_t height, row_unit;
    int64_t least_rows, most_rows; /* that it makes in one turn */
    int64_t rows_made;
} cr_streamed_step;

/* The bytes that one step of a stream should go through in a turn, for this many threads. */
int64_t cr_turn_bytes(int threads);

/* Planning, in this order: once the shapes are known; and once the values have slots, which this shrinks to windows. */
void cr_find_streams(coracle_session *session, const cr_segment *segment);
void cr_fit_windows(coracle_session *session, const cr_segment *segment, int slot_count);

/* Each takes the stream that begins at this step to its end. A rehearsal only sets the rows that the windows need. */
void cr_rehearse_stream(coracle_session *session, int first_step);
cr_status cr_run_stream(coracle_session *session, int first_step);

#endif
