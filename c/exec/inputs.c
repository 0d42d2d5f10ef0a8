/* The way of the caller's tensors into a run. */
#include "exec/session.h"

static cr_shape shape_of(const coracle_tensor *tensor)
{
    cr_shape shape = {.rank = tensor->rank};
    memcpy(shape.dims, tensor->shape, sizeof shape.dims);
    return shape;
}

/* Declared sizes are not enforced: like Paddle, we let a network exported for one picture size take another. */
static cr_status check_against(const coracle_tensor *declared, const coracle_tensor *input, cr_error *err)
{
    if (input->dtype != declared->dtype)
        return CR_FAIL(err, CORACLE_BAD_INPUT, "its type is %s, and the model takes %s", cr_dtype_name(input->dtype),
                       cr_dtype_name(declared->dtype));
    if (input->rank < 0 || input->rank > CR_MAX_RANK)
        return CR_FAIL(err, CORACLE_BAD_INPUT, "rank %d is outside the limit of %d", (int)input->rank, CR_MAX_RANK);
    cr_shape shape = shape_of(input), wanted = shape_of(declared);
    if (declared->rank >= 0 && input->rank != declared->rank)
        return CR_FAIL(err, CORACLE_BAD_INPUT, "its shape %s has rank %d, and the model takes rank %d: %s",
                       CR_SHOW(&shape), shape.rank, wanted.rank, CR_SHOW(&wanted));
    cr_tensor tensor;
    CR_TRY(cr_tensor_describe(&tensor, input->dtype, &shape, err));
    if ((uint64_t)cr_tensor_bytes(&tensor) != input->size || (input->size > 0 && !input->data))
        return CR_FAIL(err, CORACLE_BAD_INPUT, "its shape %s needs %" PRId64 " bytes, and it has %zu", CR_SHOW(&shape),
                       cr_tensor_bytes(&tensor), input->data ? input->size : 0);
    if ((uintptr_t)input->data % (uintptr_t)cr_dtype_size(input->dtype) != 0)
        return CR_FAIL(err, CORACLE_BAD_INPUT, "its data is not aligned for %s", cr_dtype_name(input->dtype));
    for (size_t i = 0; i < input->lod_levels; i++)
        if (!input->lod || (input->lod[i].count > 0 && !input->lod[i].offsets))
            return CR_FAIL(err, CORACLE_BAD_INPUT, "level %zu of its LoD is NULL", i);
    return CORACLE_OK;
}

cr_status cr_check_input(const coracle_model *model, int index, const coracle_tensor *input, cr_error *err)
{
    const coracle_tensor *declared = &model->description.inputs[index];
    cr_status status = check_against(declared, input, err);
    if (status != CORACLE_OK)
        cr_error_prefix(err, "input \"%s\"", declared->name);
    return status;
}

/* One that bears the name of an output, and of no input, is an output fed back, and goes by its position. */
static cr_status find_position(const coracle_model *model, const coracle_tensor *inputs, size_t count, size_t i,
                               int *index, cr_error *err)
{
    const char *name = inputs[i].name ? inputs[i].name : "";
    const bool fed_back = !cr_names_get(&model->inputs_by_name, name) && cr_names_get(&model->outputs_by_name, name);
    if (*name && !fed_back)
        return cr_find_input(model, name, index, err);
    if (i >= (size_t)model->description.input_count)
        return CR_FAIL(err, CORACLE_BAD_INPUT, "%zu inputs were given, and the model takes %d", count,
                       model->description.input_count);
    *index = (int)i;
    return CORACLE_OK;
}

static bool lies_in_an_output(const coracle_session *session, const coracle_tensor *input)
{
    for (int i = 0; i < session->model->description.output_count; i++) {
        const coracle_tensor *output = &session->outputs[i];
        const cr_output_binding *binding = &session->bindings[i];
        if (cr_overlap(input->data, input->size, output->data, output->size) ||
            cr_overlap(input->data, input->size, binding->data, binding->capacity))
            return true;
    }
    return false;
}

/* The elements are read in place, unless this run will overwrite them. A LoD is small, and always copied. */
static cr_status hold_input(coracle_session *session, int index, cr_error *err)
{
    const coracle_tensor *given = session->given[index];
    cr_owned *held = &session->inputs[index];
    cr_budget *budget = &session->context.budget;
    const cr_shape shape = shape_of(given);
    CR_TRY(cr_tensor_describe(&held->tensor, given->dtype, &shape, err));
    held->tensor.data = given->size > 0 ? (void *)given->data : session; /* never NULL, and never written */
    if (lies_in_an_output(session, given)) {
        CR_TRY(cr_owned_reserve(held, budget, err));
        memcpy(held->tensor.data, given->data, given->size);
    } else {
        cr_storage_release(&held->storage, budget);
    }
    return cr_owned_set_lod(held, (cr_lod){given->lod, given->lod_levels}, budget, err);
}

cr_status cr_match_inputs(coracle_session *session, const coracle_tensor *inputs, size_t count, cr_error *err)
{
    const cr_description *description = &session->model->description;
    memset(session->given, 0, (size_t)description->input_count * sizeof(coracle_tensor *));
    for (size_t i = 0; i < count; i++) {
        int index;
        CR_TRY(find_position(session->model, inputs, count, i, &index, err));
        if (session->given[index])
            return CR_FAIL(err, CORACLE_BAD_INPUT, "input \"%s\" was given twice", description->inputs[index].name);
        session->given[index] = &inputs[i];
    }
    for (int i = 0; i < description->input_count; i++) {
        if (!session->given[i])
            return CR_FAIL(err, CORACLE_BAD_INPUT, "input \"%s\" is missing", description->inputs[i].name);
        CR_TRY(cr_check_input(session->model, i, session->given[i], err));
    }
    return CORACLE_OK;
}

cr_status cr_hold_inputs(coracle_session *session, cr_error *err)
{
    for (int i = 0; i < session->model->description.input_count; i++)
        CR_TRY(hold_input(session, i, err));
    return CORACLE_OK;
}

cr_status cr_bind_inputs(coracle_session *session, cr_error *err)
{
    for (int i = 0; i < session->model->description.input_count; i++) {
        cr_owned *argument = cr_tensor_of(session, session->model->graph.main.arguments[i]);
        argument->tensor = session->inputs[i].tensor;
        /* An output may share the argument's LoD, and be fed back while `inputs` is being written. */
        CR_TRY(cr_owned_set_lod(argument, argument->tensor.lod, &session->context.budget, err));
    }
    return CORACLE_OK;
}

void cr_blame_input(const coracle_session *session, cr_error *err)
{
    const cr_description *description = &session->model->description;
    for (int i = 0; i < description->input_count; i++) {
        const cr_shape given = session->inputs[i].tensor.shape, declared = shape_of(&description->inputs[i]);
        for (int axis = 0; axis < declared.rank; axis++) {
            if (declared.dims[axis] >= 0 && declared.dims[axis] != given.dims[axis]) {
                cr_error_prefix(err, "input \"%s\" has shape %s where the model declares %s",
                                description->inputs[i].name, CR_SHOW(&given), CR_SHOW(&declared));
                return;
            }
        }
    }
    if (description->input_count == 1) {
        const cr_shape given = session->inputs[0].tensor.shape;
        cr_error_prefix(err, "with input \"%s\" of shape %s", description->inputs[0].name, CR_SHOW(&given));
    }
}
