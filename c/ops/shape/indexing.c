/* Reading and writing at indices that a tensor gives. Every index is checked before it is used. */
#include "ops/op.h"

static cr_status checked_index(const cr_call *call, int64_t index, int64_t extent, int64_t *resolved)
{
    CR_REQUIRE(call, index >= -extent && index < extent, "index %" PRId64 " is outside a dimension of %" PRId64, index,
               extent);
    *resolved = index < 0 ? index + extent : index;
    return CORACLE_OK;
}

/* Describes output 0 as `x` with its axes [from, to) replaced by `middle`. */
static cr_status splice_output(cr_call *call, const cr_tensor *x, int from, int to, const cr_shape *middle)
{
    CR_REQUIRE(call, x->shape.rank - (to - from) + middle->rank <= CR_MAX_RANK,
               "the rank would be over the limit of %d", CR_MAX_RANK);
    cr_shape shape = x->shape;
    for (int i = from; i < to; i++)
        cr_shape_remove(&shape, from);
    for (int i = 0; i < middle->rank; i++)
        cr_shape_insert(&shape, from + i, middle->dims[i]);
    return cr_output(call, 0, x->dtype, &shape);
}

static cr_status indexed_axis(const cr_call *call, int *axis)
{
    CR_REQUIRE(call, call->in[0]->shape.rank > 0, "a scalar cannot be indexed");
    return cr_axis(call, cr_scalar_int(call->in[call->in_count - 1], 0), call->in[0]->shape.rank, axis);
}

static cr_status gather_infer(cr_call *call)
{
    int axis;
    CR_TRY(indexed_axis(call, &axis));
    const cr_tensor *index = call->in[1];
    CR_REQUIRE(call, index->shape.rank <= 1 || index->shape.dims[0] == index->count,
               "the index must be a vector or a column");
    return splice_output(call, call->in[0], axis, axis + 1,
                         index->shape.rank ? &CR_SHAPE(index->count) : &index->shape);
}

static cr_status gather_reference(cr_call *call)
{
    int axis;
    CR_TRY(indexed_axis(call, &axis));
    const cr_tensor *x = call->in[0], *index = call->in[1];
    cr_lines lines = cr_lines_along(&x->shape, axis);
    for (int64_t o = 0; o < lines.outer; o++) {
        for (int64_t i = 0, at; i < index->count; i++) {
            CR_TRY(checked_index(call, cr_get_int(index, i), lines.extent, &at));
            cr_copy_elements(call->out[0], (o * index->count + i) * lines.inner, x,
                             (o * lines.extent + at) * lines.inner, lines.inner);
        }
    }
    return CORACLE_OK;
}

static cr_status repeat_interleave_infer(cr_call *call)
{
    int axis;
    CR_TRY(indexed_axis(call, &axis));
    int64_t extent = cr_size_mul(call->in[0]->shape.dims[axis], cr_int(call, "repeats", 1));
    return splice_output(call, call->in[0], axis, axis + 1, &CR_SHAPE(extent));
}

static cr_status repeat_interleave_reference(cr_call *call)
{
    int axis;
    CR_TRY(indexed_axis(call, &axis));
    cr_lines lines = cr_lines_along(&call->in[0]->shape, axis);
    cr_shape shape = CR_SHAPE(lines.outer * lines.extent, cr_int(call, "repeats", 1), lines.inner);
    cr_view to = cr_view_dense(&shape), from = {0, {lines.inner, 0, 1}};
    cr_copy_view(call->out[0], &to, call->in[0], &from, &shape);
    return CORACLE_OK;
}

static cr_status embedding_infer(cr_call *call)
{
    return splice_output(call, call->in[1], 0, 1, &call->in[0]->shape);
}

static cr_status embedding_reference(cr_call *call)
{
    const cr_tensor *ids = call->in[0], *table = call->in[1], *out = call->out[0];
    int64_t rows = table->shape.dims[0], width = table->shape.dims[1], blank = cr_int(call, "padding_idx", -1);
    int64_t row_bytes = width * cr_dtype_size(out->dtype);
    for (int64_t i = 0; i < ids->count; i++) {
        int64_t id = cr_get_int(ids, i);
        if (blank != -1 && id == blank) {
            memset((char *)out->data + i * row_bytes, 0, (size_t)row_bytes);
            continue;
        }
        CR_REQUIRE(call, id >= 0 && id < rows, "id %" PRId64 " is outside a table of %" PRId64 " rows", id, rows);
        cr_copy_elements(out, i * width, table, id * width, width);
    }
    return CORACLE_OK;
}

/* For an index whose last axis holds coordinates: the shape of the others. */
static cr_status coordinate_shape(const cr_call *call, cr_shape *shape)
{
    *shape = call->in[1]->shape;
    CR_REQUIRE(call, shape->rank > 0 && cr_last_dim(call->in[1]) <= call->in[0]->shape.rank,
               "the index has more coordinates than there are axes");
    shape->rank--;
    return CORACLE_OK;
}

/* The number of the block of input 0 that set `index` of the coordinates points at. */
static cr_status locate_block(const cr_call *call, int64_t index, int64_t *block)
{
    int64_t depth = cr_last_dim(call->in[1]), at;
    *block = 0;
    for (int64_t axis = 0; axis < depth; axis++) {
        CR_TRY(checked_index(call, cr_get_int(call->in[1], index * depth + axis), call->in[0]->shape.dims[axis], &at));
        *block = *block * call->in[0]->shape.dims[axis] + at;
    }
    return CORACLE_OK;
}

static int64_t block_size(const cr_call *call)
{
    return cr_shape_product(&call->in[0]->shape, (int)cr_last_dim(call->in[1]), call->in[0]->shape.rank);
}

static cr_status gather_nd_infer(cr_call *call)
{
    cr_shape sets;
    CR_TRY(coordinate_shape(call, &sets));
    return splice_output(call, call->in[0], 0, (int)cr_last_dim(call->in[1]), &sets);
}

static cr_status gather_nd_reference(cr_call *call)
{
    for (int64_t i = 0, size = block_size(call), block; i * size < call->out[0]->count; i++) {
        CR_TRY(locate_block(call, i, &block));
        cr_copy_elements(call->out[0], i * size, call->in[0], block * size, size);
    }
    return CORACLE_OK;
}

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
    CR_TRY(coordinate_shape(call, &sets));
    int64_t count = cr_shape_product(&sets, 0, sets.rank), size = block_size(call), block;
    CR_REQUIRE(call, call->in[2]->count == cr_size_mul(count, size), "the updates do not fit the index");
    cr_copy_elements(call->out[0], 0, call->in[0], 0, call->in[0]->count);
    for (int64_t i = 0; i < count; i++) {
        CR_TRY(locate_block(call, i, &block));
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
        CR_TRY(checked_index(call, cr_get_int(index, i), rows.extent, &row));
        for (int64_t j = 0; j < rows.inner; j++)
            cr_set_int(out, row * rows.inner + j, 0);
    }
    for (int64_t i = 0, row; i < index->count; i++) {
        CR_TRY(checked_index(call, cr_get_int(index, i), rows.extent, &row));
        for (int64_t j = 0; j < rows.inner; j++)
            put_element(out, row * rows.inner + j, updates, i * rows.inner + j, add);
    }
    return CORACLE_OK;
}

/* take_along_axis and put_along_axis visit the index's shape, in input 0 with that axis left to the index. */
static cr_status along_axis_view(const cr_call *call, cr_view *view, int64_t *stride, int64_t *extent)
{
    const cr_shape *x = &call->in[0]->shape, *index = &call->in[1]->shape;
    int axis;
    CR_REQUIRE(call, x->rank == index->rank && x->rank > 0, "the index must have the input's rank");
    CR_TRY(cr_axis(call, cr_int(call, "axis", 1), x->rank, &axis));
    for (int i = 0; i < x->rank; i++)
        CR_REQUIRE(call, i == axis || index->dims[i] <= x->dims[i], "the index is longer than the input along axis %d",
                   i);
    *view = cr_view_of(call->in[0]);
    *stride = view->strides[axis];
    *extent = x->dims[axis];
    view->strides[axis] = 0;
    return CORACLE_OK;
}

static cr_status take_along_axis_infer(cr_call *call)
{
    return cr_output(call, 0, call->in[0]->dtype, &call->in[1]->shape);
}

static cr_status along_axis_reference(cr_call *call)
{
    const cr_tensor *index = call->in[1], *out = call->out[0];
    bool puts = call->in_count == 3;
    cr_view views[3] = {[1] = cr_view_of(index)};
    int64_t stride, extent, at;
    int adds = 0;
    CR_TRY(along_axis_view(call, &views[0], &stride, &extent));
    if (puts) {
        CR_TRY(cr_choice(call, "reduce", "assign add", &adds));
        if (adds && !cr_flag(call, "include_self", true))
            return CR_NOT_IMPLEMENTED(call, "include_self false is not implemented");
        CR_REQUIRE(call, cr_shape_broadcasts_to(&call->in[2]->shape, &index->shape), "the values do not fit the index");
        views[2] = cr_view_broadcast(call->in[2], &index->shape);
        cr_copy_elements(out, 0, call->in[0], 0, out->count);
    }
    for (cr_walk walk = cr_walk_begin(&index->shape, views, 3); walk.rows_left > 0; cr_walk_next(&walk)) {
        for (int64_t i = 0; i < walk.length; i++) {
            CR_TRY(checked_index(call, cr_get_int(index, walk.at[1] + i), extent, &at));
            at = walk.at[0] + i * walk.stride[0] + at * stride;
            if (puts)
                put_element(out, at, call->in[2], walk.at[2] + i * walk.stride[2], adds);
            else
                cr_convert_element(out, walk.at[1] + i, call->in[0], at);
        }
    }
    return CORACLE_OK;
}

static int64_t count_nonzero(const cr_tensor *x)
{
    int64_t count = 0;
    for (int64_t i = 0; i < x->count; i++)
        count += cr_get_real(x, i) != 0;
    return count;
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
        CR_REQUIRE(call, cr_shape_broadcast(places, mask ? &CR_SHAPE(count_nonzero(index)) : &index->shape, places),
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
        CR_TRY(checked_index(call, cr_get_int(&numbers, cr_view_locate(&view, places, i)),
                             cr_shape_product(x, axis, end), &at));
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

static cr_status nonzero_reference(cr_call *call)
{
    const cr_tensor *x = call->in[0];
    CR_TRY(cr_allocate_output(call, 0, CORACLE_INT64, &CR_SHAPE(count_nonzero(x), x->shape.rank)));
    int64_t *out = call->out[0]->data;
    for (int64_t i = 0; i < x->count; i++) {
        if (cr_get_real(x, i) == 0)
            continue;
        for (int64_t axis = x->shape.rank - 1, rest = i; axis >= 0; rest /= x->shape.dims[axis--])
            out[axis] = rest % x->shape.dims[axis];
        out += x->shape.rank;
    }
    return CORACLE_OK;
}

static cr_status masked_select_reference(cr_call *call)
{
    const cr_tensor *x = call->in[0], *mask = call->in[1];
    cr_tensor joint = {0};
    cr_shape shape;
    CR_REQUIRE(call, cr_shape_broadcast(&x->shape, &mask->shape, &shape), "the shapes do not broadcast");
    CR_TRY(cr_tensor_describe(&joint, x->dtype, &shape, call->context->err));
    int64_t count = joint.count ? count_nonzero(mask) * (joint.count / mask->count) : 0, next = 0;
    CR_TRY(cr_allocate_output(call, 0, x->dtype, &CR_SHAPE(count)));
    const cr_view views[] = {cr_view_broadcast(x, &shape), cr_view_broadcast(mask, &shape)};
    for (cr_walk walk = cr_walk_begin(&shape, views, 2); walk.rows_left > 0; cr_walk_next(&walk))
        for (int64_t i = 0; i < walk.length; i++)
            if (cr_get_int(mask, walk.at[1] + i * walk.stride[1]))
                cr_convert_element(call->out[0], next++, x, walk.at[0] + i * walk.stride[0]);
    return CORACLE_OK;
}

const cr_op cr_op_gather = {
    .name = "gather",
    .inputs = {{"x", .type = CR_ANY_TYPE},
               {"index", .type = CR_INDICES},
               {"axis", .type = CR_ANY_TYPE, .optional = true, .sizes_output = true, .or_attribute = true}},
    .outputs = 1,
    .infer = gather_infer,
    .reference = gather_reference,
};

const cr_op cr_op_index_select = {
    .name = "index_select",
    .inputs = {{"x", .type = CR_ANY_TYPE},
               {"index", .type = CR_INDICES},
               {"axis", .type = CR_ANY_TYPE, .optional = true, .sizes_output = true, .or_attribute = true}},
    .outputs = 1,
    .infer = gather_infer,
    .reference = gather_reference,
};

const cr_op cr_op_repeat_interleave = {
    .name = "repeat_interleave",
    .inputs = {{"x", .type = CR_ANY_TYPE},
               {"axis", .type = CR_ANY_TYPE, .optional = true, .sizes_output = true, .or_attribute = true}},
    .outputs = 1,
    .infer = repeat_interleave_infer,
    .reference = repeat_interleave_reference,
};

const cr_op cr_op_embedding = {
    .name = "embedding",
    .inputs = {{"x", .type = CR_INDICES}, {"weight", .type = CR_ANY_TYPE, .rank = 2}},
    .outputs = 1,
    .infer = embedding_infer,
    .reference = embedding_reference,
};

const cr_op cr_op_gather_nd = {
    .name = "gather_nd",
    .inputs = {{"x", .type = CR_ANY_TYPE}, {"index", .type = CR_INDICES}},
    .outputs = 1,
    .infer = gather_nd_infer,
    .reference = gather_nd_reference,
};

const cr_op cr_op_take_along_axis = {
    .name = "take_along_axis",
    .inputs = {{"arr", .type = CR_ANY_TYPE}, {"indices", .type = CR_INDICES}},
    .outputs = 1,
    .infer = take_along_axis_infer,
    .reference = along_axis_reference,
};

const cr_op cr_op_index_sample = {
    .name = "index_sample",
    .inputs = {{"x", .type = CR_ANY_TYPE, .rank = 2}, {"index", .type = CR_INDICES, .rank = 2}},
    .outputs = 1,
    .infer = take_along_axis_infer,
    .reference = along_axis_reference,
};

const cr_op cr_op_put_along_axis = {
    .name = "put_along_axis",
    .inputs = {{"arr", .type = CR_ANY_TYPE}, {"indices", .type = CR_INDICES}, {"values", .type = CR_ANY_TYPE}},
    .outputs = 1,
    .infer = cr_infer_same,
    .reference = along_axis_reference,
};

const cr_op cr_op_scatter = {
    .name = "scatter",
    .inputs = {{"x", .type = CR_ANY_TYPE}, {"index", .type = CR_INDICES}, {"updates", .type = CR_ANY_TYPE}},
    .outputs = 1,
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
    .infer = cr_infer_same,
    .reference = index_put_reference,
};

const cr_op cr_op_nonzero = {
    .name = "nonzero",
    .inputs = {{"condition", .type = CR_ANY_TYPE}},
    .outputs = 1,
    .reference = nonzero_reference,
};

const cr_op cr_op_masked_select = {
    .name = "masked_select",
    .inputs = {{"x", .type = CR_ANY_TYPE}, {"mask", .type = CR_BOOLS}},
    .outputs = 1,
    .reference = masked_select_reference,
};
