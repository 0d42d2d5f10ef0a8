/* DLPack's structs, and the buffers that own one. */
#ifndef CR_BUFFER_DLPACK_TENSOR_H
#define CR_BUFFER_DLPACK_TENSOR_H

#include "coracle_buffer.h"

/* DLTensor. */
typedef struct {
    void *data;
    int32_t device_kind, device_id, rank;
    coracle_type type;
    int64_t *shape, *strides;
    uint64_t byte_offset;
} cr_dl_tensor;

/* DLManagedTensor, which has not changed since DLPack 0.2. */
typedef struct {
    cr_dl_tensor tensor;
    void *manager;
    void (*deleter)(struct DLManagedTensor *self);
} cr_dl_managed;

enum { CR_DL_MAJOR_VERSION = 1, CR_DL_READ_ONLY = 1 << 0 };

/* DLManagedTensorVersioned. Another major version may have anything after `flags`. */
typedef struct {
    uint32_t major, minor;
    void *manager;
    void (*deleter)(struct DLManagedTensorVersioned *self);
    uint64_t flags;
    cr_dl_tensor tensor;
} cr_dl_versioned;

/* The `free` of a buffer whose `owner` is a tensor of each kind. */
void cr_dl_free_managed(void *owner, coracle_buffer *buffer);
void cr_dl_free_versioned(void *owner, coracle_buffer *buffer);

/* Whether the buffer's memory is that of a tensor which must not be written. */
bool cr_buffer_is_read_only(const coracle_buffer *buffer);

#endif
