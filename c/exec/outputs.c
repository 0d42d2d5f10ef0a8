/* The way of a run's results out to the caller. */
#include "exec/session.h"

cr_status cr_publish_outputs(coracle_session *session, cr_error *err)
{
    const coracle_model *model = session->model;
    for (int i = 0; i < model->description.output_count; i++) {
        const cr_value *result = model->graph.main.results[i];
        const cr_tensor *tensor = &cr_tensor_of(session, result)->tensor;
        const char *name = model->description.outputs[i].name;
        if (tensor->dtype == CR_ARRAY)
            return CR_FAIL(err, CORACLE_UNSUPPORTED, "output \"%s\" is a tensor array, which cannot be returned", name);
        if (cr_info_of(session, result)->borrowed) {
            CR_TRY(cr_owned_assign(&session->output_copies[i], tensor, &session->context.budget, err));
            tensor = &session->output_copies[i].tensor;
        }
        session->outputs[i] = (coracle_tensor){.name = name,
                                               .dtype = tensor->dtype,
                                               .rank = tensor->shape.rank,
                                               .data = tensor->data,
                                               .size = (size_t)cr_tensor_bytes(tensor),
                                               .lod = tensor->lod.count ? tensor->lod.levels : NULL,
                                               .lod_levels = tensor->lod.count};
        memcpy(session->outputs[i].shape, tensor->shape.dims, (size_t)tensor->shape.rank * sizeof(int64_t));
    }
    session->has_outputs = true;
    return CORACLE_OK;
}

/* NULL unless the session owns the output's memory, and no other output lies there. */
static cr_storage *storage_of_output(coracle_session *session, int index)
{
    const void *data = session->outputs[index].data;
    for (int i = 0; i < session->model->description.output_count; i++)
        if (i != index && session->outputs[i].data == data)
            return NULL;
    for (int i = 0; i < session->model->schedule.value_count; i++)
        if (session->tensors[i].storage.data == data)
            return &session->tensors[i].storage;
    return NULL;
}

cr_status cr_session_give_output(coracle_session *session, int index, coracle_buffer *buffer, cr_error *err)
{
    coracle_tensor *output = &session->outputs[index];
    cr_storage *storage = output->size > 0 ? storage_of_output(session, index) : NULL;
    if (storage) {
        const int64_t size = storage->size;
        CR_TRY(cr_buffer_adopt(buffer, storage, err));
        session->context.budget.used -= size;
        cr_forget_plans(session);
    }
    CR_TRY(coracle_buffer_allocate(buffer, err));
    if (!storage && output->size > 0)
        memcpy(buffer->host, output->data, output->size);
    *output = (coracle_tensor){0};
    return CORACLE_OK;
}
