/* What is fuzzed. A target takes any bytes, and fails only through a sanitizer or an abort. */
#ifndef TESTS_FUZZ_TARGETS_H
#define TESTS_FUZZ_TARGETS_H

#include "base/common.h"

/* Returns whether the input was accepted. */
typedef bool fuzz_target(const uint8_t *bytes, size_t size);

/* The one whose name `text` begins with, or NULL: json, protobuf, weights, npy, cache or run. */
fuzz_target *find_fuzz_target(const char *text);

/* A line for each input, "# EXTENTS ; LOD ; ELEMENTS", and then a program of either format. The elements repeat to fill
 * the tensor and the weights are made up, so that a changed shape needs no other change to go with it. */
fuzz_target load_and_run;
/* Where that program begins. */
size_t program_start(const uint8_t *bytes, size_t size);

#endif
