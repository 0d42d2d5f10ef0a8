/* Counting elements in bins, and finding their places in a sorted sequence. */
#include "ops/math/ranking.h"
#include "ops/op.h"

static void add_to_bin(const cr_tensor *bins, int64_t bin, const cr_tensor *weights, int64_t index)
{
    cr_set_real(bins, bin, cr_get_real(bins, bin) + (weights ? cr_get_real(weights, index) : 1));
}

static cr_status require_weight_for_each(const cr_call *call)
{
    CR_REQUIRE(call, !call->in[1] || call->in[1]->count == call->in[0]->count, "it needs a weight for each element");
    return CORACLE_OK;
}

static cr_status bincount_reference(cr_call *call)
{
    const cr_tensor *x = call->in[0], *weights = call->in[1];
    CR_TRY(require_weight_for_each(call));
    int64_t bins = cr_scalar_int(call->in[2], 0);
    for (int64_t i = 0; i < x->count; i++) {
        CR_REQUIRE(call, cr_get_int(x, i) >= 0, "element %" PRId64 " is negative", i);
        bins = CR_MAX(bins, cr_size_add(cr_get_int(x, i), 1));
    }
    const cr_dtype weighted = weights && weights->dtype == CORACLE_FLOAT32 ? CORACLE_FLOAT32 : CORACLE_FLOAT64;
    CR_TRY(cr_allocate_output(call, 0, weights ? weighted : CORACLE_INT64, &CR_SHAPE(bins)));
    cr_fill(call->out[0], 0);
    for (int64_t i = 0; i < x->count; i++)
        add_to_bin(call->out[0], cr_get_int(x, i), weights, i);
    return CORACLE_OK;
}

static cr_status histogram_infer(cr_call *call)
{
    CR_TRY(require_weight_for_each(call));
    const bool gives_reals = call->in[1] || cr_flag(call, "density", false);
    return cr_output(call, 0, gives_reals ? CORACLE_FLOAT32 : CORACLE_INT64, &CR_SHAPE(cr_int(call, "bins", 100)));
}

/* An empty range means that of the data. */
static cr_status histogram_range(const cr_call *call, double *low, double *high)
{
    const cr_tensor *x = call->in[0];
    *low = cr_real(call, "min", 0);
    *high = cr_real(call, "max", 0);
    const bool measures = *low == *high;
    for (int64_t i = 0; measures && i < x->count; i++) {
        const double value = cr_get_real(x, i);
        *low = i == 0 || value < *low ? value : *low;
        *high = i == 0 || value > *high ? value : *high;
    }
    if (*low == *high) {
        *low -= 1;
        *high += 1;
    }
    CR_REQUIRE(call, *low < *high && isfinite(*high - *low), "the range from %g to %g has no bins", *low, *high);
    return CORACLE_OK;
}

static cr_status histogram_reference(cr_call *call)
{
    const cr_tensor *x = call->in[0], *out = call->out[0];
    double low, high, total = 0;
    CR_TRY(histogram_range(call, &low, &high));
    cr_fill(out, 0);
    for (int64_t i = 0; i < x->count; i++) {
        const double value = cr_get_real(x, i);
        if (!(value >= low && value <= high))
            continue;
        const double place = x->dtype == CORACLE_FLOAT32
                                 ? (float)(value - low) * (float)out->count / (float)(high - low)
                                 : (value - low) * (double)out->count / (high - low);
        add_to_bin(out, cr_clamp(cr_truncate(place), 0, out->count - 1), call->in[1], i);
    }
    if (!cr_flag(call, "density", false))
        return CORACLE_OK;
    for (int64_t bin = 0; bin < out->count; bin++)
        total += cr_get_real(out, bin);
    for (int64_t bin = 0; bin < out->count; bin++)
        cr_set_real(out, bin, cr_get_real(out, bin) / total * (double)out->count / (high - low));
    return CORACLE_OK;
}

static cr_status searchsorted_infer(cr_call *call)
{
    const cr_shape *sorted = &call->in[0]->shape, *values = &call->in[1]->shape;
    cr_shape batch = *sorted;
    if (sorted->rank > 1 && sorted->rank == values->rank)
        batch.dims[batch.rank - 1] = cr_last_dim(call->in[1]);
    CR_REQUIRE(call, sorted->rank == 1 || cr_shape_equal(&batch, values),
               "it needs one sequence, or one for each row of values");
    return cr_output(call, 0, cr_flag(call, "out_int32", false) ? CORACLE_INT32 : CORACLE_INT64, values);
}

static cr_status searchsorted_reference(cr_call *call)
{
    const cr_tensor *sorted = call->in[0], *values = call->in[1];
    const bool after_equals = cr_flag(call, "right", false),
               on_reals = cr_is_real(sorted->dtype) || cr_is_real(values->dtype);
    const int64_t length = cr_last_dim(sorted);
    for (int64_t i = 0; i < values->count; i++) {
        const int64_t start = sorted->shape.rank > 1 ? i / cr_last_dim(values) * length : 0;
        const int64_t key = on_reals ? cr_rank_key(cr_get_real(values, i)) : cr_get_int(values, i);
        int64_t low = 0;
        for (int64_t left = length; left > 0; left /= 2) { /* as many rounds for any value, so branches are foreseen */
            const int64_t middle = low + left / 2;
            const int64_t met =
                on_reals ? cr_rank_key(cr_get_real(sorted, start + middle)) : cr_get_int(sorted, start + middle);
            const bool goes_after = after_equals ? met <= key : met < key;
            low += goes_after * (left - left / 2);
        }
        cr_set_int(call->out[0], i, isfinite(cr_get_real(values, i)) ? low : length); /* even -infinity, in Paddle */
    }
    return CORACLE_OK;
}

const cr_op cr_op_bincount = {
    .name = "bincount",
    .inputs = {{"x", .type = CR_INDICES},
               {"weights", .type = CR_ANY_TYPE, .optional = true},
               {"minlength", .type = CR_ANY_TYPE, .optional = true, .or_attribute = true}},
    .outputs = 1,
    .reference = bincount_reference,
};

const cr_op cr_op_histogram = {
    .name = "histogram",
    .inputs = {{"input", .type = CR_ANY_TYPE}, {"weight", .type = CR_ANY_TYPE, .optional = true}},
    .outputs = 1,
    .honours = "bins min max density",
    .infer = histogram_infer,
    .reference = histogram_reference,
};

const cr_op cr_op_searchsorted = {
    .name = "searchsorted",
    .inputs = {{"sorted_sequence", .type = CR_ANY_TYPE}, {"values", .type = CR_ANY_TYPE}},
    .outputs = 1,
    .honours = "out_int32 right",
    .infer = searchsorted_infer,
    .reference = searchsorted_reference,
};
