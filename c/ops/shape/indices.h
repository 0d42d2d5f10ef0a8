/* What the operators that read at indices share with those that write at them. */
#ifndef CR_OPS_SHAPE_INDICES_H
#define CR_OPS_SHAPE_INDICES_H

#include "ops/op.h"

/* For input 1, whose last axis holds coordinates in input 0: the shape of its other axes. */
cr_status cr_coordinate_shape(const cr_call *call, cr_shape *shape);
/* The number of the block of input 0 that set `index` of the coordinates points at, and the size of such a block. */
cr_status cr_locate_block(const cr_call *call, int64_t index, int64_t *block);
int64_t cr_block_size(const cr_call *call);

/* take_along_axis and put_along_axis visit the index's shape, in input 0 with that axis left to the index. */
cr_status cr_along_axis_view(const cr_call *call, cr_view *view, int64_t *stride, int64_t *extent);
/* The axis that the last input gives. */
cr_status cr_indexed_axis(const cr_call *call, int *axis);

int64_t cr_count_nonzero(const cr_tensor *x);

#endif
