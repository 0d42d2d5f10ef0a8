/* Joining tensors, for the operators outside joining.c that do it too. */
#ifndef CR_OPS_SHAPE_JOINING_H
#define CR_OPS_SHAPE_JOINING_H

#include "ops/op.h"

/* Describes output 0 as the parts laid end to end along an axis, or along a new one if `stacked`. */
cr_status cr_join_infer(cr_call *call, const cr_tensor *const *parts, int64_t count, int64_t axis, bool stacked);
/* A part that already lies in its place in the output is left there. */
cr_status cr_join(cr_call *call, const cr_tensor *const *parts, int64_t count, int64_t axis, bool stacked);

#endif
