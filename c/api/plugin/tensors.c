/* PD_Tensor, and PD_MetaTensor, which is the same object under another type. */
#include "api/plugin/plugin.h"

static bool is_described(const PD_Tensor *t)
{
    return cr_pd_dtype_size(t->dtype) > 0 && cr_shape_product(&t->shape, 0, t->shape.rank) < CR_TOO_LARGE;
}

static void set_dims(PD_Tensor *t, int64_t rank, const int64_t *dims)
{
    cr_shape shape = {.rank = (int)rank};
    for (int axis = 0; axis < shape.rank; axis++)
        shape.dims[axis] = dims[axis];
    cr_pd_tensor_reshape(t, &shape);
}

static void set_strides(PD_Tensor *t, const int64_t *strides)
{
    for (int axis = 0; axis < t->shape.rank; axis++)
        t->view.strides[axis] = strides[axis];
}

#define PARAMETERS(...) __VA_ARGS__
#define READER(Type, Result, Name, more, valid, expression)                                                            \
    Result PD_##Type##Name(const PD_##Type *tensor, PARAMETERS more PD_Status *status)                                 \
    {                                                                                                                  \
        const PD_Tensor *t = (const PD_Tensor *)tensor;                                                                \
        return cr_pd_check(status, t && (valid)) ? (expression) : 0;                                                   \
    }
#define WRITER(Type, Name, more, valid, statement)                                                                     \
    void PD_##Type##Name(PD_##Type *tensor, PARAMETERS more, PD_Status *status)                                        \
    {                                                                                                                  \
        PD_Tensor *t = (PD_Tensor *)tensor;                                                                            \
        if (cr_pd_check(status, t && (valid)))                                                                         \
            statement;                                                                                                 \
    }
#define BOTH(DEFINE, ...) DEFINE(Tensor, __VA_ARGS__) DEFINE(MetaTensor, __VA_ARGS__)

/* clang-format off */
BOTH(READER, PD_DataType, GetPDDataType, (), true, t->dtype)
BOTH(READER, PD_DataLayout, GetDataLayout, (), true, t->layout)
BOTH(READER, int64_t, GetElementCount, (), true, is_described(t) ? cr_shape_product(&t->shape, 0, t->shape.rank) : -1)
BOTH(READER, int64_t, GetNumDims, (), true, t->shape.rank)
BOTH(READER, int64_t, GetNumStrides, (), true, t->shape.rank)
BOTH(READER, bool, IsValid, (), true, is_described(t))
BOTH(READER, int64_t, GetDim, (size_t axis, ), axis < (size_t)t->shape.rank, t->shape.dims[axis])
BOTH(READER, int64_t, GetStride, (size_t axis, ), axis < (size_t)t->shape.rank, t->view.strides[axis])
BOTH(WRITER, SetDims, (int64_t rank, const int64_t *dims), rank == 0 || (dims && rank > 0 && rank <= CR_MAX_RANK),
     set_dims(t, rank, dims))
BOTH(WRITER, SetStrides, (int64_t rank, const int64_t *strides), rank == t->shape.rank && (strides || rank == 0),
     set_strides(t, strides))
BOTH(WRITER, SetDataType, (PD_DataType dtype), (unsigned)dtype <= COMPLEX128, t->dtype = dtype)
BOTH(WRITER, SetDataLayout, (PD_DataLayout layout), (unsigned)layout < STRIDED, t->layout = layout)

READER(Tensor, bool, IsInitialized, (), true, t->holder && t->holder->data)
READER(Tensor, int64_t, GetByteSize, (), true, t->holder ? t->holder->size : 0)
READER(Tensor, void *, GetDataPointer, (), true, t->holder && t->holder->data ? t->holder->data + t->view.offset : NULL)
READER(Tensor, void *, GetHolder, (), true, t->holder)
READER(Tensor, size_t, GetOffset, (), true, (size_t)t->view.offset)
WRITER(Tensor, SetOffset, (int64_t offset), offset >= 0 && offset < CR_TOO_LARGE, t->view.offset = offset)
/* clang-format on */

PD_Tensor *PD_NewTensor(void)
{
    PD_Tensor *tensor = malloc(sizeof *tensor);
    if (tensor)
        *tensor = (PD_Tensor){FLOAT32, NCHW, .shape = CR_SHAPE(0)};
    return tensor;
}

void PD_DeleteTensor(PD_Tensor *tensor)
{
    if (tensor && !tensor->context) {
        cr_pd_tensor_clear(tensor);
        free(tensor);
    }
}

void *PD_DeviceContextAllocateTensor(const PD_DeviceContext *context, PD_Tensor *tensor, size_t size, PD_DataType dtype,
                                     PD_Status *status)
{
    if (!cr_pd_check(status, tensor))
        return NULL;
    cr_error failure;
    tensor->dtype = dtype;
    if (cr_pd_check(status, cr_pd_tensor_allocate(tensor, (int64_t)CR_MIN(size, (uint64_t)CR_TOO_LARGE), &failure) ==
                                CORACLE_OK))
        return PD_TensorGetDataPointer(tensor, NULL);
    cr_error_prefix(&failure, "the kernel could not allocate a tensor");
    cr_kernel_failed(tensor->context ? tensor->context : (PD_KernelContext *)context, &failure);
    return NULL;
}

void PD_TensorShareDataWith(PD_Tensor *to, const PD_Tensor *from, PD_Status *status)
{
    if (!cr_pd_check(status, to && from))
        return;
    cr_pd_tensor_hold(to, from->holder);
    to->dtype = from->dtype;
    to->layout = from->layout;
    to->shape = from->shape;
    to->view = from->view;
}

void PD_TensorShareLoDWith(PD_Tensor *to, const PD_Tensor *from, PD_Status *status)
{
    cr_pd_check(status,
                to && from && cr_owned_set_lod(&to->sequences, from->sequences.tensor.lod, NULL, NULL) == CORACLE_OK);
}

void PD_TensorGetLoD(const PD_Tensor *tensor, PD_List *data, PD_List *offsets, PD_Status *status)
{
    if (!cr_pd_check(status, tensor && data && offsets))
        return;
    const cr_lod lod = tensor->sequences.tensor.lod;
    size_t total = 0;
    for (size_t i = 0; i < lod.count; i++)
        total += lod.levels[i].count;
    *data = cr_pd_list(total, sizeof(size_t));
    *offsets = cr_pd_list(lod.count + 1, sizeof(size_t));
    size_t *joined = data->data, *starts = offsets->data;
    for (size_t i = 0; cr_pd_check(status, joined && starts) && i < lod.count; i++) {
        memcpy(joined + starts[i], lod.levels[i].offsets, lod.levels[i].count * sizeof(size_t));
        starts[i + 1] = starts[i] + lod.levels[i].count;
    }
}

/* Paddle's wrapper sends the levels' lengths where running totals are due. Which they are shows in what they add up to.
 */
void PD_TensorResetLoD(PD_Tensor *tensor, PD_List data, PD_List offsets, PD_Status *status)
{
    enum { MOST_LEVELS = 16 };
    const size_t *given = offsets.data;
    if (!cr_pd_check(status, tensor && given && offsets.size >= 1 && offsets.size <= MOST_LEVELS + 1 && given[0] == 0 &&
                                 (data.data || data.size == 0)))
        return;
    const bool totals = given[offsets.size - 1] == data.size;
    coracle_lod_level levels[MOST_LEVELS];
    size_t start = 0;
    for (size_t i = 1; i < offsets.size; i++) {
        const size_t count = totals ? given[i] - start : given[i];
        if (!cr_pd_check(status, count <= data.size - start))
            return;
        levels[i - 1] = (coracle_lod_level){count ? (const size_t *)data.data + start : NULL, count};
        start += count;
    }
    cr_pd_check(status, start == data.size && cr_owned_set_lod(&tensor->sequences, (cr_lod){levels, offsets.size - 1},
                                                               NULL, NULL) == CORACLE_OK);
}
