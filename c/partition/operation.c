/* What a back end can learn of an operation before it runs: its attributes, its values' shapes, and its weights. */
#include "partition/program.h"

/* The numbers of an attribute, or of the input that stands for it. They have no data if there are none. */
static cr_tensor attribute_numbers(const cr_node *node, const char *name)
{
    for (int i = 0; i < node->input_count; i++) {
        const cr_value *input = node->inputs[i];
        const cr_operand *operand = cr_node_operand(node, i);
        if (input && operand->or_attribute && cr_equal(operand->name, name))
            return input->constant ? input->constant->owned.tensor : (cr_tensor){0};
    }
    const cr_attribute *attribute = cr_attributes_list(&node->attributes, name);
    if (attribute->is_real)
        return (cr_tensor){.dtype = CORACLE_FLOAT64, .count = attribute->count, .data = attribute->reals};
    return (cr_tensor){.dtype = CORACLE_INT64, .count = attribute->count, .data = attribute->ints};
}

coracle_value coracle_operation_attribute(const coracle_operation *operation, const char *name, size_t index)
{
    if (!operation || !name)
        return (coracle_value){0};
    const cr_node *node = operation->node;
    const cr_attribute *attribute = cr_attributes_list(&node->attributes, name);
    if (attribute->text && index == 0)
        return coracle_value_make(CORACLE_TAG_STRING, &attribute->text);
    if (attribute->texts && index < (size_t)attribute->count)
        return coracle_value_make(CORACLE_TAG_STRING, &attribute->texts[index]);

    const cr_tensor numbers = attribute_numbers(node, name);
    if (!numbers.data || index >= (size_t)numbers.count)
        return (coracle_value){0};
    if (cr_is_real(numbers.dtype))
        return coracle_value_make(CORACLE_TAG_FLOAT64, &(double){cr_get_real(&numbers, (int64_t)index)});
    return coracle_value_make(CORACLE_TAG_INT64, &(int64_t){cr_get_int(&numbers, (int64_t)index)});
}

static bool describe_value(const cr_value *value, coracle_tensor *declared)
{
    if (!value || !declared)
        return false;
    const cr_shape *shape = value->constant ? &value->constant->owned.tensor.shape : &value->shape;
    *declared = (coracle_tensor){value->name, value->dtype, .rank = shape->rank};
    for (int axis = 0; axis < shape->rank; axis++)
        declared->shape[axis] = shape->dims[axis];
    return true;
}

static const cr_value *input_of(const coracle_operation *operation, size_t index)
{
    return operation && index < operation->input_count ? ((const cr_node *)operation->node)->inputs[index] : NULL;
}

bool coracle_operation_input(const coracle_operation *operation, size_t index, coracle_tensor *declared)
{
    return describe_value(input_of(operation, index), declared);
}

bool coracle_operation_output(const coracle_operation *operation, size_t index, coracle_tensor *declared)
{
    const bool exists = operation && index < operation->output_count;
    return exists && describe_value(((const cr_node *)operation->node)->outputs[index], declared);
}

coracle_status coracle_operation_constant(const coracle_operation *operation, size_t index, coracle_tensor *constant,
                                          coracle_error *error)
{
    const cr_value *input = input_of(operation, index);
    if (!describe_value(input, constant) || !input->constant)
        return CR_FAIL(error, CORACLE_INVALID_ARGUMENT, "input %zu of the operation is not a constant", index);
    CR_TRY(cr_constant_load(input->constant, error));
    constant->data = input->constant->owned.tensor.data;
    constant->size = (size_t)cr_tensor_bytes(&input->constant->owned.tensor);
    return CORACLE_OK;
}

coracle_status coracle_program_keep_on_host(const coracle_program *program, size_t argument, coracle_error *error)
{
    const cr_program *whole = (const cr_program *)program;
    if (!program || argument >= program->argument_count || whole->arguments[argument].role != CR_CONSTANT)
        return CR_FAIL(error, CORACLE_INVALID_ARGUMENT, "argument %zu of the program is not a constant", argument);
    if (whole->is_compiled)
        return CR_FAIL(error, CORACLE_INVALID_ARGUMENT, "the program has been compiled, and its constants sent");
    whole->arguments[argument].stays_on_host = true;
    return CORACLE_OK;
}
