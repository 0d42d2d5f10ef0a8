/* What the operators that read at indices share with those that write at them. */
#ifndef CR_OPS_SHAPE_INDICES_H
#define CR_OPS_SHAPE_INDICES_H

#include "ops/op.h"

/* For input 1, whose last axis holds coordinates in input 0: the shape of its other axes. */
cr_status cr_coordinate_shape(const cr_call *call, cr_shape *shape);

/* The number of the block of input 0 that set `index` of the coordinates points at. They are a copy of input 1, which
 * the compiler can keep in registers. */
static inline cr_status cr_locate_block(const cr_call *call, const cr_tensor *coordinates, int64_t index,
                                        int64_t *block)
{
    const int64_t *dims = call->in[0]->shape.dims, depth = coordinates->shape.dims[coordinates->shape.rank - 1];
    int64_t number = 0, at;
    for (int64_t axis = 0; axis < depth; axis++) {
        CR_TRY(cr_index(call, cr_get_int(coordinates, index * depth + axis), dims[axis], &at));
        number = number * dims[axis] + at;
    }
    *block = number;
    return CORACLE_OK;
}

int64_t cr_block_size(const cr_call *call);

/* take_along_axis and put_along_axis visit the index's shape, in input 0 with that axis left to the index. */
cr_status cr_along_axis_view(const cr_call *call, cr_view *view, int64_t *stride, int64_t *extent);
/* The axis that the last input gives. */
cr_status cr_indexed_axis(const cr_call *call, int *axis);

int64_t cr_count_nonzero(const cr_tensor *x);

#endif
