/* The largest and smallest along an axis, and sorting. */
#include "ops/geometry.h"
#include "ops/math/ranking.h"

static int64_t order_key(const cr_tensor *x, int64_t index, bool largest)
{
    int64_t key = cr_element_key(x, index);
    return largest ? key : ~key;
}

cr_status cr_read_extreme(const cr_call *call, cr_lines *lines, cr_shape *out)
{
    const cr_tensor *x = call->in[0];
    bool keep = cr_flag(call, "keepdims", false);
    *out = x->shape;
    if (cr_flag(call, "flatten", false) || x->shape.rank == 0) {
        *lines = (cr_lines){1, x->count, 1};
        *out = (cr_shape){keep ? x->shape.rank : 0, {1, 1, 1, 1, 1, 1, 1, 1, 1}};
    } else {
        int axis;
        CR_TRY(cr_axis(call, cr_scalar_int(call->in[1], -1), x->shape.rank, &axis));
        *lines = cr_lines_along(&x->shape, axis);
        out->dims[axis] = 1;
        if (!keep)
            cr_shape_remove(out, axis);
    }
    CR_REQUIRE(call, lines->extent > 0, "the axis is empty");
    return CORACLE_OK;
}

static cr_status extreme_infer(cr_call *call)
{
    cr_lines lines;
    cr_shape shape;
    CR_TRY(cr_read_extreme(call, &lines, &shape));
    return cr_output(call, 0, cr_attributes_dtype(call->attributes, "dtype", CORACLE_INT64), &shape);
}

static cr_status extreme_reference(cr_call *call)
{
    cr_lines lines;
    cr_shape shape;
    CR_TRY(cr_read_extreme(call, &lines, &shape));
    bool largest = cr_is(call->node, &cr_op_argmax);
    for (int64_t line = 0; line < lines.outer * lines.inner; line++) {
        cr_ranked best = {INT64_MIN, 0};
        for (int64_t i = 0, at = cr_line_start(lines, line); i < lines.extent; i++, at += lines.inner) {
            int64_t key = order_key(call->in[0], at, largest);
            if (key > best.key && !isnan(cr_get_real(call->in[0], at)))
                best = (cr_ranked){key, i};
        }
        cr_set_int(call->out[0], line, best.index);
    }
    return CORACLE_OK;
}

typedef struct {
    const cr_call *call;
    cr_lines lines;
} extreme_job;

static void find_extreme_floats(void *context, int64_t first, int64_t end, int thread)
{
    (void)thread;
    const extreme_job *job = context;
    const cr_lines lines = job->lines;
    const float sign = cr_is(job->call->node, &cr_op_argmax) ? 1 : -1;
    for (int64_t line = first; line < end; line++) {
        const float *x = (const float *)job->call->in[0]->data + cr_line_start(lines, line);
        int64_t best = 0;
        while (best < lines.extent && isnan(x[best * lines.inner]))
            best++;
        best = best < lines.extent ? best : 0;
        float extreme = sign * x[best * lines.inner];
        for (int64_t i = best + 1; i < lines.extent; i++) {
            if (sign * x[i * lines.inner] > extreme) {
                extreme = sign * x[i * lines.inner];
                best = i;
            }
        }
        cr_set_int(job->call->out[0], line, best);
    }
}

static cr_status extreme_optimized(cr_call *call)
{
    if (call->in[0]->dtype != CORACLE_FLOAT32)
        return extreme_reference(call);
    extreme_job job = {.call = call};
    cr_shape shape;
    CR_TRY(cr_read_extreme(call, &job.lines, &shape));
    cr_parallel(call, call->out[0]->count, 2 * job.lines.extent + 20, find_extreme_floats, &job);
    return CORACLE_OK;
}

/* Serves topk, and argsort, which has no k. */
static cr_status sort_infer(cr_call *call)
{
    cr_shape shape = call->in[0]->shape;
    int axis;
    CR_TRY(cr_axis(call, cr_int(call, "axis", -1), shape.rank, &axis));
    if (call->in_count > 1 && shape.rank > 0) {
        int64_t k = cr_scalar_int(call->in[1], 1);
        CR_REQUIRE(call, k >= 0 && k <= shape.dims[axis], "k is %" PRId64 ", and the axis has %" PRId64 " elements", k,
                   shape.dims[axis]);
        shape.dims[axis] = k;
    }
    CR_TRY(cr_output(call, 0, call->in[0]->dtype, &shape));
    return cr_output(call, 1, CORACLE_INT64, &shape);
}

static cr_status sort_reference(cr_call *call)
{
    const cr_tensor *x = call->in[0];
    int axis;
    CR_TRY(cr_axis(call, cr_int(call, "axis", -1), x->shape.rank, &axis));
    cr_lines from = cr_lines_along(&x->shape, axis), to = cr_lines_along(&call->out[0]->shape, axis);
    bool largest = call->in_count > 1 ? cr_flag(call, "largest", true) : cr_flag(call, "descending", false);
    cr_ranked *items;
    CR_TRY(cr_scratch(call, from.extent, sizeof *items, &items));
    for (int64_t line = 0; line < from.outer * from.inner; line++) {
        int64_t start = cr_line_start(from, line);
        for (int64_t i = 0; i < from.extent; i++)
            items[i] = (cr_ranked){order_key(x, start + i * from.inner, largest), i};
        cr_rank_best(items, from.extent, to.extent);
        for (int64_t i = 0, at = cr_line_start(to, line); i < to.extent; i++, at += to.inner) {
            cr_convert_element(call->out[0], at, x, start + items[i].index * from.inner);
            cr_set_int(call->out[1], at, items[i].index);
        }
    }
    return CORACLE_OK;
}

const cr_op cr_op_argmax = {
    .name = "argmax",
    .inputs = {{"x", .type = CR_ANY_TYPE},
               {"axis", .type = CR_ANY_TYPE, .optional = true, .sizes_output = true, .or_attribute = true}},
    .outputs = 1,
    .honours = "keepdims flatten dtype",
    .infer = extreme_infer,
    .reference = extreme_reference,
    .optimized = extreme_optimized,
};

const cr_op cr_op_argmin = {
    .name = "argmin",
    .inputs = {{"x", .type = CR_ANY_TYPE},
               {"axis", .type = CR_ANY_TYPE, .optional = true, .sizes_output = true, .or_attribute = true}},
    .outputs = 1,
    .honours = "keepdims flatten dtype",
    .infer = extreme_infer,
    .reference = extreme_reference,
    .optimized = extreme_optimized,
};

const cr_op cr_op_topk = {
    .name = "topk",
    .inputs = {{"x", .type = CR_ANY_TYPE},
               {"k", .type = CR_ANY_TYPE, .optional = true, .sizes_output = true, .or_attribute = true}},
    .outputs = 2,
    .honours = "axis largest",
    .ignores = "sorted",
    .infer = sort_infer,
    .reference = sort_reference,
};

const cr_op cr_op_argsort = {
    .name = "argsort",
    .inputs = {{"x", .type = CR_ANY_TYPE}},
    .outputs = 2,
    .honours = "axis descending",
    .ignores = "stable",
    .infer = sort_infer,
    .reference = sort_reference,
};
