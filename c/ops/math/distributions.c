/* Samples from distributions whose parameters are tensors. The numbers are not Paddle's, but their distributions are.
 */
#include "ops/expansion.h"
#include "ops/math/twister.h"

/* Above 0, so that it has a logarithm. */
static double positive_fraction(cr_twister *t)
{
    return 1 - cr_twister_fraction(t);
}

static double draw_normal(cr_twister *t)
{
    const double radius = sqrt(-2 * log(positive_fraction(t)));
    return radius * cos(6.283185307179586 * cr_twister_fraction(t));
}

/* The method of Marsaglia and Tsang. */
static double draw_gamma(cr_twister *t, double shape)
{
    if (!(shape > 0) || isinf(shape))
        return shape >= 0 ? shape : NAN;
    if (shape < 1) {
        const double larger = draw_gamma(t, shape + 1);
        return larger * pow(positive_fraction(t), 1 / shape);
    }
    const double d = shape - 1.0 / 3, c = 1 / sqrt(9 * d);
    for (;;) {
        const double x = draw_normal(t), root = 1 + c * x, v = root * root * root, u = positive_fraction(t);
        if (v > 0 && (u < 1 - 0.0331 * x * x * x * x || log(u) < x * x / 2 + d * (1 - v + log(v))))
            return d * v;
    }
}

enum { FEW_EVENTS = 32 };

/* The middle one of many uniform trials has a beta distribution, and settles half of them (Knuth, section 3.4.1). */
static double draw_binomial(cr_twister *t, double trials, double chance)
{
    double successes = 0;
    while (trials > FEW_EVENTS && isfinite(trials)) {
        const double lower = floor(trials / 2) + 1, upper = trials + 1 - lower;
        const double below = draw_gamma(t, lower), middle = below / (below + draw_gamma(t, upper));
        if (middle >= chance) {
            trials = lower - 1;
            chance /= middle;
        } else {
            successes += lower;
            trials = upper - 1;
            chance = (chance - middle) / (1 - middle);
        }
    }
    for (int i = 0; i < FEW_EVENTS && i < trials; i++)
        successes += cr_twister_fraction(t) < chance;
    return successes;
}

/* Likewise the time of a late arrival has a gamma distribution. */
static double draw_poisson(cr_twister *t, double mean)
{
    if (!isfinite(mean))
        return mean;
    double arrivals = 0;
    while (mean > FEW_EVENTS) {
        const double many = floor(mean * 7 / 8), time = draw_gamma(t, many);
        if (time >= mean)
            return arrivals + draw_binomial(t, many - 1, mean / time);
        arrivals += many;
        mean -= time;
    }
    const double least = exp(-mean);
    for (double product = cr_twister_fraction(t); product >= least; arrivals++) /* NOLINT(*FloatLoopCounter) */
        product *= cr_twister_fraction(t);
    return arrivals;
}

static cr_status draw_each_infer(cr_call *call)
{
    if (call->in_count == 1)
        return cr_infer_same(call);
    CR_REQUIRE(call, cr_shape_equal(&call->in[0]->shape, &call->in[1]->shape), "the shapes differ");
    return cr_output(call, 0, CORACLE_INT64, &call->in[0]->shape);
}

static cr_status draw_each_reference(cr_call *call)
{
    cr_twister t;
    cr_twister_start(&t, call);
    for (int64_t i = 0; i < call->out[0]->count; i++) {
        const double parameter = cr_get_real(call->in[0], i);
        double drawn;
        if (cr_is(call->node, &cr_op_bernoulli))
            drawn = cr_twister_fraction(&t) < parameter;
        else if (cr_is(call->node, &cr_op_poisson))
            drawn = draw_poisson(&t, parameter);
        else if (cr_is(call->node, &cr_op_binomial))
            drawn = draw_binomial(&t, parameter, cr_get_real(call->in[1], i));
        else
            drawn = draw_gamma(&t, parameter);
        cr_set_real(call->out[0], i, drawn);
    }
    return CORACLE_OK;
}

static cr_status multinomial_infer(cr_call *call)
{
    cr_shape shape = call->in[0]->shape;
    CR_REQUIRE(call, shape.rank == 1 || shape.rank == 2, "the input must have rank 1 or 2");
    shape.dims[shape.rank - 1] = cr_scalar_int(call->in[1], 1);
    return cr_output(call, 0, CORACLE_INT64, &shape);
}

/* The weights are the leaves of a tree of sums, in which node i has the children 2i and 2i + 1. A draw walks down it.
 */
static int64_t draw_leaf(cr_twister *t, const double *sums, int64_t leaves)
{
    double target = cr_twister_fraction(t) * sums[1];
    int64_t node = 1;
    while (node < leaves) {
        const bool right = target >= sums[2 * node] && sums[2 * node + 1] > 0;
        target -= right ? sums[2 * node] : 0;
        node = 2 * node + right;
    }
    return node;
}

static cr_status multinomial_reference(cr_call *call)
{
    const int64_t classes = cr_last_dim(call->in[0]), samples = cr_last_dim(call->out[0]);
    const bool replaces = cr_flag(call, "replacement", false);
    double *sums;
    CR_TRY(cr_scratch(call, 2 * classes + 2, sizeof *sums, &sums));
    cr_twister t;
    cr_twister_start(&t, call);
    int64_t *out = call->out[0]->data;
    for (int64_t row = 0; row < call->out[0]->count / samples; row++) {
        sums[1] = 0;
        for (int64_t i = 0; i < classes; i++) {
            const double weight = sums[classes + i] = cr_get_real(call->in[0], row * classes + i);
            CR_REQUIRE(call, weight >= 0 && weight < INFINITY, "row %" PRId64 " has the weight %g", row, weight);
        }
        for (int64_t node = classes - 1; node >= 1; node--)
            sums[node] = sums[2 * node] + sums[2 * node + 1];
        for (int64_t i = 0; i < samples; i++) {
            CR_REQUIRE(call, sums[1] > 0, "row %" PRId64 " has only %" PRId64 " weights above 0", row, i);
            int64_t node = draw_leaf(&t, sums, classes);
            *out++ = node - classes;
            if (replaces)
                continue;
            for (sums[node] = 0; (node /= 2) >= 1;)
                sums[node] = sums[2 * node] + sums[2 * node + 1];
        }
    }
    return CORACLE_OK;
}

static cr_status randperm_infer(cr_call *call)
{
    return cr_output(call, 0, cr_attributes_dtype(call->attributes, "dtype", CORACLE_INT64),
                     &CR_SHAPE(cr_int(call, "n", 0)));
}

static cr_status randperm_reference(cr_call *call)
{
    const cr_tensor out = *call->out[0];
    cr_twister t;
    cr_twister_start(&t, call);
    double fraction = 0;
    for (int64_t i = 0; i < out.count; i++) {
        if (i % 2 == 0 || i >= 1 << 20) /* what a small choice leaves of a fraction serves the next too */
            fraction = (double)(int64_t)(cr_twister_next(&t) >> 12) * 0x1p-52;
        const int64_t place = (int64_t)(fraction * (double)(i + 1));
        fraction = fraction * (double)(i + 1) - (double)place;
        cr_set_int(&out, i, place < i ? cr_get_int(&out, place) : i);
        cr_set_int(&out, place, i);
    }
    return CORACLE_OK;
}

/* Gumbel noise is -log(-log(uniform)). */
static cr_status expand_gumbel_softmax(cr_expansion *e)
{
    const int64_t axis = cr_attributes_int(e->attributes, "axis", -1);
    cr_value *uniform = CR_EMIT(e, uniform, CR_EMIT(e, shape64, e->in[0]), cr_value_new_real(e->graph, 1e-5),
                                cr_value_new_real(e->graph, 1));
    cr_value *exponential = cr_emit_scale(e, CR_EMIT(e, log, uniform), -1, 1e-10);
    cr_value *noisy = CR_EMIT(e, subtract, e->in[0], CR_EMIT(e, log, exponential));
    if (cr_attributes_int(e->attributes, "hard", 0)) {
        cr_value *best = cr_with_int(e, CR_EMIT(e, argmax, noisy, CR_INTS(e, axis)), "keepdims", 1);
        cr_value *marked =
            CR_EMIT(e, put_along_axis, cr_emit_filled(e, noisy, 0), best, cr_value_new_real(e->graph, 1));
        return cr_yield(e, cr_with_int(e, marked, "axis", axis));
    }
    cr_value *cooled = cr_emit_scale(e, noisy, 1 / cr_attributes_real(e->attributes, "temperature", 1), 0);
    return cr_yield(e, cr_with_int(e, CR_EMIT(e, softmax, cooled), "axis", axis));
}

const cr_op cr_op_bernoulli = {
    .name = "bernoulli",
    .inputs = {{"x", .type = CR_REALS}},
    .outputs = 1,
    .has_effect = true,
    .infer = draw_each_infer,
    .reference = draw_each_reference,
};

const cr_op cr_op_poisson = {
    .name = "poisson",
    .inputs = {{"x", .type = CR_REALS}},
    .outputs = 1,
    .has_effect = true,
    .infer = draw_each_infer,
    .reference = draw_each_reference,
};

const cr_op cr_op_standard_gamma = {
    .name = "standard_gamma",
    .inputs = {{"x", .type = CR_REALS}},
    .outputs = 1,
    .has_effect = true,
    .infer = draw_each_infer,
    .reference = draw_each_reference,
};

const cr_op cr_op_binomial = {
    .name = "binomial",
    .inputs = {{"count", .type = CR_ANY_TYPE}, {"prob", .type = CR_REALS}},
    .outputs = 1,
    .has_effect = true,
    .infer = draw_each_infer,
    .reference = draw_each_reference,
};

const cr_op cr_op_multinomial = {
    .name = "multinomial",
    .inputs = {{"x", .type = CR_REALS},
               {"num_samples", .type = CR_ANY_TYPE, .optional = true, .sizes_output = true, .or_attribute = true}},
    .outputs = 1,
    .honours = "replacement",
    .has_effect = true,
    .infer = multinomial_infer,
    .reference = multinomial_reference,
};

const cr_op cr_op_randperm = {
    .name = "randperm",
    .outputs = 1,
    .honours = "n dtype seed",
    .has_effect = true,
    .infer = randperm_infer,
    .reference = randperm_reference,
};

const cr_op cr_op_gumbel_softmax = {
    .name = "gumbel_softmax",
    .inputs = {{"x", .type = CR_FLOAT32}},
    .outputs = 1,
    .honours = "temperature hard axis",
    .expand = expand_gumbel_softmax,
};
