/* Refuses allocations and threads on purpose. The linker sends the engine's requests here. */
#ifndef TESTS_RELIABILITY_STARVATION_H
#define TESTS_RELIABILITY_STARVATION_H

#include "support/test.h"

/* Gives back everything that it takes, and returns whether all went well. Where not, it has checked the error. */
typedef bool scenario(const void *context);

/* Runs the scenario with its first request refused, then its second, and so on; and again with all later ones refused
 * too. Nothing may leak, and a missing thread is no reason to fail. With `most_points` above 0, a longer scenario is
 * sampled evenly, if the build has sanitizers. */
void starve(const char *title, scenario *run, const void *context, int64_t most_points);
/* Ends the refusals for this run of the scenario, so that it can show that its objects still work. */
void stop_refusing(void);
/* The allocations and threads that have been asked for so far. */
int64_t count_requests(void);

void assert_out_of_memory(const coracle_error *error);

#endif
