/* Padding with a constant, or with the tensor's own edge. */
#include "ops/op.h"

typedef struct {
    enum { PAD_CONSTANT, PAD_REFLECT, PAD_REPLICATE, PAD_CIRCULAR } mode;
    int64_t before[CR_MAX_RANK];
    cr_shape out;
} padding;

/* pad lists every axis from the first; pad2d the two spatial ones likewise; pad3d its three from the last. */
static cr_status read_padding(const cr_call *call, padding *pad)
{
    const cr_shape *in = &call->in[0]->shape;
    const bool spatial = !cr_is(call->node, &cr_op_pad), backwards = cr_is(call->node, &cr_op_pad3d);
    const int axes = spatial ? in->rank - 2 : in->rank;
    const int first_spatial = cr_channels_last(call->attributes) ? 1 : 2, first = spatial ? first_spatial : 0;
    int mode;
    cr_ints amounts;
    CR_TRY(spatial ? cr_ints_of(call, call->in[1], &amounts) : cr_ints_named(call, "paddings", &amounts));
    CR_TRY(cr_choice(call, "mode", &mode));
    CR_REQUIRE(call, amounts.count == 2 * axes, "it needs %d paddings", 2 * axes);
    *pad = (padding){.mode = mode, .out = *in};
    for (int64_t i = 0; i < axes; i++) {
        int64_t axis = first + (backwards ? axes - 1 - i : i), before = amounts.items[2 * i],
                after = amounts.items[2 * i + 1];
        CR_REQUIRE(call, CR_MIN(before, after) >= -in->dims[axis] && CR_MAX(before, after) <= CR_MAX_ELEMENTS,
                   "a padding is out of range");
        CR_REQUIRE(call, mode != PAD_REFLECT || CR_MAX(before, after) < in->dims[axis],
                   "a reflected padding must be shorter than its axis");
        CR_REQUIRE(call, mode == PAD_CONSTANT || in->dims[axis] > 0, "an empty axis has nothing to repeat");
        pad->before[axis] = before;
        pad->out.dims[axis] += before + after;
    }
    return CORACLE_OK;
}

static cr_status pad_infer(cr_call *call)
{
    padding pad;
    CR_TRY(read_padding(call, &pad));
    return cr_output(call, 0, call->in[0]->dtype, &pad.out);
}

/* Which input index an output index shows, or -1 for the constant. */
static int64_t pad_source(const padding *pad, int axis, int64_t index, int64_t extent)
{
    index -= pad->before[axis];
    if (index >= 0 && index < extent)
        return index;
    switch (pad->mode) {
    case PAD_REFLECT:
        return index < 0 ? -index : 2 * (extent - 1) - index;
    case PAD_REPLICATE:
        return cr_clamp(index, 0, extent - 1);
    case PAD_CIRCULAR:
        return (index % extent + extent) % extent;
    default:
        return -1;
    }
}

static void pad_axis(const cr_call *call, const padding *pad, int axis, int64_t to, int64_t from)
{
    const cr_shape *in = &call->in[0]->shape;
    for (int64_t i = 0, count; i < pad->out.dims[axis]; i += count) {
        int64_t source = pad_source(pad, axis, i, in->dims[axis]);
        bool last = axis == in->rank - 1, inside = source >= 0 && source == i - pad->before[axis];
        count = last && inside ? CR_MIN(in->dims[axis] - source, pad->out.dims[axis] - i) : 1;
        if (source >= 0 && last)
            cr_copy_elements(call->out[0], to * pad->out.dims[axis] + i, call->in[0], from * in->dims[axis] + source,
                             count);
        else if (source >= 0)
            pad_axis(call, pad, axis + 1, to * pad->out.dims[axis] + i, from * in->dims[axis] + source);
    }
}

static cr_status pad_reference(cr_call *call)
{
    padding pad;
    CR_TRY(read_padding(call, &pad));
    CR_REQUIRE(call, pad.out.rank > 0, "a scalar cannot be padded");
    if (pad.mode == PAD_CONSTANT)
        cr_fill(call->out[0],
                cr_is(call->node, &cr_op_pad) ? cr_scalar_real(call->in[1], 0) : cr_real(call, "pad_value", 0));
    pad_axis(call, &pad, 0, 0, 0);
    return CORACLE_OK;
}

static cr_status pad_like_infer(cr_call *call)
{
    const cr_shape *whole = &call->in[0]->shape, *part = &call->in[1]->shape;
    bool fits = whole->rank == part->rank;
    for (int i = 0; fits && i < whole->rank; i++)
        fits = part->dims[i] <= whole->dims[i];
    CR_REQUIRE(call, fits, "the second input must fit inside the first");
    return cr_output(call, 0, call->in[1]->dtype, whole);
}

static cr_status pad_like_reference(cr_call *call)
{
    const cr_view corner = cr_view_of(call->out[0]), part = cr_view_of(call->in[1]);
    cr_fill(call->out[0], cr_real(call, "pad_value", 0));
    cr_copy_view(call->out[0], &corner, call->in[1], &part, &call->in[1]->shape);
    return CORACLE_OK;
}

const cr_op cr_op_pad = {
    .name = "pad",
    .inputs = {{"x", .type = CR_ANY_OR_COMPLEX},
               {"pad_value", .type = CR_ANY_TYPE, .optional = true, .or_attribute = true}},
    .outputs = 1,
    .honours = "paddings",
    .infer = pad_infer,
    .reference = pad_reference,
};

const cr_op cr_op_pad3d = {
    .name = "pad3d",
    .inputs = {{"x", .type = CR_ANY_OR_COMPLEX, .rank = 5},
               {"paddings", .type = CR_ANY_TYPE, .sizes_output = true, .or_attribute = true}},
    .outputs = 1,
    .honours = "mode=constant|reflect|replicate|circular pad_value " CR_DATA_FORMAT,
    .infer = pad_infer,
    .reference = pad_reference,
};

const cr_op cr_op_pad2d = {
    .name = "pad2d",
    .inputs = {{"x", .type = CR_ANY_TYPE, .rank = 4},
               {"paddings", .type = CR_ANY_TYPE, .sizes_output = true, .or_attribute = true}},
    .outputs = 1,
    .honours = "mode=constant|reflect|edge pad_value " CR_DATA_FORMAT,
    .internal = true,
    .infer = pad_infer,
    .reference = pad_reference,
};

const cr_op cr_op_pad_constant_like = {
    .name = "pad_constant_like",
    .inputs = {{"x", .type = CR_ANY_TYPE, .shape_only = true}, {"y", .type = CR_ANY_TYPE}},
    .outputs = 1,
    .honours = "pad_value",
    .internal = true,
    .infer = pad_like_infer,
    .reference = pad_like_reference,
};
