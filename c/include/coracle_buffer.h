/* Buffers, devices and tagged values: how the engine holds memory that is a user's or an accelerator's, and hands it to
 * compiled programs. Also DLPack, .npy files, the seed and the determinism switch. See docs/buffers.md. */
#ifndef CORACLE_BUFFER_H
#define CORACLE_BUFFER_H

#include "coracle.h"

#ifdef __cplusplus
extern "C" {
#endif

/* ---- Element types ---- */

/* Numbered as in DLPack. */
typedef enum coracle_type_code {
    CORACLE_CODE_INT = 0,
    CORACLE_CODE_UINT = 1,
    CORACLE_CODE_FLOAT = 2,
    CORACLE_CODE_HANDLE = 3,
    CORACLE_CODE_BFLOAT = 4,
    CORACLE_CODE_COMPLEX = 5,
    CORACLE_CODE_BOOL = 6
} coracle_type_code;

/* An element is `lanes` numbers of `bits` each. A buffer may hold more types than a model takes. */
typedef struct coracle_type {
    uint8_t code, bits;
    uint16_t lanes;
} coracle_type;

/* All zero for an unknown type. */
CORACLE_API coracle_type coracle_type_of(coracle_dtype dtype);
/* Unknown if no model takes the type. */
CORACLE_API coracle_dtype coracle_type_dtype(coracle_type type);
/* Bytes per element, all lanes counted. 0 if there is no such type. */
CORACLE_API size_t coracle_type_size(coracle_type type);

/* ---- Buffers and devices ---- */

typedef struct coracle_device coracle_device;
typedef struct coracle_buffer coracle_buffer;

/* Dense row-major elements, in the host's memory, a device's, or both. Start with coracle_buffer_init; the fields down
 * to `owner` may then be set while it has no memory. It may be moved, but a copy is not another owner. */
struct coracle_buffer {
    const coracle_device *device; /* NULL for the host */
    size_t alignment;             /* of `host`: a power of two, or 0 for 64 */
    bool lazy;                    /* coracle_buffer_free keeps the memory for the next allocation */
    /* If set, these stand in for the device's. `allocate` sets `host` or `handle`, and `capacity`. */
    coracle_status (*allocate)(void *owner, coracle_buffer *buffer, coracle_error *error);
    void (*free)(void *owner, coracle_buffer *buffer);
    void *owner;

    coracle_type type;
    int32_t rank;
    int64_t shape[CORACLE_MAX_RANK];
    void *host;
    void *handle;            /* the device's name for its memory */
    size_t capacity;         /* bytes at `handle`, or at `host` for a buffer of the host */
    bool on_host, on_device; /* where the elements are up to date; whoever writes one side clears the other */
    void *storage;           /* the library's own */
};

typedef enum coracle_device_kind {
    CORACLE_DEVICE_CPU = 1,
    CORACLE_DEVICE_OPENCL = 4,
    CORACLE_DEVICE_OTHER = 12
} coracle_device_kind;

/* What an accelerator does for its buffers. Sizes are in bytes, and are not 0. */
struct coracle_device {
    size_t struct_size;
    coracle_device_kind kind;
    void *context; /* the first argument of each function */
    coracle_status (*allocate)(void *context, size_t size, void **handle, coracle_error *error);
    void (*free)(void *context, void *handle);
    /* The first two have finished with the host's memory when they return. */
    coracle_status (*copy_to_host)(void *context, void *host, void *handle, size_t size, coracle_error *error);
    coracle_status (*copy_to_device)(void *context, void *handle, const void *host, size_t size, coracle_error *error);
    coracle_status (*copy)(void *context, void *to, void *from, size_t size, coracle_error *error);
    coracle_status (*sync)(void *context, coracle_error *error); /* may be NULL */
    void (*release)(void *context);                              /* may be NULL */
};

/* Gives up a device, once its buffers have been destroyed. Accepts NULL. */
CORACLE_API void coracle_device_release(const coracle_device *device);

/* Describes a lazy buffer of the host that has no memory yet. */
CORACLE_API coracle_status coracle_buffer_init(coracle_buffer *buffer, coracle_type type, int32_t rank,
                                               const int64_t *shape, coracle_error *error);
/* Makes a buffer over a tensor's memory, which it never frees. */
CORACLE_API coracle_status coracle_buffer_wrap(coracle_buffer *buffer, const coracle_tensor *tensor,
                                               coracle_error *error);
/* Views a buffer as an input for coracle_session_run, after bringing its elements to the host. */
CORACLE_API coracle_status coracle_buffer_view(coracle_buffer *buffer, coracle_tensor *tensor, coracle_error *error);
/* Makes a buffer of an output of the last run, which the session then no longer has. Its memory changes hands
 * without a copy, unless it is shared with a weight or another output. */
CORACLE_API coracle_status coracle_session_take_output(coracle_session *session, size_t index, coracle_buffer *buffer,
                                                       coracle_error *error);

/* The bytes that the shape needs. */
CORACLE_API size_t coracle_buffer_size(const coracle_buffer *buffer);
/* Changes the shape, and not the memory. */
CORACLE_API coracle_status coracle_buffer_resize(coracle_buffer *buffer, int32_t rank, const int64_t *shape,
                                                 coracle_error *error);
/* Gives it memory for its shape, on its device. It keeps what it has if that is enough; growing loses the elements. */
CORACLE_API coracle_status coracle_buffer_allocate(coracle_buffer *buffer, coracle_error *error);
/* Frees the memory unless the buffer is lazy. */
CORACLE_API void coracle_buffer_free(coracle_buffer *buffer);
/* Frees the memory in any case. The description stays. Both accept NULL. */
CORACLE_API void coracle_buffer_destroy(coracle_buffer *buffer);

/* Waits for the work that its device has been given. */
CORACLE_API coracle_status coracle_buffer_sync(coracle_buffer *buffer, coracle_error *error);
/* These allocate as needed, and copy only if that side is out of date. */
CORACLE_API coracle_status coracle_buffer_copy_to_host(coracle_buffer *buffer, coracle_error *error);
CORACLE_API coracle_status coracle_buffer_copy_to_device(coracle_buffer *buffer, coracle_error *error);
/* Copies between buffers of one type, on any devices. `to` takes the shape of `from`. */
CORACLE_API coracle_status coracle_buffer_copy(coracle_buffer *to, coracle_buffer *from, coracle_error *error);

/* ---- Tagged values ---- */

/* Each with the C type that it is made from and read as. Pointers are borrowed. */
typedef enum coracle_tag {
    CORACLE_TAG_NONE = 0,
    CORACLE_TAG_BOOL = 1, /* bool */
    CORACLE_TAG_INT8 = 2, /* int8_t, and so on */
    CORACLE_TAG_INT16 = 3,
    CORACLE_TAG_INT32 = 4,
    CORACLE_TAG_INT64 = 5,
    CORACLE_TAG_UINT8 = 6,
    CORACLE_TAG_UINT16 = 7,
    CORACLE_TAG_UINT32 = 8,
    CORACLE_TAG_UINT64 = 9,
    CORACLE_TAG_FLOAT16 = 10,  /* float */
    CORACLE_TAG_BFLOAT16 = 11, /* float */
    CORACLE_TAG_FLOAT32 = 12,  /* float */
    CORACLE_TAG_FLOAT64 = 13,  /* double */
    CORACLE_TAG_POINTER = 14,  /* void * */
    CORACLE_TAG_STRING = 15,   /* const char * */
    CORACLE_TAG_BUFFER = 16    /* coracle_buffer * */
} coracle_tag;

typedef struct coracle_value {
    coracle_tag tag;
    uint64_t payload;
} coracle_value;

/* `from` points at an object of the tag's C type. An unknown tag, or NULL, gives CORACLE_TAG_NONE. */
CORACLE_API coracle_value coracle_value_make(coracle_tag tag, const void *from);
/* Writes an object of the tag's C type. It fails unless the value has exactly that tag. */
CORACLE_API coracle_status coracle_value_get(coracle_value value, coracle_tag tag, void *to, coracle_error *error);
/* Reads the number at a row-major index, lanes counted, after bringing the elements to the host. */
CORACLE_API coracle_status coracle_buffer_read(coracle_buffer *buffer, size_t index, coracle_value *value,
                                               coracle_error *error);

/* ---- Exchange ---- */

struct DLManagedTensor;
struct DLManagedTensorVersioned;

/* Makes a buffer over a dense tensor in the host's memory. On success the buffer owns it, and calls its deleter when
 * it is freed; on failure the caller still does. */
CORACLE_API coracle_status coracle_buffer_from_dlpack(coracle_buffer *buffer, struct DLManagedTensor *tensor,
                                                      coracle_error *error);
/* Moves the buffer's memory into a tensor of the host, whose deleter frees it. Returns NULL on failure. */
CORACLE_API struct DLManagedTensor *coracle_buffer_to_dlpack(coracle_buffer *buffer, coracle_error *error);
/* The same for DLPack 1.x. A read-only tensor stays so: it is exported with that flag, and its buffer is refused by
 * coracle_buffer_to_dlpack and as the target of coracle_buffer_copy. */
CORACLE_API coracle_status coracle_buffer_from_dlpack_versioned(coracle_buffer *buffer,
                                                                struct DLManagedTensorVersioned *tensor,
                                                                coracle_error *error);
CORACLE_API struct DLManagedTensorVersioned *coracle_buffer_to_dlpack_versioned(coracle_buffer *buffer,
                                                                                coracle_error *error);

/* Makes a buffer from the contents of a .npy file, in either byte order, row-major or column-major. */
CORACLE_API coracle_status coracle_buffer_from_npy(coracle_buffer *buffer, const void *file, size_t size,
                                                   coracle_error *error);
/* Makes `file` a buffer of bytes, which are a .npy file. Lanes become a last axis. */
CORACLE_API coracle_status coracle_buffer_to_npy(coracle_buffer *buffer, coracle_buffer *file, coracle_error *error);

/* ---- Settings of the process ---- */

/* Starts the random numbers of operators and plug-ins afresh from a seed, or for 0 from the clock. An operator that has
 * a seed of its own ignores this. Returns the seed that was set before, or 0. */
CORACLE_API uint64_t coracle_set_seed(uint64_t seed);
CORACLE_API uint64_t coracle_seed(void);

/* Asks back ends for results that are the same on every run, even if that is slower. The CPU's always are. */
CORACLE_API void coracle_set_deterministic(bool deterministic);
CORACLE_API bool coracle_deterministic(void);

#ifdef __cplusplus
}
#endif
#endif
