/* The distinct elements of a tensor, or its distinct slices along an axis. Both are called items here. */
#include "ops/math/ranking.h"
#include "ops/op.h"

typedef struct {
    const cr_tensor *x;
    cr_lines lines;  /* `extent` is the number of items */
    int axis;        /* -1 if they are elements */
    int64_t *order;  /* of the items, in which equal ones are neighbours */
    int64_t *starts; /* in `order`, of each run of equal items, and the end */
    cr_ranked *runs; /* indices in the order in which they are given out; at last, each one's key is its place there */
    int64_t run_count;
} distinct_items;

static int64_t item_key(const distinct_items *d, int64_t item, int64_t element)
{
    return cr_element_key(d->x, cr_line_start(d->lines, element) + item * d->lines.inner);
}

/* Ranking is stable, so ranking by each element from the last orders the items as words are. */
static void sort_items(const distinct_items *d)
{
    const int64_t count = d->lines.extent;
    for (int64_t element = d->lines.outer * d->lines.inner - 1; element >= 0; element--) {
        for (int64_t i = 0; i < count; i++)
            d->runs[i] = (cr_ranked){~item_key(d, d->order[i], element), i};
        cr_rank_best(d->runs, count, -1);
        for (int64_t i = 0; i < count; i++)
            d->starts[i] = d->order[d->runs[i].index];
        memcpy(d->order, d->starts, (size_t)count * sizeof *d->order);
    }
}

static bool items_differ(const distinct_items *d, int64_t a, int64_t b)
{
    if (d->axis < 0)
        return cr_element_key(d->x, a) != cr_element_key(d->x, b);
    for (int64_t element = 0; element < d->lines.outer * d->lines.inner; element++)
        if (item_key(d, a, element) != item_key(d, b, element))
            return true;
    return false;
}

static cr_status find_distinct_items(cr_call *call, bool anywhere, distinct_items *d)
{
    *d = (distinct_items){call->in[0], {1, call->in[0]->count, 1}, .axis = -1};
    if (cr_attributes_list(call->attributes, "axis")->count > 0 && d->x->shape.rank > 0) {
        CR_TRY(cr_axis(call, cr_int(call, "axis", 0), d->x->shape.rank, &d->axis));
        d->lines = cr_lines_along(&d->x->shape, d->axis);
    }
    const int64_t count = d->lines.extent;
    CR_TRY(cr_scratch(call, count + 1, sizeof(cr_ranked) + 2 * sizeof(int64_t), &d->runs));
    d->order = (int64_t *)(d->runs + count);
    d->starts = d->order + count;
    for (int64_t i = 0; i < count; i++)
        d->order[i] = i;
    if (anywhere && count > 0)
        sort_items(d);
    int64_t found = 0;
    for (int64_t i = 0; i < count; i++) { /* written whether it starts a run or not, which no branch could foresee */
        d->runs[found] = (cr_ranked){-d->order[i], found};
        d->starts[found] = i;
        found += i == 0 || items_differ(d, d->order[i - 1], d->order[i]);
    }
    d->run_count = found;
    d->starts[d->run_count] = count;
    if (anywhere && !cr_flag(call, "is_sorted", true)) /* then they come as they first occur */
        cr_rank_best(d->runs, d->run_count, -1);
    return CORACLE_OK;
}

/* The outputs: the distinct items; for `unique`, where each first occurs; which of them each item is; their counts. */
static cr_status unique_reference(cr_call *call)
{
    const bool anywhere = cr_is(call->node, &cr_op_unique);
    distinct_items d;
    CR_TRY(find_distinct_items(call, anywhere, &d));
    cr_shape shape = d.axis < 0 ? CR_SHAPE(0) : d.x->shape;
    shape.dims[CR_MAX(d.axis, 0)] = d.run_count;
    CR_TRY(cr_allocate_output(call, 0, d.x->dtype, &shape));
    const int inverse = call->out_count - 2, counts = call->out_count - 1;
    for (int i = 1; i < call->out_count; i++)
        CR_TRY(cr_allocate_output(call, i, cr_index_dtype(call->attributes),
                                  &CR_SHAPE(i == inverse ? d.lines.extent : d.run_count)));
    for (int64_t i = 0; i < d.run_count; i++) {
        const int64_t *run = &d.starts[d.runs[i].index], first = d.order[run[0]];
        for (int64_t o = 0; o < d.lines.outer && d.lines.inner > 0; o++)
            cr_copy_elements(call->out[0], (o * d.run_count + i) * d.lines.inner, d.x,
                             (o * d.lines.extent + first) * d.lines.inner, d.lines.inner);
        if (anywhere)
            cr_set_int(call->out[1], i, first);
        cr_set_int(call->out[counts], i, run[1] - run[0]);
        d.runs[d.runs[i].index].key = i;
    }
    for (int64_t at = 0, run = 0; at < d.lines.extent; at++) {
        run += at == d.starts[run + 1];
        cr_set_int(call->out[inverse], d.order[at], d.runs[run].key);
    }
    return CORACLE_OK;
}

const cr_op cr_op_unique = {
    .name = "unique",
    .inputs = {{"x", .type = CR_ANY_TYPE}},
    .outputs = 4,
    .honours = "axis dtype is_sorted",
    .ignores = "return_index return_inverse return_counts",
    .reference = unique_reference,
};

const cr_op cr_op_unique_consecutive = {
    .name = "unique_consecutive",
    .inputs = {{"x", .type = CR_ANY_TYPE}},
    .outputs = 3,
    .honours = "axis dtype",
    .ignores = "return_inverse return_counts",
    .reference = unique_reference,
};
