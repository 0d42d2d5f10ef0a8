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

cr_status cr_match_inputs(coracle_session *session, const coracle_tensor *inputs, size_t count, cr_error *err)
{
    const cr_description *description = &session->model->description;
    memset(session->given, 0, (size_t)description->input_count * sizeof(coracle_tensor *));
    for (size_t i = 0; i < count; i++) {
        bool named = inputs[i].name && *inputs[i].name;
        if (!named && i >= (size_t)description->input_count)
            return CR_FAIL(err, CORACLE_BAD_INPUT, "%zu inputs were given, and the model takes %d", count,
                           description->input_count);
        int index = (int)i;
        if (named)
            CR_TRY(cr_find_input(session->model, inputs[i].name, &index, err));
        if (session->given[index])
            return CR_FAIL(err, CORACLE_BAD_INPUT, "input \"%s\" was given twice", description->inputs[index].name);
        session->given[index] = &inputs[i];
    }
    for (int i = 0; i < description->input_count; i++) {
        const coracle_tensor *input = session->given[i];
        if (!input)
            return CR_FAIL(err, CORACLE_BAD_INPUT, "input \"%s\" is missing", description->inputs[i].name);
        CR_TRY(cr_check_input(session->model, i, input, err));
    }
    return CORACLE_OK;
}

cr_status cr_bind_inputs(coracle_session *session, cr_error *err)
{
    for (int i = 0; i < session->model->description.input_count; i++) {
        const coracle_tensor *input = session->given[i];
        cr_owned *bound = cr_tensor_of(session, session->model->graph.main.arguments[i]);
        cr_shape shape = shape_of(input);
        CR_TRY(cr_tensor_describe(&bound->tensor, input->dtype, &shape, err));
        bound->tensor.data = input->size > 0 ? (void *)input->data : session; /* never NULL, and never written */
        CR_TRY(cr_owned_set_lod(bound, (cr_lod){input->lod, input->lod_levels}, &session->context.budget, err));
    }
    return CORACLE_OK;
}

void cr_blame_input(const coracle_session *session, cr_error *err)
{
    const cr_description *description = &session->model->description;
    for (int i = 0; i < description->input_count; i++) {
        cr_shape given = shape_of(session->given[i]), declared = shape_of(&description->inputs[i]);
        for (int axis = 0; axis < declared.rank; axis++) {
            if (declared.dims[axis] >= 0 && declared.dims[axis] != given.dims[axis]) {
                cr_error_prefix(err, "input \"%s\" has shape %s where the model declares %s",
                                description->inputs[i].name, CR_SHOW(&given), CR_SHOW(&declared));
                return;
            }
        }
    }
    if (description->input_count == 1) {
        cr_shape given = shape_of(session->given[0]);
        cr_error_prefix(err, "with input \"%s\" of shape %s", description->inputs[0].name, CR_SHOW(&given));
    }
}
