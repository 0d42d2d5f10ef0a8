/* Simulated quantisation with one constant scale. The node has a cr_levels in `fused`. */
#ifndef CR_FUSED_ROUND_TO_LEVELS_H
#define CR_FUSED_ROUND_TO_LEVELS_H

#include "ops/op.h"

extern const cr_op cr_op_round_to_levels;

#endif
