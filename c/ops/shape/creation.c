/* Operators that make a tensor from a few numbers, or from another's shape. */
#include "ops/op.h"

static cr_status output_of_type(cr_call *call, cr_dtype fallback, const cr_shape *shape)
{
    return cr_output(call, 0, cr_attributes_dtype(call->attributes, "dtype", fallback), shape);
}

static cr_status shape_attribute(const cr_call *call, cr_shape *shape)
{
    cr_ints dims;
    CR_TRY(cr_ints_named(call, "shape", &dims));
    return cr_shape_from(call, &dims, shape);
}

static cr_status literal_infer(cr_call *call)
{
    cr_shape shape;
    CR_TRY(shape_attribute(call, &shape));
    return output_of_type(call, CORACLE_FLOAT32, &shape);
}

static cr_status int_array_infer(cr_call *call)
{
    return output_of_type(call, CORACLE_INT64, &CR_SHAPE(cr_attributes_list(call->attributes, "value")->count));
}

/* The attribute holds the elements, or one to repeat. */
static cr_status literal_reference(cr_call *call)
{
    const cr_attribute *values =
        cr_attributes_list(call->attributes, cr_is(call->node, &cr_op_assign_value) ? "values" : "value");
    const cr_tensor *out = call->out[0];
    CR_REQUIRE(call, values->count == 1 || values->count == out->count,
               "it has %" PRId64 " values for %" PRId64 " elements", values->count, out->count);
    for (int64_t i = 0; i < CR_MIN(values->count, out->count); i++) {
        if (values->is_real)
            cr_set_real(out, i, values->reals[i]);
        else
            cr_set_int(out, i, values->ints[i]);
    }
    const cr_attribute *imaginary = cr_attributes_list(call->attributes, "imaginary_parts");
    for (int64_t i = 0; out->dtype == CR_COMPLEX && i < CR_MIN(imaginary->count, out->count); i++)
        ((float *)out->data)[2 * i + 1] = (float)imaginary->reals[i];
    if (values->count == 1)
        cr_repeat_first(out);
    return CORACLE_OK;
}

static cr_status batch_size_like_infer(cr_call *call)
{
    cr_shape shape;
    int from, to;
    CR_TRY(shape_attribute(call, &shape));
    const cr_tensor *x = call->in[0];
    CR_REQUIRE(call, x->shape.rank > 0 && shape.rank > 0, "a scalar has no batch");
    CR_TRY(cr_axis(call, cr_int(call, "input_dim_idx", 0), x->shape.rank, &from));
    CR_TRY(cr_axis(call, cr_int(call, "output_dim_idx", 0), shape.rank, &to));
    shape.dims[to] =
        from == 0 && x->lod.count > 0 ? (int64_t)x->lod.levels[x->lod.count - 1].count - 1 : x->shape.dims[from];
    return output_of_type(call, CORACLE_FLOAT32, &shape);
}

static cr_status full_with_tensor_infer(cr_call *call)
{
    cr_ints dims;
    cr_shape shape;
    CR_TRY(cr_ints_of(call, call->in[1], &dims));
    CR_TRY(cr_shape_from(call, &dims, &shape));
    return output_of_type(call, CORACLE_FLOAT32, &shape);
}

static cr_status full_like_infer(cr_call *call)
{
    return output_of_type(call, call->in[0]->dtype, &call->in[0]->shape);
}

static cr_status fill_reference(cr_call *call)
{
    const cr_tensor *value = call->in[cr_is(call->node, &cr_op_full_like) ? 1 : 0];
    CR_REQUIRE(call, value->count == 1, "the value must be one number");
    cr_convert_element(call->out[0], 0, value, 0);
    cr_repeat_first(call->out[0]);
    return CORACLE_OK;
}

/* Start, end or step, as the output's type holds it. */
static double range_bound(const cr_call *call, int index, cr_dtype dtype)
{
    double bound = cr_scalar_real(call->in[index], 0);
    if (dtype == CORACLE_FLOAT32)
        return (float)bound;
    return cr_is_real(dtype) ? bound : trunc(bound);
}

static cr_status arange_infer(cr_call *call)
{
    cr_dtype dtype = cr_attributes_dtype(call->attributes, "dtype", call->in[0]->dtype);
    double start = range_bound(call, 0, dtype), end = range_bound(call, 1, dtype), step = range_bound(call, 2, dtype);
    CR_REQUIRE(call, step != 0, "the step is 0");
    double count = ceil(dtype == CORACLE_FLOAT32 ? (float)(end - start) / (float)step : (end - start) / step);
    if (cr_flag(call, "includes_end", false))
        count = floor((end - start) / step) + 1;
    CR_REQUIRE(call, count <= (double)CR_MAX_ELEMENTS, "the range is too long");
    return cr_output(call, 0, dtype, &CR_SHAPE(count > 0 ? (int64_t)count : 0));
}

static cr_status arange_reference(cr_call *call)
{
    const cr_tensor *out = call->out[0];
    for (int64_t i = 0; i < out->count; i++) {
        if (cr_is_real(out->dtype))
            cr_set_real(out, i, range_bound(call, 0, out->dtype) + (double)i * range_bound(call, 2, out->dtype));
        else
            cr_set_int(out, i,
                       (int64_t)((uint64_t)cr_scalar_int(call->in[0], 0) +
                                 (uint64_t)i * (uint64_t)cr_scalar_int(call->in[2], 1)));
    }
    return CORACLE_OK;
}

static cr_status linspace_infer(cr_call *call)
{
    return output_of_type(call, CORACLE_FLOAT32, &CR_SHAPE(cr_scalar_int(call->in[2], 0)));
}

static cr_status linspace_reference(cr_call *call)
{
    const cr_tensor *out = call->out[0];
    double start = range_bound(call, 0, out->dtype), stop = range_bound(call, 1, out->dtype);
    double step = out->count > 1 ? (stop - start) / (double)(out->count - 1) : 0;
    for (int64_t i = 0; i < out->count; i++)
        cr_set_real(out, i, 2 * i < out->count ? start + step * (double)i : stop - step * (double)(out->count - 1 - i));
    return CORACLE_OK;
}

static cr_status eye_infer(cr_call *call)
{
    int64_t rows = cr_scalar_int(call->in[0], 0), columns = cr_scalar_int(call->in[1], -1);
    return output_of_type(call, CORACLE_FLOAT32, &CR_SHAPE(rows, columns == -1 ? rows : columns));
}

static cr_status eye_reference(cr_call *call)
{
    const cr_tensor *out = call->out[0];
    cr_fill(out, 0);
    for (int64_t i = 0; i < CR_MIN(out->shape.dims[0], out->shape.dims[1]); i++)
        cr_set_int(out, i * out->shape.dims[1] + i, 1);
    return CORACLE_OK;
}

static cr_status meshgrid_infer(cr_call *call)
{
    CR_REQUIRE(call, call->in_count <= CR_MAX_RANK && call->out_count == call->in_count,
               "it takes up to 9 inputs, each with an output");
    cr_shape shape = {.rank = call->in_count};
    for (int i = 0; i < call->in_count; i++)
        shape.dims[i] = call->in[i]->count;
    for (int i = 0; i < call->in_count; i++)
        CR_TRY(cr_output(call, i, call->in[i]->dtype, &shape));
    return CORACLE_OK;
}

static cr_status meshgrid_reference(cr_call *call)
{
    for (int i = 0; i < call->in_count; i++) {
        cr_view view = {0};
        view.strides[i] = 1;
        cr_gather_view(call->out[i], call->in[i], &view);
    }
    return CORACLE_OK;
}

static cr_status one_hot_infer(cr_call *call)
{
    cr_shape shape = call->in[0]->shape;
    CR_REQUIRE(call, shape.rank < CR_MAX_RANK, "the rank is over the limit");
    cr_shape_insert(&shape, shape.rank, cr_scalar_int(call->in[1], -1));
    return output_of_type(call, CORACLE_FLOAT32, &shape);
}

static cr_status one_hot_reference(cr_call *call)
{
    int64_t classes = cr_last_dim(call->out[0]);
    cr_fill(call->out[0], 0);
    for (int64_t i = 0; i < call->in[0]->count; i++) {
        int64_t label = cr_get_int(call->in[0], i);
        if (label >= 0 && label < classes)
            cr_set_int(call->out[0], i * classes + label, 1);
        else
            CR_REQUIRE(call, cr_flag(call, "allow_out_of_range", false),
                       "index %" PRId64 " is outside %" PRId64 " classes", label, classes);
    }
    return CORACLE_OK;
}

static cr_status triangle_reference(cr_call *call)
{
    const cr_tensor *x = call->in[0], *out = call->out[0];
    CR_REQUIRE(call, x->shape.rank >= 2, "the input must have rank 2 or more");
    int64_t rows = x->shape.dims[x->shape.rank - 2], columns = cr_last_dim(x);
    int64_t diagonal = cr_clamp(cr_int(call, "diagonal", 0), -rows, columns);
    bool lower = cr_is(call->node, &cr_op_tril);
    cr_fill(out, 0);
    for (int64_t row = 0; row < x->count / columns; row++) {
        int64_t edge = cr_clamp(row % rows + diagonal + lower, 0, columns), first = row * columns + (lower ? 0 : edge);
        cr_copy_elements(out, first, x, first, lower ? edge : columns - edge);
    }
    return CORACLE_OK;
}

static cr_status shape_infer(cr_call *call)
{
    return cr_output(call, 0, cr_is(call->node, &cr_op_shape) ? CORACLE_INT32 : CORACLE_INT64,
                     &CR_SHAPE(call->in[0]->shape.rank));
}

/* With `perm`, which the layout pass sets, it is the shape that a transpose of the input would have. */
static cr_status shape_reference(cr_call *call)
{
    const cr_shape *shape = &call->in[0]->shape;
    const cr_attribute *perm = cr_attributes_list(call->attributes, "perm");
    for (int i = 0, axis; i < shape->rank; i++) {
        CR_TRY(cr_axis(call, i < perm->count ? perm->ints[i] : i, shape->rank, &axis));
        cr_set_int(call->out[0], i, shape->dims[axis]);
    }
    return CORACLE_OK;
}

static cr_status numel_infer(cr_call *call)
{
    return cr_output(call, 0, CORACLE_INT64, &(cr_shape){0});
}

static cr_status numel_reference(cr_call *call)
{
    cr_set_int(call->out[0], 0, call->in[0]->count);
    return CORACLE_OK;
}

const cr_op cr_op_full = {
    .name = "full",
    .outputs = 1,
    .honours = "shape value imaginary_parts dtype",
    .infer = literal_infer,
    .reference = literal_reference,
};

const cr_op cr_op_full_int_array = {
    .name = "full_int_array",
    .outputs = 1,
    .honours = "value dtype",
    .infer = int_array_infer,
    .reference = literal_reference,
};

const cr_op cr_op_assign_value = {
    .name = "assign_value",
    .inputs = {{"output", .type = CR_IGNORED}},
    .outputs = 1,
    .honours = "shape values imaginary_parts dtype",
    .infer = literal_infer,
    .reference = literal_reference,
};

const cr_op cr_op_full_batch_size_like = {
    .name = "full_batch_size_like",
    .inputs = {{"input", .type = CR_ANY_TYPE, .shape_only = true}},
    .outputs = 1,
    .honours = "shape value dtype input_dim_idx output_dim_idx",
    .infer = batch_size_like_infer,
    .reference = literal_reference,
};

const cr_op cr_op_full_with_tensor = {
    .name = "full_with_tensor",
    .inputs = {{"value", .type = CR_ANY_TYPE, .or_attribute = true},
               {"shape", .type = CR_ANY_TYPE, .sizes_output = true, .or_attribute = true}},
    .outputs = 1,
    .honours = "dtype",
    .infer = full_with_tensor_infer,
    .reference = fill_reference,
};

const cr_op cr_op_full_like = {
    .name = "full_like",
    .inputs = {{"x", .type = CR_ANY_OR_COMPLEX, .shape_only = true},
               {"value", .type = CR_ANY_TYPE, .or_attribute = true}},
    .outputs = 1,
    .honours = "dtype",
    .infer = full_like_infer,
    .reference = fill_reference,
};

const cr_op cr_op_arange = {
    .name = "arange",
    .inputs = {{"start", .type = CR_ANY_TYPE, .sizes_output = true},
               {"end", .type = CR_ANY_TYPE, .sizes_output = true},
               {"step", .type = CR_ANY_TYPE, .sizes_output = true}},
    .outputs = 1,
    .honours = "dtype",
    .infer = arange_infer,
    .reference = arange_reference,
};

const cr_op cr_op_linspace = {
    .name = "linspace",
    .inputs = {{"start", .type = CR_ANY_TYPE},
               {"stop", .type = CR_ANY_TYPE},
               {"number", .type = CR_ANY_TYPE, .sizes_output = true}},
    .outputs = 1,
    .honours = "dtype",
    .infer = linspace_infer,
    .reference = linspace_reference,
};

const cr_op cr_op_eye = {
    .name = "eye",
    .inputs = {{"num_rows", .type = CR_ANY_TYPE, .sizes_output = true, .or_attribute = true},
               {"num_columns", .type = CR_ANY_TYPE, .optional = true, .sizes_output = true, .or_attribute = true}},
    .outputs = 1,
    .honours = "dtype",
    .infer = eye_infer,
    .reference = eye_reference,
};

const cr_op cr_op_meshgrid = {
    .name = "meshgrid",
    .inputs = {{"inputs", .type = CR_ANY_TYPE, .list = true}},
    .outputs = CR_ANY_OUTPUTS,
    .infer = meshgrid_infer,
    .reference = meshgrid_reference,
};

const cr_op cr_op_one_hot = {
    .name = "one_hot",
    .inputs = {{"x", .type = CR_INDICES},
               {"num_classes", .type = CR_ANY_TYPE, .sizes_output = true, .or_attribute = true}},
    .outputs = 1,
    .honours = "dtype allow_out_of_range",
    .infer = one_hot_infer,
    .reference = one_hot_reference,
};

const cr_op cr_op_tril = {
    .name = "tril",
    .inputs = {{"x", .type = CR_ANY_TYPE}},
    .outputs = 1,
    .honours = "diagonal",
    .infer = cr_infer_same,
    .reference = triangle_reference,
};

const cr_op cr_op_triu = {
    .name = "triu",
    .inputs = {{"x", .type = CR_ANY_TYPE}},
    .outputs = 1,
    .honours = "diagonal",
    .infer = cr_infer_same,
    .reference = triangle_reference,
};

const cr_op cr_op_shape = {
    .name = "shape",
    .inputs = {{"input", .type = CR_ANY_OR_COMPLEX, .shape_only = true}},
    .outputs = 1,
    .infer = shape_infer,
    .reference = shape_reference,
};

const cr_op cr_op_shape64 = {
    .name = "shape64",
    .inputs = {{"input", .type = CR_ANY_OR_COMPLEX, .shape_only = true}},
    .outputs = 1,
    .infer = shape_infer,
    .reference = shape_reference,
};

const cr_op cr_op_numel = {
    .name = "numel",
    .inputs = {{"x", .type = CR_ANY_OR_COMPLEX, .shape_only = true}},
    .outputs = 1,
    .infer = numel_infer,
    .reference = numel_reference,
};
