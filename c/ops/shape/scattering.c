/* Writing at indices that a tensor gives. Every index is checked before it is used. */
#include "ops/shape/indices.h"

static void put_element(const cr_tensor *to, int64_t at, const cr_tensor *from, int64_t index, bool add)
{
    if (!add)
        cr_convert_element(to, at, from, index);
    else if (cr_is_real(to->dtype))
        cr_set_real(to, at, cr_get_real(to, at) + cr_get_real(from, index));
    else
        cr_set_int(to, at, (int64_t)((uint64_t)cr_get_int(to, at) + (uint64_t)cr_get_int(from, index)));
}

static cr_status scatter_nd_add_reference(cr_call *call)
{
    cr_shape sets;
    CR_TRY(cr_coordinate_shape(call, &sets));
    int64_t count = cr_shape_product(&sets, 0, sets.rank), size = cr_block_size(call), block;
    CR_REQUIRE(call, call->in[2]->count == cr_size_mul(count, size), "the updates do not fit the index");
    cr_copy_elements(call->out[0], 0, call->in[0], 0, call->in[0]->count);
    const cr_tensor coordinates = *call->in[1];
    for (int64_t i = 0; i < count; i++) {
        CR_TRY(cr_locate_block(call, &coordinates, i, &block));
        for (int64_t j = 0; j < size; j++)
            put_element(call->out[0], block * size + j, call->in[2], i * size + j, true);
    }
    return CORACLE_OK;
}

/* Without `overwrite`, a row that is named becomes the sum of its updates. */
static cr_status scatter_reference(cr_call *call)
{
    const cr_tensor *index = call->in[1], *updates = call->in[2], *out = call->out[0];
    cr_lines rows = cr_lines_along(&out->shape, 0);
    CR_REQUIRE(call, updates->count % rows.inner == 0 && updates->count / rows.inner >= index->count,
               "the updates do not fit the index");
    bool add = !cr_flag(call, "overwrite", true);
    cr_copy_elements(out, 0, call->in[0], 0, out->count);
    for (int64_t i = 0, row; add && i < index->count; i++) {
        CR_TRY(cr_index(call, cr_get_int(index, i), rows.extent, &row));
        for (int64_t j = 0; j < rows.inner; j++)
            cr_set_int(out, row * rows.inner + j, 0);
    }
    for (int64_t i = 0, row; i < index->count; i++) {
        CR_TRY(cr_index(call, cr_get_int(index, i), rows.extent, &row));
        for (int64_t j = 0; j < rows.inner; j++)
            put_element(out, row * rows.inner + j, updates, i * rows.inner + j, add);
    }
    return CORACLE_OK;
}

static cr_status index_add_reference(cr_call *call)
{
    const cr_tensor *index = call->in[1], *values = call->in[2], *out = call->out[0];
    int axis;
    CR_TRY(cr_indexed_axis(call, &axis));
    const cr_lines lines = cr_lines_along(&out->shape, axis);
    CR_REQUIRE(call, values->count == cr_size_mul(lines.outer * lines.inner, index->count),
               "the values do not fit the index");
    cr_copy_elements(out, 0, call->in[0], 0, out->count);
    for (int64_t o = 0, from = 0; o < lines.outer; o++) {
        for (int64_t i = 0, at; i < index->count; i++) {
            CR_TRY(cr_index(call, cr_get_int(index, i), lines.extent, &at));
            for (int64_t j = 0; j < lines.inner; j++)
                put_element(out, (o * lines.extent + at) * lines.inner + j, values, from++, true);
        }
    }
    return CORACLE_OK;
}

/* In the order of the record's `reduce`. */
typedef enum { PUT_ASSIGN, PUT_ADD, PUT_MUL, PUT_MULTIPLY, PUT_MEAN, PUT_MAX, PUT_MIN } put_mode;

static void combine_element(const cr_tensor *to, int64_t at, const cr_tensor *from, int64_t index, put_mode mode)
{
    if (mode == PUT_ASSIGN || mode == PUT_ADD || mode == PUT_MEAN) {
        put_element(to, at, from, index, mode != PUT_ASSIGN);
    } else if (mode == PUT_MAX || mode == PUT_MIN) {
        const double old = cr_get_real(to, at), offered = cr_get_real(from, index);
        if (mode == PUT_MAX ? offered > old : offered < old)
            cr_convert_element(to, at, from, index);
    } else if (cr_is_real(to->dtype)) {
        cr_set_real(to, at, cr_get_real(to, at) * cr_get_real(from, index));
    } else {
        cr_set_int(to, at, (int64_t)((uint64_t)cr_get_int(to, at) * (uint64_t)cr_get_int(from, index)));
    }
}

static cr_status put_along_axis_reference(cr_call *call)
{
    const cr_tensor *index = call->in[1], *values = call->in[2], *out = call->out[0];
    cr_view views[3] = {[1] = cr_view_of(index)};
    int64_t stride, extent, at, *hits = NULL;
    int mode;
    CR_TRY(cr_along_axis_view(call, &views[0], &stride, &extent));
    CR_TRY(cr_choice(call, "reduce", &mode));
    bool values_cover = values->shape.rank <= index->shape.rank;
    for (int i = 1; values_cover && i <= values->shape.rank; i++) {
        const int64_t own = values->shape.dims[values->shape.rank - i];
        values_cover = own == 1 || own >= index->shape.dims[index->shape.rank - i];
    }
    CR_REQUIRE(call, values_cover, "the values do not fit the index");
    views[2] = cr_view_broadcast(values, &index->shape);
    cr_copy_elements(out, 0, call->in[0], 0, out->count);
    const bool includes_self = cr_flag(call, "include_self", true);
    if (mode == PUT_MEAN || !includes_self) {
        CR_TRY(cr_scratch(call, out->count, sizeof *hits, &hits));
        memset(hits, 0, (size_t)out->count * sizeof *hits);
    }
    for (cr_walk walk = cr_walk_begin(&index->shape, views, 3); walk.rows_left > 0; cr_walk_next(&walk)) {
        for (int64_t i = 0; i < walk.length; i++) {
            CR_TRY(cr_index(call, cr_get_int(index, walk.at[1] + i), extent, &at));
            at = walk.at[0] + i * walk.stride[0] + at * stride;
            const bool is_first = hits && hits[at]++ == 0;
            combine_element(out, at, values, walk.at[2] + i * walk.stride[2],
                            is_first && !includes_self ? PUT_ASSIGN : mode);
        }
    }
    for (int64_t i = 0; hits && mode == PUT_MEAN && i < out->count; i++)
        if (hits[i] > 0)
            cr_set_real(out, i, cr_get_real(out, i) / (double)(hits[i] + includes_self));
    return CORACLE_OK;
}

/* The places that index_put's indices pick: their joint shape, and how many of the input's axes they cover. */
static cr_status picked_places(const cr_call *call, cr_shape *places, int *axes)
{
    const cr_shape *x = &call->in[0]->shape;
    *places = (cr_shape){0};
    *axes = 0;
    for (int i = 1; i < call->in_count - 1; i++) {
        const cr_tensor *index = call->in[i];
        bool mask = index->dtype == CORACLE_BOOL;
        int covered = mask ? index->shape.rank : 1;
        CR_REQUIRE(call, *axes + covered <= x->rank, "there are more indices than axes");
        for (int j = 0; mask && j < covered; j++)
            CR_REQUIRE(call, index->shape.dims[j] == x->dims[*axes + j], "a mask does not have the shape of its axes");
        *axes += covered;
        CR_REQUIRE(call, cr_shape_broadcast(places, mask ? &CR_SHAPE(cr_count_nonzero(index)) : &index->shape, places),
                   "the indices do not broadcast");
    }
    return CORACLE_OK;
}

/* Adds to each place's offset what one index says, for the axes from `axis`. `found` has room for a mask's hits. */
static cr_status add_offsets(const cr_call *call, const cr_tensor *index, int axis, const cr_shape *places,
                             int64_t *offsets, int64_t *found)
{
    const cr_shape *x = &call->in[0]->shape;
    int end = axis + (index->dtype == CORACLE_BOOL ? index->shape.rank : 1);
    cr_tensor numbers = *index;
    if (index->dtype == CORACLE_BOOL) {
        int64_t hits = 0;
        for (int64_t i = 0; i < index->count; i++)
            if (cr_get_int(index, i))
                found[hits++] = i;
        numbers = (cr_tensor){CORACLE_INT64, CR_SHAPE(hits), hits, hits, .data = found};
    }
    cr_view view = cr_view_broadcast(&numbers, places);
    for (int64_t i = 0, count = cr_shape_product(places, 0, places->rank), at; i < count; i++) {
        CR_TRY(cr_index(call, cr_get_int(&numbers, cr_view_locate(&view, places, i)), cr_shape_product(x, axis, end),
                        &at));
        offsets[i] += at * cr_shape_product(x, end, x->rank);
    }
    return CORACLE_OK;
}

static cr_status index_put_reference(cr_call *call)
{
    const cr_tensor *values = call->in[call->in_count - 1], *out = call->out[0];
    cr_shape places;
    int axes;
    CR_TRY(picked_places(call, &places, &axes));
    cr_copy_elements(out, 0, call->in[0], 0, out->count);
    int64_t count = cr_shape_product(&places, 0, places.rank), *offsets;
    if (count == 0)
        return CORACLE_OK;
    CR_TRY(cr_scratch(call, cr_size_mul(count, 2), sizeof *offsets, &offsets));
    memset(offsets, 0, (size_t)count * sizeof *offsets);
    for (int i = 1, axis = 0; i < call->in_count - 1; i++) {
        CR_TRY(add_offsets(call, call->in[i], axis, &places, offsets, offsets + count));
        axis += call->in[i]->dtype == CORACLE_BOOL ? call->in[i]->shape.rank : 1;
    }
    CR_REQUIRE(call, places.rank + out->shape.rank - axes <= CR_MAX_RANK, "the rank would be over the limit of %d",
               CR_MAX_RANK);
    for (int axis = axes; axis < out->shape.rank; axis++)
        cr_shape_insert(&places, places.rank, out->shape.dims[axis]);
    int64_t size = cr_shape_product(&out->shape, axes, out->shape.rank);
    CR_REQUIRE(call, values->count == 1 || cr_shape_broadcasts_to(&values->shape, &places),
               "the values do not broadcast to %s", CR_SHOW(&places));
    cr_view view = values->count == 1 ? (cr_view){0} : cr_view_broadcast(values, &places);
    bool add = cr_flag(call, "accumulate", false);
    for (int64_t i = 0; i < count; i++)
        for (int64_t j = 0; j < size; j++)
            put_element(out, offsets[i] + j, values, cr_view_locate(&view, &places, i * size + j), add);
    return CORACLE_OK;
}

const cr_op cr_op_put_along_axis = {
    .name = "put_along_axis",
    .inputs = {{"arr", .type = CR_ANY_TYPE}, {"indices", .type = CR_INDICES}, {"values", .type = CR_ANY_TYPE}},
    .outputs = 1,
    .honours = "axis reduce=assign|add|mul|multiply|mean|amax|amin include_self",
    .infer = cr_infer_same,
    .reference = put_along_axis_reference,
};

const cr_op cr_op_scatter = {
    .name = "scatter",
    .inputs = {{"x", .type = CR_ANY_TYPE}, {"index", .type = CR_INDICES}, {"updates", .type = CR_ANY_TYPE}},
    .outputs = 1,
    .honours = "overwrite",
    .infer = cr_infer_same,
    .reference = scatter_reference,
};

const cr_op cr_op_scatter_nd_add = {
    .name = "scatter_nd_add",
    .inputs = {{"x", .type = CR_ANY_TYPE}, {"index", .type = CR_INDICES}, {"updates", .type = CR_ANY_TYPE}},
    .outputs = 1,
    .infer = cr_infer_same,
    .reference = scatter_nd_add_reference,
};

const cr_op cr_op_index_put = {
    .name = "index_put",
    .inputs = {{"x", .type = CR_ANY_TYPE},
               {"indices", .type = CR_ANY_TYPE, .list = true},
               {"value", .type = CR_ANY_TYPE}},
    .outputs = 1,
    .honours = "accumulate",
    .infer = cr_infer_same,
    .reference = index_put_reference,
};

const cr_op cr_op_index_add = {
    .name = "index_add",
    .inputs = {{"x", .type = CR_ANY_TYPE},
               {"index", .type = CR_INDICES},
               {"add_value", .type = CR_ANY_TYPE},
               {"axis", .type = CR_ANY_TYPE, .optional = true, .or_attribute = true}},
    .outputs = 1,
    .infer = cr_infer_same,
    .reference = index_add_reference,
};
