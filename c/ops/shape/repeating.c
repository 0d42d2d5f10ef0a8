/* Repeating, reversing and rotating a tensor along its axes. */
#include "ops/geometry.h"

static cr_status expand_to(cr_call *call, cr_shape shape)
{
    const cr_shape *in = &call->in[0]->shape;
    CR_REQUIRE(call, shape.rank >= in->rank, "the shape %s has too few axes", CR_SHOW(&shape));
    for (int i = 0; i < in->rank; i++) {
        int64_t *extent = &shape.dims[shape.rank - in->rank + i];
        CR_REQUIRE(call, *extent == -1 || *extent == in->dims[i] || in->dims[i] == 1, "it does not broadcast to %s",
                   CR_SHOW(&shape));
        *extent = *extent == -1 ? in->dims[i] : *extent;
    }
    return cr_output(call, 0, call->in[0]->dtype, &shape);
}

static cr_status expand_infer(cr_call *call)
{
    if (call->in_count == 3 && call->in[1]) /* expand_as */
        return expand_to(call, call->in[1]->shape);
    cr_ints dims;
    cr_shape shape;
    CR_TRY(cr_ints_of(call, call->in[call->in_count - 1], &dims));
    CR_TRY(cr_shape_from(call, &dims, &shape));
    return expand_to(call, shape);
}

static cr_status broadcast_tensors_infer(cr_call *call)
{
    cr_shape shape = {0};
    CR_REQUIRE(call, call->out_count == call->in_count, "it needs an output for each input");
    for (int i = 0; i < call->in_count; i++)
        CR_REQUIRE(call, cr_shape_broadcast(&shape, &call->in[i]->shape, &shape), "the shapes do not broadcast");
    for (int i = 0; i < call->in_count; i++)
        CR_TRY(cr_output(call, i, call->in[i]->dtype, &shape));
    return CORACLE_OK;
}

static cr_status expand_reference(cr_call *call)
{
    for (int i = 0; i < call->out_count; i++) {
        cr_view view = cr_view_broadcast(call->in[i], &call->out[i]->shape);
        cr_gather_view(call->out[i], call->in[i], &view);
    }
    return CORACLE_OK;
}

static cr_status tile_infer(cr_call *call)
{
    cr_ints repeats;
    cr_shape shape = call->in[0]->shape;
    CR_TRY(cr_ints_of(call, call->in[1], &repeats));
    CR_REQUIRE(call, repeats.count <= CR_MAX_RANK, "the rank would be over the limit of %d", CR_MAX_RANK);
    while (shape.rank < repeats.count)
        cr_shape_insert(&shape, 0, 1);
    for (int i = 0; i < repeats.count; i++) {
        int64_t *extent = &shape.dims[shape.rank - repeats.count + i];
        CR_REQUIRE(call, repeats.items[i] >= 0, "a repeat count is negative");
        *extent = cr_size_mul(*extent, repeats.items[i]);
    }
    return cr_output(call, 0, call->in[0]->dtype, &shape);
}

/* Copies the input into the output's corner, then repeats what is there along one axis after another. */
static cr_status tile_reference(cr_call *call)
{
    const cr_tensor *out = call->out[0];
    cr_shape done = call->in[0]->shape;
    while (done.rank < out->shape.rank)
        cr_shape_insert(&done, 0, 1);
    cr_view corner = cr_view_of(out), from = cr_view_dense(&done);
    cr_copy_view(out, &corner, call->in[0], &from, &done);
    for (int axis = done.rank - 1; axis >= 0; axis--) {
        while (done.dims[axis] < out->shape.dims[axis]) {
            cr_shape part = done;
            part.dims[axis] = CR_MIN(done.dims[axis], out->shape.dims[axis] - done.dims[axis]);
            cr_view to = corner;
            to.offset = done.dims[axis] * corner.strides[axis];
            cr_copy_view(out, &to, out, &corner, &part);
            done.dims[axis] += part.dims[axis];
        }
    }
    return CORACLE_OK;
}

cr_status cr_read_flip(const cr_call *call, cr_view *view)
{
    const cr_shape *shape = &call->in[0]->shape;
    cr_ints axes;
    CR_TRY(cr_ints_named(call, "axis", &axes));
    *view = cr_view_of(call->in[0]);
    for (int i = 0, axis; i < axes.count; i++) {
        CR_TRY(cr_axis(call, axes.items[i], shape->rank, &axis));
        if (view->strides[axis] > 0) {
            view->offset += (shape->dims[axis] - 1) * view->strides[axis];
            view->strides[axis] *= -1;
        }
    }
    return CORACLE_OK;
}

static cr_status flip_reference(cr_call *call)
{
    cr_view view;
    CR_TRY(cr_read_flip(call, &view));
    cr_gather_view(call->out[0], call->in[0], &view);
    return CORACLE_OK;
}

/* A shift cuts its axis in two pieces that trade places. Without axes, the tensor is rolled as a flat one. */
static cr_status roll_reference(cr_call *call)
{
    cr_ints shifts, axes;
    CR_TRY(cr_ints_of(call, call->in[1], &shifts));
    CR_TRY(cr_ints_named(call, "axis", &axes));
    CR_REQUIRE(call, shifts.count == CR_MAX(axes.count, 1), "it needs a shift for each axis");
    cr_shape shape = axes.count > 0 && call->in[0]->shape.rank > 0 ? call->in[0]->shape : CR_SHAPE(call->in[0]->count);
    int64_t shift[CR_MAX_RANK] = {0};
    for (int i = 0, axis; i < shifts.count; i++) {
        CR_TRY(cr_axis(call, axes.items[i], shape.rank, &axis));
        shift[axis] = (shift[axis] + shifts.items[i] % shape.dims[axis] + shape.dims[axis]) % shape.dims[axis];
    }
    for (int pieces = 0; pieces < 1 << shape.rank; pieces++) {
        cr_view to = cr_view_dense(&shape), from = to;
        cr_shape piece = shape;
        for (int axis = 0; axis < shape.rank; axis++) {
            bool wraps = pieces >> axis & 1;
            piece.dims[axis] = wraps ? shift[axis] : shape.dims[axis] - shift[axis];
            to.offset += (wraps ? 0 : shift[axis]) * to.strides[axis];
            from.offset += (wraps ? shape.dims[axis] - shift[axis] : 0) * from.strides[axis];
        }
        cr_copy_view(call->out[0], &to, call->in[0], &from, &piece);
    }
    return CORACLE_OK;
}

const cr_op cr_op_expand = {
    .name = "expand",
    .inputs = {{"x", .type = CR_ANY_OR_COMPLEX},
               {"shape", .type = CR_ANY_TYPE, .sizes_output = true, .or_attribute = true}},
    .outputs = 1,
    .infer = expand_infer,
    .reference = expand_reference,
};

const cr_op cr_op_expand_as = {
    .name = "expand_as",
    .inputs = {{"x", .type = CR_ANY_OR_COMPLEX},
               {"y", .type = CR_ANY_TYPE, .optional = true, .shape_only = true},
               {"target_shape", .type = CR_ANY_TYPE, .optional = true, .sizes_output = true, .or_attribute = true}},
    .outputs = 1,
    .infer = expand_infer,
    .reference = expand_reference,
};

const cr_op cr_op_broadcast_tensors = {
    .name = "broadcast_tensors",
    .inputs = {{"input", .type = CR_ANY_TYPE, .list = true}},
    .outputs = CR_ANY_OUTPUTS,
    .infer = broadcast_tensors_infer,
    .reference = expand_reference,
};

const cr_op cr_op_tile = {
    .name = "tile",
    .inputs = {{"x", .type = CR_ANY_OR_COMPLEX},
               {"repeat_times", .type = CR_ANY_TYPE, .sizes_output = true, .or_attribute = true}},
    .outputs = 1,
    .infer = tile_infer,
    .reference = tile_reference,
};

const cr_op cr_op_flip = {
    .name = "flip",
    .inputs = {{"x", .type = CR_ANY_OR_COMPLEX}},
    .outputs = 1,
    .honours = "axis",
    .infer = cr_infer_same,
    .reference = flip_reference,
};

const cr_op cr_op_roll = {
    .name = "roll",
    .inputs = {{"x", .type = CR_ANY_OR_COMPLEX}, {"shifts", .type = CR_ANY_TYPE, .or_attribute = true}},
    .outputs = 1,
    .honours = "axis",
    .infer = cr_infer_same,
    .reference = roll_reference,
};
