/* Finds the subgraphs of a graph that a back end takes. */
#ifndef CR_PARTITION_PARTITION_H
#define CR_PARTITION_PARTITION_H

#include "partition/program.h"

/* Keeps the passes from the nodes that the back end supports, so that it sees them as Paddle has them. Until
 * cr_partition, they have an operator without traits, which no pass recognises. */
void cr_reserve_for(const cr_target *target, cr_graph *graph);

/* Makes programs, not yet compiled, of the largest subgraphs that `target` supports; it may be NULL. What is left gets
 * a reason, and its elementwise expressions become programs of `elementwise`, unless that is NULL. */
void cr_partition(cr_compilation *compilation, const cr_target *target, const cr_target *elementwise);

#endif
