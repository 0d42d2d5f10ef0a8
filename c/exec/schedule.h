/* The order of a graph's work, and all that can be said about its values before any shape is known.
 *
 * Each node is a step. A block's steps are cut into segments. Within one, every size follows from the sizes of what
 * enters it, so it can be planned whole and then run. An operator whose sizes depend on data is a segment of its own.
 */
#ifndef CR_EXEC_SCHEDULE_H
#define CR_EXEC_SCHEDULE_H

#include "partition/program.h"

/* The segments of one block. */
typedef struct {
    const cr_block *block;
    int first_segment, segment_count;
} cr_block_schedule;

typedef struct {
    const cr_node *node;
    int segment;
    bool runs_when_planned; /* a shape rule needs its result */
    cr_block_schedule blocks[2];
    /* For a loop, by output: the value whose memory it takes after each round, or NULL where it must be a copy. */
    const cr_value **donors;
    int32_t *sources; /* the steps whose results it reads */
    int source_count;
} cr_step;

typedef struct {
    int first_step, end_step;
    int *live_in; /* the ids of the values that it reads from outside */
    int live_in_count;
    int *output_sources; /* the ids of the values that it writes, and that have an `output` */
    int output_source_count;
    bool shapes_read_live_in; /* a shape depends on their elements, so no plan can be reused */
} cr_segment;

enum { CR_NO_STEP = -1, CR_NO_OUTPUT = -1 };

typedef struct {
    const cr_value *value;
    const cr_block *argument_of; /* or NULL */
    int step;                    /* that writes it, or CR_NO_STEP */
    int last_read;               /* the last step to read its memory, views included */
    int concat_step;             /* in whose output it may lie, or CR_NO_STEP */
    int output; /* the model's one output that is it or views it, if its memory can change for each run; or CR_NO_OUTPUT
                 */
    bool from_shapes; /* it can be computed from shapes and constants */
    bool owns_memory; /* it outlives its segment or is made while planning, so it cannot lie in the tensor arena */
    bool borrowed;    /* it is an argument of its block, or a view of one */
    bool donates;     /* it is one of a loop's donors */
    bool any_pitch;   /* its writer and readers all accept any pitch */
} cr_value_info;

typedef struct {
    cr_block_schedule main;
    cr_step *steps;
    cr_segment *segments;
    cr_value_info *values; /* by id */
    int step_count, segment_count, value_count;
} cr_schedule;

/* Renumbers the graph's values from 0, leaving out the dead. `optimized` says whether those versions will run. */
void cr_schedule_build(cr_schedule *schedule, cr_graph *graph, bool optimized);

#endif
