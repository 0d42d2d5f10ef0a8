/* The way of a run's results out to the caller. */
#include "exec/session.h"

static const char *output_name(const coracle_session *session, int index)
{
    return session->model->description.outputs[index].name;
}

cr_status cr_bind_output(coracle_session *session, int index, cr_output_binding binding, cr_error *err)
{
    const cr_description *description = &session->model->description;
    const cr_dtype dtype = description->outputs[index].dtype;
    if ((uintptr_t)binding.data % (uintptr_t)CR_MAX(cr_dtype_size(dtype), 1) != 0)
        return CR_FAIL(err, CORACLE_INVALID_ARGUMENT, "the memory for output \"%s\" is not aligned for %s",
                       output_name(session, index), cr_dtype_name(dtype));
    for (int i = 0; i < description->output_count; i++) {
        const cr_output_binding *other = &session->bindings[i];
        if (i != index && cr_overlap(binding.data, binding.capacity, other->data, other->capacity))
            return CR_FAIL(err, CORACLE_INVALID_ARGUMENT, "the memory for output \"%s\" overlaps that of \"%s\"",
                           output_name(session, index), output_name(session, i));
    }
    const void *earlier = session->bindings[index].data;
    if (earlier && earlier != binding.data && session->outputs[index].data == earlier)
        session->outputs[index] = (coracle_tensor){0}; /* that memory is the caller's again */
    session->bindings[index] = binding;
    return CORACLE_OK;
}

/* The bound memory for an output that has turned out like `tensor`, or NULL if it is to stay in the session. */
static cr_status find_bound_memory(const coracle_session *session, int index, const cr_tensor *tensor, void **memory,
                                   cr_error *err)
{
    const cr_output_binding *binding = &session->bindings[index];
    /* A file may declare a narrower type than its operator gives. */
    const bool aligned = (uintptr_t)binding->data % (uintptr_t)cr_dtype_size(tensor->dtype) == 0;
    const bool fits = aligned && (uint64_t)cr_tensor_bytes(tensor) <= binding->capacity;
    *memory = fits ? binding->data : NULL;
    if (binding->data && binding->must_fit && !fits)
        return CR_FAIL(err, CORACLE_INVALID_ARGUMENT,
                       "output \"%s\" needs %" PRId64 " bytes aligned for %s, and the memory bound to it has %zu",
                       output_name(session, index), cr_tensor_bytes(tensor), cr_dtype_name(tensor->dtype),
                       binding->capacity);
    return CORACLE_OK;
}

cr_status cr_place_outputs(coracle_session *session, const cr_segment *segment)
{
    cr_context *context = &session->context;
    for (int i = 0; i < segment->output_source_count; i++) {
        const int id = segment->output_sources[i];
        cr_owned *source = &session->tensors[id];
        void *bound;
        CR_TRY(find_bound_memory(session, session->model->schedule.values[id].output, &source->tensor, &bound,
                                 context->err));
        if (bound) {
            cr_storage_release(&source->storage, &context->budget);
            source->tensor.data = bound;
        } else {
            CR_TRY(cr_owned_reserve(source, &context->budget, context->err));
            cr_storage_populate(&source->storage, cr_tensor_bytes(&source->tensor), context->team);
        }
    }
    return CORACLE_OK;
}

static cr_status publish_output(coracle_session *session, int index, cr_error *err)
{
    const cr_value *result = session->model->graph.main.results[index];
    cr_tensor tensor = cr_tensor_of(session, result)->tensor;
    if (tensor.dtype == CR_ARRAY || tensor.dtype == CR_COMPLEX)
        return CR_FAIL(err, CORACLE_UNSUPPORTED, "output \"%s\" is a %s, which cannot be returned",
                       output_name(session, index), cr_dtype_name(tensor.dtype));
    void *bound;
    CR_TRY(find_bound_memory(session, index, &tensor, &bound, err));
    if (bound) {
        if (bound != tensor.data && tensor.count > 0)
            memcpy(bound, tensor.data, (size_t)cr_tensor_bytes(&tensor));
        tensor.data = bound;
    } else if (cr_info_of(session, result)->borrowed) { /* the input that it is may be gone after the call */
        CR_TRY(cr_owned_assign(&session->output_copies[index], &tensor, &session->context.budget, err));
        tensor = session->output_copies[index].tensor;
    }
    coracle_tensor *output = &session->outputs[index];
    *output = (coracle_tensor){.name = output_name(session, index),
                               .dtype = tensor.dtype,
                               .rank = tensor.shape.rank,
                               .data = tensor.data,
                               .size = (size_t)cr_tensor_bytes(&tensor),
                               .lod = tensor.lod.count ? tensor.lod.levels : NULL,
                               .lod_levels = tensor.lod.count};
    memcpy(output->shape, tensor.shape.dims, (size_t)tensor.shape.rank * sizeof(int64_t));
    return CORACLE_OK;
}

cr_status cr_publish_outputs(coracle_session *session, cr_error *err)
{
    for (int i = 0; i < session->model->description.output_count; i++)
        CR_TRY(publish_output(session, i, err));
    session->has_outputs = true;
    return CORACLE_OK;
}

const coracle_tensor *cr_session_output(const coracle_session *session, size_t index)
{
    const bool exists = session->has_outputs && index < (size_t)session->model->description.output_count;
    return exists && session->outputs[index].name ? &session->outputs[index] : NULL;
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
        cr_budget_give_back(&session->context.budget, size);
        cr_forget_plans(session);
    }
    CR_TRY(coracle_buffer_allocate(buffer, err));
    if (!storage && output->size > 0)
        memcpy(buffer->host, output->data, output->size);
    *output = (coracle_tensor){0};
    return CORACLE_OK;
}
