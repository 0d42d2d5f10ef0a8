/* Reading and writing a strided part of a tensor. */
#include "ops/geometry.h"

/* Python's rules for start:end:step on one axis. */
static void slice_axis(cr_tensor_part *part, int axis, int64_t start, int64_t end, int64_t step)
{
    int64_t extent = part->shape.dims[axis], low = step > 0 ? 0 : -1;
    start = cr_clamp(start < 0 ? start + extent : start, low, extent + low);
    end = cr_clamp(end < 0 ? end + extent : end, low, extent + low);
    step = cr_clamp(step, -extent - 1, extent + 1);
    int64_t count = step > 0 ? cr_ceil_div(CR_MAX(end - start, 0), step) : cr_ceil_div(CR_MAX(start - end, 0), -step);
    part->shape.dims[axis] = count;
    part->view.offset += count > 0 ? start * part->view.strides[axis] : 0;
    part->view.strides[axis] *= count > 1 ? step : 1;
}

/* The bounds are the inputs from `first`: starts, ends, and steps if the operator has them. */
cr_status cr_read_part(const cr_call *call, int first, const char *dropped_name, cr_tensor_part *part)
{
    const cr_tensor *x = call->in[0];
    cr_ints axes, starts, ends, steps, dropped;
    CR_TRY(cr_ints_named(call, "axes", &axes));
    CR_TRY(cr_ints_named(call, dropped_name, &dropped));
    CR_TRY(cr_ints_of(call, call->in[first], &starts));
    CR_TRY(cr_ints_of(call, call->in[first + 1], &ends));
    CR_TRY(cr_ints_of(call, first + 2 < call->in_count ? call->in[first + 2] : NULL, &steps));
    CR_REQUIRE(
        call, starts.count == axes.count && ends.count == axes.count && (steps.count == 0 || steps.count == axes.count),
        "it needs a start, an end and a step for each of %d axes", axes.count);
    CR_REQUIRE(call, x->shape.rank > 0 || axes.count + dropped.count == 0, "a scalar has no axes");
    bool drops[CR_MAX_RANK] = {false};
    for (int i = 0, axis; i < dropped.count; i++) {
        CR_TRY(cr_axis(call, dropped.items[i], x->shape.rank, &axis));
        drops[axis] = true;
    }
    *part = (cr_tensor_part){x->shape, cr_view_of(x)};
    for (int i = 0, axis; i < axes.count; i++) {
        CR_TRY(cr_axis(call, axes.items[i], x->shape.rank, &axis));
        int64_t step = steps.count ? steps.items[i] : 1, end = ends.items[i];
        CR_REQUIRE(call, step != 0, "a step is 0");
        if (drops[axis] && starts.items[i] == -1 && end == 0) /* how x[-1] is written */
            end = INT64_MAX;
        if (step < 0 && end == -1 && cr_flag(call, "open_end_is_minus_one", false)) /* as Paddle 2 has it */
            end = INT64_MIN;
        else if (end < -part->shape.dims[axis] && cr_flag(call, "stops_before_first", false))
            end = 0;
        slice_axis(part, axis, starts.items[i], end, step);
        CR_REQUIRE(call, !drops[axis] || part->shape.dims[axis] == 1, "index %" PRId64 " is outside axis %d",
                   starts.items[i], axis);
    }
    for (int axis = x->shape.rank - 1; axis >= 0; axis--) {
        if (!drops[axis])
            continue;
        CR_REQUIRE(call, part->shape.dims[axis] == 1, "axis %d cannot be dropped", axis);
        cr_shape_remove(&part->shape, axis);
        memmove(part->view.strides + axis, part->view.strides + axis + 1,
                (size_t)(part->shape.rank - axis) * sizeof(int64_t));
    }
    return CORACLE_OK;
}

static cr_status slice_infer(cr_call *call)
{
    cr_tensor_part part;
    CR_TRY(cr_read_part(call, 1, "decrease_axis", &part));
    if (part.shape.rank == 0 && cr_flag(call, "no_scalars", false)) /* in files from before Paddle had them */
        part.shape = CR_SHAPE(1);
    return cr_output(call, 0, call->in[0]->dtype, &part.shape);
}

static cr_status slice_reference(cr_call *call)
{
    cr_tensor_part part;
    CR_TRY(cr_read_part(call, 1, "decrease_axis", &part));
    cr_gather_view(call->out[0], call->in[0], &part.view);
    return CORACLE_OK;
}

/* A size of -1 reaches to the end. The first version takes the sizes from the shape of a tensor, its last input. */
static cr_status read_crop(const cr_call *call, cr_tensor_part *part)
{
    const cr_shape *whole = &call->in[0]->shape, *like = call->in[3] ? &call->in[3]->shape : NULL;
    cr_ints sizes, offsets;
    CR_TRY(cr_ints_of(call, call->in[1], &sizes));
    CR_TRY(cr_ints_of(call, call->in[2], &offsets));
    CR_REQUIRE(call,
               (like ? like->rank : sizes.count) == whole->rank && (offsets.count == 0 || offsets.count == whole->rank),
               "it needs a size and an offset for each axis");
    *part = (cr_tensor_part){*whole, cr_view_of(call->in[0])};
    for (int i = 0; i < whole->rank; i++) {
        const int64_t offset = offsets.items[i], size = like ? like->dims[i] : sizes.items[i];
        CR_REQUIRE(call, offset >= 0 && size >= -1 && cr_size_add(offset, CR_MAX(size, 0)) <= whole->dims[i],
                   "the part lies outside axis %d", i);
        part->shape.dims[i] = size < 0 ? whole->dims[i] - offset : size;
        part->view.offset += offset * part->view.strides[i];
    }
    return CORACLE_OK;
}

static cr_status crop_infer(cr_call *call)
{
    cr_tensor_part part;
    CR_TRY(read_crop(call, &part));
    return cr_output(call, 0, call->in[0]->dtype, &part.shape);
}

static cr_status crop_reference(cr_call *call)
{
    cr_tensor_part part;
    CR_TRY(read_crop(call, &part));
    cr_gather_view(call->out[0], call->in[0], &part.view);
    return CORACLE_OK;
}

/* The values of set_value, which has them as attributes, converted to the tensor's type. */
static cr_status literal_values(cr_call *call, cr_tensor *values)
{
    const cr_attribute *numbers = cr_attributes_list(call->attributes, "values");
    cr_ints dims;
    cr_shape shape;
    CR_TRY(cr_ints_named(call, "shape", &dims));
    CR_TRY(cr_shape_from(call, &dims, &shape));
    CR_TRY(cr_tensor_describe(values, numbers->is_real ? CORACLE_FLOAT64 : CORACLE_INT64, &shape, call->context->err));
    CR_REQUIRE(call, values->count == numbers->count, "it has %" PRId64 " values for the shape %s", numbers->count,
               CR_SHOW(&shape));
    values->data = numbers->is_real ? (void *)numbers->reals : (void *)numbers->ints;
    return CORACLE_OK;
}

static cr_status set_value_reference(cr_call *call)
{
    const cr_tensor *out = call->out[0];
    bool has_tensor = cr_is(call->node, &cr_op_set_value_with_tensor);
    cr_tensor_part part;
    cr_tensor values = {0};
    cr_ints added;
    CR_TRY(cr_read_part(call, has_tensor ? 2 : 1, "decrease_axes", &part));
    CR_TRY(cr_ints_named(call, "none_axes", &added));
    if (has_tensor)
        values = *call->in[1];
    else
        CR_TRY(literal_values(call, &values));
    cr_copy_elements(out, 0, call->in[0], 0, out->count);
    if (cr_shape_product(&part.shape, 0, part.shape.rank) == 0)
        return CORACLE_OK;
    /* Axes of 1 that the values have to spare, in front or where the index had None, are of no account. */
    for (int axis = 0; axis < values.shape.rank && values.shape.rank > part.shape.rank;)
        if (values.shape.dims[axis] == 1 && (axis == 0 || added.count > 0))
            cr_shape_remove(&values.shape, axis);
        else
            axis++;
    values.pitch = cr_last_dim(&values);
    CR_REQUIRE(call, cr_shape_broadcasts_to(&values.shape, &part.shape), "the values do not broadcast to %s",
               CR_SHOW(&part.shape));
    const cr_view views[] = {part.view, cr_view_broadcast(&values, &part.shape)};
    for (cr_walk walk = cr_walk_begin(&part.shape, views, 2); walk.rows_left > 0; cr_walk_next(&walk))
        for (int64_t i = 0; i < walk.length; i++)
            cr_convert_element(out, walk.at[0] + i * walk.stride[0], &values, walk.at[1] + i * walk.stride[1]);
    return CORACLE_OK;
}

const cr_op cr_op_slice = {
    .name = "slice",
    .inputs = {{"input", .type = CR_ANY_OR_COMPLEX},
               {"starts", .type = CR_ANY_TYPE, .sizes_output = true, .or_attribute = true},
               {"ends", .type = CR_ANY_TYPE, .sizes_output = true, .or_attribute = true}},
    .outputs = 1,
    .honours = "axes decrease_axis",
    .ignores = "infer_flags",
    .infer = slice_infer,
    .reference = slice_reference,
};

const cr_op cr_op_strided_slice = {
    .name = "strided_slice",
    .inputs = {{"x", .type = CR_ANY_OR_COMPLEX},
               {"starts", .type = CR_ANY_TYPE, .sizes_output = true, .or_attribute = true},
               {"ends", .type = CR_ANY_TYPE, .sizes_output = true, .or_attribute = true},
               {"strides", .type = CR_ANY_TYPE, .sizes_output = true, .or_attribute = true}},
    .outputs = 1,
    .honours = "axes decrease_axis",
    .ignores = "infer_flags",
    .infer = slice_infer,
    .reference = slice_reference,
};

const cr_op cr_op_set_value = {
    .name = "set_value",
    .inputs = {{"x", .type = CR_ANY_TYPE},
               {"starts", .type = CR_ANY_TYPE, .optional = true, .or_attribute = true},
               {"ends", .type = CR_ANY_TYPE, .optional = true, .or_attribute = true},
               {"steps", .type = CR_ANY_TYPE, .optional = true, .or_attribute = true}},
    .outputs = 1,
    .honours = "axes decrease_axes none_axes shape values",
    .infer = cr_infer_same,
    .reference = set_value_reference,
};

const cr_op cr_op_set_value_with_tensor = {
    .name = "set_value_with_tensor",
    .inputs = {{"x", .type = CR_ANY_TYPE},
               {"values", .type = CR_ANY_TYPE},
               {"starts", .type = CR_ANY_TYPE, .optional = true, .or_attribute = true},
               {"ends", .type = CR_ANY_TYPE, .optional = true, .or_attribute = true},
               {"steps", .type = CR_ANY_TYPE, .optional = true, .or_attribute = true}},
    .outputs = 1,
    .honours = "axes decrease_axes none_axes",
    .infer = cr_infer_same,
    .reference = set_value_reference,
};

const cr_op cr_op_crop = {
    .name = "crop",
    .inputs = {{"x", .type = CR_ANY_TYPE},
               {"shape", .type = CR_ANY_TYPE, .optional = true, .sizes_output = true, .or_attribute = true},
               {"offsets", .type = CR_ANY_TYPE, .optional = true, .sizes_output = true, .or_attribute = true},
               {"like", .type = CR_ANY_TYPE, .optional = true, .shape_only = true}},
    .outputs = 1,
    .infer = crop_infer,
    .reference = crop_reference,
};
