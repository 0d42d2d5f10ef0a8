/* Operators on one tensor, element by element. Each is an expression in x and up to two parameters. */
#include "ops/math/elementwise.h"

#include <float.h>

/* The source is for OpenCL too, where an integer given to a function of reals would be ambiguous. */
typedef struct {
    double (*function)(double x, double a, double b);
    const char *source;
} unary_expression;

typedef struct {
    const unary_expression *expression;
    cr_activation_kind kernel; /* CR_IDENTITY if there is none */
    const char *a_name, *b_name;
    double a, b; /* defaults */
    bool gives_bool;
} unary_rule;

typedef struct {
    double a, b;
} unary_parameters;

static double logistic(double x)
{
    return 1 / (1 + exp(-x));
}

static double bounded(double x, double low, double high)
{
    return x < low ? low : x > high ? high : x;
}

#define EXPRESSION_AS(name, convert, expression)                                                                       \
    static double name##_function(double x, double a, double b)                                                        \
    {                                                                                                                  \
        (void)a, (void)b;                                                                                              \
        return convert(expression);                                                                                    \
    }                                                                                                                  \
    static const unary_expression name##_expression = {name##_function, #expression};
#define EXPRESSION(name, expression) EXPRESSION_AS(name, (double), expression)
EXPRESSION(clip, bounded(x, a, b))
EXPRESSION(relu, x > 0 ? x : 0)
EXPRESSION(scale, (a * x) + b)
EXPRESSION(leaky_relu, x < 0 ? a * x : x)
EXPRESSION(elu, x > 0 ? x : a * expm1(x))
EXPRESSION(selu, b *(x > 0 ? x : a * expm1(x)))
EXPRESSION(celu, x > 0 ? x : a * expm1(x / a))
EXPRESSION(gelu, x *(a != 0 ? logistic(1.5957691216057308 * (x + 0.044715 * x * x * x)) : (1 + erf(x / sqrt(2.0))) / 2))
EXPRESSION(sigmoid, logistic(x))
EXPRESSION(logsigmoid, fmin(x, 0.0f) - log1p(exp(-fabs(x))))
EXPRESSION(hardsigmoid, bounded((a * x) + b, 0, 1))
EXPRESSION(hardswish, x *bounded(x + 3, 0, 6) / 6)
EXPRESSION(silu, x *logistic(x))
EXPRESSION(mish, x *tanh(x > a ? x : log1p(exp(x))))
EXPRESSION(softplus, (a * x) > b ? x : log1p(exp(a * x)) / a)
EXPRESSION(softsign, x / (1 + fabs(x)))
EXPRESSION(softshrink, x > a ? x - a : x < -a ? x + a : 0)
EXPRESSION(hardshrink, fabs(x) > a ? x : 0)
EXPRESSION(tanh_shrink, x - tanh(x))
EXPRESSION(thresholded_relu, x > a ? x : b)
EXPRESSION(stanh, b *tanh(a *x))
EXPRESSION(tanh, tanh(x))
EXPRESSION(abs, fabs(x))
EXPRESSION(sign, x > 0 ? 1 : x < 0 ? -1 : x)
EXPRESSION(floor, floor(x))
EXPRESSION(ceil, ceil(x))
EXPRESSION(round, a == 0 && b != 0 ? round(x) : rint(x * pow(10.0f, a)) / pow(10.0f, a))
EXPRESSION(trunc, trunc(x))
EXPRESSION(sqrt, sqrt(x))
EXPRESSION(rsqrt, 1 / sqrt(x))
EXPRESSION(square, x *x)
EXPRESSION(reciprocal, 1 / x)
EXPRESSION(pow, a == 2 ? x * x : pow(x, a))
EXPRESSION(exp, exp(x))
EXPRESSION(expm1, expm1(x))
EXPRESSION(log, log(x))
EXPRESSION(log2, log2(x))
EXPRESSION(log10, log10(x))
EXPRESSION(log1p, log1p(x))
EXPRESSION(erf, erf(x))
EXPRESSION(sin, sin(x))
EXPRESSION(cos, cos(x))
EXPRESSION(tan, tan(x))
EXPRESSION(asin, asin(x))
EXPRESSION(acos, acos(x))
EXPRESSION(atan, atan(x))
EXPRESSION(sinh, sinh(x))
EXPRESSION(cosh, cosh(x))
EXPRESSION(asinh, asinh(x))
EXPRESSION(acosh, acosh(x))
EXPRESSION(atanh, atanh(x))
EXPRESSION(isnan, isnan(x) != 0)
EXPRESSION(isinf, isinf(x) != 0)
EXPRESSION(isfinite, isfinite(x) != 0)
EXPRESSION_AS(logical_not, cr_truth_as_real, x == 0)
EXPRESSION_AS(truth, cr_truth_as_real, x != 0)

/* Parameters come from the inputs after x where the operator has them, else from attributes. */
static unary_parameters read_parameters(const cr_node *node, const cr_tensor *first, const cr_tensor *second)
{
    const unary_rule *rule = node->op->rule;
    const cr_attributes *attributes = &node->attributes;
    const bool has_a = rule->a_name && *rule->a_name, has_b = rule->b_name && *rule->b_name;
    return (unary_parameters){
        cr_scalar_real(first, has_a ? cr_attributes_real(attributes, rule->a_name, rule->a) : rule->a),
        cr_scalar_real(second, has_b ? cr_attributes_real(attributes, rule->b_name, rule->b) : rule->b)};
}

static unary_parameters call_parameters(const cr_call *call)
{
    return read_parameters(call->node, call->in_count > 1 ? call->in[1] : NULL,
                           call->in_count > 2 ? call->in[2] : NULL);
}

static bool adds_bias_first(const cr_node *node)
{
    return !cr_attributes_int(&node->attributes, "bias_after_scale", 1);
}

static cr_activation as_activation(const cr_node *node, unary_parameters p)
{
    cr_activation_kind kind = ((const unary_rule *)node->op->rule)->kernel;
    if (kind == CR_GELU && p.a != 0)
        kind = CR_GELU_TANH;
    if (kind == CR_MISH && p.a < 10) /* from there on, the threshold changes no float */
        kind = CR_IDENTITY;
    return (cr_activation){kind, (float)p.a, (float)(kind == CR_LINEAR && adds_bias_first(node) ? p.a * p.b : p.b)};
}

static cr_status unary_infer(cr_call *call)
{
    const unary_rule *rule = call->node->op->rule;
    return cr_output(call, 0, rule->gives_bool ? CORACLE_BOOL : call->in[0]->dtype, &call->in[0]->shape);
}

/* Paddle gives float32 for the logarithm of an integer, and the like. */
static cr_status real_infer(cr_call *call)
{
    return cr_output(call, 0, cr_is_real(call->in[0]->dtype) ? call->in[0]->dtype : CORACLE_FLOAT32,
                     &call->in[0]->shape);
}

static bool squares(const unary_rule *rule, unary_parameters p)
{
    return rule->expression == &square_expression || (rule->expression == &pow_expression && p.a == 2);
}

static cr_status unary_reference(cr_call *call)
{
    const unary_rule *rule = call->node->op->rule;
    const cr_tensor *x = call->in[0], *out = call->out[0];
    unary_parameters p = call_parameters(call);
    if (rule->kernel == CR_LINEAR && !cr_is_real(x->dtype)) { /* exact, and with the parameters cut to integers */
        uint64_t a = (uint64_t)cr_truncate(p.a), b = (uint64_t)cr_truncate(p.b) * (adds_bias_first(call->node) ? a : 1);
        for (int64_t i = 0; i < x->count; i++)
            cr_set_int(out, i, (int64_t)(a * (uint64_t)cr_get_int(x, i) + b));
        return CORACLE_OK;
    }
    if (squares(rule, p) && !cr_is_real(x->dtype)) { /* exact, and wrapping around */
        for (int64_t i = 0; i < x->count; i++)
            cr_set_int(out, i, (int64_t)((uint64_t)cr_get_int(x, i) * (uint64_t)cr_get_int(x, i)));
        return CORACLE_OK;
    }
    if (rule->kernel == CR_LINEAR && adds_bias_first(call->node))
        p.b *= p.a;
    for (int64_t i = 0; i < x->count; i++) {
        double before = cr_get_real(x, i), after = rule->expression->function(before, p.a, p.b);
        if (after == before && !cr_is_real(x->dtype)) /* keeps the low bits of a large int64 */
            cr_convert_element(out, i, x, i);
        else
            cr_set_real(out, i, after);
    }
    return CORACLE_OK;
}

typedef struct {
    const cr_call *call;
    cr_activation activation;
} activation_job;

static void activate_range(void *context, int64_t first, int64_t end, int thread)
{
    (void)thread;
    const activation_job *job = context;
    const cr_call *call = job->call;
    call->context->kernels->activate((float *)call->out[0]->data + first, (const float *)call->in[0]->data + first,
                                     end - first, job->activation);
}

static cr_status unary_optimized(cr_call *call)
{
    activation_job job = {call, as_activation(call->node, call_parameters(call))};
    if (job.activation.kind == CR_IDENTITY || call->in[0]->dtype != CORACLE_FLOAT32)
        return unary_reference(call);
    cr_parallel(call, call->in[0]->count, 1, activate_range, &job);
    return CORACLE_OK;
}

static bool cast_element_rule(const cr_node *node, cr_element_rule *rule)
{
    const cr_dtype made = cr_attributes_dtype(&node->attributes, "dtype", CORACLE_UNKNOWN_DTYPE);
    if (made == CORACLE_BOOL)
        *rule = (cr_element_rule){1, truth_expression.source, .unary = truth_expression.function};
    else if (made == CORACLE_FLOAT32)
        *rule = (cr_element_rule){1, "x", .activation = {CR_LINEAR, 1, -0.0f}};
    return made == CORACLE_BOOL || made == CORACLE_FLOAT32;
}

bool cr_unary_element_rule(const cr_node *node, cr_element_rule *rule)
{
    if (cr_is(node, &cr_op_cast))
        return cast_element_rule(node, rule);
    if (!node || node->op->optimized != unary_optimized)
        return false;
    const cr_tensor *parameters[2] = {NULL, NULL};
    for (int i = 1; i < node->input_count; i++) {
        const cr_value *input = node->inputs[i];
        if (input && !(input->constant && input->constant->owned.tensor.data))
            return false;
        parameters[i - 1] = input ? &input->constant->owned.tensor : NULL;
    }
    const unary_rule *own = node->op->rule;
    const unary_parameters p = read_parameters(node, parameters[0], parameters[1]);
    *rule = (cr_element_rule){.arity = 1,
                              .source = own->expression->source,
                              .a = p.a,
                              .b = own->kernel == CR_LINEAR && adds_bias_first(node) ? p.a * p.b : p.b,
                              .unary = own->expression->function,
                              .activation = as_activation(node, p),
                              .has_arithmetic = squares(own, p),
                              .arithmetic = CR_MULTIPLY};
    return true;
}

bool cr_node_activation(const cr_node *node, cr_activation *activation)
{
    cr_element_rule rule;
    if (cr_is(node, &cr_op_cast) || !cr_unary_element_rule(node, &rule))
        return false;
    *activation = rule.activation;
    return activation->kind != CR_IDENTITY;
}

static cr_status cast_infer(cr_call *call)
{
    return cr_output(call, 0, cr_attributes_dtype(call->attributes, "dtype", CORACLE_UNKNOWN_DTYPE),
                     &call->in[0]->shape);
}

static cr_status cast_reference(cr_call *call)
{
    const cr_tensor *x = call->in[0], *out = call->out[0];
    if (x->dtype == out->dtype)
        cr_copy_elements(out, 0, x, 0, x->count);
    else
        cr_convert_elements(out, 0, x, 0, x->count);
    return CORACLE_OK;
}

static cr_status bitwise_not_reference(cr_call *call)
{
    const cr_tensor *x = call->in[0];
    CR_REQUIRE(call, !cr_is_real(x->dtype), "the input must be an integer or bool");
    for (int64_t i = 0; i < x->count; i++)
        cr_set_int(call->out[0], i, x->dtype == CORACLE_BOOL ? !cr_get_int(x, i) : ~cr_get_int(x, i));
    return CORACLE_OK;
}

/* At inference it only scales, and only in the older of its two modes. */
static cr_status dropout_reference(cr_call *call)
{
    int upscaled_in_training;
    CR_TRY(cr_choice(call, "mode", &upscaled_in_training));
    double factor = upscaled_in_training ? 1 : 1 - cr_scalar_real(call->in[2], 0.5);
    for (int64_t i = 0; i < call->in[0]->count; i++)
        cr_set_real(call->out[0], i, cr_get_real(call->in[0], i) * factor);
    return CORACLE_OK;
}

/* The arguments after the shape rule are those of a unary_rule. */
#define UNARY_FIELDS(shape_rule, ...)                                                                                  \
    .outputs = 1, .elementwise = true, .in_place = true, .infer = shape_rule, .reference = unary_reference,            \
    .optimized = unary_optimized, .rule = &(const unary_rule)                                                          \
    {                                                                                                                  \
        .expression = &__VA_ARGS__                                                                                     \
    }
#define UNARY(op, ...)                                                                                                 \
    const cr_op cr_op_##op = {#op, {{"x", .type = CR_ANY_TYPE}}, UNARY_FIELDS(unary_infer, __VA_ARGS__)}
#define REAL(op, ...)                                                                                                  \
    const cr_op cr_op_##op = {#op, {{"x", .type = CR_ANY_TYPE}}, UNARY_FIELDS(real_infer, __VA_ARGS__)}
/* With parameters a and b, from the attributes of these names. "" is none. */
#define PARAMETRIC(op, a_attribute, b_attribute, ...)                                                                  \
    const cr_op cr_op_##op = {#op,                                                                                     \
                              {{"x", .type = CR_ANY_TYPE}},                                                            \
                              .honours = a_attribute " " b_attribute,                                                  \
                              UNARY_FIELDS(unary_infer, __VA_ARGS__, .a_name = a_attribute, .b_name = b_attribute)}

UNARY(relu, relu_expression, .kernel = CR_RELU);
UNARY(relu6, clip_expression, CR_CLAMP, .b = 6);
PARAMETRIC(hardtanh, "t_min", "t_max", clip_expression, CR_CLAMP, .b = 24);
PARAMETRIC(leaky_relu, "negative_slope", "", leaky_relu_expression, CR_LEAKY, .a = 0.02);
PARAMETRIC(elu, "alpha", "", elu_expression, .a = 1);
PARAMETRIC(selu, "alpha", "scale", selu_expression, .a = 1.6732632423543772, .b = 1.0507009873554805);
PARAMETRIC(celu, "alpha", "", celu_expression, .a = 1);
PARAMETRIC(gelu, "approximate", "", gelu_expression, CR_GELU);
REAL(sigmoid, sigmoid_expression, CR_SIGMOID);
UNARY(logsigmoid, logsigmoid_expression);
PARAMETRIC(hardsigmoid, "slope", "offset", hardsigmoid_expression, CR_HARDSIGMOID, .a = 0.2, .b = 0.5);
UNARY(hardswish, hardswish_expression, CR_HARDSWISH);
UNARY(swish, silu_expression, CR_SILU);
UNARY(silu, silu_expression, CR_SILU);
PARAMETRIC(mish, "lambda", "", mish_expression, CR_MISH, .a = 20);
PARAMETRIC(softplus, "beta", "threshold", softplus_expression, .a = 1, .b = 20);
UNARY(softsign, softsign_expression);
PARAMETRIC(softshrink, "threshold", "", softshrink_expression, .a = 0.5);
PARAMETRIC(hardshrink, "threshold", "", hardshrink_expression, .a = 0.5);
UNARY(tanh_shrink, tanh_shrink_expression);
PARAMETRIC(thresholded_relu, "threshold", "value", thresholded_relu_expression, .a = 1);
PARAMETRIC(stanh, "scale_a", "scale_b", stanh_expression, .a = 0.67, .b = 1.7159);
REAL(tanh, tanh_expression, CR_TANH);

const cr_op cr_op_scale = {
    .name = "scale",
    .inputs = {{"x", .type = CR_ANY_TYPE}, {"scale", .type = CR_ANY_TYPE, .optional = true, .or_attribute = true}},
    .honours = "bias bias_after_scale",
    UNARY_FIELDS(unary_infer, scale_expression, CR_LINEAR, .b_name = "bias", .a = 1),
};

const cr_op cr_op_clip = {
    .name = "clip",
    .inputs = {{"x", .type = CR_ANY_TYPE},
               {"min", .type = CR_ANY_TYPE, .optional = true, .or_attribute = true},
               {"max", .type = CR_ANY_TYPE, .optional = true, .or_attribute = true}},
    UNARY_FIELDS(unary_infer, clip_expression, CR_CLAMP, .a = -FLT_MAX, .b = FLT_MAX),
};

const cr_op cr_op_pow = {
    .name = "pow",
    .inputs = {{"x", .type = CR_ANY_TYPE}, {"y", .type = CR_ANY_TYPE, .optional = true, .or_attribute = true}},
    UNARY_FIELDS(unary_infer, pow_expression, .a = 1),
};

UNARY(abs, abs_expression, CR_ABS);
UNARY(sign, sign_expression);
UNARY(floor, floor_expression);
UNARY(ceil, ceil_expression);
PARAMETRIC(round, "decimals", "half_away_from_zero", round_expression);
UNARY(trunc, trunc_expression);
UNARY(square, square_expression);
REAL(sqrt, sqrt_expression, CR_SQRT);
REAL(rsqrt, rsqrt_expression);
REAL(reciprocal, reciprocal_expression);
REAL(exp, exp_expression, CR_EXP);
REAL(expm1, expm1_expression);
REAL(log, log_expression, CR_LOG);
REAL(log2, log2_expression);
REAL(log10, log10_expression);
REAL(log1p, log1p_expression);
REAL(erf, erf_expression);
REAL(sin, sin_expression);
REAL(cos, cos_expression);
REAL(tan, tan_expression);
REAL(asin, asin_expression);
REAL(acos, acos_expression);
REAL(atan, atan_expression);
REAL(sinh, sinh_expression);
REAL(cosh, cosh_expression);
REAL(asinh, asinh_expression);
REAL(acosh, acosh_expression);
REAL(atanh, atanh_expression);
UNARY(isnan, isnan_expression, .gives_bool = true);
UNARY(isinf, isinf_expression, .gives_bool = true);
UNARY(isfinite, isfinite_expression, .gives_bool = true);
UNARY(logical_not, logical_not_expression, .gives_bool = true);

const cr_op cr_op_bitwise_not = {
    .name = "bitwise_not",
    .inputs = {{"x", .type = CR_ANY_TYPE}},
    .outputs = 1,
    .elementwise = true,
    .in_place = true,
    .infer = cr_infer_same,
    .reference = bitwise_not_reference,
};

const cr_op cr_op_cast = {
    .name = "cast",
    .inputs = {{"x", .type = CR_ANY_TYPE}},
    .outputs = 1,
    .honours = "dtype",
    .elementwise = true,
    .in_place = true,
    .infer = cast_infer,
    .reference = cast_reference,
};

const cr_op cr_op_dropout = {
    .name = "dropout",
    .inputs = {{"x", .type = CR_REALS},
               {"seed_tensor", .type = CR_IGNORED},
               {"p", .type = CR_ANY_TYPE, .optional = true, .or_attribute = true}},
    .outputs = 1,
    .honours = "mode=downgrade_in_infer|upscale_in_train",
    .ignores = "seed fix_seed",
    .elementwise = true,
    .in_place = true,
    .infer = cr_infer_same,
    .reference = dropout_reference,
};
