/* Joining tensors along an axis, and splitting them. */
#include "ops/shape/joining.h"

#include "ops/nn/window.h"

cr_status cr_join_infer(cr_call *call, const cr_tensor *const *parts, int64_t count, int64_t axis, bool stacked)
{
    /* Concat passes over an empty part of another rank, so the first that is not empty sets the rank. */
    const cr_tensor *example = parts[0];
    for (int64_t i = 1; i < count && example->count == 0 && !stacked; i++)
        if (parts[i]->count > 0)
            example = parts[i];
    cr_shape shape = example->shape;
    const int rank = stacked ? shape.rank + 1 : shape.rank;
    int along;
    CR_REQUIRE(call, rank > 0 && rank <= CR_MAX_RANK, "tensors of rank %d cannot be joined", shape.rank);
    CR_TRY(cr_axis(call, axis, rank, &along));
    int64_t total = 0;
    for (int64_t i = 0; i < count; i++) {
        if (!stacked && parts[i]->count == 0 && parts[i]->shape.rank != shape.rank)
            continue;
        if (!stacked) {
            shape.dims[along] = parts[i]->shape.dims[along];
            total = cr_size_add(total, shape.dims[along]);
        }
        CR_REQUIRE(call, parts[i]->dtype == example->dtype, "the types differ");
        CR_REQUIRE(call, cr_shape_equal(&parts[i]->shape, &shape),
                   "the shapes %s and %s cannot be joined along axis %d", CR_SHOW(&example->shape),
                   CR_SHOW(&parts[i]->shape), along);
    }
    if (stacked)
        cr_shape_insert(&shape, along, count);
    else
        shape.dims[along] = total;
    return cr_output(call, 0, example->dtype, &shape);
}

cr_status cr_join(cr_call *call, const cr_tensor *const *parts, int64_t count, int64_t axis, bool stacked)
{
    const cr_tensor *out = call->out[0];
    int along;
    CR_TRY(cr_axis(call, axis, out->shape.rank, &along));
    cr_view to = cr_view_of(out);
    int64_t stride = to.strides[along];
    for (int i = along; stacked && i + 1 < out->shape.rank; i++)
        to.strides[i] = to.strides[i + 1];
    for (int64_t i = 0; i < count; i++) {
        if (parts[i]->count == 0)
            continue;
        cr_view from = cr_view_of(parts[i]);
        if (parts[i]->data != (char *)out->data + to.offset * cr_dtype_size(out->dtype))
            cr_copy_view(out, &to, parts[i], &from, &parts[i]->shape);
        to.offset += stride * (stacked ? 1 : parts[i]->shape.dims[along]);
    }
    return CORACLE_OK;
}

/* Gives the output the sequences of all the parts in turn, if each part has as many levels of them. */
static cr_status join_sequences(cr_call *call, int part_count)
{
    const size_t level_count = call->in[0]->lod.count;
    int64_t bytes = cr_size_mul((int64_t)level_count, sizeof(coracle_lod_level) + sizeof(size_t));
    for (int i = 0; i < part_count; i++) {
        const cr_lod lod = call->in[i]->lod;
        if (lod.count == 0 || lod.count != level_count)
            return CORACLE_OK;
        for (size_t level = 0; level < level_count; level++)
            bytes = cr_size_add(bytes, cr_size_mul((int64_t)lod.levels[level].count, sizeof(size_t)));
    }
    coracle_lod_level *levels;
    CR_TRY(cr_scratch(call, bytes, 1, &levels));
    size_t *offsets = (size_t *)(levels + level_count);
    for (size_t level = 0; level < level_count; level++) {
        size_t count = 1;
        offsets[0] = 0;
        for (int i = 0; i < part_count; i++) {
            const coracle_lod_level *part = &call->in[i]->lod.levels[level];
            for (size_t k = 1; k < part->count; k++, count++)
                offsets[count] = offsets[count - 1] + (part->offsets[k] - part->offsets[k - 1]);
        }
        levels[level] = (coracle_lod_level){offsets, count};
        offsets += count;
    }
    return cr_set_output_lod(call, 0, (cr_lod){levels, level_count});
}

static cr_status concat_infer(cr_call *call)
{
    const int part_count = call->in_count - 1;
    const int64_t axis = cr_scalar_int(call->in[part_count], 0);
    CR_TRY(cr_join_infer(call, call->in, part_count, axis, false));
    const bool joins_rows = axis == 0 || axis == -call->out[0]->shape.rank;
    return joins_rows && part_count > 1 ? join_sequences(call, part_count) : CORACLE_OK;
}

static cr_status concat_reference(cr_call *call)
{
    return cr_join(call, call->in, call->in_count - 1, cr_scalar_int(call->in[call->in_count - 1], 0), false);
}

static int64_t concat_row_unit(const cr_call *call)
{
    const int part_count = call->in_count - 1;
    const int64_t axis = cr_scalar_int(call->in[part_count], 0);
    bool joins_channels = call->out[0]->dtype == CORACLE_FLOAT32 && (axis == 3 || axis == -1);
    for (int i = 0; i < part_count; i++)
        joins_channels &= call->in[i]->shape.rank == 4 && call->in[i]->count > 0;
    return joins_channels ? 1 : 0;
}

static cr_range concat_rows_read(const cr_call *call, int input, cr_range output_rows)
{
    return input < call->in_count - 1 ? output_rows : CR_ALL_ROWS;
}

/* A part that the planner has put inside the output is already there. */
static cr_status concat_optimized(cr_call *call)
{
    if (concat_row_unit(call) == 0 || call->out[0]->shape.dims[0] > 1)
        return concat_reference(call);
    const cr_feature_map out = cr_as_map(call->out[0]);
    const cr_range rows = cr_rows_to_make(call, out.size[0]);
    float *to = cr_map_at(&out, 0, 0, rows.first, 0);
    for (int i = 0; i < call->in_count - 1; i++) {
        const cr_feature_map part = cr_as_map(call->in[i]);
        const float *from = cr_map_at(&part, 0, 0, rows.first, 0);
        if (from != to)
            call->context->kernels->copy_pixels(to, out.stride[1], from, part.stride[1],
                                                (rows.end - rows.first) * out.size[1], part.channels);
        to += part.channels;
    }
    return CORACLE_OK;
}

static cr_status stack_infer(cr_call *call)
{
    return cr_join_infer(call, call->in, call->in_count, cr_int(call, "axis", 0), true);
}

static cr_status stack_reference(cr_call *call)
{
    return cr_join(call, call->in, call->in_count, cr_int(call, "axis", 0), true);
}

/* Joins a list of sizes that was given as a tensor for each. */
static cr_status int_list_infer(cr_call *call)
{
    int64_t count = 0;
    for (int i = 0; i < call->in_count; i++)
        count = cr_size_add(count, call->in[i]->count);
    return cr_output(call, 0, CORACLE_INT64, &CR_SHAPE(count));
}

static cr_status int_list_reference(cr_call *call)
{
    for (int64_t i = 0, next = 0; i < call->in_count; i++)
        for (int64_t j = 0; j < call->in[i]->count; j++)
            cr_convert_element(call->out[0], next++, call->in[i], j);
    return CORACLE_OK;
}

static cr_status split_axis(const cr_call *call, int *axis)
{
    CR_REQUIRE(call, call->in[0]->shape.rank > 0 && call->out_count > 0, "a scalar cannot be split");
    return cr_axis(call, cr_scalar_int(call->in[call->in_count - 1], 0), call->in[0]->shape.rank, axis);
}

static bool drops_split_axis(const cr_call *call)
{
    return cr_is(call->node, &cr_op_unbind) || cr_is(call->node, &cr_op_unstack);
}

/* Without sections the parts are equal, and one section of -1 takes what the others leave. */
static cr_status split_infer(cr_call *call)
{
    int axis;
    CR_TRY(split_axis(call, &axis));
    const cr_tensor *sections = call->in_count == 3 && call->in[1] && call->in[1]->count > 0 ? call->in[1] : NULL;
    CR_REQUIRE(call, !sections || sections->count == call->out_count, "it needs a section for each of %d outputs",
               call->out_count);
    int64_t extent = call->in[0]->shape.dims[axis], given = 0, total = 0;
    for (int i = 0; sections && i < call->out_count; i++)
        given = cr_size_add(given, CR_MAX(cr_get_int(sections, i), 0));
    for (int i = 0; i < call->out_count; i++) {
        cr_shape shape = call->in[0]->shape;
        int64_t section = sections ? cr_get_int(sections, i) : extent / call->out_count;
        shape.dims[axis] = section == -1 ? extent - given : section;
        total = cr_size_add(total, shape.dims[axis]);
        if (drops_split_axis(call)) {
            CR_REQUIRE(call, section == 1, "the axis must have one element for each of %d outputs", call->out_count);
            cr_shape_remove(&shape, axis);
        }
        CR_TRY(cr_output(call, i, call->in[0]->dtype, &shape));
    }
    CR_REQUIRE(call, total == extent, "the %d parts do not add up to %" PRId64, call->out_count, extent);
    return CORACLE_OK;
}

static cr_status split_reference(cr_call *call)
{
    int axis;
    CR_TRY(split_axis(call, &axis));
    cr_view from = cr_view_of(call->in[0]);
    cr_shape shape = call->in[0]->shape;
    for (int i = 0; i < call->out_count; i++) {
        shape.dims[axis] = drops_split_axis(call) ? 1 : call->out[i]->shape.dims[axis];
        cr_view to = cr_view_dense(&shape);
        cr_copy_view(call->out[i], &to, call->in[0], &from, &shape);
        from.offset += shape.dims[axis] * from.strides[axis];
    }
    return CORACLE_OK;
}

const cr_op cr_op_concat = {
    .name = "concat",
    .inputs = {{"x", .type = CR_ANY_OR_COMPLEX, .list = true},
               {"axis", .type = CR_ANY_TYPE, .optional = true, .sizes_output = true, .or_attribute = true}},
    .outputs = 1,
    .any_pitch = true,
    .infer = concat_infer,
    .reference = concat_reference,
    .optimized = concat_optimized,
    .spatial = {concat_row_unit, concat_rows_read},
};

const cr_op cr_op_stack = {
    .name = "stack",
    .inputs = {{"x", .type = CR_ANY_OR_COMPLEX, .list = true}},
    .outputs = 1,
    .honours = "axis",
    .infer = stack_infer,
    .reference = stack_reference,
};

const cr_op cr_op_int_list = {
    .name = "int_list",
    .inputs = {{"sizes", .type = CR_ANY_TYPE, .list = true}},
    .outputs = 1,
    .internal = true,
    .infer = int_list_infer,
    .reference = int_list_reference,
};

const cr_op cr_op_split = {
    .name = "split",
    .inputs = {{"x", .type = CR_ANY_OR_COMPLEX},
               {"sections", .type = CR_ANY_TYPE, .optional = true, .sizes_output = true, .or_attribute = true},
               {"axis", .type = CR_ANY_TYPE, .optional = true, .sizes_output = true, .or_attribute = true}},
    .outputs = CR_ANY_OUTPUTS,
    .ignores = "num",
    .infer = split_infer,
    .reference = split_reference,
};

const cr_op cr_op_split_with_num = {
    .name = "split_with_num",
    .inputs = {{"x", .type = CR_ANY_OR_COMPLEX},
               {"axis", .type = CR_ANY_TYPE, .optional = true, .sizes_output = true, .or_attribute = true}},
    .outputs = CR_ANY_OUTPUTS,
    .ignores = "num",
    .infer = split_infer,
    .reference = split_reference,
};

const cr_op cr_op_unbind = {
    .name = "unbind",
    .inputs = {{"input", .type = CR_ANY_OR_COMPLEX},
               {"axis", .type = CR_ANY_TYPE, .optional = true, .sizes_output = true, .or_attribute = true}},
    .outputs = CR_ANY_OUTPUTS,
    .infer = split_infer,
    .reference = split_reference,
};

const cr_op cr_op_unstack = {
    .name = "unstack",
    .inputs = {{"x", .type = CR_ANY_OR_COMPLEX},
               {"axis", .type = CR_ANY_TYPE, .optional = true, .sizes_output = true, .or_attribute = true}},
    .outputs = CR_ANY_OUTPUTS,
    .ignores = "num",
    .infer = split_infer,
    .reference = split_reference,
};
