/* PD_ZeroCopyTensor. Its buffers are plain malloc memory, which clients allocate and free too. */
#include "api/paddle_v1/paddle_v1.h"

#include <stdlib.h>

coracle_dtype cr_legacy_dtype(PD_DataType dtype)
{
    static const coracle_dtype dtypes[] = {CORACLE_FLOAT32, CORACLE_INT32, CORACLE_INT64, CORACLE_UINT8};
    return (size_t)dtype < CR_COUNT(dtypes) ? dtypes[dtype] : CORACLE_UNKNOWN_DTYPE;
}

bool cr_buffer_resize(PD_Buffer *buffer, size_t size)
{
    if (size > 0 && (size > buffer->capacity || !buffer->data)) {
        void *fresh = malloc(size);
        if (!fresh)
            return false;
        free(buffer->data);
        *buffer = (PD_Buffer){fresh, size, size};
    }
    buffer->length = size;
    return true;
}

bool cr_buffer_assign(PD_Buffer *buffer, const void *bytes, size_t size)
{
    if (bytes == buffer->data) {
        buffer->length = size;
        return true;
    }
    if (!cr_buffer_resize(buffer, size))
        return false;
    if (size > 0)
        memmove(buffer->data, bytes, size);
    return true;
}

PD_ZeroCopyTensor *PD_NewZeroCopyTensor(void)
{
    return calloc(1, sizeof(PD_ZeroCopyTensor));
}

void PD_InitZeroCopyTensor(PD_ZeroCopyTensor *tensor)
{
    if (tensor)
        memset(tensor, 0, sizeof *tensor);
}

void PD_DestroyZeroCopyTensor(PD_ZeroCopyTensor *tensor)
{
    if (!tensor)
        return;
    free(tensor->data.data);
    free(tensor->shape.data);
    free(tensor->lod.data);
    tensor->data = tensor->shape = tensor->lod = (PD_Buffer){0};
}

void PD_DeleteZeroCopyTensor(PD_ZeroCopyTensor *tensor)
{
    PD_DestroyZeroCopyTensor(tensor);
    free(tensor);
}

bool PD_ZeroCopyTensorRename(PD_ZeroCopyTensor *tensor, const char *name)
{
    if (!tensor || !name)
        return cr_complain(__func__, "the tensor or the name is NULL");
    const char *lasting = cr_intern(name);
    if (lasting)
        tensor->name = (char *)lasting;
    return lasting || cr_complain(__func__, "the system refused memory");
}

bool PD_ZeroCopyTensorReshape(PD_ZeroCopyTensor *tensor, const int *shape, int rank)
{
    if (!tensor || rank < 0 || rank > CORACLE_MAX_RANK || (rank > 0 && !shape))
        return cr_complain(__func__, "it needs a tensor, and a shape of 0 to 9 dimensions");
    for (int i = 0; i < rank; i++)
        if (shape[i] < 0)
            return cr_complain(__func__, "a dimension is negative");
    return cr_buffer_assign(&tensor->shape, shape, (size_t)rank * sizeof *shape) ||
           cr_complain(__func__, "the system refused memory");
}

const int *PD_ZeroCopyTensorShape(const PD_ZeroCopyTensor *tensor, int *rank)
{
    if (rank)
        *rank = tensor ? (int)(tensor->shape.length / sizeof(int)) : 0;
    return tensor ? tensor->shape.data : NULL;
}

bool PD_ZeroCopyTensorSetLod(PD_ZeroCopyTensor *tensor, const size_t *offsets, size_t count)
{
    if (!tensor || (count > 0 && !offsets))
        return cr_complain(__func__, "the tensor or the offsets are NULL");
    if (count > SIZE_MAX / 2 / sizeof *offsets || !cr_buffer_assign(&tensor->lod, offsets, count * sizeof *offsets))
        return cr_complain(__func__, "the system refused memory");
    return true;
}

const size_t *PD_ZeroCopyTensorLod(const PD_ZeroCopyTensor *tensor, size_t *count)
{
    if (count)
        *count = tensor ? tensor->lod.length / sizeof(size_t) : 0;
    return tensor ? tensor->lod.data : NULL;
}

PD_DataType PD_ZeroCopyTensorDataType(const PD_ZeroCopyTensor *tensor)
{
    return tensor && cr_legacy_dtype(tensor->dtype) ? tensor->dtype : PD_UNKDTYPE;
}

size_t PD_ZeroCopyTensorElementCount(const PD_ZeroCopyTensor *tensor)
{
    size_t size = tensor ? coracle_dtype_size(cr_legacy_dtype(tensor->dtype)) : 0;
    return size ? tensor->data.length / size : 0;
}

static bool set_elements(PD_ZeroCopyTensor *tensor, PD_DataType dtype, const void *elements, size_t count,
                         const char *function)
{
    size_t size = coracle_dtype_size(cr_legacy_dtype(dtype));
    if (!tensor || (count > 0 && !elements))
        return cr_complain(function, "the tensor or the elements are NULL");
    if (count > SIZE_MAX / 2 / size || !cr_buffer_assign(&tensor->data, elements, count * size))
        return cr_complain(function, "the system refused memory");
    tensor->dtype = dtype;
    return true;
}

/* Where no elements lie, so that NULL always means a failure. */
static void *elements_of(const PD_ZeroCopyTensor *tensor)
{
    static int64_t none;
    return tensor->data.data ? tensor->data.data : &none;
}

static void *writable_elements(PD_ZeroCopyTensor *tensor, PD_DataType dtype, size_t count, const char *function)
{
    const size_t size = coracle_dtype_size(cr_legacy_dtype(dtype));
    if (!tensor || count > SIZE_MAX / 2 / size || !cr_buffer_resize(&tensor->data, count * size)) {
        cr_complain(function, tensor ? "the system refused memory" : "the tensor is NULL");
        return NULL;
    }
    tensor->dtype = dtype;
    return elements_of(tensor);
}

/* A tensor that is rightly empty has a shape that says so. */
static bool holds_elements(const PD_ZeroCopyTensor *tensor, PD_DataType dtype, const char *function)
{
    if (!tensor)
        return cr_complain(function, "the tensor is NULL");
    if (tensor->data.length > 0 ? !tensor->data.data : tensor->shape.length == 0)
        return cr_complain(function, "the tensor has no value: it was never filled, or its run failed");
    return tensor->dtype == dtype || cr_complain(function, "the tensor is of another type");
}

static const void *readable_elements(const PD_ZeroCopyTensor *tensor, PD_DataType dtype, size_t *count,
                                     const char *function)
{
    const bool readable = holds_elements(tensor, dtype, function);
    if (count)
        *count = readable ? PD_ZeroCopyTensorElementCount(tensor) : 0;
    return readable ? elements_of(tensor) : NULL;
}

static bool get_elements(const PD_ZeroCopyTensor *tensor, PD_DataType dtype, void *elements, size_t capacity,
                         const char *function)
{
    size_t count;
    const void *own = readable_elements(tensor, dtype, &count, function);
    if (!own)
        return false;
    if (count > 0 && (count > capacity || !elements))
        return cr_complain(function, "there is no room for the tensor's elements");
    if (count > 0)
        memcpy(elements, own, count * coracle_dtype_size(cr_legacy_dtype(dtype)));
    return true;
}

#define TYPED_ACCESS(suffix, type, dtype)                                                                              \
    bool PD_ZeroCopyTensorSet##suffix(PD_ZeroCopyTensor *tensor, const type elements[], size_t count)                  \
    {                                                                                                                  \
        return set_elements(tensor, dtype, elements, count, __func__);                                                 \
    }                                                                                                                  \
    bool PD_ZeroCopyTensorGet##suffix(const PD_ZeroCopyTensor *tensor, type elements[], size_t capacity)               \
    {                                                                                                                  \
        return get_elements(tensor, dtype, elements, capacity, __func__);                                              \
    }                                                                                                                  \
    type *PD_ZeroCopyTensorMutableData##suffix(PD_ZeroCopyTensor *tensor, size_t count)                                \
    {                                                                                                                  \
        return writable_elements(tensor, dtype, count, __func__);                                                      \
    }                                                                                                                  \
    const type *PD_ZeroCopyTensorData##suffix(const PD_ZeroCopyTensor *tensor, size_t *count)                          \
    {                                                                                                                  \
        return readable_elements(tensor, dtype, count, __func__);                                                      \
    }
TYPED_ACCESS(Float, float, PD_FLOAT32)
TYPED_ACCESS(Int32, int32_t, PD_INT32)
TYPED_ACCESS(Int64, int64_t, PD_INT64)
TYPED_ACCESS(Uint8, uint8_t, PD_UINT8)
