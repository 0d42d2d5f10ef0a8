/* Finds the regions of a graph that a back end takes. */
#ifndef CR_COMPILE_PARTITION_H
#define CR_COMPILE_PARTITION_H

#include "compile/program.h"

/* Hides from the passes the operators that the back end supports, so that it sees them as Paddle has them. */
void cr_reserve_for(const cr_target *target, cr_graph *graph);

/* Makes programs, not yet compiled, of the largest regions that `target` supports; it may be NULL. What is left gets a
 * reason, and with `strips` its formulas become programs for the CPU. */
void cr_partition(cr_compilation *compilation, const cr_target *target, bool strips);

#endif
