/* The property that random programs are held to. */
#ifndef TESTS_SUPPORT_AGREEMENT_H
#define TESTS_SUPPORT_AGREEMENT_H

#include "support/program.h"

/* Optimised, it gives the plain answer on every instruction set, and the same bits at 1, 2 and 4 threads and after a
 * run on `other`. */
void assert_versions_agree(const program *p, const coracle_tensor *input, const coracle_tensor *other, int seed);
/* CORACLE_RANDOM_NETWORKS, if that is set. */
long random_network_count(long usual);

#endif
