/* A running total of the large blocks that the engine holds, for a garbage collector that cannot see them. */
#ifndef CR_BASE_FOOTPRINT_H
#define CR_BASE_FOOTPRINT_H

#include <stdint.h>

/* Negative for memory that is freed. */
void cr_footprint_add(int64_t bytes);
int64_t cr_footprint(void);

#endif
