/* Buffers to and from DLPack's tensors, without copying. */
#include "buffer/buffer.h"
#include "tensor/strided.h"

#include <inttypes.h>
#include <stdlib.h>

/* The layout of DLManagedTensor, which has not changed since DLPack 0.2. */
typedef struct managed_tensor {
    void *data;
    int32_t device_kind, device_id, rank;
    coracle_type type;
    int64_t *shape, *strides;
    uint64_t byte_offset;
    void *manager;
    void (*deleter)(struct DLManagedTensor *self);
} managed_tensor;

static void delete_import(void *owner, coracle_buffer *buffer)
{
    buffer->free = NULL;
    if (((managed_tensor *)owner)->deleter)
        ((managed_tensor *)owner)->deleter(owner);
}

coracle_status coracle_buffer_from_dlpack(coracle_buffer *buffer, struct DLManagedTensor *tensor, coracle_error *error)
{
    const int32_t pinned_for_cuda = 3, pinned_for_rocm = 11;
    const managed_tensor *t = (const managed_tensor *)tensor;
    if (!t)
        return CR_FAIL(error, CORACLE_INVALID_ARGUMENT, "the DLPack tensor is NULL");
    CR_TRY(coracle_buffer_init(buffer, t->type, t->rank, t->shape, error));
    if (t->device_kind != CORACLE_DEVICE_CPU && t->device_kind != pinned_for_cuda && t->device_kind != pinned_for_rocm)
        return CR_FAIL(error, CORACLE_UNSUPPORTED, "the DLPack tensor is on a device of kind %d; copy it to the CPU",
                       (int)t->device_kind);
    const cr_shape shape = cr_buffer_shape(buffer);
    const cr_view dense = cr_view_dense(&shape);
    const size_t size = coracle_buffer_size(buffer);
    for (int axis = 0; t->strides && size > 0 && axis < shape.rank; axis++)
        if (shape.dims[axis] > 1 && t->strides[axis] != dense.strides[axis])
            return CR_FAIL(error, CORACLE_UNSUPPORTED,
                           "the DLPack tensor of shape %s has a stride of %" PRId64
                           " on axis %d, where a dense row-major one has %" PRId64 "; make it contiguous",
                           CR_SHOW(&shape), t->strides[axis], axis, dense.strides[axis]);
    if (size > 0 && !t->data)
        return CR_FAIL(error, CORACLE_BAD_INPUT, "the DLPack tensor has no data");
    /* An empty buffer needs an address too, or it would never be deleted. */
    buffer->host = size > 0 ? (char *)t->data + t->byte_offset : (void *)tensor;
    buffer->capacity = size;
    buffer->on_host = true;
    buffer->owner = tensor;
    buffer->free = delete_import;
    return CORACLE_OK;
}

typedef struct {
    managed_tensor tensor;
    coracle_buffer buffer;
    cr_view view;
} exported_buffer;

static void delete_export(struct DLManagedTensor *tensor)
{
    coracle_buffer_destroy(&((exported_buffer *)tensor)->buffer);
    free(tensor);
}

struct DLManagedTensor *coracle_buffer_to_dlpack(coracle_buffer *buffer, coracle_error *error)
{
    if (coracle_buffer_copy_to_host(buffer, error) != CORACLE_OK)
        return NULL;
    exported_buffer *e = malloc(sizeof *e);
    if (!e) {
        cr_error_set(error, CORACLE_OUT_OF_MEMORY, "the system refused memory for a DLPack tensor");
        return NULL;
    }
    const cr_shape shape = cr_buffer_shape(buffer);
    e->buffer = *buffer;
    e->view = cr_view_dense(&shape);
    e->tensor = (managed_tensor){.data = buffer->host,
                                 .device_kind = CORACLE_DEVICE_CPU,
                                 .rank = shape.rank,
                                 .type = buffer->type,
                                 .shape = e->buffer.shape,
                                 .strides = e->view.strides,
                                 .manager = e,
                                 .deleter = delete_export};
    buffer->host = buffer->handle = buffer->storage = NULL;
    coracle_buffer_destroy(buffer);
    if (buffer->free == delete_import)
        buffer->free = NULL;
    return (struct DLManagedTensor *)e;
}
