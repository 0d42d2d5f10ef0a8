/* Variances, norms and other summaries, as elementwise operators and reductions. */
#include "ops/expansion.h"

static cr_value *emit_count(cr_expansion *e, cr_value *x)
{
    return cr_emit_cast(e, CR_EMIT(e, numel, x), e->in[0]->dtype);
}

static cr_value *emit_variance(cr_expansion *e)
{
    cr_value *x = e->in[0], *axes = e->in[1];
    cr_value *mean = cr_emit_reduction(e, &cr_op_mean, x, axes, true);
    cr_value *squares = CR_EMIT(e, square, CR_EMIT(e, subtract, x, mean));
    cr_value *sums = cr_emit_reduction(e, &cr_op_sum, squares, axes, cr_attributes_int(e->attributes, "keepdim", 0));
    cr_value *all = emit_count(e, x), *terms = CR_EMIT(e, divide, all, emit_count(e, mean));
    cr_value *freedom = cr_emit_scale(e, terms, 1, -cr_attributes_real(e->attributes, "correction", 1));
    return CR_EMIT(e, divide, sums, CR_EMIT(e, relu, freedom));
}

static cr_status expand_var(cr_expansion *e)
{
    return cr_yield(e, emit_variance(e));
}

static cr_status expand_std(cr_expansion *e)
{
    return cr_yield(e, CR_EMIT(e, sqrt, emit_variance(e)));
}

static cr_status expand_nansum(cr_expansion *e)
{
    cr_value *missing = CR_EMIT(e, isnan, e->in[0]);
    cr_value *numbers = CR_EMIT(e, masked_fill, e->in[0], missing, cr_value_new_real(e->graph, 0));
    return cr_yield(e, cr_with_own_attributes(e, CR_EMIT(e, sum, numbers, e->in[1])));
}

static cr_value *emit_norm(cr_expansion *e, cr_value *x, cr_value *axes, bool keepdim)
{
    cr_value *norm = cr_emit_reduction(e, &cr_op_p_norm, x, axes, keepdim);
    return cr_with_real(e, norm, "porder", cr_attributes_real(e->attributes, "p", 2));
}

static cr_status expand_dist(cr_expansion *e)
{
    return cr_yield(e, emit_norm(e, CR_EMIT(e, subtract, e->in[0], e->in[1]), NULL, false));
}

static cr_status expand_frobenius_norm(cr_expansion *e)
{
    cr_value *axes = cr_attributes_int(e->attributes, "reduce_all", 0) ? NULL : e->in[1];
    return cr_yield(e, emit_norm(e, e->in[0], axes, cr_attributes_int(e->attributes, "keep_dim", 0)));
}

/* Each slice along the axis is shrunk to max_norm, if its norm is more. */
static cr_status expand_renorm(cr_expansion *e)
{
    const int rank = e->in[0]->shape.rank;
    const int64_t axis = cr_attributes_int(e->attributes, "axis", 0);
    CR_REFUSE_UNLESS(e, rank > 1 && axis >= -rank && axis < rank, "axis %" PRId64 " leaves no slices of rank %d", axis,
                     rank);
    int64_t others[CR_MAX_RANK];
    for (int i = 1; i < rank; i++)
        others[i - 1] = (axis + rank + i) % rank;
    cr_value *norms = emit_norm(e, e->in[0], cr_value_new_ints(e->graph, others, rank - 1), true);
    cr_value *factors =
        cr_emit_scale(e, CR_EMIT(e, reciprocal, norms), cr_attributes_real(e->attributes, "max_norm", 1), 0);
    return cr_yield(e, CR_EMIT(e, multiply, e->in[0], cr_emit_clip(e, factors, 0, 1)));
}

/* Sums over the axes along which the target would be repeated. */
static cr_status expand_reduce_as(cr_expansion *e)
{
    const cr_shape *target = &e->in[1]->shape;
    const int rank = e->in[0]->shape.rank, added = rank - target->rank;
    CR_REFUSE_UNLESS(e, target->rank >= 0 && added >= 0, "the target needs a declared rank, and at most the input's");
    int64_t axes[CR_MAX_RANK], count = 0;
    for (int i = 0; i < rank; i++)
        if (i < added || target->dims[i - added] == 1)
            axes[count++] = i;
    cr_value *sums =
        count ? cr_emit_reduction(e, &cr_op_sum, e->in[0], cr_value_new_ints(e->graph, axes, count), true) : e->in[0];
    return cr_yield(e, CR_EMIT(e, reshape, sums, CR_EMIT(e, shape64, e->in[1])));
}

static cr_status expand_extreme_with_index(cr_expansion *e)
{
    const bool largest = cr_is(e->node, &cr_op_max_with_index),
               keepdim = cr_attributes_int(e->attributes, "keepdim", 0);
    cr_value *indices = cr_emit(e, largest ? &cr_op_argmax : &cr_op_argmin, e->in, 2);
    e->results[1] = cr_with_int(e, indices, "keepdims", keepdim);
    cr_value *axis = cr_emit_cast(e, e->in[1], CORACLE_INT64);
    return cr_yield(e, cr_emit_reduction(e, largest ? &cr_op_max : &cr_op_min, e->in[0], axis, keepdim));
}

const cr_op cr_op_var = {
    .name = "var",
    .inputs = {{"x", .type = CR_REALS}, {"axis", .type = CR_INDICES, .optional = true, .or_attribute = true}},
    .outputs = 1,
    .honours = "keepdim correction",
    .ignores = "unbiased",
    .expand = expand_var,
};

const cr_op cr_op_std = {
    .name = "std",
    .inputs = {{"x", .type = CR_REALS}, {"axis", .type = CR_INDICES, .optional = true, .or_attribute = true}},
    .outputs = 1,
    .honours = "keepdim correction",
    .ignores = "unbiased",
    .expand = expand_std,
};

const cr_op cr_op_nansum = {
    .name = "nansum",
    .inputs = {{"x", .type = CR_ANY_TYPE}, {"axis", .type = CR_INDICES, .optional = true, .or_attribute = true}},
    .outputs = 1,
    .honours = "keepdim dtype",
    .expand = expand_nansum,
};

const cr_op cr_op_dist = {
    .name = "dist",
    .inputs = {{"x", .type = CR_REALS}, {"y", .type = CR_REALS}},
    .outputs = 1,
    .honours = "p",
    .expand = expand_dist,
};

const cr_op cr_op_frobenius_norm = {
    .name = "frobenius_norm",
    .inputs = {{"x", .type = CR_REALS}, {"axis", .type = CR_INDICES, .optional = true, .or_attribute = true}},
    .outputs = 1,
    .honours = "keep_dim reduce_all",
    .expand = expand_frobenius_norm,
};

const cr_op cr_op_renorm = {
    .name = "renorm",
    .inputs = {{"x", .type = CR_REALS}},
    .outputs = 1,
    .honours = "p axis max_norm",
    .expand = expand_renorm,
};

const cr_op cr_op_reduce_as = {
    .name = "reduce_as",
    .inputs = {{"x", .type = CR_ANY_TYPE}, {"target", .type = CR_ANY_TYPE, .shape_only = true}},
    .outputs = 1,
    .expand = expand_reduce_as,
};

const cr_op cr_op_max_with_index = {
    .name = "max_with_index",
    .inputs = {{"x", .type = CR_ANY_TYPE}, {"dim", .type = CR_ANY_TYPE, .or_attribute = true}},
    .outputs = 2,
    .honours = "keepdim",
    .expand = expand_extreme_with_index,
};

const cr_op cr_op_min_with_index = {
    .name = "min_with_index",
    .inputs = {{"x", .type = CR_ANY_TYPE}, {"dim", .type = CR_ANY_TYPE, .or_attribute = true}},
    .outputs = 2,
    .honours = "keepdim",
    .expand = expand_extreme_with_index,
};
