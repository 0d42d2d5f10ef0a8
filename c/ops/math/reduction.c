/* Sums, extremes and norms over axes. */
#include "ops/geometry.h"

typedef enum {
    REDUCE_SUM,
    REDUCE_MEAN,
    REDUCE_PRODUCT,
    REDUCE_MAX,
    REDUCE_MIN,
    REDUCE_ALL,
    REDUCE_ANY,
    REDUCE_LOGSUMEXP,
    REDUCE_NORM
} reduction_kind;

typedef struct {
    const cr_call *call;
    reduction_kind kind;
    double power;          /* of a norm */
    cr_shape kept, merged; /* the input's shape with 1 on the reduced axes, and on the others */
    cr_shape out;
    cr_view view;
    cr_walk line; /* over the elements of the first result */
    int64_t count;
} reduction;

cr_status cr_read_reduced_axes(const cr_call *call, bool reduced[CR_MAX_RANK])
{
    cr_ints axes;
    CR_TRY(cr_ints_of(call, call->in[1], &axes));
    const bool all = axes.count == 0 || cr_flag(call, "reduce_all", false) || cr_flag(call, "asvector", false);
    memset(reduced, all, CR_MAX_RANK * sizeof *reduced);
    for (int i = 0, axis; i < axes.count && !all; i++) {
        CR_TRY(cr_axis(call, axes.items[i], call->in[0]->shape.rank, &axis));
        reduced[axis] = true;
    }
    return CORACLE_OK;
}

static cr_status read_reduction(const cr_call *call, reduction *r)
{
    const cr_shape *shape = &call->in[0]->shape;
    const bool keep = cr_flag(call, "keepdim", false);
    bool reduced[CR_MAX_RANK];
    CR_TRY(cr_read_reduced_axes(call, reduced));
    *r = (reduction){.call = call,
                     .kind = *(const reduction_kind *)call->node->op->rule,
                     .power = cr_real(call, "porder", 2),
                     .kept = *shape,
                     .merged = *shape,
                     .view = cr_view_of(call->in[0])};
    for (int i = 0; i < shape->rank; i++) {
        if (reduced[i])
            r->kept.dims[i] = 1;
        else
            r->merged.dims[i] = 1;
        if (keep || !reduced[i])
            r->out.dims[r->out.rank++] = r->kept.dims[i];
    }
    r->line = cr_walk_begin(&r->merged, &r->view, 1);
    r->count = cr_shape_product(&r->merged, 0, shape->rank);
    return CORACLE_OK;
}

static cr_dtype result_type(const cr_call *call, cr_dtype fallback)
{
    return cr_attributes_dtype(call->attributes, "dtype", fallback);
}

static cr_status reduction_infer(cr_call *call)
{
    reduction r;
    CR_TRY(read_reduction(call, &r));
    cr_dtype dtype = call->in[0]->dtype;
    if (r.kind == REDUCE_SUM)
        dtype = result_type(call, dtype == CORACLE_BOOL || dtype == CORACLE_INT32 ? CORACLE_INT64 : dtype);
    return cr_output(call, 0, r.kind == REDUCE_ALL || r.kind == REDUCE_ANY ? CORACLE_BOOL : dtype, &r.out);
}

/* What folding starts from. */
static double empty_result(reduction_kind kind)
{
    if (kind == REDUCE_MAX)
        return -INFINITY;
    if (kind == REDUCE_MIN)
        return INFINITY;
    return kind == REDUCE_PRODUCT || kind == REDUCE_ALL ? 1 : 0;
}

static double fold_real(const reduction *r, reduction_kind kind, int64_t start, double largest)
{
    double result = empty_result(kind);
    for (cr_walk walk = r->line; walk.rows_left > 0; cr_walk_next(&walk)) {
        for (int64_t i = 0; i < walk.length; i++) {
            double x = cr_get_real(r->call->in[0], start + walk.at[0] + i * walk.stride[0]);
            x = r->kind == REDUCE_NORM ? fabs(x) : x;
            switch (kind) {
            case REDUCE_PRODUCT:
                result *= x;
                break;
            case REDUCE_MAX:
                result = x > result || isnan(x) ? x : result;
                break;
            case REDUCE_MIN:
                result = x < result || isnan(x) ? x : result;
                break;
            case REDUCE_ALL:
                result = result != 0 && x != 0;
                break;
            case REDUCE_ANY:
                result = result != 0 || x != 0;
                break;
            case REDUCE_LOGSUMEXP:
                result += exp(x - largest);
                break;
            case REDUCE_NORM:
                result += r->power == 2 ? x * x : r->power == 0 ? x != 0 : pow(x, r->power);
                break;
            default:
                result += x;
            }
        }
    }
    return result;
}

static double reduce_real(const reduction *r, int64_t start)
{
    if (r->kind == REDUCE_LOGSUMEXP) {
        double largest = fold_real(r, REDUCE_MAX, start, 0);
        return largest + log(fold_real(r, r->kind, start, largest));
    }
    if (r->kind == REDUCE_NORM && isinf(r->power))
        return fold_real(r, r->power > 0 ? REDUCE_MAX : REDUCE_MIN, start, 0);
    double result = fold_real(r, r->kind, start, 0);
    if (r->kind == REDUCE_NORM && r->power != 0)
        return pow(result, 1 / r->power);
    return r->kind == REDUCE_MEAN ? result / (double)r->count : result;
}

static int64_t reduce_integer(const reduction *r, int64_t start)
{
    int64_t result = r->kind == REDUCE_MIN ? INT64_MAX : cr_truncate(empty_result(r->kind));
    for (cr_walk walk = r->line; walk.rows_left > 0; cr_walk_next(&walk)) {
        for (int64_t i = 0; i < walk.length; i++) {
            int64_t x = cr_get_int(r->call->in[0], start + walk.at[0] + i * walk.stride[0]);
            if (r->kind == REDUCE_MAX)
                result = CR_MAX(result, x);
            else if (r->kind == REDUCE_MIN)
                result = CR_MIN(result, x);
            else if (r->kind == REDUCE_PRODUCT)
                result = (int64_t)((uint64_t)result * (uint64_t)x);
            else
                result = (int64_t)((uint64_t)result + (uint64_t)x);
        }
    }
    return r->kind == REDUCE_MEAN && r->count > 0 ? result / r->count : result;
}

static void reduce_range(void *context, int64_t first, int64_t end, int thread)
{
    (void)thread;
    const reduction *r = context;
    const cr_tensor *x = r->call->in[0], *out = r->call->out[0];
    const cr_kernels *kernels = r->call->context->kernels;
    bool sums_rows = kernels && r->kind <= REDUCE_MEAN && x->dtype == CORACLE_FLOAT32 &&
                     out->dtype == CORACLE_FLOAT32 && r->line.rows_left == 1 && r->line.stride[0] == 1;
    cr_walk results = cr_walk_begin(&r->kept, &r->view, 1);
    cr_walk_restrict(&results, first / results.length, results.rows_left);
    for (int64_t i = first, along = first % results.length; i < end; i++, along++) {
        if (along == results.length) {
            cr_walk_next(&results);
            along = 0;
        }
        int64_t start = results.at[0] + along * results.stride[0];
        if (sums_rows)
            ((float *)out->data)[i] =
                kernels->sum((const float *)x->data + start, r->count) / (r->kind == REDUCE_MEAN ? (float)r->count : 1);
        else if (!cr_is_real(out->dtype) && r->kind <= REDUCE_MIN)
            cr_set_int(out, i, reduce_integer(r, start));
        else
            cr_set_real(out, i, reduce_real(r, start));
    }
}

static cr_status reduction_run(cr_call *call)
{
    reduction r;
    CR_TRY(read_reduction(call, &r));
    cr_parallel(call, call->out[0]->count, 2 * r.count + 20, reduce_range, &r);
    return CORACLE_OK;
}

#define REDUCTION(op, kind, ...)                                                                                       \
    const cr_op cr_op_##op = {                                                                                         \
        .name = #op,                                                                                                   \
        .inputs = {{"x", .type = CR_ANY_TYPE},                                                                         \
                   {"axis", .type = CR_INDICES, .optional = true, .sizes_output = true, .or_attribute = true}},        \
        .outputs = 1,                                                                                                  \
        .honours = "keepdim reduce_all " __VA_ARGS__,                                                                  \
        .infer = reduction_infer,                                                                                      \
        .reference = reduction_run,                                                                                    \
        .rule = &(const reduction_kind){kind},                                                                         \
    }

REDUCTION(sum, REDUCE_SUM, "dtype");
REDUCTION(mean, REDUCE_MEAN, "");
REDUCTION(prod, REDUCE_PRODUCT, "");
REDUCTION(max, REDUCE_MAX, "");
REDUCTION(min, REDUCE_MIN, "");
REDUCTION(amax, REDUCE_MAX, "");
REDUCTION(amin, REDUCE_MIN, "");
REDUCTION(all, REDUCE_ALL, "");
REDUCTION(any, REDUCE_ANY, "");
REDUCTION(logsumexp, REDUCE_LOGSUMEXP, "");
REDUCTION(p_norm, REDUCE_NORM, "porder asvector", .ignores = "epsilon");
