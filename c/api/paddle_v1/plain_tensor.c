/* PD_PaddleBuf and PD_Tensor. */
#include "api/paddle_v1/paddle_v1.h"

#include <stdlib.h>

PD_PaddleBuf *PD_NewPaddleBuf(void)
{
    return calloc(1, sizeof(PD_PaddleBuf));
}

static void replace_buffer(PD_PaddleBuf *buffer, PD_PaddleBuf replacement)
{
    if (!buffer->borrowed)
        free(buffer->data);
    *buffer = replacement;
}

void PD_DeletePaddleBuf(PD_PaddleBuf *buffer)
{
    if (buffer)
        replace_buffer(buffer, (PD_PaddleBuf){0});
    free(buffer);
}

void PD_PaddleBufResize(PD_PaddleBuf *buffer, size_t length)
{
    if (!buffer || length <= buffer->length)
        return;
    void *data = buffer->borrowed || length > SIZE_MAX / 2 ? NULL : malloc(length);
    if (data)
        replace_buffer(buffer, (PD_PaddleBuf){data, length, false});
    else
        cr_complain(__func__, buffer->borrowed ? "borrowed memory cannot grow" : "the system refused memory");
}

void PD_PaddleBufReset(PD_PaddleBuf *buffer, void *data, size_t length)
{
    if (buffer)
        replace_buffer(buffer, (PD_PaddleBuf){data, data ? length : 0, true});
}

bool PD_PaddleBufEmpty(PD_PaddleBuf *buffer)
{
    return PD_PaddleBufLength(buffer) == 0;
}

void *PD_PaddleBufData(PD_PaddleBuf *buffer)
{
    return buffer ? buffer->data : NULL;
}

size_t PD_PaddleBufLength(PD_PaddleBuf *buffer)
{
    return buffer ? buffer->length : 0;
}

/* On failure `to` is left empty, so that it cannot be taken for a copy. */
static bool copy_buffer(PD_PaddleBuf *to, const PD_PaddleBuf *from, const char *function)
{
    void *data = from->borrowed ? from->data : cr_duplicate(from->data, from->length);
    replace_buffer(to, (PD_PaddleBuf){data, data ? from->length : 0, from->borrowed});
    return data || from->borrowed || cr_complain(function, "the system refused memory");
}

PD_Tensor *PD_NewPaddleTensor(void)
{
    return calloc(1, sizeof(PD_Tensor));
}

void PD_DeletePaddleTensor(PD_Tensor *tensor)
{
    if (!tensor)
        return;
    free(tensor->fields.name);
    PD_DestroyZeroCopyTensor(&tensor->fields);
    replace_buffer(&tensor->data, (PD_PaddleBuf){0});
    free(tensor);
}

void PD_SetPaddleTensorName(PD_Tensor *tensor, char *name)
{
    if (!tensor)
        return;
    char *copy = name ? cr_duplicate(name, strlen(name)) : NULL;
    free(tensor->fields.name);
    tensor->fields.name = copy;
}

void PD_SetPaddleTensorDType(PD_Tensor *tensor, PD_DataType dtype)
{
    if (tensor && cr_legacy_dtype(dtype))
        tensor->fields.dtype = dtype;
    else
        cr_complain(__func__, "it needs a tensor and a known type");
}

void PD_SetPaddleTensorShape(PD_Tensor *tensor, int *shape, int rank)
{
    PD_ZeroCopyTensorReshape(tensor ? &tensor->fields : NULL, shape, rank);
}

void PD_SetPaddleTensorData(PD_Tensor *tensor, PD_PaddleBuf *buffer)
{
    if (tensor && buffer)
        copy_buffer(&tensor->data, buffer, __func__);
}

const char *PD_GetPaddleTensorName(const PD_Tensor *tensor)
{
    return tensor ? cr_text_or_empty(tensor->fields.name) : NULL;
}

PD_DataType PD_GetPaddleTensorDType(const PD_Tensor *tensor)
{
    return PD_ZeroCopyTensorDataType(tensor ? &tensor->fields : NULL);
}

const int *PD_GetPaddleTensorShape(const PD_Tensor *tensor, int *rank)
{
    return PD_ZeroCopyTensorShape(tensor ? &tensor->fields : NULL, rank);
}

PD_PaddleBuf *PD_GetPaddleTensorData(const PD_Tensor *tensor)
{
    PD_PaddleBuf *buffer = tensor ? PD_NewPaddleBuf() : NULL;
    if (buffer && !copy_buffer(buffer, &tensor->data, __func__)) {
        PD_DeletePaddleBuf(buffer);
        return NULL;
    }
    return buffer;
}
