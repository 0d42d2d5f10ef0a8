/* Comparisons within a tolerance or of whole tensors, and shifts of bits. */
#include "ops/expansion.h"
#include "ops/math/elementwise.h"

static cr_status isclose_infer(cr_call *call)
{
    cr_shape shape;
    CR_REQUIRE(call, cr_shape_broadcast(&call->in[0]->shape, &call->in[1]->shape, &shape),
               "the shapes do not broadcast");
    return cr_output(call, 0, CORACLE_BOOL, &shape);
}

static cr_status isclose_reference(cr_call *call)
{
    const double relative = cr_scalar_real(call->in[2], 1e-5), absolute = cr_scalar_real(call->in[3], 1e-8);
    const bool nans_are_close = cr_flag(call, "equal_nan", false);
    uint8_t *out = call->out[0]->data;
    for (cr_walk walk = cr_broadcast_walk(call, 2); walk.rows_left > 0; cr_walk_next(&walk)) {
        for (int64_t i = 0; i < walk.length; i++) {
            const double x = cr_get_real(call->in[0], walk.at[0] + i * walk.stride[0]);
            const double y = cr_get_real(call->in[1], walk.at[1] + i * walk.stride[1]);
            *out++ = x == y || fabs(x - y) <= absolute + relative * fabs(y) || (nans_are_close && isnan(x) && isnan(y));
        }
    }
    return CORACLE_OK;
}

static cr_status expand_allclose(cr_expansion *e)
{
    cr_value *close = cr_with_own_attributes(e, cr_emit(e, &cr_op_isclose, e->in, 4));
    return cr_yield(e, cr_emit_reduction(e, &cr_op_all, close, NULL, false));
}

static cr_status verdict_infer(cr_call *call)
{
    return cr_output(call, 0, CORACLE_BOOL, &(cr_shape){0});
}

static cr_status equal_all_reference(cr_call *call)
{
    const cr_tensor *x = call->in[0], *y = call->in[1];
    const bool on_reals = cr_is_real(x->dtype) || cr_is_real(y->dtype);
    bool equal = cr_shape_equal(&x->shape, &y->shape);
    for (int64_t i = 0; equal && i < x->count; i++)
        equal = on_reals ? cr_get_real(x, i) == cr_get_real(y, i) : cr_get_int(x, i) == cr_get_int(y, i);
    cr_set_int(call->out[0], 0, equal);
    return CORACLE_OK;
}

static cr_status is_empty_reference(cr_call *call)
{
    cr_set_int(call->out[0], 0, call->in[0]->count == 0);
    return CORACLE_OK;
}

static cr_status shift_infer(cr_call *call)
{
    CR_REQUIRE(call, !cr_is_real(call->in[0]->dtype) && !cr_is_real(call->in[1]->dtype), "the inputs must be integers");
    return cr_infer_broadcast(call, call->in[0]->dtype);
}

/* A distance that is negative, or not below the width, shifts every bit out. */
static cr_status shift_reference(cr_call *call)
{
    const int64_t width = 8 * cr_dtype_size(call->in[0]->dtype);
    const bool leftwards = cr_is(call->node, &cr_op_bitwise_left_shift),
               keeps_sign = cr_flag(call, "is_arithmetic", true);
    const uint64_t own_bits = UINT64_MAX >> (64 - width);
    for (cr_walk walk = cr_broadcast_walk(call, 2); walk.rows_left > 0; cr_walk_next(&walk)) {
        for (int64_t i = 0; i < walk.length; i++) {
            const int64_t x = cr_get_int(call->in[0], walk.at[0] + i * walk.stride[0]);
            const int64_t distance = cr_get_int(call->in[1], walk.at[1] + i * walk.stride[1]);
            const bool within = distance >= 0 && distance < width;
            int64_t shifted = 0;
            if (!leftwards && keeps_sign)
                shifted = x >> (within ? distance : 63);
            else if (within)
                shifted = (int64_t)(leftwards ? (uint64_t)x << distance : ((uint64_t)x & own_bits) >> distance);
            cr_set_int(call->out[0], walk.at[2] + i, shifted);
        }
    }
    return CORACLE_OK;
}

const cr_op cr_op_isclose = {
    .name = "isclose",
    .inputs = {{"x", .type = CR_ANY_TYPE},
               {"y", .type = CR_ANY_TYPE},
               {"rtol", .type = CR_ANY_TYPE, .optional = true, .or_attribute = true},
               {"atol", .type = CR_ANY_TYPE, .optional = true, .or_attribute = true}},
    .outputs = 1,
    .honours = "equal_nan",
    .infer = isclose_infer,
    .reference = isclose_reference,
};

const cr_op cr_op_allclose = {
    .name = "allclose",
    .inputs = {{"x", .type = CR_ANY_TYPE},
               {"y", .type = CR_ANY_TYPE},
               {"rtol", .type = CR_ANY_TYPE, .optional = true, .or_attribute = true},
               {"atol", .type = CR_ANY_TYPE, .optional = true, .or_attribute = true}},
    .outputs = 1,
    .honours = "equal_nan",
    .expand = expand_allclose,
};

const cr_op cr_op_equal_all = {
    .name = "equal_all",
    .inputs = {{"x", .type = CR_ANY_TYPE}, {"y", .type = CR_ANY_TYPE}},
    .outputs = 1,
    .infer = verdict_infer,
    .reference = equal_all_reference,
};

const cr_op cr_op_is_empty = {
    .name = "is_empty",
    .inputs = {{"x", .type = CR_ANY_OR_COMPLEX, .shape_only = true}},
    .outputs = 1,
    .infer = verdict_infer,
    .reference = is_empty_reference,
};

const cr_op cr_op_bitwise_left_shift = {
    .name = "bitwise_left_shift",
    .inputs = {{"x", .type = CR_ANY_TYPE}, {"y", .type = CR_ANY_TYPE}},
    .outputs = 1,
    .ignores = "is_arithmetic",
    .infer = shift_infer,
    .reference = shift_reference,
};

const cr_op cr_op_bitwise_right_shift = {
    .name = "bitwise_right_shift",
    .inputs = {{"x", .type = CR_ANY_TYPE}, {"y", .type = CR_ANY_TYPE}},
    .outputs = 1,
    .honours = "is_arithmetic",
    .infer = shift_infer,
    .reference = shift_reference,
};
