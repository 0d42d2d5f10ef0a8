/* The order of a graph's work, and all that can be said about its values before any shape is known.
 *
 * A block is cut into segments. Within one, every size follows from the sizes of what enters it, so it can be planned
 * whole and then run. An operator whose sizes depend on data is a segment of its own. */
#ifndef CR_EXEC_SCHEDULE_H
#define CR_EXEC_SCHEDULE_H

#include "partition/program.h"

/* The segments of one block. */
typedef struct {
    const cr_block *block;
    int first_segment, segment_count;
} cr_routine;

typedef struct {
    const cr_node *node;
    bool early; /* a shape rule needs its result, so it runs while planning */
    cr_routine routines[2];
    int32_t *sources; /* the steps whose results it reads */
    int source_count;
} cr_step;

typedef struct {
    int first_step, end_step;
    int *entering; /* the ids of the values that it reads from outside */
    int entering_count;
    bool reads_entering_data; /* a shape depends on their elements, so no plan can be reused */
} cr_segment;

typedef struct {
    const cr_value *value;
    int step;         /* that writes it, or -1 */
    int last_read;    /* the last step to read its memory, views included */
    int joined_by;    /* the concat in whose output it may lie, or -1 */
    bool from_shapes; /* it can be computed from shapes and constants */
    bool kept;        /* it outlives its segment or is made early, so it has memory of its own and not the arena's */
    bool borrowed;    /* it is an argument of its block, or a view of one */
    bool pitched;     /* its writer and readers all accept any pitch */
} cr_value_facts;

typedef struct {
    cr_routine main;
    cr_step *steps;
    cr_segment *segments;
    cr_value_facts *values; /* by id */
    int step_count, segment_count, value_count;
} cr_schedule;

/* Renumbers the graph's values from 0, leaving out the dead. `optimized` says whether optimized versions will run. */
void cr_schedule_build(cr_schedule *schedule, cr_graph *graph, bool optimized);

#endif
