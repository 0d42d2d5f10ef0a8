#include "ops/signal/complex.h"

#include "ops/math/elementwise.h"

static cr_status as_real_infer(cr_call *call)
{
    cr_shape shape = call->in[0]->shape;
    CR_REQUIRE(call, shape.rank < CR_MAX_RANK, "the rank would be over the limit of %d", CR_MAX_RANK);
    cr_shape_insert(&shape, shape.rank, 2);
    return cr_output(call, 0, CORACLE_FLOAT32, &shape);
}

static cr_status as_complex_infer(cr_call *call)
{
    cr_shape shape = call->in[0]->shape;
    CR_REQUIRE(call, cr_last_dim(call->in[0]) == 2, "the last axis must have two elements");
    shape.rank--;
    return cr_output(call, 0, CR_COMPLEX, &shape);
}

static cr_status same_bytes_reference(cr_call *call)
{
    memcpy(call->out[0]->data, call->in[0]->data, (size_t)cr_tensor_bytes(call->out[0]));
    return CORACLE_OK;
}

static cr_status part_infer(cr_call *call)
{
    return cr_output(call, 0, CORACLE_FLOAT32, &call->in[0]->shape);
}

static cr_status part_reference(cr_call *call)
{
    const float *pairs = (const float *)call->in[0]->data + (cr_is(call->node, &cr_op_imag) ? 1 : 0);
    float *out = call->out[0]->data;
    for (int64_t i = 0, count = call->out[0]->count; i < count; i++)
        out[i] = pairs[2 * i];
    return CORACLE_OK;
}

/* The squares are taken in float64, where they cannot overflow. */
static cr_status magnitude_reference(cr_call *call)
{
    const float *pairs = call->in[0]->data;
    float *out = call->out[0]->data;
    for (int64_t i = 0, count = call->out[0]->count; i < count; i++)
        out[i] = (float)sqrt((double)pairs[2 * i] * pairs[2 * i] + (double)pairs[2 * i + 1] * pairs[2 * i + 1]);
    return CORACLE_OK;
}

static cr_status complex_infer(cr_call *call)
{
    return cr_infer_broadcast(call, CR_COMPLEX);
}

static cr_status complex_reference(cr_call *call)
{
    const float *real = call->in[0]->data, *imaginary = call->in[1]->data;
    float *out = call->out[0]->data;
    for (cr_walk walk = cr_broadcast_walk(call, 2); walk.rows_left > 0; cr_walk_next(&walk)) {
        for (int64_t i = 0; i < walk.length; i++) {
            *out++ = real[walk.at[0] + i * walk.stride[0]];
            *out++ = imaginary[walk.at[1] + i * walk.stride[1]];
        }
    }
    return CORACLE_OK;
}

/* ---- Arithmetic ---- */

typedef struct {
    cr_value *re, *im;
} complex_parts;

static complex_parts parts_of(cr_expansion *e, cr_value *x)
{
    if (x->dtype == CR_COMPLEX)
        return (complex_parts){CR_EMIT(e, real, x), CR_EMIT(e, imag, x)};
    cr_value *real = cr_emit_cast(e, x, CORACLE_FLOAT32);
    return (complex_parts){real, cr_emit_filled(e, real, 0)};
}

static cr_status yield_parts(cr_expansion *e, complex_parts z)
{
    return cr_yield(e, CR_EMIT(e, complex, z.re, z.im));
}

static complex_parts conjugate(cr_expansion *e, complex_parts z)
{
    return (complex_parts){z.re, cr_emit_scale(e, z.im, -1, -0.0)};
}

/* The node's own operator on other tensors, with its other inputs and its attributes. */
static cr_value *apply_to(cr_expansion *e, const cr_op *op, cr_value *first, cr_value *second)
{
    return cr_with_own_attributes(e, cr_emit(e, op, (cr_value *const[]){first, second}, 2));
}

/* `op` is multiply or matmul. */
static complex_parts complex_product(cr_expansion *e, const cr_op *op, complex_parts a, complex_parts b)
{
    cr_value *re_re = apply_to(e, op, a.re, b.re), *im_im = apply_to(e, op, a.im, b.im);
    cr_value *re_im = apply_to(e, op, a.re, b.im), *im_re = apply_to(e, op, a.im, b.re);
    return (complex_parts){CR_EMIT(e, subtract, re_re, im_im), CR_EMIT(e, add, re_im, im_re)};
}

static complex_parts complex_quotient(cr_expansion *e, complex_parts a, complex_parts b)
{
    const complex_parts product = complex_product(e, &cr_op_multiply, a, conjugate(e, b));
    cr_value *size = CR_EMIT(e, add, CR_EMIT(e, square, b.re), CR_EMIT(e, square, b.im));
    return (complex_parts){CR_EMIT(e, divide, product.re, size), CR_EMIT(e, divide, product.im, size)};
}

static cr_status expand_complex_pair(cr_expansion *e)
{
    const cr_op *op = e->node->op;
    const complex_parts a = parts_of(e, e->in[0]), b = parts_of(e, e->in[1]);
    if (op == &cr_op_divide)
        return yield_parts(e, complex_quotient(e, a, b));
    if (op == &cr_op_multiply || op == &cr_op_matmul)
        return yield_parts(e, complex_product(e, op, a, b));
    const complex_parts each = {apply_to(e, op, a.re, b.re), apply_to(e, op, a.im, b.im)};
    if (op == &cr_op_equal || op == &cr_op_not_equal)
        return cr_yield(e, op == &cr_op_equal ? CR_EMIT(e, logical_and, each.re, each.im)
                                              : CR_EMIT(e, logical_or, each.re, each.im));
    return yield_parts(e, each);
}

cr_status cr_expand_complex(cr_expansion *e)
{
    const cr_node *node = e->node;
    if (cr_is_one_of(node, CR_OPS(&cr_op_add, &cr_op_subtract, &cr_op_multiply, &cr_op_divide, &cr_op_matmul,
                                  &cr_op_equal, &cr_op_not_equal)))
        return expand_complex_pair(e);
    if (cr_is(node, &cr_op_abs))
        return cr_yield(e, CR_EMIT(e, magnitude, e->in[0]));
    if (cr_is(node, &cr_op_cast)) {
        const bool stays = cr_attributes_dtype(e->attributes, "dtype", CR_COMPLEX) == CR_COMPLEX;
        return cr_yield(e, stays ? e->in[0] : apply_to(e, node->op, CR_EMIT(e, real, e->in[0]), NULL));
    }
    if (cr_is(node, &cr_op_where)) {
        const complex_parts a = parts_of(e, e->in[1]), b = parts_of(e, e->in[2]);
        return yield_parts(
            e, (complex_parts){CR_EMIT(e, where, e->in[0], a.re, b.re), CR_EMIT(e, where, e->in[0], a.im, b.im)});
    }
    CR_REFUSE_UNLESS(e,
                     cr_is_one_of(node, CR_OPS(&cr_op_conj, &cr_op_angle, &cr_op_exp, &cr_op_square, &cr_op_scale,
                                               &cr_op_sum, &cr_op_mean, &cr_op_cumsum)),
                     "it is not implemented for complex numbers");
    const complex_parts z = parts_of(e, e->in[0]);
    if (cr_is(node, &cr_op_conj))
        return yield_parts(e, conjugate(e, z));
    if (cr_is(node, &cr_op_angle))
        return cr_yield(e, CR_EMIT(e, atan2, z.im, z.re));
    if (cr_is(node, &cr_op_square))
        return yield_parts(e, complex_product(e, &cr_op_multiply, z, z));
    if (cr_is(node, &cr_op_exp)) {
        cr_value *size = CR_EMIT(e, exp, z.re);
        return yield_parts(e, (complex_parts){CR_EMIT(e, multiply, size, CR_EMIT(e, cos, z.im)),
                                              CR_EMIT(e, multiply, size, CR_EMIT(e, sin, z.im))});
    }
    /* The rest are linear, but for the bias of scale, which is real. */
    const complex_parts each = {apply_to(e, node->op, z.re, e->in[1]), apply_to(e, node->op, z.im, e->in[1])};
    cr_with_text(e, each.re, "dtype", "float32");
    cr_with_real(e, cr_with_text(e, each.im, "dtype", "float32"), "bias", 0);
    return yield_parts(e, each);
}

/* These two take real numbers as well. */
static cr_status expand_conj(cr_expansion *e)
{
    return cr_yield(e, e->in[0]);
}

static cr_status expand_angle(cr_expansion *e)
{
    return cr_yield(e, CR_EMIT(e, atan2, cr_emit_filled(e, e->in[0], 0), cr_emit_scale(e, e->in[0], 1, 0)));
}

const cr_op cr_op_as_real = {
    .name = "as_real",
    .inputs = {{"x", .type = CR_COMPLEX64}},
    .outputs = 1,
    .infer = as_real_infer,
    .reference = same_bytes_reference,
};

const cr_op cr_op_as_complex = {
    .name = "as_complex",
    .inputs = {{"x", .type = CR_FLOAT32}},
    .outputs = 1,
    .infer = as_complex_infer,
    .reference = same_bytes_reference,
};

const cr_op cr_op_real = {
    .name = "real",
    .inputs = {{"x", .type = CR_COMPLEX64}},
    .outputs = 1,
    .infer = part_infer,
    .reference = part_reference,
};

const cr_op cr_op_imag = {
    .name = "imag",
    .inputs = {{"x", .type = CR_COMPLEX64}},
    .outputs = 1,
    .infer = part_infer,
    .reference = part_reference,
};

const cr_op cr_op_magnitude = {
    .name = "magnitude",
    .inputs = {{"x", .type = CR_COMPLEX64}},
    .outputs = 1,
    .internal = true,
    .infer = part_infer,
    .reference = magnitude_reference,
};

const cr_op cr_op_complex = {
    .name = "complex",
    .inputs = {{"real", .type = CR_FLOAT32}, {"imag", .type = CR_FLOAT32}},
    .outputs = 1,
    .infer = complex_infer,
    .reference = complex_reference,
};

const cr_op cr_op_conj = {
    .name = "conj",
    .inputs = {{"x", .type = CR_ANY_TYPE}},
    .outputs = 1,
    .expand = expand_conj,
};

const cr_op cr_op_angle = {
    .name = "angle",
    .inputs = {{"x", .type = CR_REALS}},
    .outputs = 1,
    .expand = expand_angle,
};
