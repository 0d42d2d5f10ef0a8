/* The process's seed, and the stream of random numbers that follows from it. Any thread may use them. */
#ifndef CR_BASE_RANDOM_H
#define CR_BASE_RANDOM_H

#include "base/common.h"

/* Starts the stream afresh; for 0, from the clock. Returns the seed that was set before. */
uint64_t cr_random_restart(uint64_t seed);
/* 0 if none is set. */
uint64_t cr_random_seed(void);
uint64_t cr_random_next(void);

#endif
