/* Reading at indices that a tensor gives. Every index is checked before it is used. */
#include "ops/shape/indices.h"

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

cr_status cr_indexed_axis(const cr_call *call, int *axis)
{
    CR_REQUIRE(call, call->in[0]->shape.rank > 0, "a scalar cannot be indexed");
    return cr_axis(call, cr_scalar_int(call->in[call->in_count - 1], 0), call->in[0]->shape.rank, axis);
}

static cr_status gather_infer(cr_call *call)
{
    int axis;
    CR_TRY(cr_indexed_axis(call, &axis));
    const cr_tensor *index = call->in[1];
    CR_REQUIRE(call, index->shape.rank <= 1 || index->shape.dims[0] == index->count,
               "the index must be a vector or a column");
    return splice_output(call, call->in[0], axis, axis + 1,
                         index->shape.rank ? &CR_SHAPE(index->count) : &index->shape);
}

static cr_status gather_reference(cr_call *call)
{
    int axis;
    CR_TRY(cr_indexed_axis(call, &axis));
    const cr_tensor *x = call->in[0], *index = call->in[1];
    cr_lines lines = cr_lines_along(&x->shape, axis);
    for (int64_t o = 0; o < lines.outer; o++) {
        for (int64_t i = 0, at; i < index->count; i++) {
            CR_TRY(cr_index(call, cr_get_int(index, i), lines.extent, &at));
            cr_copy_elements(call->out[0], (o * index->count + i) * lines.inner, x,
                             (o * lines.extent + at) * lines.inner, lines.inner);
        }
    }
    return CORACLE_OK;
}

static cr_status repeat_interleave_infer(cr_call *call)
{
    int axis;
    CR_TRY(cr_indexed_axis(call, &axis));
    int64_t extent = cr_size_mul(call->in[0]->shape.dims[axis], cr_int(call, "repeats", 1));
    return splice_output(call, call->in[0], axis, axis + 1, &CR_SHAPE(extent));
}

static cr_status repeat_interleave_reference(cr_call *call)
{
    int axis;
    CR_TRY(cr_indexed_axis(call, &axis));
    cr_lines lines = cr_lines_along(&call->in[0]->shape, axis);
    cr_shape shape = CR_SHAPE(lines.outer * lines.extent, cr_int(call, "repeats", 1), lines.inner);
    cr_view to = cr_view_dense(&shape), from = {0, {lines.inner, 0, 1}};
    cr_copy_view(call->out[0], &to, call->in[0], &from, &shape);
    return CORACLE_OK;
}

static cr_status repeat_by_counts_reference(cr_call *call)
{
    const cr_tensor *x = call->in[0], *counts = call->in[1];
    int axis;
    CR_TRY(cr_indexed_axis(call, &axis));
    const cr_lines lines = cr_lines_along(&x->shape, axis);
    CR_REQUIRE(call, counts->count == lines.extent, "it needs a count for each of %" PRId64 " elements", lines.extent);
    cr_shape shape = x->shape;
    shape.dims[axis] = 0;
    for (int64_t i = 0; i < counts->count; i++) {
        CR_REQUIRE(call, cr_get_int(counts, i) >= 0, "count %" PRId64 " is negative", i);
        shape.dims[axis] = cr_size_add(shape.dims[axis], cr_get_int(counts, i));
    }
    CR_TRY(cr_allocate_output(call, 0, x->dtype, &shape));
    for (int64_t from = 0, to = 0, i = 0; to < call->out[0]->count;
         from += lines.inner, i = i + 1 < lines.extent ? i + 1 : 0)
        for (int64_t left = cr_get_int(counts, i); left > 0; left--, to += lines.inner)
            cr_copy_elements(call->out[0], to, x, from, lines.inner);
    return CORACLE_OK;
}

/* Row i comes from the input that index i names. */
static cr_status multiplex_reference(cr_call *call)
{
    const cr_tensor *index = call->in[call->in_count - 1], *out = call->out[0];
    const cr_lines rows = cr_lines_along(&out->shape, 0);
    CR_REQUIRE(call, index->count == rows.extent, "it needs an index for each row");
    for (int64_t row = 0, chosen; row < rows.extent; row++) {
        CR_TRY(cr_index(call, cr_get_int(index, row), call->in_count - 1, &chosen));
        const cr_tensor *source = call->in[chosen];
        CR_REQUIRE(call, source->dtype == out->dtype && cr_shape_equal(&source->shape, &out->shape),
                   "the inputs differ in type or shape");
        cr_copy_elements(out, row * rows.inner, source, row * rows.inner, rows.inner);
    }
    return CORACLE_OK;
}

/* Of ids that are dealt out in equal ranges, those of one shard get their places in it. */
static cr_status shard_index_reference(cr_call *call)
{
    const int64_t ids = cr_int(call, "index_num", 0), shards = cr_int(call, "nshards", 1);
    const int64_t own = cr_int(call, "shard_id", 0), elsewhere = cr_int(call, "ignore_value", -1);
    CR_REQUIRE(call, ids > 0 && shards > 0, "it needs some ids and some shards");
    const int64_t size = cr_ceil_div(ids, shards);
    for (int64_t i = 0; i < call->in[0]->count; i++) {
        const int64_t id = cr_get_int(call->in[0], i);
        CR_REQUIRE(call, id >= 0 && id < ids, "id %" PRId64 " is outside %" PRId64, id, ids);
        const uint64_t place = (uint64_t)id - (uint64_t)own * (uint64_t)size;
        cr_set_int(call->out[0], i, place < (uint64_t)size ? (int64_t)place : elsewhere);
    }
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

cr_status cr_coordinate_shape(const cr_call *call, cr_shape *shape)
{
    *shape = call->in[1]->shape;
    CR_REQUIRE(call, shape->rank > 0 && cr_last_dim(call->in[1]) <= call->in[0]->shape.rank,
               "the index has more coordinates than there are axes");
    shape->rank--;
    return CORACLE_OK;
}

int64_t cr_block_size(const cr_call *call)
{
    return cr_shape_product(&call->in[0]->shape, (int)cr_last_dim(call->in[1]), call->in[0]->shape.rank);
}

static cr_status gather_nd_infer(cr_call *call)
{
    cr_shape sets;
    CR_TRY(cr_coordinate_shape(call, &sets));
    return splice_output(call, call->in[0], 0, (int)cr_last_dim(call->in[1]), &sets);
}

static cr_status gather_nd_reference(cr_call *call)
{
    const int64_t size = cr_block_size(call), bytes = size * cr_dtype_size(call->in[0]->dtype);
    const int64_t count = size > 0 ? call->out[0]->count / size : 0;
    const cr_tensor coordinates = *call->in[1];
    const char *x = call->in[0]->data;
    char *out = call->out[0]->data;
    for (int64_t i = 0, block; i < count; i++) {
        CR_TRY(cr_locate_block(call, &coordinates, i, &block));
        cr_move_bytes(out + i * bytes, x + block * bytes, bytes);
    }
    return CORACLE_OK;
}

cr_status cr_along_axis_view(const cr_call *call, cr_view *view, int64_t *stride, int64_t *extent)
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

static cr_status take_along_axis_reference(cr_call *call)
{
    const cr_tensor *index = call->in[1];
    cr_view views[2] = {[1] = cr_view_of(index)};
    int64_t stride, extent, at;
    CR_TRY(cr_along_axis_view(call, &views[0], &stride, &extent));
    for (cr_walk walk = cr_walk_begin(&index->shape, views, 2); walk.rows_left > 0; cr_walk_next(&walk)) {
        for (int64_t i = 0; i < walk.length; i++) {
            CR_TRY(cr_index(call, cr_get_int(index, walk.at[1] + i), extent, &at));
            cr_convert_element(call->out[0], walk.at[1] + i, call->in[0],
                               walk.at[0] + i * walk.stride[0] + at * stride);
        }
    }
    return CORACLE_OK;
}

int64_t cr_count_nonzero(const cr_tensor *x)
{
    int64_t count = 0;
    for (int64_t i = 0; i < x->count; i++)
        count += cr_get_real(x, i) != 0;
    return count;
}

static cr_status nonzero_reference(cr_call *call)
{
    const cr_tensor *x = call->in[0];
    CR_TRY(cr_allocate_output(call, 0, CORACLE_INT64, &CR_SHAPE(cr_count_nonzero(x), x->shape.rank)));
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
    int64_t count = joint.count ? cr_count_nonzero(mask) * (joint.count / mask->count) : 0, next = 0;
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
    .inputs = {{"x", .type = CR_ANY_OR_COMPLEX},
               {"index", .type = CR_INDICES},
               {"axis", .type = CR_ANY_TYPE, .optional = true, .sizes_output = true, .or_attribute = true}},
    .outputs = 1,
    .infer = gather_infer,
    .reference = gather_reference,
};

const cr_op cr_op_index_select = {
    .name = "index_select",
    .inputs = {{"x", .type = CR_ANY_OR_COMPLEX},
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
    .honours = "repeats",
    .ignores = "output_size",
    .infer = repeat_interleave_infer,
    .reference = repeat_interleave_reference,
};

const cr_op cr_op_embedding = {
    .name = "embedding",
    .inputs = {{"x", .type = CR_INDICES}, {"weight", .type = CR_ANY_TYPE, .rank = 2}},
    .outputs = 1,
    .honours = "padding_idx",
    .ignores = "sparse",
    .infer = embedding_infer,
    .reference = embedding_reference,
};

const cr_op cr_op_gather_nd = {
    .name = "gather_nd",
    .inputs = {{"x", .type = CR_ANY_OR_COMPLEX}, {"index", .type = CR_INDICES}},
    .outputs = 1,
    .infer = gather_nd_infer,
    .reference = gather_nd_reference,
};

const cr_op cr_op_take_along_axis = {
    .name = "take_along_axis",
    .inputs = {{"arr", .type = CR_ANY_TYPE}, {"indices", .type = CR_INDICES}},
    .outputs = 1,
    .honours = "axis",
    .infer = take_along_axis_infer,
    .reference = take_along_axis_reference,
};

const cr_op cr_op_index_sample = {
    .name = "index_sample",
    .inputs = {{"x", .type = CR_ANY_TYPE, .rank = 2}, {"index", .type = CR_INDICES, .rank = 2}},
    .outputs = 1,
    .infer = take_along_axis_infer,
    .reference = take_along_axis_reference,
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

const cr_op cr_op_repeat_interleave_with_tensor_index = {
    .name = "repeat_interleave_with_tensor_index",
    .inputs = {{"x", .type = CR_ANY_TYPE},
               {"repeats", .type = CR_INDICES},
               {"axis", .type = CR_ANY_TYPE, .optional = true, .or_attribute = true}},
    .outputs = 1,
    .ignores = "output_size",
    .reference = repeat_by_counts_reference,
};

const cr_op cr_op_multiplex = {
    .name = "multiplex",
    .inputs = {{"inputs", .type = CR_ANY_TYPE, .list = true}, {"index", .type = CR_INDICES}},
    .outputs = 1,
    .infer = cr_infer_same,
    .reference = multiplex_reference,
};

const cr_op cr_op_shard_index = {
    .name = "shard_index",
    .inputs = {{"input", .type = CR_INDICES}},
    .outputs = 1,
    .honours = "index_num nshards shard_id ignore_value",
    .infer = cr_infer_same,
    .reference = shard_index_reference,
};
