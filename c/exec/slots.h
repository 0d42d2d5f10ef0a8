/* Placing the slots of a tensor arena, so that those alive at the same time do not overlap.
 *
 * The largest goes first, and each takes the lowest gap that is free throughout its life:
 *
 *     offset ^
 *            |        +---+
 *            |        | C |
 *            +-------++---+---+
 *            |   A   |    B   |          B is born after A's last step, so they share memory.
 *            +-------+--------+--> steps
 */
#ifndef CR_EXEC_SLOTS_H
#define CR_EXEC_SLOTS_H

#include "base/common.h"

/* A span of the tensor arena, held by a value and by those that view it, overwrite it or lie inside it. */
typedef struct {
    int first_step, last_step;
    int64_t size, offset;
    struct {
        int64_t row_bytes, rows, first_row;
    } window; /* all zero unless it has room for only some rows of a map; see stream.h */
} cr_arena_slot;

/* Sets their offsets, and reorders them. Returns the size of the arena. */
int64_t cr_place_slots(cr_arena_slot **slots, int count);

#endif
