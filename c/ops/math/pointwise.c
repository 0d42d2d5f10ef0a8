/* Functions of one or two float32 tensors, element by element, that only the CPU computes: special functions, and the
 * terms of losses. */
#include "ops/expansion.h"
#include "ops/math/elementwise.h"
#include "ops/math/special_functions.h"

typedef struct {
    double (*function)(float x, float y, double a); /* with one input, y is x */
    const char *a_name;
    double a; /* its default */
} pointwise_rule;

#define POINTWISE_FUNCTION(name, expression)                                                                           \
    static double name##_point(float x, float y, double a)                                                             \
    {                                                                                                                  \
        (void)y, (void)a;                                                                                              \
        return expression;                                                                                             \
    }

// clang-format off
POINTWISE_FUNCTION(lgamma, cr_log_gamma(x))
POINTWISE_FUNCTION(digamma, cr_polygamma(0, x))
POINTWISE_FUNCTION(polygamma, a >= 0 && a <= 170 ? cr_polygamma((int)a, x) : NAN)
POINTWISE_FUNCTION(gammaincc, cr_upper_gamma(x, y))
POINTWISE_FUNCTION(erfinv, cr_inverse_erf(x))
POINTWISE_FUNCTION(i0, cr_bessel_i(0, x, false))
POINTWISE_FUNCTION(i0e, cr_bessel_i(0, x, true))
POINTWISE_FUNCTION(i1, cr_bessel_i(1, x, false))
POINTWISE_FUNCTION(i1e, cr_bessel_i(1, x, true))
POINTWISE_FUNCTION(nextafter, nextafterf(x, y))
POINTWISE_FUNCTION(bce_loss, (y - 1) * fmaxf(logf(1 - x), -100) - y * fmaxf(logf(x), -100))
POINTWISE_FUNCTION(huber_loss, fabsf(y - x) <= a ? 0.5 * (y - x) * (y - x) : a * (fabsf(y - x) - 0.5 * a))
POINTWISE_FUNCTION(kldiv_loss, a != 0 ? expf(y) * (y - x) : y > 0 ? y * (logf(y) - x) : 0)
POINTWISE_FUNCTION(sigmoid_cross_entropy, y == a ? 0 : fmaxf(x, 0) - x * y + logf(1 + expf(-fabsf(x))))
// clang-format on

static cr_status pointwise_infer(cr_call *call)
{
    return cr_infer_broadcast(call, CORACLE_FLOAT32);
}

static void pointwise_range(void *context, int64_t first, int64_t end, int thread)
{
    (void)thread;
    const cr_call *call = context;
    const pointwise_rule *rule = call->node->op->rule;
    const double a = rule->a_name ? cr_real(call, rule->a_name, rule->a) : 0;
    const int last = call->in_count - 1;
    const float *x = call->in[0]->data, *y = call->in[last]->data;
    float *out = call->out[0]->data;
    cr_walk walk = cr_broadcast_walk(call, call->in_count);
    cr_walk_restrict(&walk, first / walk.length, walk.rows_left);
    for (int64_t i = first % walk.length; first < end; i = 0, cr_walk_next(&walk))
        for (; i < walk.length && first < end; i++)
            out[first++] =
                (float)rule->function(x[walk.at[0] + i * walk.stride[0]], y[walk.at[last] + i * walk.stride[last]], a);
}

static cr_status pointwise_reference(cr_call *call)
{
    cr_parallel(call, call->out[0]->count, 50, pointwise_range, call);
    return CORACLE_OK;
}

static cr_status expand_kldiv_loss(cr_expansion *e)
{
    const char *reduction = cr_attributes_text(e->attributes, "reduction", "mean");
    if (cr_equal(reduction, "none"))
        return CORACLE_OK;
    cr_value *terms = cr_with_own_attributes(e, CR_EMIT(e, kldiv_loss, e->in[0], e->in[1]));
    if (cr_equal(reduction, "batchmean"))
        terms = cr_emit_reduction(e, &cr_op_mean, terms, CR_INTS(e, 0), false);
    return cr_yield(e,
                    cr_emit_reduction(e, cr_equal(reduction, "mean") ? &cr_op_mean : &cr_op_sum, terms, NULL, false));
}

/* The weight is on the term softplus(-x). Paddle 2 has it on softplus(-|x|). */
static cr_status expand_weighted_cross_entropy(cr_expansion *e)
{
    cr_value *terms = cr_with_own_attributes(e, CR_EMIT(e, sigmoid_cross_entropy, e->in[0], e->in[1]));
    if (!e->in[2])
        return cr_yield(e, terms);
    cr_value *x = cr_attributes_int(e->attributes, "weighs_magnitude", 0) ? CR_EMIT(e, abs, e->in[0]) : e->in[0];
    cr_value *more =
        CR_EMIT(e, multiply, CR_EMIT(e, softplus, cr_emit_scale(e, x, -1, 0)), cr_emit_scale(e, e->in[2], 1, -1));
    cr_value *ignored = cr_value_new_real(e->graph, cr_attributes_real(e->attributes, "ignore_index", -100));
    cr_value *weighted = CR_EMIT(e, add, terms, more);
    return cr_yield(
        e, CR_EMIT(e, masked_fill, weighted, CR_EMIT(e, equal, e->in[1], ignored), cr_value_new_real(e->graph, 0)));
}

#define POINTWISE_FIELDS(op, ...)                                                                                      \
    .name = #op, .outputs = 1, .infer = pointwise_infer, .reference = pointwise_reference,                             \
    .rule = &(const pointwise_rule)                                                                                    \
    {                                                                                                                  \
        op##_point, __VA_ARGS__                                                                                        \
    }
#define OF_ONE(op, a_name)                                                                                             \
    const cr_op cr_op_##op = {.inputs = {{"x", .type = CR_FLOAT32}}, .honours = a_name, POINTWISE_FIELDS(op, a_name, 0)}
#define TWO_INPUTS .inputs = {{"x", .type = CR_FLOAT32}, {"y", .type = CR_FLOAT32}}
#define OF_TWO(op, a_name) const cr_op cr_op_##op = {TWO_INPUTS, .honours = a_name, POINTWISE_FIELDS(op, a_name, 0)}

OF_ONE(lgamma, NULL);
OF_ONE(digamma, NULL);
OF_ONE(polygamma, "n");
OF_ONE(erfinv, NULL);
OF_ONE(i0, NULL);
OF_ONE(i0e, NULL);
OF_ONE(i1, NULL);
OF_ONE(i1e, NULL);
OF_TWO(gammaincc, NULL);
OF_TWO(nextafter, NULL);
OF_TWO(bce_loss, NULL);
OF_TWO(huber_loss, "delta");

const cr_op cr_op_kldiv_loss = {
    TWO_INPUTS,
    .honours = "log_target reduction=none|mean|sum|batchmean",
    .expand = expand_kldiv_loss,
    POINTWISE_FIELDS(kldiv_loss, "log_target", 0),
};

const cr_op cr_op_sigmoid_cross_entropy = {
    TWO_INPUTS,
    .internal = true,
    POINTWISE_FIELDS(sigmoid_cross_entropy, "ignore_index", -100),
};

const cr_op cr_op_sigmoid_cross_entropy_with_logits = {
    .name = "sigmoid_cross_entropy_with_logits",
    .inputs = {{"x", .type = CR_FLOAT32},
               {"label", .type = CR_FLOAT32},
               {"pos_weight", .type = CR_FLOAT32, .optional = true}},
    .outputs = 1,
    .honours = "ignore_index",
    .expand = expand_weighted_cross_entropy,
};
