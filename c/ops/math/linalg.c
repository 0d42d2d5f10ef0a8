/* Inverses, determinants and linear systems, on stacks of square matrices. A matrix is factorised in Crout's order,
 * with its rows exchanged for the largest pivot, so that all the work is in dot products and in sums of rows. */
#include "ops/expansion.h"
#include "ops/math/float4.h"

static float dot_floats(const float *a, const float *b, int64_t count)
{
    cr_float4 even = {0}, odd = {0};
    int64_t i = 0;
    for (; i + 8 <= count; i += 8) {
        even += *(const cr_float4 *)(a + i) * *(const cr_float4 *)(b + i);
        odd += *(const cr_float4 *)(a + i + 4) * *(const cr_float4 *)(b + i + 4);
    }
    even += odd;
    float sum = (even[0] + even[1]) + (even[2] + even[3]);
    for (; i < count; i++)
        sum += a[i] * b[i];
    return sum;
}

static void exchange_rows(float *matrix, int64_t width, int64_t a, int64_t b)
{
    for (int64_t x = 0; x < width; x++) {
        const float spare = matrix[a * width + x];
        matrix[a * width + x] = matrix[b * width + x];
        matrix[b * width + x] = spare;
    }
}

/* A X = B, where A is [size, size] and B is [size, width]. X takes the place of B. */
typedef struct {
    float *a, *b;
    int64_t size, width;
    const cr_kernels *kernels; /* NULL when optimisation is off */
} linear_system;

/* Takes `count` rows, which lie `pitch` apart, each times its weight, from `row`; and multiplies what is left. */
static void eliminate(const linear_system *s, float *row, int64_t width, const float *rows, int64_t pitch,
                      const float *weights, int64_t count, float factor)
{
    if (s->kernels) {
        s->kernels->subtract_rows(row, width, rows, pitch, weights, count, factor);
        return;
    }
    for (int64_t x = 0; x < width; x++) {
        float rest = row[x];
        for (int64_t k = 0; k < count; k++)
            rest -= weights[k] * rows[k * pitch + x];
        row[x] = rest * factor;
    }
}

/* Leaves U in the upper triangle of A, and below it L, whose diagonal is 1. The rows of B are exchanged too. A has room
 * for one more row. Returns the sign of the exchanges, or 0 if A is singular. */
static int factorize(const linear_system *s)
{
    const int64_t n = s->size;
    float *a = s->a, *column = a + n * n;
    int sign = 1;
    for (int64_t k = 0; k < n; k++) {
        int64_t pivot = k;
        for (int64_t i = 0; i < k; i++)
            column[i] = a[i * n + k];
        for (int64_t i = k; i < n; i++) {
            a[i * n + k] -= dot_floats(a + i * n, column, k);
            pivot = fabsf(a[i * n + k]) > fabsf(a[pivot * n + k]) ? i : pivot;
        }
        if (a[pivot * n + k] == 0)
            return 0;
        if (pivot != k) {
            exchange_rows(a, n, k, pivot);
            exchange_rows(s->b, s->width, k, pivot);
            sign = -sign;
        }
        for (int64_t i = k + 1; i < n; i++)
            a[i * n + k] /= a[k * n + k];
        eliminate(s, a + k * n + k + 1, n - k - 1, a + k + 1, n, a + k * n, k, 1);
    }
    return sign;
}

static void solve_triangle(const linear_system *s, bool upper, bool unit_diagonal)
{
    for (int64_t step = 0; step < s->size; step++) {
        const int64_t i = upper ? s->size - 1 - step : step, first_solved = upper ? i + 1 : 0;
        const float *row = s->a + i * s->size;
        eliminate(s, s->b + i * s->width, s->width, s->b + first_solved * s->width, s->width, row + first_solved, step,
                  unit_diagonal ? 1 : 1 / row[i]);
    }
}

/* Gives the shape of the stack. */
static cr_status require_square(const cr_call *call, cr_shape *stack)
{
    *stack = call->in[0]->shape;
    CR_REQUIRE(call, stack->rank >= 2 && stack->dims[stack->rank - 2] == cr_last_dim(call->in[0]),
               "the matrices must be square");
    stack->rank -= 2;
    return CORACLE_OK;
}

static cr_status begin_system(cr_call *call, int64_t width, linear_system *s)
{
    *s = (linear_system){.size = cr_last_dim(call->in[0]), .width = width, .kernels = call->context->kernels};
    return cr_scratch(call, cr_size_mul(s->size + 1, s->size), sizeof(float), &s->a);
}

static void load_matrix(const cr_call *call, const linear_system *s, int64_t offset, bool transposed)
{
    const cr_view from = {offset, {transposed ? 1 : s->size, transposed ? s->size : 1}}, to = {0, {s->size, 1}};
    cr_copy_view(&(cr_tensor){CORACLE_FLOAT32, .data = s->a}, &to, call->in[0], &from, &CR_SHAPE(s->size, s->size));
}

static cr_status solve_system(const cr_call *call, const linear_system *s, int64_t number)
{
    CR_REQUIRE(call, factorize(s) != 0, "matrix %" PRId64 " is singular", number);
    solve_triangle(s, false, true);
    solve_triangle(s, true, false);
    return CORACLE_OK;
}

static void count_cubic_work(cr_call *call)
{
    call->flops = 2.0 * (double)CR_MAX(call->in[0]->count, call->out[0]->count) * (double)cr_last_dim(call->in[0]);
}

static cr_status inverse_infer(cr_call *call)
{
    cr_shape stack;
    CR_TRY(require_square(call, &stack));
    CR_TRY(cr_infer_same(call));
    count_cubic_work(call);
    return CORACLE_OK;
}

static cr_status inverse_reference(cr_call *call)
{
    linear_system s;
    CR_TRY(begin_system(call, cr_last_dim(call->in[0]), &s));
    cr_fill(call->out[0], 0);
    for (int64_t number = 0, at = 0; at < call->out[0]->count; number++, at += s.size * s.size) {
        s.b = (float *)call->out[0]->data + at;
        for (int64_t i = 0; i < s.size; i++)
            s.b[i * s.size + i] = 1;
        load_matrix(call, &s, at, false);
        CR_TRY(solve_system(call, &s, number));
    }
    return CORACLE_OK;
}

/* slogdet gives all the signs, and then all the logarithms. */
static cr_status determinant_infer(cr_call *call)
{
    cr_shape stack;
    CR_TRY(require_square(call, &stack));
    if (cr_is(call->node, &cr_op_slogdet))
        cr_shape_insert(&stack, 0, 2);
    CR_TRY(cr_output(call, 0, CORACLE_FLOAT32, &stack));
    count_cubic_work(call);
    return CORACLE_OK;
}

static cr_status determinant_reference(cr_call *call)
{
    const bool in_parts = cr_is(call->node, &cr_op_slogdet);
    const int64_t count = call->out[0]->count / (in_parts ? 2 : 1);
    float *out = call->out[0]->data;
    linear_system s;
    CR_TRY(begin_system(call, 0, &s));
    for (int64_t number = 0; number < count; number++) {
        load_matrix(call, &s, number * s.size * s.size, false);
        double fraction = factorize(&s), exponent = 0; /* apart, since the product may be out of any range */
        for (int64_t i = 0; i < s.size && fraction != 0; i++) {
            int more;
            fraction = frexp(fraction * s.a[i * s.size + i], &more);
            exponent += more;
        }
        if (in_parts) {
            out[number] = fraction > 0 ? 1 : fraction < 0 ? -1 : (float)fraction;
            out[count + number] = (float)(log(fabs(fraction)) + exponent * log(2));
        } else {
            out[number] = (float)ldexp(fraction, (int)fmax(fmin(exponent, 999), -999));
        }
    }
    return CORACLE_OK;
}

static cr_status expand_slogdet_v2(cr_expansion *e)
{
    cr_value *both = CR_EMIT(e, slogdet, e->in[0]);
    e->results[1] = cr_emit_item(e, both, 0, 1);
    return cr_yield(e, cr_emit_item(e, both, 0, 0));
}

/* `solve` takes B as one vector, or as a vector for each matrix, if it has such a shape. */
static cr_tensor right_sides(const cr_call *call)
{
    cr_tensor b = *call->in[1];
    cr_shape vectors = call->in[0]->shape;
    vectors.rank--;
    if (cr_is(call->node, &cr_op_solve) && (b.shape.rank == 1 || cr_shape_equal(&b.shape, &vectors)))
        cr_shape_insert(&b.shape, b.shape.rank, 1);
    b.pitch = cr_last_dim(&b);
    return b;
}

/* The shape of X, with vectors as matrices of one column. */
static cr_status solutions_shape(const cr_call *call, cr_shape *shape)
{
    CR_TRY(require_square(call, shape));
    const cr_tensor b = right_sides(call);
    cr_shape b_stack = b.shape;
    b_stack.rank -= 2;
    CR_REQUIRE(call,
               b_stack.rank >= 0 && b.shape.dims[b_stack.rank] == cr_last_dim(call->in[0]) &&
                   cr_shape_broadcast(shape, &b_stack, shape),
               "the right-hand sides do not fit the matrices");
    cr_shape_insert(shape, shape->rank, cr_last_dim(call->in[0]));
    cr_shape_insert(shape, shape->rank, cr_last_dim(&b));
    return CORACLE_OK;
}

static cr_status solve_infer(cr_call *call)
{
    cr_shape shape;
    CR_TRY(solutions_shape(call, &shape));
    shape.rank -= right_sides(call).shape.rank - call->in[1]->shape.rank;
    CR_TRY(cr_output(call, 0, CORACLE_FLOAT32, &shape));
    count_cubic_work(call);
    return CORACLE_OK;
}

static cr_status solve_reference(cr_call *call)
{
    cr_shape shape;
    CR_TRY(solutions_shape(call, &shape));
    const cr_tensor b = right_sides(call);
    const cr_view all = cr_view_dense(&shape), a_view = cr_view_broadcast(call->in[0], &shape),
                  b_view = cr_view_broadcast(&b, &shape);
    cr_copy_view(call->out[0], &all, &b, &b_view, &shape);
    linear_system s;
    CR_TRY(begin_system(call, cr_last_dim(&b), &s));
    const bool transposed = cr_flag(call, "transpose", false);
    shape.rank -= 2;
    for (int64_t number = 0, at = 0; at < call->out[0]->count; number++, at += s.size * s.width) {
        s.b = (float *)call->out[0]->data + at;
        load_matrix(call, &s, cr_view_locate(&a_view, &shape, number), transposed);
        if (cr_is(call->node, &cr_op_solve))
            CR_TRY(solve_system(call, &s, number));
        else
            solve_triangle(&s, cr_flag(call, "upper", true) != transposed, cr_flag(call, "unitriangular", false));
    }
    return CORACLE_OK;
}

/* By repeated squaring. */
static cr_status expand_matrix_power(cr_expansion *e)
{
    const int64_t n = cr_attributes_int(e->attributes, "n", 1);
    if (n == 0)
        return cr_yield(e, CR_EMIT(e, tril, CR_EMIT(e, triu, cr_emit_filled(e, e->in[0], 1))));
    cr_value *power = n < 0 ? CR_EMIT(e, inverse, e->in[0]) : e->in[0], *product = NULL;
    for (uint64_t left = n < 0 ? 0 - (uint64_t)n : (uint64_t)n; left > 0; left /= 2) {
        if (left % 2)
            product = product ? CR_EMIT(e, matmul, product, power) : power;
        if (left > 1)
            power = CR_EMIT(e, matmul, power, power);
    }
    return cr_yield(e, product);
}

const cr_op cr_op_inverse = {
    .name = "inverse",
    .inputs = {{"x", .type = CR_FLOAT32}},
    .outputs = 1,
    .infer = inverse_infer,
    .reference = inverse_reference,
};

const cr_op cr_op_det = {
    .name = "det",
    .inputs = {{"x", .type = CR_FLOAT32}},
    .outputs = 1,
    .infer = determinant_infer,
    .reference = determinant_reference,
};

const cr_op cr_op_slogdet = {
    .name = "slogdet",
    .inputs = {{"x", .type = CR_FLOAT32}},
    .outputs = 1,
    .infer = determinant_infer,
    .reference = determinant_reference,
};

const cr_op cr_op_slogdet_v2 = {
    .name = "slogdet_v2",
    .inputs = {{"x", .type = CR_FLOAT32}},
    .outputs = 2,
    .expand = expand_slogdet_v2,
};

const cr_op cr_op_solve = {
    .name = "solve",
    .inputs = {{"x", .type = CR_FLOAT32}, {"y", .type = CR_FLOAT32}},
    .outputs = 1,
    .infer = solve_infer,
    .reference = solve_reference,
};

const cr_op cr_op_triangular_solve = {
    .name = "triangular_solve",
    .inputs = {{"x", .type = CR_FLOAT32}, {"y", .type = CR_FLOAT32}},
    .outputs = 1,
    .honours = "upper transpose unitriangular",
    .infer = solve_infer,
    .reference = solve_reference,
};

const cr_op cr_op_matrix_power = {
    .name = "matrix_power",
    .inputs = {{"x", .type = CR_FLOAT32}},
    .outputs = 1,
    .honours = "n",
    .expand = expand_matrix_power,
};
