/* Holds spatial operators to cr_spatial_rule. */
#ifndef TESTS_SUPPORT_WINDOWS_H
#define TESTS_SUPPORT_WINDOWS_H

#include "exec/session.h"

/* For each spatial step of a session that has run on one image: any range of rows, made from windows of exactly the
 * rows that the step says it reads, has the bits of the whole. Returns how many steps that was. */
int assert_windows_agree(coracle_session *session, int seed);

#endif
