/* The 64-bit Mersenne Twister, which Paddle's CPU kernels draw from. */
#ifndef CR_OPS_MATH_TWISTER_H
#define CR_OPS_MATH_TWISTER_H

#include "ops/op.h"

enum { CR_TWISTER_WORDS = 312 };

typedef struct {
    uint64_t words[CR_TWISTER_WORDS];
    int next;
} cr_twister;

/* From the operator's own seed, or without one from the process's stream. */
void cr_twister_start(cr_twister *t, const cr_call *call);
uint64_t cr_twister_next(cr_twister *t);
/* From 0, and below 1 even as a float. */
double cr_twister_fraction(cr_twister *t);

#endif
