/* Operators that change a shape and move nothing. */
#include "ops/op.h"

static cr_status reshape_infer(cr_call *call)
{
    const cr_tensor *x = call->in[0];
    cr_ints dims;
    cr_shape asked;
    CR_TRY(cr_ints_of(call, call->in[1], &dims));
    CR_TRY(cr_shape_from(call, &dims, &asked));
    cr_shape shape = asked;
    int free_axis = -1;
    int64_t known = 1;
    for (int i = 0; i < shape.rank; i++) {
        if (shape.dims[i] == -1 && free_axis < 0) {
            free_axis = i;
            continue;
        }
        /* 0 copies the input's extent, except where an empty tensor needs it to mean 0. */
        if (shape.dims[i] == 0 && i < x->shape.rank && x->count > 0)
            shape.dims[i] = x->shape.dims[i];
        known = cr_size_mul(known, shape.dims[i]);
    }
    for (int i = 0; free_axis >= 0 && x->count == 0 && i < CR_MIN(shape.rank, x->shape.rank); i++)
        if (shape.dims[i] == 0)
            shape.dims[i] = x->shape.dims[i];
    if (free_axis >= 0 && x->count == 0) {
        int64_t had = 1, has = 1;
        bool empty = false;
        for (int i = 0; i < x->shape.rank; i++)
            had *= CR_MAX(x->shape.dims[i], 1);
        for (int i = 0; i < shape.rank; i++) {
            has = cr_size_mul(has, CR_MAX(shape.dims[i], 1));
            empty |= shape.dims[i] == 0;
        }
        shape.dims[free_axis] = empty ? had / has : 0;
    } else if (free_axis >= 0 && known > 0) {
        shape.dims[free_axis] = x->count / known;
    }
    CR_REQUIRE(call, cr_shape_product(&shape, 0, shape.rank) == x->count,
               "%" PRId64 " elements do not fill the shape %s", x->count, CR_SHOW(&asked));
    return cr_output(call, 0, x->dtype, &shape);
}

static cr_status flatten_infer(cr_call *call)
{
    const cr_shape *in = &call->in[0]->shape;
    int start, stop;
    CR_TRY(cr_axis(call, cr_int(call, "start_axis", 1), in->rank, &start));
    CR_TRY(cr_axis(call, cr_int(call, "stop_axis", 1), in->rank, &stop));
    CR_REQUIRE(call, start <= stop, "start_axis is after stop_axis");
    cr_shape shape = in->rank ? *in : CR_SHAPE(1);
    for (; stop > start; stop--) {
        shape.dims[start] *= shape.dims[stop];
        cr_shape_remove(&shape, stop);
    }
    return cr_output(call, 0, call->in[0]->dtype, &shape);
}

/* Merges the axes from `axis` on into one, and those before it too unless `merge` is off. */
static cr_status as_matrix_infer(cr_call *call)
{
    cr_shape shape = call->in[0]->shape;
    int64_t keep = cr_int(call, "axis", 1);
    CR_REQUIRE(call, keep >= 0 && keep <= shape.rank && keep < CR_MAX_RANK, "axis %" PRId64 " is outside rank %d", keep,
               shape.rank);
    shape.dims[keep] = cr_shape_product(&shape, (int)keep, shape.rank);
    shape.rank = (int)keep + 1;
    if (cr_flag(call, "merge", true))
        shape = CR_SHAPE(cr_shape_product(&shape, 0, (int)keep), shape.dims[keep]);
    return cr_output(call, 0, call->in[0]->dtype, &shape);
}

/* An axis that is not 1 stays, as in Paddle, unless the layout pass counts on its going. */
static cr_status squeeze_infer(cr_call *call)
{
    cr_shape shape = call->in[0]->shape;
    cr_ints axes;
    CR_TRY(cr_ints_of(call, call->in[1], &axes));
    bool named[CR_MAX_RANK] = {false};
    for (int i = 0, axis; i < axes.count; i++) {
        CR_TRY(cr_axis(call, axes.items[i], shape.rank, &axis));
        CR_REQUIRE(call, shape.dims[axis] == 1 || !cr_flag(call, "strict", false),
                   "an axis of %" PRId64 " cannot be squeezed", shape.dims[axis]);
        named[axis] = true;
    }
    for (int axis = shape.rank - 1; axis >= 0; axis--)
        if (shape.dims[axis] == 1 && (named[axis] || axes.count == 0))
            cr_shape_remove(&shape, axis);
    return cr_output(call, 0, call->in[0]->dtype, &shape);
}

static cr_status unsqueeze_infer(cr_call *call)
{
    cr_shape shape = call->in[0]->shape;
    cr_ints axes;
    CR_TRY(cr_ints_of(call, call->in[1], &axes));
    CR_REQUIRE(call, shape.rank + axes.count <= CR_MAX_RANK, "the rank would be over the limit of %d", CR_MAX_RANK);
    for (int i = 0, axis; i < axes.count; i++) {
        CR_TRY(cr_axis(call, axes.items[i], shape.rank + 1, &axis));
        cr_shape_insert(&shape, axis, 1);
    }
    return cr_output(call, 0, call->in[0]->dtype, &shape);
}

const cr_op cr_op_reshape = {
    .name = "reshape",
    .inputs = {{"x", .type = CR_ANY_OR_COMPLEX},
               {"shape", .type = CR_ANY_TYPE, .sizes_output = true, .or_attribute = true}},
    .outputs = 1,
    .view = true,
    .infer = reshape_infer,
};

const cr_op cr_op_flatten = {
    .name = "flatten",
    .inputs = {{"x", .type = CR_ANY_OR_COMPLEX}},
    .outputs = 1,
    .honours = "start_axis stop_axis",
    .view = true,
    .infer = flatten_infer,
};

const cr_op cr_op_squeeze = {
    .name = "squeeze",
    .inputs = {{"x", .type = CR_ANY_OR_COMPLEX},
               {"axis", .type = CR_INDICES, .optional = true, .sizes_output = true, .or_attribute = true}},
    .outputs = 1,
    .view = true,
    .infer = squeeze_infer,
};

const cr_op cr_op_unsqueeze = {
    .name = "unsqueeze",
    .inputs = {{"x", .type = CR_ANY_OR_COMPLEX},
               {"axis", .type = CR_INDICES, .optional = true, .sizes_output = true, .or_attribute = true}},
    .outputs = 1,
    .view = true,
    .infer = unsqueeze_infer,
};

const cr_op cr_op_assign = {
    .name = "assign",
    .inputs = {{"x", .type = CR_TENSOR_OR_ARRAY}},
    .outputs = 1,
    .view = true,
    .infer = cr_infer_same,
};

const cr_op cr_op_as_matrix = {
    .name = "as_matrix",
    .inputs = {{"x", .type = CR_ANY_TYPE}},
    .outputs = 1,
    .honours = "axis",
    .view = true,
    .internal = true,
    .infer = as_matrix_infer,
};
