/* The tensors that users' kernels see, and the counted memory behind them. */
#include "plugin/custom.h"

#include <stdlib.h>

PD_DataType cr_pd_dtype(cr_dtype dtype)
{
    switch (dtype) {
    case CORACLE_FLOAT32:
        return FLOAT32;
    case CORACLE_FLOAT64:
        return FLOAT64;
    case CORACLE_INT64:
        return INT64;
    case CORACLE_INT32:
        return INT32;
    case CORACLE_INT8:
        return INT8;
    case CORACLE_UINT8:
        return UINT8;
    case CORACLE_BOOL:
        return BOOL;
    case CORACLE_UNKNOWN_DTYPE:
        break;
    }
    return UNDEFINED;
}

cr_dtype cr_dtype_from_pd(PD_DataType dtype)
{
    for (cr_dtype ours = CORACLE_UNKNOWN_DTYPE; ours < CR_COMPLEX; ours++)
        if (cr_pd_dtype(ours) == dtype)
            return ours;
    return CORACLE_UNKNOWN_DTYPE;
}

int64_t cr_pd_dtype_size(PD_DataType dtype)
{
    switch (dtype) {
    case BOOL:
    case INT8:
    case UINT8:
        return 1;
    case INT16:
    case UINT16:
    case FLOAT16:
    case BFLOAT16:
        return 2;
    case INT32:
    case UINT32:
    case FLOAT32:
        return 4;
    case INT64:
    case UINT64:
    case FLOAT64:
    case COMPLEX64:
        return 8;
    case COMPLEX128:
        return 16;
    case UNDEFINED:
        break;
    }
    return 0;
}

void cr_pd_tensor_reshape(PD_Tensor *tensor, const cr_shape *shape)
{
    tensor->shape = *shape;
    for (int axis = 0; axis < shape->rank; axis++)
        tensor->view.strides[axis] = cr_shape_product(shape, axis + 1, shape->rank);
}

static void drop_holder(cr_holder *holder)
{
    if (holder && atomic_fetch_sub(&holder->references, 1) == 1) {
        cr_storage_release(&holder->storage, NULL);
        free(holder);
    }
}

void cr_pd_tensor_hold(PD_Tensor *tensor, cr_holder *holder)
{
    if (holder)
        atomic_fetch_add(&holder->references, 1);
    drop_holder(tensor->holder);
    tensor->holder = holder;
}

static cr_status new_empty_holder(cr_holder **holder, cr_error *err)
{
    *holder = calloc(1, sizeof **holder);
    return *holder ? CORACLE_OK : CR_FAIL(err, CORACLE_OUT_OF_MEMORY, "the system refused memory for a tensor");
}

static cr_status new_holder(cr_holder **holder, int64_t size, cr_error *err)
{
    CR_TRY(new_empty_holder(holder, err));
    const cr_status status = cr_storage_reserve(&(*holder)->storage, size, NULL, err);
    (*holder)->data = (*holder)->storage.data;
    (*holder)->size = size;
    if (status != CORACLE_OK)
        free(*holder);
    return status;
}

cr_status cr_pd_tensor_lend(PD_Tensor *tensor, void *data, int64_t size, bool read_only, cr_error *err)
{
    CR_TRY(new_empty_holder(&tensor->lent, err));
    *tensor->lent = (cr_holder){.references = 1, .data = data, .size = size, .read_only = read_only};
    cr_pd_tensor_hold(tensor, tensor->lent);
    tensor->view.offset = 0;
    return CORACLE_OK;
}

static cr_status needed_size(const PD_Tensor *tensor, int64_t *size, cr_error *err)
{
    for (int axis = 0; axis < tensor->shape.rank; axis++)
        if (tensor->shape.dims[axis] < 0)
            return CR_FAIL(err, CORACLE_BAD_INPUT, "its shape %s is not fully known; set it with PD_TensorSetDims",
                           CR_SHOW(&tensor->shape));
    if (cr_pd_dtype_size(tensor->dtype) == 0)
        return CR_FAIL(err, CORACLE_BAD_INPUT, "it has no element type");
    *size = cr_size_mul(cr_shape_product(&tensor->shape, 0, tensor->shape.rank), cr_pd_dtype_size(tensor->dtype));
    return CORACLE_OK;
}

cr_status cr_pd_tensor_allocate(PD_Tensor *tensor, int64_t size, cr_error *err)
{
    int64_t needed;
    CR_TRY(needed_size(tensor, &needed, err));
    if (size > 0 && size < needed)
        return CR_FAIL(err, CORACLE_BAD_INPUT, "%" PRId64 " bytes were asked for, and its shape %s needs %" PRId64,
                       size, CR_SHOW(&tensor->shape), needed);
    size = CR_MAX(CR_MAX(size, needed), tensor->least_size);
    const cr_holder *old = tensor->holder;
    const bool fits = old && old->data && old->size - tensor->view.offset >= size;
    if (fits && !old->read_only)
        return CORACLE_OK;
    if (!fits && tensor->output && !tensor->lent) {
        CR_TRY(cr_storage_reserve(&tensor->output->storage, size, &tensor->context->call->context->budget, err));
        return cr_pd_tensor_lend(tensor, tensor->output->storage.data, size, false, err);
    }
    cr_holder *holder;
    CR_TRY(new_holder(&holder, size, err));
    if (fits && holder->data) /* it means to write over an input, and gets a copy */
        memcpy(holder->data, old->data + tensor->view.offset, (size_t)size);
    cr_pd_tensor_hold(tensor, holder);
    tensor->view.offset = 0;
    return CORACLE_OK;
}

cr_status cr_pd_tensor_settle(PD_Tensor *tensor, cr_error *err)
{
    int64_t size, span = 1;
    CR_TRY(needed_size(tensor, &size, err));
    const cr_holder *old = tensor->holder;
    if (size == 0)
        return CORACLE_OK;
    if (!old || !old->data)
        return CR_FAIL(err, CORACLE_BAD_INPUT, "the kernel gave it no memory");
    const cr_shape *shape = &tensor->shape;
    const int64_t element = cr_pd_dtype_size(tensor->dtype);
    bool dense = true;
    for (int axis = 0; axis < shape->rank; axis++) {
        span = cr_size_add(span, cr_size_mul(shape->dims[axis] - 1, tensor->view.strides[axis]));
        dense &= tensor->view.strides[axis] == cr_shape_product(shape, axis + 1, shape->rank);
    }
    if (cr_size_add(tensor->view.offset, cr_size_mul(span, element)) > old->size)
        return CR_FAIL(err, CORACLE_BAD_INPUT,
                       "its shape %s reaches past the %" PRId64 " bytes that the kernel gave it", CR_SHOW(shape),
                       old->size);
    if (dense && tensor->view.offset == 0 && (old == tensor->lent || old->storage.data || old->read_only))
        return CORACLE_OK;
    cr_holder *holder;
    CR_TRY(new_holder(&holder, size, err));
    cr_view view = tensor->view;
    view.offset = 0;
    for (int64_t i = 0; i * element < size; i++)
        memcpy(holder->data + i * element, old->data + tensor->view.offset + cr_view_locate(&view, shape, i) * element,
               (size_t)element);
    cr_pd_tensor_hold(tensor, holder);
    return CORACLE_OK;
}

void cr_pd_tensor_clear(PD_Tensor *tensor)
{
    cr_pd_tensor_hold(tensor, NULL);
    if (tensor->lent) {
        tensor->lent->data = NULL;
        tensor->lent->size = 0;
        drop_holder(tensor->lent);
    }
    cr_owned_release(&tensor->sequences, NULL);
}
