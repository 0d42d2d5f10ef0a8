/* PD_ZeroCopyTensor. Its buffers are plain malloc memory, which clients allocate and free too. */
#include "api/paddle_v1/paddle_v1.h"

#include <stdlib.h>

coracle_dtype cr_legacy_dtype(PD_DataType dtype)
{
    static const coracle_dtype dtypes[] = {CORACLE_FLOAT32, CORACLE_INT32, CORACLE_INT64, CORACLE_UINT8};
    return (size_t)dtype < CR_COUNT(dtypes) ? dtypes[dtype] : CORACLE_UNKNOWN_DTYPE;
}

bool cr_buffer_assign(PD_Buffer *buffer, const void *bytes, size_t size)
{
    if (size > 0 && (size > buffer->capacity || !buffer->data)) {
        void *fresh = malloc(size);
        if (!fresh)
            return false;
        free(buffer->data);
        *buffer = (PD_Buffer){fresh, size, size};
    }
    if (size > 0)
        memmove(buffer->data, bytes, size);
    buffer->length = size;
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

static bool get_elements(const PD_ZeroCopyTensor *tensor, PD_DataType dtype, void *elements, size_t capacity,
                         const char *function)
{
    size_t count = PD_ZeroCopyTensorElementCount(tensor);
    if (!tensor || tensor->dtype != dtype)
        return cr_complain(function, "the tensor is NULL, or of another type");
    if (count > 0 && (count > capacity || !elements || !tensor->data.data))
        return cr_complain(function, "there is no room for the tensor's elements");
    if (count > 0)
        memcpy(elements, tensor->data.data, count * coracle_dtype_size(cr_legacy_dtype(dtype)));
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
    }
TYPED_ACCESS(Float, float, PD_FLOAT32)
TYPED_ACCESS(Int32, int32_t, PD_INT32)
TYPED_ACCESS(Int64, int64_t, PD_INT64)
TYPED_ACCESS(Uint8, uint8_t, PD_UINT8)
