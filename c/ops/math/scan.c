/* Running sums, products and extremes along an axis. */
#include "ops/op.h"

typedef enum { SCAN_SUM, SCAN_PRODUCT, SCAN_LOGSUMEXP, SCAN_MAX, SCAN_MIN } scan_kind;

typedef struct {
    const cr_call *call;
    scan_kind kind;
    cr_lines lines;
    bool reverse, exclusive;
} scan;

static cr_status scan_infer(cr_call *call)
{
    const cr_tensor *x = call->in[0];
    if (call->out_count > 1)
        CR_TRY(cr_output(call, 1, cr_index_dtype(call->attributes), &x->shape));
    return cr_output(call, 0, x->dtype, cr_flag(call, "flatten", false) ? &CR_SHAPE(x->count) : &x->shape);
}

static double scan_real(scan_kind kind, double total, double x)
{
    if (kind != SCAN_LOGSUMEXP)
        return kind == SCAN_SUM ? total + x : total * x;
    const double larger = total > x ? total : x, smaller = total > x ? x : total;
    return isinf(larger) ? larger : larger + log1pf(expf((float)(smaller - larger)));
}

/* Neighbouring lines go together, since their elements share cache lines. */
enum { MOST_NEIGHBOURS = 32 };

/* The first line begins at `at`, and goes on by `stride`. */
static inline __attribute__((always_inline)) void accumulate_reals(const scan *s, int64_t at, int64_t stride,
                                                                   int64_t neighbours)
{
    const cr_tensor x = *s->call->in[0], out = *s->call->out[0];
    const scan_kind kind = s->kind;
    double totals[MOST_NEIGHBOURS];
    for (int64_t j = 0; j < neighbours; j++)
        totals[j] = kind == SCAN_LOGSUMEXP ? -INFINITY : kind == SCAN_PRODUCT ? 1 : 0;
    for (int64_t i = 0; i < s->lines.extent; i++, at += stride) {
        for (int64_t j = 0; j < neighbours; j++) {
            const double next = scan_real(kind, totals[j], cr_get_real(&x, at + j));
            cr_set_real(&out, at + j, s->exclusive ? totals[j] : next);
            totals[j] = next;
        }
    }
}

static void accumulate_integers(const scan *s, int64_t at, int64_t stride)
{
    const cr_tensor x = *s->call->in[0], out = *s->call->out[0];
    uint64_t total = s->kind == SCAN_PRODUCT ? 1 : 0;
    for (int64_t i = 0; i < s->lines.extent; i++, at += stride) {
        const uint64_t term = (uint64_t)cr_get_int(&x, at), next = s->kind == SCAN_SUM ? total + term : total * term;
        cr_set_int(&out, at, (int64_t)(s->exclusive ? total : next));
        total = next;
    }
}

static bool is_at_least(const cr_tensor *x, int64_t a, int64_t b)
{
    return cr_is_real(x->dtype) ? cr_get_real(x, a) >= cr_get_real(x, b) : cr_get_int(x, a) >= cr_get_int(x, b);
}

/* Of equal extremes the latest counts, and NaN beats any number. */
static void follow_extreme(const scan *s, int64_t start)
{
    const cr_tensor *x = s->call->in[0];
    for (int64_t i = 0, best = 0; i < s->lines.extent; i++) {
        const int64_t at = start + i * s->lines.inner, best_at = start + best * s->lines.inner;
        const bool reaches = s->kind == SCAN_MAX ? is_at_least(x, at, best_at) : is_at_least(x, best_at, at);
        if (reaches || isnan(cr_get_real(x, at)))
            best = i;
        cr_convert_element(s->call->out[0], at, x, start + best * s->lines.inner);
        cr_set_int(s->call->out[1], at, best);
    }
}

static void scan_lines(void *context, int64_t first, int64_t end, int thread)
{
    (void)thread;
    const scan *s = context;
    const int64_t inner = s->lines.inner, stride = s->reverse ? -inner : inner;
    for (int64_t line = first, taken; line < end; line += taken) {
        const int64_t start = cr_line_start(s->lines, line) + (s->reverse ? (s->lines.extent - 1) * inner : 0);
        taken = 1;
        if (s->kind == SCAN_MAX || s->kind == SCAN_MIN) {
            follow_extreme(s, start);
        } else if (cr_is_real(s->call->in[0]->dtype) && inner == 1) {
            accumulate_reals(s, start, stride, 1); /* its total stays in a register */
        } else if (cr_is_real(s->call->in[0]->dtype)) {
            taken = CR_MIN(CR_MIN(end - line, inner - line % inner), MOST_NEIGHBOURS);
            accumulate_reals(s, start, stride, taken);
        } else {
            accumulate_integers(s, start, stride);
        }
    }
}

static cr_status scan_reference(cr_call *call)
{
    const cr_shape *shape = &call->out[0]->shape;
    int axis;
    CR_TRY(cr_axis(call, cr_flag(call, "flatten", false) ? 0 : cr_scalar_int(call->in[1], -1), shape->rank, &axis));
    scan s = {call, *(const scan_kind *)call->node->op->rule, cr_lines_along(shape, axis),
              cr_flag(call, "reverse", false), cr_flag(call, "exclusive", false)};
    cr_parallel(call, s.lines.outer * s.lines.inner, 8 * s.lines.extent, scan_lines, &s);
    return CORACLE_OK;
}

#define SCAN(op, kind, element_type, axis_name, output_count, attributes)                                              \
    const cr_op cr_op_##op = {                                                                                         \
        .name = #op,                                                                                                   \
        .inputs = {{"x", .type = element_type},                                                                        \
                   {axis_name, .type = CR_ANY_TYPE, .optional = true, .or_attribute = true}},                          \
        .outputs = output_count,                                                                                       \
        .honours = attributes,                                                                                         \
        .infer = scan_infer,                                                                                           \
        .reference = scan_reference,                                                                                   \
        .rule = &(const scan_kind){kind},                                                                              \
    }

SCAN(cumsum, SCAN_SUM, CR_ANY_TYPE, "axis", 1, "flatten exclusive reverse");
SCAN(cumprod, SCAN_PRODUCT, CR_ANY_TYPE, "dim", 1, "exclusive reverse");
SCAN(logcumsumexp, SCAN_LOGSUMEXP, CR_FLOAT32, "axis", 1, "flatten exclusive reverse");
SCAN(cummax, SCAN_MAX, CR_ANY_TYPE, "axis", 2, "dtype");
SCAN(cummin, SCAN_MIN, CR_ANY_TYPE, "axis", 2, "dtype");
