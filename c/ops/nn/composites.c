/* Activations and norms that are a few simpler operators. */
#include "ops/expansion.h"

static cr_status expand_swiglu(cr_expansion *e)
{
    cr_value *gate = e->in[0], *linear = e->in[1];
    if (!linear) {
        gate = CR_EMIT(e, split_with_num, e->in[0], CR_INTS(e, -1));
        linear = cr_node_add_output(e->graph, gate->producer, NULL);
    }
    return cr_yield(e, CR_EMIT(e, multiply, CR_EMIT(e, silu, gate), linear));
}

static cr_status expand_rrelu(cr_expansion *e)
{
    const double lower = cr_attributes_real(e->attributes, "lower", 1.0 / 8),
                 upper = cr_attributes_real(e->attributes, "upper", 1.0 / 3);
    return cr_yield(e, cr_with_real(e, CR_EMIT(e, leaky_relu, e->in[0]), "negative_slope", (lower + upper) / 2));
}

static cr_status expand_soft_relu(cr_expansion *e)
{
    const double bound = cr_attributes_real(e->attributes, "threshold", 40);
    return cr_yield(e, CR_EMIT(e, softplus, cr_emit_clip(e, e->in[0], -bound, bound)));
}

static cr_status expand_logit(cr_expansion *e)
{
    const double margin = cr_attributes_real(e->attributes, "eps", 1e-6);
    cr_value *chance = margin == 0 ? e->in[0] : cr_emit_clip(e, e->in[0], margin, 1 - margin);
    return cr_yield(e, CR_EMIT(e, log, CR_EMIT(e, divide, chance, cr_emit_scale(e, chance, -1, 1))));
}

static cr_status expand_lerp(cr_expansion *e)
{
    cr_value *way = CR_EMIT(e, subtract, e->in[1], e->in[0]);
    return cr_yield(e, CR_EMIT(e, add, e->in[0], CR_EMIT(e, multiply, way, e->in[2])));
}

static cr_status expand_rms_norm(cr_expansion *e)
{
    const int64_t count = CR_MAX(cr_attributes_list(e->attributes, "normalized_shape")->count, 1);
    CR_REFUSE_UNLESS(e, count <= CR_MAX_RANK, "normalized_shape is over the limit of %d axes", CR_MAX_RANK);
    int64_t axes[CR_MAX_RANK];
    for (int64_t i = 0; i < count; i++)
        axes[i] = i - count;
    cr_value *squares = CR_EMIT(e, square, e->in[0]);
    cr_value *mean = cr_emit_reduction(e, &cr_op_mean, squares, cr_value_new_ints(e->graph, axes, count), true);
    cr_value *inverse =
        CR_EMIT(e, rsqrt, cr_emit_scale(e, mean, 1, cr_attributes_real(e->attributes, "epsilon", 1e-5)));
    cr_value *normalized = CR_EMIT(e, multiply, e->in[0], inverse);
    return cr_yield(e, e->in[1] ? CR_EMIT(e, multiply, normalized, e->in[1]) : normalized);
}

static cr_value *emit_direction(cr_expansion *e, cr_value *vector)
{
    cr_value *length = cr_emit_reduction(e, &cr_op_p_norm, vector, NULL, false);
    return CR_EMIT(e, divide, vector, cr_emit_scale(e, length, 1, cr_attributes_real(e->attributes, "eps", 1e-12)));
}

/* The weight over its largest singular value, which power iteration finds from the vectors u and v. */
static cr_status expand_spectral_norm(cr_expansion *e)
{
    enum { MOST_ITERATIONS = 100 };
    const int rank = e->in[0]->shape.rank;
    const int64_t dim = cr_attributes_int(e->attributes, "dim", 0),
                  iterations = cr_attributes_int(e->attributes, "power_iters", 1);
    CR_REFUSE_UNLESS(e, rank >= 2 && dim >= 0 && dim < rank, "dim %" PRId64 " is outside rank %d", dim, rank);
    CR_REFUSE_UNLESS(e, iterations <= MOST_ITERATIONS, "power_iters is over the limit of %d", MOST_ITERATIONS);
    cr_perm dim_first = {rank, {dim}};
    for (int i = 1; i < rank; i++)
        dim_first.from[i] = i <= dim ? i - 1 : i;
    cr_value *matrix = cr_emit_flatten(e, cr_emit_transpose(e, e->in[0], dim_first), 1, -1), *u = e->in[1],
             *v = e->in[2];
    for (int64_t i = 0; i < iterations; i++) {
        v = emit_direction(e, CR_EMIT(e, matmul, u, matrix));
        u = emit_direction(e, CR_EMIT(e, matmul, matrix, v));
    }
    return cr_yield(e, CR_EMIT(e, divide, e->in[0], CR_EMIT(e, matmul, CR_EMIT(e, matmul, u, matrix), v)));
}

const cr_op cr_op_swiglu = {
    .name = "swiglu",
    .inputs = {{"x", .type = CR_REALS}, {"y", .type = CR_REALS, .optional = true}},
    .outputs = 1,
    .expand = expand_swiglu,
};

const cr_op cr_op_rrelu = {
    .name = "rrelu",
    .inputs = {{"x", .type = CR_REALS}},
    .outputs = 1,
    .honours = "lower upper is_test=1",
    .expand = expand_rrelu,
};

const cr_op cr_op_soft_relu = {
    .name = "soft_relu",
    .inputs = {{"x", .type = CR_REALS}},
    .outputs = 1,
    .honours = "threshold",
    .internal = true,
    .expand = expand_soft_relu,
};

const cr_op cr_op_logit = {
    .name = "logit",
    .inputs = {{"x", .type = CR_REALS}},
    .outputs = 1,
    .honours = "eps",
    .expand = expand_logit,
};

const cr_op cr_op_lerp = {
    .name = "lerp",
    .inputs = {{"x", .type = CR_REALS}, {"y", .type = CR_REALS}, {"weight", .type = CR_REALS}},
    .outputs = 1,
    .expand = expand_lerp,
};

const cr_op cr_op_rms_norm = {
    .name = "rms_norm",
    .inputs = {{"x", .type = CR_REALS}, {"scale", .type = CR_REALS, .optional = true}},
    .outputs = 1,
    .honours = "normalized_shape epsilon",
    .expand = expand_rms_norm,
};

const cr_op cr_op_spectral_norm = {
    .name = "spectral_norm",
    .inputs = {{"weight", .type = CR_REALS}, {"u", .type = CR_REALS}, {"v", .type = CR_REALS}},
    .outputs = 1,
    .honours = "dim power_iters eps",
    .expand = expand_spectral_norm,
};
