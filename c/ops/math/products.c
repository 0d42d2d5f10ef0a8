/* Products of vectors and matrices, as matmuls and elementwise operators. */
#include "ops/expansion.h"

static cr_status expand_linear_v2(cr_expansion *e)
{
    cr_value *product = CR_EMIT(e, matmul, e->in[0], e->in[1]);
    cr_with_int(e, product, "transpose_y", cr_attributes_int(e->attributes, "transpose_weight", 0));
    return cr_yield(e, e->in[2] ? CR_EMIT(e, add, product, e->in[2]) : product);
}

static cr_status expand_addmm(cr_expansion *e)
{
    const double alpha = cr_attributes_real(e->attributes, "alpha", 1),
                 beta = cr_attributes_real(e->attributes, "beta", 1);
    cr_value *product = cr_emit_scale(e, CR_EMIT(e, matmul, e->in[1], e->in[2]), alpha, 0);
    return cr_yield(e, beta == 0 ? product : CR_EMIT(e, add, product, cr_emit_scale(e, e->in[0], beta, 0)));
}

static cr_status expand_mv(cr_expansion *e)
{
    return cr_yield(e, CR_EMIT(e, matmul, e->in[0], e->in[1]));
}

/* Before Paddle had scalars, the result kept its last axis. */
static cr_status expand_dot(cr_expansion *e)
{
    const bool keeps_axis = e->in[0]->shape.rank > 0 && e->node->outputs[0]->shape.rank == e->in[0]->shape.rank;
    cr_value *sum =
        cr_emit_reduction(e, &cr_op_sum, CR_EMIT(e, multiply, e->in[0], e->in[1]), CR_INTS(e, -1), keeps_axis);
    return cr_yield(e, e->in[0]->dtype == CORACLE_INT32 ? cr_with_text(e, sum, "dtype", "int32") : sum);
}

/* What is known of a factor's rows or columns. A vector at the chain's end has one. */
static double outer_extent(const cr_value *factor, int axis)
{
    return factor->shape.rank == 2 ? (double)CR_MAX(factor->shape.dims[axis], 1) : 1;
}

/* The last product is the one that costs least, which comes near the cheapest order: the one across the shortest inner
 * dimension, and of several the one next to the larger end. */
static cr_value *multiply_chain(cr_expansion *e, cr_value *const *factors, int count)
{
    if (count == 1)
        return factors[0];
    const bool starts_larger = outer_extent(factors[0], 0) > outer_extent(factors[count - 1], 1);
    int split = count - 1;
    for (int i = split - 1; i > 0; i--) {
        const int64_t inner = factors[i]->shape.dims[0], shortest = factors[split]->shape.dims[0];
        if (inner >= 0 && (inner < shortest || (inner == shortest && starts_larger)))
            split = i;
    }
    cr_value *left = multiply_chain(e, factors, split);
    return CR_EMIT(e, matmul, left, multiply_chain(e, factors + split, count - split));
}

static cr_status expand_multi_dot(cr_expansion *e)
{
    enum { MOST_FACTORS = 256 };
    CR_REFUSE_UNLESS(e, e->node->input_count <= MOST_FACTORS, "it has over %d factors", MOST_FACTORS);
    return cr_yield(e, multiply_chain(e, e->in, e->node->input_count));
}

/* Each axis of x is followed by one of y; their outer product is taken by broadcasting, and the pairs are merged. */
static cr_status expand_kron(cr_expansion *e)
{
    const int rank = CR_MAX(e->in[0]->shape.rank, e->in[1]->shape.rank);
    CR_REFUSE_UNLESS(e, CR_MIN(e->in[0]->shape.rank, e->in[1]->shape.rank) >= 0 && 2 * rank <= CR_MAX_RANK,
                     "only ranks up to %d are implemented", CR_MAX_RANK / 2);
    cr_value *spread[2];
    for (int side = 0; side < 2; side++) {
        int64_t axes[CR_MAX_RANK];
        const int own_rank = e->in[side]->shape.rank;
        for (int i = 0; i < own_rank; i++)
            axes[i] = 2 * i + 1 - side;
        spread[side] = CR_EMIT(e, unsqueeze, e->in[side], cr_value_new_ints(e->graph, axes, own_rank));
    }
    cr_value *product = CR_EMIT(e, multiply, spread[0], spread[1]);
    for (int axis = 0; axis < rank; axis++)
        product = cr_emit_flatten(e, product, axis, axis + 1);
    return cr_yield(e, product);
}

/* An axis of 9 stands for the first that has three elements. */
static cr_status cross_lines(const cr_call *call, cr_lines *lines)
{
    const cr_shape *shape = &call->in[0]->shape;
    int axis = 0;
    if (cr_int(call, "axis", 9) != 9)
        CR_TRY(cr_axis(call, cr_int(call, "axis", 9), shape->rank, &axis));
    while (cr_int(call, "axis", 9) == 9 && axis + 1 < shape->rank && shape->dims[axis] != 3)
        axis++;
    *lines = cr_lines_along(shape, axis);
    CR_REQUIRE(call, lines->extent == 3 && cr_shape_equal(shape, &call->in[1]->shape),
               "it needs two tensors of one shape, with an axis of 3");
    return CORACLE_OK;
}

static cr_status cross_infer(cr_call *call)
{
    cr_lines lines;
    CR_TRY(cross_lines(call, &lines));
    return cr_infer_same(call);
}

/* x[a] y[b] - x[b] y[a]. Integers wrap around. */
static void set_minor(const cr_tensor *out, int64_t at, const cr_tensor *x, const cr_tensor *y, int64_t a, int64_t b)
{
    if (cr_is_real(x->dtype)) {
        cr_set_real(out, at, cr_get_real(x, a) * cr_get_real(y, b) - cr_get_real(x, b) * cr_get_real(y, a));
        return;
    }
    const uint64_t forward = (uint64_t)cr_get_int(x, a) * (uint64_t)cr_get_int(y, b);
    const uint64_t backward = (uint64_t)cr_get_int(x, b) * (uint64_t)cr_get_int(y, a);
    cr_set_int(out, at, (int64_t)(forward - backward));
}

static cr_status cross_reference(cr_call *call)
{
    cr_lines lines;
    CR_TRY(cross_lines(call, &lines));
    const cr_tensor *x = call->in[0], *y = call->in[1];
    for (int64_t start = 0; start < x->count; start += 3 * lines.inner) {
        for (int component = 0; component < 3; component++) {
            const int64_t own = start + component * lines.inner;
            const int64_t a = start + (component + 1) % 3 * lines.inner, b = start + (component + 2) % 3 * lines.inner;
            for (int64_t i = 0; i < lines.inner; i++)
                set_minor(call->out[0], own + i, x, y, a + i, b + i);
        }
    }
    return CORACLE_OK;
}

/* out[b, k] = x[b] W[k] y[b]. One matmul gives W[k] y[b] for every k. */
static cr_status expand_bilinear(cr_expansion *e)
{
    const cr_shape *weight = &e->in[2]->shape;
    CR_REFUSE_UNLESS(e, weight->rank == 3 && weight->dims[0] > 0, "the weight's shape is not declared");
    cr_value *applied =
        cr_with_int(e, CR_EMIT(e, matmul, e->in[1], cr_emit_flatten(e, e->in[2], 0, 1)), "transpose_y", 1);
    cr_value *by_output = CR_EMIT(e, reshape, applied, CR_INTS(e, 0, weight->dims[0], -1));
    cr_value *terms = CR_EMIT(e, multiply, by_output, CR_EMIT(e, unsqueeze, e->in[0], CR_INTS(e, 1)));
    cr_value *sums = cr_emit_reduction(e, &cr_op_sum, terms, CR_INTS(e, 2), false);
    return cr_yield(e, e->in[3] ? CR_EMIT(e, add, sums, e->in[3]) : sums);
}

static cr_status expand_cos_sim(cr_expansion *e)
{
    cr_value *x = cr_emit_flatten(e, e->in[0], 1, -1), *y = cr_emit_flatten(e, e->in[1], 1, -1), *rows = CR_INTS(e, 1);
    cr_value *dots = cr_emit_reduction(e, &cr_op_sum, CR_EMIT(e, multiply, x, y), rows, true);
    cr_value *x_lengths = cr_emit_reduction(e, &cr_op_p_norm, x, rows, true);
    cr_value *y_lengths = cr_emit_reduction(e, &cr_op_p_norm, y, rows, true);
    return cr_yield(e, CR_EMIT(e, divide, dots, CR_EMIT(e, multiply, x_lengths, y_lengths)));
}

const cr_op cr_op_linear_v2 = {
    .name = "linear_v2",
    .inputs = {{"input", .type = CR_ANY_TYPE},
               {"weight", .type = CR_ANY_TYPE},
               {"bias", .type = CR_ANY_TYPE, .optional = true}},
    .outputs = 1,
    .honours = "transpose_weight",
    .expand = expand_linear_v2,
};

const cr_op cr_op_addmm = {
    .name = "addmm",
    .inputs = {{"input", .type = CR_REALS}, {"x", .type = CR_REALS}, {"y", .type = CR_REALS}},
    .outputs = 1,
    .honours = "alpha beta",
    .expand = expand_addmm,
};

const cr_op cr_op_baddbmm = {
    .name = "baddbmm",
    .inputs = {{"input", .type = CR_REALS}, {"x", .type = CR_REALS}, {"y", .type = CR_REALS}},
    .outputs = 1,
    .honours = "alpha beta",
    .expand = expand_addmm,
};

const cr_op cr_op_mv = {
    .name = "mv",
    .inputs = {{"x", .type = CR_ANY_TYPE}, {"vec", .type = CR_ANY_TYPE}},
    .outputs = 1,
    .expand = expand_mv,
};

const cr_op cr_op_dot = {
    .name = "dot",
    .inputs = {{"x", .type = CR_ANY_TYPE}, {"y", .type = CR_ANY_TYPE}},
    .outputs = 1,
    .expand = expand_dot,
};

const cr_op cr_op_multi_dot = {
    .name = "multi_dot",
    .inputs = {{"x", .type = CR_ANY_TYPE, .list = true}},
    .outputs = 1,
    .expand = expand_multi_dot,
};

const cr_op cr_op_kron = {
    .name = "kron",
    .inputs = {{"x", .type = CR_ANY_TYPE}, {"y", .type = CR_ANY_TYPE}},
    .outputs = 1,
    .expand = expand_kron,
};

const cr_op cr_op_cross = {
    .name = "cross",
    .inputs = {{"x", .type = CR_ANY_TYPE}, {"y", .type = CR_ANY_TYPE}},
    .outputs = 1,
    .honours = "axis",
    .infer = cross_infer,
    .reference = cross_reference,
};

const cr_op cr_op_bilinear = {
    .name = "bilinear",
    .inputs = {{"x", .type = CR_REALS, .rank = 2},
               {"y", .type = CR_REALS, .rank = 2},
               {"weight", .type = CR_REALS, .rank = 3},
               {"bias", .type = CR_REALS, .optional = true}},
    .outputs = 1,
    .expand = expand_bilinear,
};

const cr_op cr_op_cos_sim = {
    .name = "cos_sim",
    .inputs = {{"x", .type = CR_FLOAT32}, {"y", .type = CR_FLOAT32}},
    .outputs = 1,
    .internal = true,
    .expand = expand_cos_sim,
};
