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

const cr_op cr_control_ops[] = {
    {"if", "t", CR_ANY_OUTPUTS, .flags = CR_OP_EFFECT},
    {"while", "t x*?", CR_ANY_OUTPUTS, .flags = CR_OP_EFFECT},
    {"select_input", "x* t", 1, CR_OP_INTERNAL, .reference = select_input_reference},
    {"create_array", "", 1, CR_OP_EFFECT, .reference = create_array_reference},
    {"array_write", "a t i", 1, CR_OP_EFFECT, .reference = array_write_reference},
    {"array_read", "a i", 1, 0, .reference = array_read_reference},
    {"slice_array_dense", "a i:starts", 1, 0, .reference = array_read_reference},
    {"array_length", "a", 1, 0, .reference = array_length_reference},
    {"array_to_tensor", "a", 2, 0, .reference = array_to_tensor_reference},
    {0},
};
