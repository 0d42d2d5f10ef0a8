/* Order statistics: the k-th smallest element, the median, and the commonest element. */
#include "ops/geometry.h"
#include "ops/math/ranking.h"

typedef struct {
    const cr_call *call;
    cr_shape kept, merged; /* the input's shape with 1 on the reduced axes, and on the others */
    cr_shape out;
    int64_t length;
    cr_ranked *items; /* `length` for each thread */
} selection;

static bool takes_median(const cr_call *call)
{
    return cr_is(call->node, &cr_op_median) || cr_is(call->node, &cr_op_nanmedian);
}

static bool averages_middle(const cr_call *call)
{
    return takes_median(call) && cr_equal(cr_attributes_text(call->attributes, "mode", "avg"), "avg");
}

static cr_status read_selection(const cr_call *call, selection *s)
{
    const cr_shape *shape = &call->in[0]->shape;
    bool reduced[CR_MAX_RANK];
    CR_TRY(cr_read_reduced_axes(call, reduced));
    *s = (selection){call, *shape, *shape, .length = 1};
    for (int i = 0; i < shape->rank; i++) {
        *(reduced[i] ? &s->kept.dims[i] : &s->merged.dims[i]) = 1;
        s->length *= s->merged.dims[i];
        if (!reduced[i] || cr_flag(call, "keepdim", takes_median(call)))
            cr_shape_insert(&s->out, s->out.rank, s->kept.dims[i]);
    }
    const int64_t k = cr_int(call, "k", 1);
    CR_REQUIRE(call, k >= 1 && k <= s->length, "it needs element %" PRId64 " of %" PRId64, k, s->length);
    return CORACLE_OK;
}

static cr_status selection_infer(cr_call *call)
{
    selection s;
    CR_TRY(read_selection(call, &s));
    CR_TRY(cr_output(call, 0, call->in[0]->dtype, &s.out));
    CR_REQUIRE(call, s.out.rank < CR_MAX_RANK, "the rank would be over the limit of %d", CR_MAX_RANK);
    if (averages_middle(call))
        cr_shape_insert(&s.out, s.out.rank, 2);
    return cr_output(call, 1, CORACLE_INT64, &s.out);
}

/* Gives the line's elements keys by which the smallest is best. Returns how many are not NaN. */
static int64_t rank_line(const selection *s, int64_t start, cr_ranked *items)
{
    const cr_tensor *x = s->call->in[0];
    const cr_view view = cr_view_of(x);
    int64_t count = 0, numbers = 0;
    for (cr_walk walk = cr_walk_begin(&s->merged, &view, 1); walk.rows_left > 0; cr_walk_next(&walk)) {
        for (int64_t i = 0; i < walk.length; i++, count++) {
            const int64_t key = cr_element_key(x, start + walk.at[0] + i * walk.stride[0]);
            items[count] = (cr_ranked){~key, count};
            numbers += key != INT64_MAX || !cr_is_real(x->dtype);
        }
    }
    return numbers;
}

/* Of the smallest among the commonest values, its last occurrence. */
static int64_t commonest(cr_ranked *items, int64_t count)
{
    cr_rank_best(items, count, -1);
    int64_t best = 0, longest = 0;
    for (int64_t i = 0, run = 0; i < count; i++) {
        run = i > 0 && items[i].key == items[i - 1].key ? run + 1 : 1;
        if (run > longest) {
            longest = run;
            best = items[i].index;
        }
    }
    return best;
}

/* The positions in the line of the one or two elements that make the result. */
static void choose_elements(const selection *s, cr_ranked *items, int64_t numbers, int64_t chosen[2])
{
    const cr_call *call = s->call;
    if (cr_is(call->node, &cr_op_mode)) {
        chosen[0] = chosen[1] = commonest(items, s->length);
    } else if (cr_is(call->node, &cr_op_kthvalue)) {
        chosen[0] = chosen[1] = cr_rank_select(items, s->length, cr_int(call, "k", 1) - 1).index;
    } else if (numbers == 0 || (numbers < s->length && cr_is(call->node, &cr_op_median))) { /* the first NaN */
        chosen[0] = chosen[1] = cr_rank_select(items, s->length, numbers).index;
    } else {
        const int64_t lower = (numbers - 1) / 2;
        chosen[0] = chosen[1] = cr_rank_select(items, s->length, lower).index;
        if (numbers % 2 == 0 && averages_middle(call))
            chosen[1] = cr_rank_select(items + lower + 1, s->length - lower - 1, 0).index;
    }
}

static void select_in_lines(void *context, int64_t first, int64_t end, int thread)
{
    const selection *s = context;
    const cr_tensor *x = s->call->in[0], *out = s->call->out[0], *indices = s->call->out[1];
    const int64_t index_count = indices->count / out->count;
    cr_ranked *items = s->items + thread * s->length;
    for (int64_t line = first; line < end; line++) {
        cr_view view = cr_view_of(x);
        view.offset = cr_view_locate(&view, &s->kept, line);
        int64_t chosen[2];
        choose_elements(s, items, rank_line(s, view.offset, items), chosen);
        cr_convert_element(out, line, x, cr_view_locate(&view, &s->merged, chosen[0]));
        if (chosen[1] != chosen[0])
            cr_set_real(out, line,
                        (cr_get_real(out, line) + cr_get_real(x, cr_view_locate(&view, &s->merged, chosen[1]))) / 2);
        cr_set_int(indices, line * index_count, chosen[0]);
        if (index_count == 2)
            cr_set_int(indices, line * index_count + 1, chosen[1]);
    }
}

static cr_status selection_reference(cr_call *call)
{
    selection s;
    CR_TRY(read_selection(call, &s));
    CR_TRY(cr_scratch(call, cr_size_mul(s.length, cr_team_size(call->context->team)), sizeof *s.items, &s.items));
    cr_parallel(call, call->out[0]->count, 40 * s.length, select_in_lines, &s);
    return CORACLE_OK;
}

const cr_op cr_op_kthvalue = {
    .name = "kthvalue",
    .inputs = {{"x", .type = CR_ANY_TYPE}, {"axis", .type = CR_INDICES, .sizes_output = true, .or_attribute = true}},
    .outputs = 2,
    .honours = "k keepdim",
    .infer = selection_infer,
    .reference = selection_reference,
};

const cr_op cr_op_mode = {
    .name = "mode",
    .inputs = {{"x", .type = CR_ANY_TYPE}, {"axis", .type = CR_INDICES, .sizes_output = true, .or_attribute = true}},
    .outputs = 2,
    .honours = "keepdim",
    .infer = selection_infer,
    .reference = selection_reference,
};

const cr_op cr_op_median = {
    .name = "median",
    .inputs = {{"x", .type = CR_ANY_TYPE},
               {"axis", .type = CR_INDICES, .optional = true, .sizes_output = true, .or_attribute = true}},
    .outputs = 2,
    .honours = "keepdim mode=avg|min",
    .infer = selection_infer,
    .reference = selection_reference,
};

const cr_op cr_op_nanmedian = {
    .name = "nanmedian",
    .inputs = {{"x", .type = CR_ANY_TYPE},
               {"axis", .type = CR_INDICES, .optional = true, .sizes_output = true, .or_attribute = true}},
    .outputs = 2,
    .honours = "keepdim mode=avg|min",
    .infer = selection_infer,
    .reference = selection_reference,
};
