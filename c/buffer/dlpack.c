/* Buffers to and from DLPack's tensors, without copying. */
#include "buffer/buffer.h"
#include "buffer/dlpack_tensor.h"
#include "tensor/strided.h"

#include <inttypes.h>
#include <stdlib.h>

/* Leaves it to the caller to say how the owner is freed. */
static cr_status import_tensor(coracle_buffer *buffer, const cr_dl_tensor *t, void *owner, cr_error *error)
{
    const int32_t pinned_for_cuda = 3, pinned_for_rocm = 11;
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
    buffer->host = size > 0 ? (char *)t->data + t->byte_offset : owner;
    buffer->capacity = size;
    buffer->on_host = true;
    buffer->owner = owner;
    return CORACLE_OK;
}

coracle_status coracle_buffer_from_dlpack(coracle_buffer *buffer, struct DLManagedTensor *tensor, coracle_error *error)
{
    const cr_dl_managed *managed = (const cr_dl_managed *)tensor;
    if (!managed)
        return CR_FAIL(error, CORACLE_INVALID_ARGUMENT, "the DLPack tensor is NULL");
    CR_TRY(import_tensor(buffer, &managed->tensor, tensor, error));
    buffer->free = cr_dl_free_managed;
    return CORACLE_OK;
}

coracle_status coracle_buffer_from_dlpack_versioned(coracle_buffer *buffer, struct DLManagedTensorVersioned *tensor,
                                                    coracle_error *error)
{
    const cr_dl_versioned *versioned = (const cr_dl_versioned *)tensor;
    if (!versioned)
        return CR_FAIL(error, CORACLE_INVALID_ARGUMENT, "the DLPack tensor is NULL");
    if (versioned->major != CR_DL_MAJOR_VERSION)
        return CR_FAIL(error, CORACLE_UNSUPPORTED, "the DLPack tensor has version %u.%u, and only %d.x is known",
                       (unsigned)versioned->major, (unsigned)versioned->minor, CR_DL_MAJOR_VERSION);
    CR_TRY(import_tensor(buffer, &versioned->tensor, tensor, error));
    buffer->free = cr_dl_free_versioned;
    return CORACLE_OK;
}

typedef struct {
    union { /* first, so that a deleter gets the whole */
        cr_dl_managed managed;
        cr_dl_versioned versioned;
    };
    coracle_buffer buffer;
    cr_view view;
} exported_buffer;

static void delete_export(exported_buffer *exported)
{
    coracle_buffer_destroy(&exported->buffer);
    free(exported);
}

static void delete_managed(struct DLManagedTensor *tensor)
{
    delete_export((exported_buffer *)tensor);
}

static void delete_versioned(struct DLManagedTensorVersioned *tensor)
{
    delete_export((exported_buffer *)tensor);
}

/* Takes the buffer's memory. NULL on failure. */
static exported_buffer *export_buffer(coracle_buffer *buffer, cr_error *error)
{
    if (coracle_buffer_copy_to_host(buffer, error) != CORACLE_OK)
        return NULL;
    assert(buffer); /* which that has checked */
    exported_buffer *exported = malloc(sizeof *exported);
    if (!exported) {
        cr_error_set(error, CORACLE_OUT_OF_MEMORY, "the system refused memory for a DLPack tensor");
        return NULL;
    }
    const cr_shape shape = cr_buffer_shape(buffer);
    exported->buffer = *buffer;
    exported->view = cr_view_dense(&shape);
    buffer->host = buffer->handle = buffer->storage = NULL;
    coracle_buffer_destroy(buffer);
    if (buffer->free == cr_dl_free_managed || buffer->free == cr_dl_free_versioned)
        buffer->free = NULL;
    return exported;
}

static cr_dl_tensor describe_export(exported_buffer *exported)
{
    return (cr_dl_tensor){.data = exported->buffer.host,
                          .device_kind = CORACLE_DEVICE_CPU,
                          .rank = cr_buffer_shape(&exported->buffer).rank,
                          .type = exported->buffer.type,
                          .shape = exported->buffer.shape,
                          .strides = exported->view.strides};
}

struct DLManagedTensor *coracle_buffer_to_dlpack(coracle_buffer *buffer, coracle_error *error)
{
    if (buffer && cr_buffer_is_read_only(buffer)) {
        cr_error_set(error, CORACLE_UNSUPPORTED,
                     "the buffer is read-only, which only a versioned DLPack tensor can say");
        return NULL;
    }
    exported_buffer *exported = export_buffer(buffer, error);
    if (exported)
        exported->managed = (cr_dl_managed){describe_export(exported), .manager = exported, .deleter = delete_managed};
    return (struct DLManagedTensor *)exported;
}

struct DLManagedTensorVersioned *coracle_buffer_to_dlpack_versioned(coracle_buffer *buffer, coracle_error *error)
{
    exported_buffer *exported = export_buffer(buffer, error);
    if (exported)
        exported->versioned =
            (cr_dl_versioned){.major = CR_DL_MAJOR_VERSION,
                              .manager = exported,
                              .deleter = delete_versioned,
                              .flags = cr_buffer_is_read_only(&exported->buffer) ? CR_DL_READ_ONLY : 0,
                              .tensor = describe_export(exported)};
    return (struct DLManagedTensorVersioned *)exported;
}
