/* Operators on two or more tensors that broadcast against each other. */
#include "ops/math/elementwise.h"

typedef struct {
    double (*function)(double x, double y); /* NULL if only integers are allowed */
    const char *source;
} binary_expression;

typedef struct {
    const binary_expression *real;
    int64_t (*integer)(int64_t x, int64_t y); /* NULL to take integers through `real` */
    bool gives_bool, gives_real, divides;
    cr_arithmetic kernel;
} binary_rule;

/* The remainder takes the divisor's sign, and the quotient rounds down, as in Python. */
static double floored_remainder(double x, double y)
{
    double r = fmod(x, y);
    return r != 0 && (r < 0) != (y < 0) ? r + y : r;
}

static int64_t integer_remainder(int64_t x, int64_t y)
{
    int64_t r = y == -1 ? 0 : x % y;
    return r != 0 && (r < 0) != (y < 0) ? r + y : r;
}

static int64_t integer_quotient(int64_t x, int64_t y)
{
    return y == -1 ? (int64_t)(0 - (uint64_t)x) : x / y;
}

#define DEFINE_REAL_AS(name, convert, expression)                                                                      \
    static double name##_of_reals(double x, double y)                                                                  \
    {                                                                                                                  \
        return convert(expression);                                                                                    \
    }                                                                                                                  \
    static const binary_expression name##_real = {name##_of_reals, #expression};
#define DEFINE_REAL(name, expression) DEFINE_REAL_AS(name, (double), expression)
#define DEFINE_TRUTH(name, expression) DEFINE_REAL_AS(name, cr_truth_as_real, expression)
#define DEFINE_INTEGER(name, expression)                                                                               \
    static int64_t name##_integer(int64_t x, int64_t y)                                                                \
    {                                                                                                                  \
        return (int64_t)(expression);                                                                                  \
    }
#define DEFINE_BOTH(name, expression) DEFINE_REAL(name, expression) DEFINE_INTEGER(name, expression)
#define DEFINE_COMPARISON(name, expression) DEFINE_TRUTH(name, expression) DEFINE_INTEGER(name, expression)
#define DEFINE_WRAPPING(name, sign) DEFINE_REAL(name, x sign y) DEFINE_INTEGER(name, (uint64_t)x sign(uint64_t) y)

// clang-format off
DEFINE_WRAPPING(add, +)
DEFINE_WRAPPING(subtract, -)
DEFINE_WRAPPING(multiply, *)
DEFINE_REAL(divide, x / y)
DEFINE_REAL(floor_divide, y == 0 ? x / y : round((x - floored_remainder(x, y)) / y))
DEFINE_INTEGER(floor_divide, integer_quotient(x, y) - (integer_remainder(x, y) != 0 && (x < 0) != (y < 0)))
DEFINE_REAL(remainder, floored_remainder(x, y))
DEFINE_REAL(power, pow(x, y))
DEFINE_REAL(atan2, atan2(x, y))
DEFINE_REAL(copysign, copysign(x, y))
DEFINE_BOTH(heaviside, x == 0 ? y : x > 0)
DEFINE_REAL(trunc_divide, trunc(x / y))
DEFINE_REAL(fmax, fmax(x, y))
DEFINE_REAL(fmin, fmin(x, y))
DEFINE_REAL(maximum, x > y || x != x ? x : y) /* NOLINT(misc-redundant-expression): finds NaN */
DEFINE_INTEGER(maximum, x > y ? x : y)
DEFINE_REAL(minimum, x < y || x != x ? x : y) /* NOLINT(misc-redundant-expression) */
DEFINE_INTEGER(minimum, x < y ? x : y)
DEFINE_COMPARISON(equal, x == y)
DEFINE_COMPARISON(not_equal, x != y)
DEFINE_COMPARISON(less_than, x < y)
DEFINE_COMPARISON(less_equal, x <= y)
DEFINE_COMPARISON(greater_than, x > y)
DEFINE_COMPARISON(greater_equal, x >= y)
DEFINE_TRUTH(logical_and, x != 0 && y != 0)
DEFINE_TRUTH(logical_or, x != 0 || y != 0)
DEFINE_TRUTH(logical_xor, (x != 0) != (y != 0))
DEFINE_INTEGER(bitwise_and, x & y)
DEFINE_INTEGER(bitwise_or, x | y)
DEFINE_INTEGER(bitwise_xor, x ^ y)

static const binary_expression no_real = {NULL, NULL};
// clang-format on

cr_status cr_infer_broadcast(cr_call *call, cr_dtype dtype)
{
    cr_shape shape = {0};
    for (int i = 0; i < call->in_count; i++)
        CR_REQUIRE(call, cr_shape_broadcast(&shape, &call->in[i]->shape, &shape), "the shapes do not broadcast");
    return cr_output(call, 0, dtype, &shape);
}

cr_walk cr_broadcast_walk(const cr_call *call, int count)
{
    cr_view views[CR_WALK_VIEWS];
    for (int i = 0; i < count; i++)
        views[i] = cr_view_broadcast(call->in[i], &call->out[0]->shape);
    views[count] = cr_view_of(call->out[0]);
    return cr_walk_begin(&call->out[0]->shape, views, count + 1);
}

static cr_status binary_infer(cr_call *call)
{
    const binary_rule *rule = call->node->op->rule;
    cr_dtype dtype = cr_wider_dtype(call->in[0]->dtype, call->in[1]->dtype);
    CR_REQUIRE(call, rule->real->function || !cr_is_real(dtype), "the inputs must be integers or bool");
    if (rule->gives_real && !cr_is_real(dtype))
        dtype = CORACLE_FLOAT64;
    return cr_infer_broadcast(call, rule->gives_bool ? CORACLE_BOOL : dtype);
}

/* Indices and positions are int64, and decoders compute many. */
static void apply_to_int64(const cr_call *call, int64_t (*function)(int64_t x, int64_t y))
{
    const cr_tensor out = *call->out[0];
    for (cr_walk walk = cr_broadcast_walk(call, 2); walk.rows_left > 0; cr_walk_next(&walk)) {
        const int64_t *x = (const int64_t *)call->in[0]->data + walk.at[0], x_stride = walk.stride[0];
        const int64_t *y = (const int64_t *)call->in[1]->data + walk.at[1], y_stride = walk.stride[1];
        for (int64_t i = 0, to = walk.at[2]; i < walk.length; i++, to += walk.stride[2]) {
            const int64_t result = function(x[i * x_stride], y[i * y_stride]);
            if (out.dtype == CORACLE_BOOL)
                ((uint8_t *)out.data)[to] = result != 0;
            else
                ((int64_t *)out.data)[to] = result;
        }
    }
}

static cr_status binary_reference(cr_call *call)
{
    const binary_rule *rule = call->node->op->rule;
    const cr_tensor *x = call->in[0], *y = call->in[1], *out = call->out[0];
    bool on_integers = rule->integer && !cr_is_real(x->dtype) && !cr_is_real(y->dtype);
    if (on_integers && !rule->divides && x->dtype == CORACLE_INT64 && y->dtype == CORACLE_INT64) {
        apply_to_int64(call, rule->integer);
        return CORACLE_OK;
    }
    for (cr_walk walk = cr_broadcast_walk(call, 2); walk.rows_left > 0; cr_walk_next(&walk)) {
        for (int64_t i = 0; i < walk.length; i++) {
            int64_t a = walk.at[0] + i * walk.stride[0], b = walk.at[1] + i * walk.stride[1],
                    to = walk.at[2] + i * walk.stride[2];
            if (on_integers) {
                CR_REQUIRE(call, !rule->divides || cr_get_int(y, b) != 0, "integer division by zero");
                cr_set_int(out, to, rule->integer(cr_get_int(x, a), cr_get_int(y, b)));
            } else {
                cr_set_real(out, to, rule->real->function(cr_get_real(x, a), cr_get_real(y, b)));
            }
        }
    }
    return CORACLE_OK;
}

typedef struct {
    const cr_call *call;
    cr_walk walk;
} arithmetic_job;

/* Elements are numbered along the walk, so a range may begin and end inside a row. */
static void arithmetic_range(void *context, int64_t first, int64_t end, int thread)
{
    (void)thread;
    const arithmetic_job *job = context;
    const cr_call *call = job->call;
    const float *x = call->in[0]->data, *y = call->in[1]->data;
    float *out = call->out[0]->data;
    cr_arithmetic operation = ((const binary_rule *)call->node->op->rule)->kernel;
    cr_walk walk = job->walk;
    cr_walk_restrict(&walk, first / walk.length, walk.rows_left);
    for (int64_t skip = first % walk.length, count; first < end; first += count, skip = 0, cr_walk_next(&walk)) {
        count = CR_MIN(walk.length - skip, end - first);
        call->context->kernels->arithmetic(operation, out + walk.at[2] + skip, x + walk.at[0] + skip * walk.stride[0],
                                           walk.stride[0], y + walk.at[1] + skip * walk.stride[1], walk.stride[1],
                                           count);
    }
}

static cr_status binary_optimized(cr_call *call)
{
    arithmetic_job job = {call, cr_broadcast_walk(call, 2)};
    if (call->in[0]->dtype != CORACLE_FLOAT32 || call->in[1]->dtype != CORACLE_FLOAT32 || job.walk.stride[0] > 1 ||
        job.walk.stride[1] > 1 || job.walk.stride[2] > 1)
        return binary_reference(call);
    cr_parallel(call, call->out[0]->count, 1, arithmetic_range, &job);
    return CORACLE_OK;
}

bool cr_binary_element_rule(const cr_node *node, cr_element_rule *rule)
{
    const binary_rule *own = node->op->reference == binary_reference ? node->op->rule : NULL;
    *rule = (cr_element_rule){.arity = 3, .source = "x != 0 ? y : z"};
    if (own)
        *rule = (cr_element_rule){2, own->real->source, .binary = own->real->function,
                                  .has_arithmetic = node->op->optimized != NULL, .arithmetic = own->kernel};
    return own ? rule->binary != NULL : cr_is(node, &cr_op_where);
}

static cr_status where_infer(cr_call *call)
{
    return cr_infer_broadcast(call, cr_wider_dtype(call->in[1]->dtype, call->in[2]->dtype));
}

static cr_status where_reference(cr_call *call)
{
    const uint8_t *condition = call->in[0]->data;
    for (cr_walk walk = cr_broadcast_walk(call, 3); walk.rows_left > 0; cr_walk_next(&walk)) {
        for (int64_t i = 0; i < walk.length; i++) {
            int from = condition[walk.at[0] + i * walk.stride[0]] ? 1 : 2;
            cr_convert_element(call->out[0], walk.at[3] + i, call->in[from], walk.at[from] + i * walk.stride[from]);
        }
    }
    return CORACLE_OK;
}

static cr_status masked_fill_infer(cr_call *call)
{
    return cr_infer_broadcast(call, call->in[0]->dtype);
}

static cr_status masked_fill_reference(cr_call *call)
{
    const uint8_t *mask = call->in[1]->data;
    for (cr_walk walk = cr_broadcast_walk(call, 3); walk.rows_left > 0; cr_walk_next(&walk)) {
        for (int64_t i = 0; i < walk.length; i++) {
            const int from = mask[walk.at[1] + i * walk.stride[1]] ? 2 : 0;
            cr_convert_element(call->out[0], walk.at[3] + i, call->in[from], walk.at[from] + i * walk.stride[from]);
        }
    }
    return CORACLE_OK;
}

static cr_status add_n_infer(cr_call *call)
{
    for (int i = 1; i < call->in_count; i++)
        CR_REQUIRE(call, cr_shape_equal(&call->in[i]->shape, &call->in[0]->shape), "the shapes differ");
    return cr_infer_same(call);
}

static cr_status add_n_reference(cr_call *call)
{
    const cr_tensor *out = call->out[0];
    cr_fill(out, 0);
    for (int k = 0; k < call->in_count; k++) {
        for (int64_t i = 0; i < out->count; i++) {
            if (cr_is_real(out->dtype))
                cr_set_real(out, i, cr_get_real(out, i) + cr_get_real(call->in[k], i));
            else
                cr_set_int(out, i, add_integer(cr_get_int(out, i), cr_get_int(call->in[k], i)));
        }
    }
    return CORACLE_OK;
}

/* Element i takes slope (i / inner) % extent. */
static cr_status prelu_slopes(const cr_call *call, cr_lines *lines)
{
    const cr_shape *shape = &call->in[0]->shape;
    int mode;
    CR_TRY(cr_choice(call, "mode", &mode));
    CR_REQUIRE(call, mode == 0 || shape->rank >= 2, "the input needs a channel axis");
    if (mode == 1)
        *lines = cr_lines_along(shape, cr_channels_last(call->attributes) ? shape->rank - 1 : 1);
    else if (mode == 2)
        *lines = (cr_lines){shape->dims[0], cr_shape_product(shape, 1, shape->rank), 1};
    else
        *lines = (cr_lines){1, 1, call->in[0]->count};
    CR_REQUIRE(call, call->in[1]->count == lines->extent, "it needs %" PRId64 " slopes", lines->extent);
    return CORACLE_OK;
}

static cr_status prelu_infer(cr_call *call)
{
    cr_lines lines;
    CR_TRY(prelu_slopes(call, &lines));
    return cr_infer_same(call);
}

static cr_status prelu_reference(cr_call *call)
{
    cr_lines lines;
    CR_TRY(prelu_slopes(call, &lines));
    const float *x = call->in[0]->data, *slopes = call->in[1]->data;
    float *out = call->out[0]->data;
    for (int64_t o = 0; o < lines.outer; o++)
        for (int64_t c = 0; c < lines.extent; c++)
            for (int64_t i = 0; i < lines.inner; i++, x++)
                *out++ = *x * (*x > 0 ? 1 : slopes[c]);
    return CORACLE_OK;
}

/* The arguments are those of a binary_rule. */
#define BINARY_FIELDS(...)                                                                                             \
    .inputs = {{"x", .type = CR_ANY_TYPE}, {"y", .type = CR_ANY_TYPE}}, .outputs = 1, .elementwise = true,             \
    .in_place = true, .infer = binary_infer, .reference = binary_reference, .rule = &(const binary_rule)               \
    {                                                                                                                  \
        __VA_ARGS__                                                                                                    \
    }
#define BINARY(op, ...) const cr_op cr_op_##op = {#op, BINARY_FIELDS(.real = &__VA_ARGS__)}
#define ARITHMETIC(op, operation, ...)                                                                                 \
    const cr_op cr_op_##op = {#op, .any_pitch = true, .optimized = binary_optimized,                                   \
                              BINARY_FIELDS(.kernel = (operation), .real = &__VA_ARGS__)}
#define COMPARISON(op) BINARY(op, op##_real, op##_integer, .gives_bool = true)

ARITHMETIC(add, CR_ADD, add_real, add_integer);
ARITHMETIC(subtract, CR_SUBTRACT, subtract_real, subtract_integer);
ARITHMETIC(multiply, CR_MULTIPLY, multiply_real, multiply_integer);
ARITHMETIC(divide, CR_DIVIDE, divide_real, integer_quotient, .divides = true);
ARITHMETIC(maximum, CR_MAXIMUM, maximum_real, maximum_integer);
ARITHMETIC(minimum, CR_MINIMUM, minimum_real, minimum_integer);
BINARY(floor_divide, floor_divide_real, floor_divide_integer, .divides = true);
BINARY(remainder, remainder_real, integer_remainder, .divides = true);
BINARY(elementwise_pow, power_real);
BINARY(fmax, fmax_real, maximum_integer);
BINARY(fmin, fmin_real, minimum_integer);
BINARY(atan2, atan2_real, .gives_real = true);
BINARY(copysign, copysign_real);
BINARY(heaviside, heaviside_real, heaviside_integer);
BINARY(trunc_divide, trunc_divide_real, integer_quotient, .divides = true);
COMPARISON(equal);
COMPARISON(not_equal);
COMPARISON(less_than);
COMPARISON(less_equal);
COMPARISON(greater_than);
COMPARISON(greater_equal);
BINARY(logical_and, logical_and_real, .gives_bool = true);
BINARY(logical_or, logical_or_real, .gives_bool = true);
BINARY(logical_xor, logical_xor_real, .gives_bool = true);
BINARY(bitwise_and, no_real, bitwise_and_integer);
BINARY(bitwise_or, no_real, bitwise_or_integer);
BINARY(bitwise_xor, no_real, bitwise_xor_integer);

const cr_op cr_op_where = {
    .name = "where",
    .inputs = {{"condition", .type = CR_BOOLS}, {"x", .type = CR_ANY_TYPE}, {"y", .type = CR_ANY_TYPE}},
    .outputs = 1,
    .elementwise = true,
    .in_place = true,
    .infer = where_infer,
    .reference = where_reference,
};

const cr_op cr_op_masked_fill = {
    .name = "masked_fill",
    .inputs = {{"x", .type = CR_ANY_TYPE}, {"mask", .type = CR_BOOLS}, {"value", .type = CR_ANY_TYPE}},
    .outputs = 1,
    .elementwise = true,
    .in_place = true,
    .infer = masked_fill_infer,
    .reference = masked_fill_reference,
};

const cr_op cr_op_add_n = {
    .name = "add_n",
    .inputs = {{"inputs", .type = CR_ANY_TYPE, .list = true}},
    .outputs = 1,
    .infer = add_n_infer,
    .reference = add_n_reference,
};

const cr_op cr_op_prelu = {
    .name = "prelu",
    .inputs = {{"x", .type = CR_FLOAT32}, {"alpha", .type = CR_FLOAT32}},
    .outputs = 1,
    .honours = "mode=all|channel|element " CR_DATA_FORMAT,
    .infer = prelu_infer,
    .reference = prelu_reference,
};
