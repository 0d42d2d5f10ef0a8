/* Tensor arrays, and the records of the operators that hold blocks, which exec/run.c runs.
 * An array is a handle: writing to it changes what every holder sees, as in Paddle. */
#include "ops/shape/joining.h"

enum { LONGEST_ARRAY = 1 << 20 };

static cr_array *array_input(const cr_call *call)
{
    return *(cr_array *const *)call->in[0]->data;
}

static cr_status create_array_reference(cr_call *call)
{
    return cr_owned_make_array((cr_owned *)call->out[0], &call->context->budget, call->context->err);
}

static cr_status array_write_reference(cr_call *call)
{
    int64_t index = cr_scalar_int(call->in[2], -1);
    CR_REQUIRE(call, index >= 0 && index < LONGEST_ARRAY, "index %" PRId64 " is outside the limit of 2^20 items",
               index);
    CR_TRY(cr_array_write(array_input(call), index, call->in[1], &call->context->budget, call->context->err));
    return cr_copy_to_output(call, 0, call->in[0]);
}

static cr_status array_item(const cr_call *call, int64_t index, const cr_tensor **item)
{
    const cr_array *array = array_input(call);
    CR_REQUIRE(call, index >= -array->count && index < array->count,
               "index %" PRId64 " is outside an array of %" PRId64, index, array->count);
    *item = &array->items[index < 0 ? index + array->count : index].tensor;
    CR_REQUIRE(call, (*item)->data, "item %" PRId64 " of the array was never written", index);
    return CORACLE_OK;
}

static cr_status array_read_reference(cr_call *call)
{
    const cr_tensor *item;
    CR_TRY(array_item(call, cr_scalar_int(call->in[1], 0), &item));
    return cr_copy_to_output(call, 0, item);
}

static cr_status array_length_reference(cr_call *call)
{
    CR_TRY(cr_allocate_output(call, 0, CORACLE_INT64, &CR_SHAPE(1)));
    cr_set_int(call->out[0], 0, array_input(call)->count);
    return CORACLE_OK;
}

static cr_status array_to_tensor_reference(cr_call *call)
{
    int64_t count = array_input(call)->count, axis = cr_int(call, "axis", 0);
    bool stacked = cr_flag(call, "use_stack", false);
    CR_REQUIRE(call, count > 0, "the array is empty");
    const cr_tensor **items;
    CR_TRY(cr_scratch(call, count, sizeof(void *), &items));
    for (int64_t i = 0; i < count; i++)
        CR_TRY(array_item(call, i, &items[i]));
    CR_TRY(cr_join_infer(call, items, count, axis, stacked));
    CR_TRY(cr_allocate_output(call, 0, call->out[0]->dtype, &call->out[0]->shape));
    CR_TRY(cr_allocate_output(call, 1, CORACLE_INT32, &CR_SHAPE(count)));
    for (int64_t i = 0; i < count; i++) {
        int64_t along = axis < 0 ? axis + items[i]->shape.rank : axis;
        cr_set_int(call->out[1], i, along >= 0 && along < items[i]->shape.rank ? items[i]->shape.dims[along] : 1);
    }
    return cr_join(call, items, count, axis, stacked);
}

static cr_status select_input_reference(cr_call *call)
{
    int64_t choice = cr_scalar_int(call->in[call->in_count - 1], -1);
    CR_REQUIRE(call, choice >= 0 && choice < call->in_count - 1, "it has no input %" PRId64, choice);
    return cr_copy_to_output(call, 0, call->in[choice]);
}

const cr_op cr_op_if = {
    .name = "if",
    .inputs = {{"condition", .type = CR_ANY_TYPE}},
    .outputs = CR_ANY_OUTPUTS,
    .has_effect = true,
};

const cr_op cr_op_while = {
    .name = "while",
    .inputs = {{"condition", .type = CR_ANY_TYPE},
               {"carried", .type = CR_TENSOR_OR_ARRAY, .optional = true, .list = true}},
    .outputs = CR_ANY_OUTPUTS,
    .has_effect = true,
};

const cr_op cr_op_select_input = {
    .name = "select_input",
    .inputs = {{"x", .type = CR_TENSOR_OR_ARRAY, .list = true}, {"mask", .type = CR_ANY_TYPE}},
    .outputs = 1,
    .internal = true,
    .reference = select_input_reference,
};

const cr_op cr_op_create_array = {
    .name = "create_array",
    .outputs = 1,
    .ignores = "dtype",
    .has_effect = true,
    .reference = create_array_reference,
};

const cr_op cr_op_array_write = {
    .name = "array_write",
    .inputs = {{"array", .type = CR_TENSOR_ARRAY}, {"x", .type = CR_ANY_TYPE}, {"i", .type = CR_INDICES}},
    .outputs = 1,
    .has_effect = true,
    .reference = array_write_reference,
};

const cr_op cr_op_array_read = {
    .name = "array_read",
    .inputs = {{"array", .type = CR_TENSOR_ARRAY}, {"i", .type = CR_INDICES}},
    .outputs = 1,
    .reference = array_read_reference,
};

const cr_op cr_op_slice_array_dense = {
    .name = "slice_array_dense",
    .inputs = {{"input", .type = CR_TENSOR_ARRAY}, {"starts", .type = CR_INDICES, .or_attribute = true}},
    .outputs = 1,
    .reference = array_read_reference,
};

const cr_op cr_op_array_length = {
    .name = "array_length",
    .inputs = {{"x", .type = CR_TENSOR_ARRAY}},
    .outputs = 1,
    .reference = array_length_reference,
};

const cr_op cr_op_array_to_tensor = {
    .name = "array_to_tensor",
    .inputs = {{"x", .type = CR_TENSOR_ARRAY}},
    .outputs = 2,
    .honours = "axis use_stack",
    .reference = array_to_tensor_reference,
};
