/* The property that random programs are held to. */
#ifndef TESTS_SUPPORT_AGREEMENT_H
#define TESTS_SUPPORT_AGREEMENT_H

#include "support/program.h"

/* Optimised, it gives the plain answer on every instruction set, and the same bits at 1, 2 and 4 threads, after a
 * run on `other`, and when it streams. */
void assert_versions_agree(const program *p, const coracle_tensor *input, const coracle_tensor *other, int seed);
/* The same in reduced precision, on every instruction set that has it, to within `tolerance` of the largest output.
 * Returns the most layers that one of them ran in integers of `bits`. */
int assert_reduced_agrees(const program *p, const coracle_tensor *input, const coracle_tensor *other, int seed,
                          int bits, double tolerance);
/* How often that has really moved a window down a map. */
extern int windows_that_slid;
/* CORACLE_RANDOM_NETWORKS, if that is set. */
long random_network_count(long usual);

#endif
