#include "tensor/tensor.h"

#include <inttypes.h>
#include <math.h>

static const struct {
    const char *name;
    int64_t size, paddle_code;
} dtypes[] = {
    [CORACLE_UNKNOWN_DTYPE] = {"unknown", 0, -1},
    [CORACLE_FLOAT32] = {"float32", 4, 5},
    [CORACLE_FLOAT64] = {"float64", 8, 6},
    [CORACLE_INT64] = {"int64", 8, 3},
    [CORACLE_INT32] = {"int32", 4, 2},
    [CORACLE_INT8] = {"int8", 1, 21},
    [CORACLE_UINT8] = {"uint8", 1, 20},
    [CORACLE_BOOL] = {"bool", 1, 0},
};

int64_t cr_dtype_size(cr_dtype dtype)
{
    return (size_t)dtype < CR_COUNT(dtypes) ? dtypes[dtype].size : dtype == CR_ARRAY ? (int64_t)sizeof(void *) : 0;
}

const char *cr_dtype_name(cr_dtype dtype)
{
    return (size_t)dtype < CR_COUNT(dtypes) ? dtypes[dtype].name : dtype == CR_ARRAY ? "tensor array" : "unknown";
}

cr_dtype cr_dtype_from_code(int64_t code)
{
    const int64_t float16 = 4, bfloat16 = 22;
    for (size_t i = 0; i < CR_COUNT(dtypes); i++)
        if (dtypes[i].paddle_code == code)
            return (cr_dtype)i;
    return code == float16 || code == bfloat16 ? CORACLE_FLOAT32 : CORACLE_UNKNOWN_DTYPE;
}

cr_dtype cr_dtype_from_name(const char *name)
{
    for (size_t i = 0; i < CR_COUNT(dtypes); i++)
        if (cr_equal(dtypes[i].name, name))
            return (cr_dtype)i;
    return cr_equal(name, "float16") || cr_equal(name, "bfloat16") ? CORACLE_FLOAT32 : CORACLE_UNKNOWN_DTYPE;
}

int64_t cr_shape_product(const cr_shape *shape, int from, int to)
{
    int64_t product = 1;
    for (int i = from; i < to; i++)
        product = cr_size_mul(product, shape->dims[i]);
    return product;
}

bool cr_shape_equal(const cr_shape *a, const cr_shape *b)
{
    if (a->rank != b->rank)
        return false;
    for (int i = 0; i < a->rank; i++)
        if (a->dims[i] != b->dims[i])
            return false;
    return true;
}

bool cr_shape_fits(const cr_shape *shape, const cr_shape *declared)
{
    bool fits = declared->rank < 0 || shape->rank == declared->rank;
    for (int axis = 0; fits && axis < declared->rank; axis++)
        fits = declared->dims[axis] < 0 || declared->dims[axis] == shape->dims[axis];
    return fits;
}

void cr_shape_insert(cr_shape *shape, int axis, int64_t extent)
{
    assert(shape->rank < CR_MAX_RANK && axis <= shape->rank);
    for (int i = shape->rank++; i > axis; i--)
        shape->dims[i] = shape->dims[i - 1];
    shape->dims[axis] = extent;
}

void cr_shape_remove(cr_shape *shape, int axis)
{
    shape->rank--;
    for (int i = axis; i < shape->rank; i++)
        shape->dims[i] = shape->dims[i + 1];
}

bool cr_shape_broadcast(const cr_shape *a, const cr_shape *b, cr_shape *result)
{
    cr_shape longer = a->rank >= b->rank ? *a : *b;
    const cr_shape *shorter = a->rank >= b->rank ? b : a;
    for (int i = 0; i < shorter->rank; i++) {
        int64_t *extent = &longer.dims[longer.rank - shorter->rank + i];
        if (*extent == 1)
            *extent = shorter->dims[i];
        else if (shorter->dims[i] != 1 && shorter->dims[i] != *extent)
            return false;
    }
    *result = longer;
    return true;
}

cr_shape_text cr_shape_format(const cr_shape *shape)
{
    cr_shape_text shown = {"["};
    for (int i = 0; i < shape->rank; i++)
        cr_append(shown.text, sizeof shown.text, "%s%" PRId64, i ? ", " : "", shape->dims[i]);
    cr_append(shown.text, sizeof shown.text, "]");
    return shown;
}

cr_status cr_tensor_describe(cr_tensor *tensor, cr_dtype dtype, const cr_shape *shape, cr_error *err)
{
    int64_t count = 1;
    bool empty = false; /* the other extents of an empty tensor are bounded too, since strides multiply them */
    for (int i = 0; i < shape->rank; i++) {
        if (shape->dims[i] < 0)
            return CR_FAIL(err, CORACLE_BAD_INPUT, "shape %s has a negative dimension", CR_SHOW(shape));
        empty |= shape->dims[i] == 0;
        count = cr_size_mul(count, CR_MAX(shape->dims[i], 1));
    }
    if (count > CR_MAX_ELEMENTS)
        return CR_FAIL(err, CORACLE_BAD_INPUT, "shape %s is over the limit of 2^40 elements", CR_SHOW(shape));
    tensor->dtype = dtype;
    tensor->shape = *shape;
    tensor->count = empty ? 0 : count;
    tensor->pitch = cr_last_dim(tensor);
    return CORACLE_OK;
}

double cr_get_real(const cr_tensor *tensor, int64_t index)
{
    if (tensor->dtype == CORACLE_FLOAT32)
        return ((const float *)tensor->data)[index];
    if (tensor->dtype == CORACLE_FLOAT64)
        return ((const double *)tensor->data)[index];
    return (double)cr_get_int(tensor, index);
}

int64_t cr_get_int(const cr_tensor *tensor, int64_t index)
{
    switch (tensor->dtype) {
    case CORACLE_FLOAT32:
        return cr_truncate(((const float *)tensor->data)[index]);
    case CORACLE_FLOAT64:
        return cr_truncate(((const double *)tensor->data)[index]);
    case CORACLE_INT64:
        return ((const int64_t *)tensor->data)[index];
    case CORACLE_INT32:
        return ((const int32_t *)tensor->data)[index];
    case CORACLE_INT8:
        return ((const int8_t *)tensor->data)[index];
    case CORACLE_BOOL:
        return ((const uint8_t *)tensor->data)[index] != 0;
    default:
        return ((const uint8_t *)tensor->data)[index];
    }
}

void cr_set_real(const cr_tensor *tensor, int64_t index, double value)
{
    switch (tensor->dtype) {
    case CORACLE_FLOAT32:
        ((float *)tensor->data)[index] = (float)value;
        break;
    case CORACLE_FLOAT64:
        ((double *)tensor->data)[index] = value;
        break;
    case CORACLE_BOOL:
        ((uint8_t *)tensor->data)[index] = value != 0;
        break;
    case CORACLE_INT32:
        ((int32_t *)tensor->data)[index] = value > -0x1p31 && value < 0x1p31 ? (int32_t)value : INT32_MIN;
        break;
    default:
        cr_set_int(tensor, index, cr_truncate(value));
    }
}

void cr_set_int(const cr_tensor *tensor, int64_t index, int64_t value)
{
    switch (tensor->dtype) {
    case CORACLE_FLOAT32:
        ((float *)tensor->data)[index] = (float)value;
        break;
    case CORACLE_FLOAT64:
        ((double *)tensor->data)[index] = (double)value;
        break;
    case CORACLE_INT64:
        ((int64_t *)tensor->data)[index] = value;
        break;
    case CORACLE_INT32:
        ((uint32_t *)tensor->data)[index] = (uint32_t)value;
        break;
    case CORACLE_BOOL:
        ((uint8_t *)tensor->data)[index] = value != 0;
        break;
    default:
        ((uint8_t *)tensor->data)[index] = (uint8_t)value;
    }
}

void cr_convert_element(const cr_tensor *to, int64_t to_index, const cr_tensor *from, int64_t from_index)
{
    if (cr_is_real(from->dtype))
        cr_set_real(to, to_index, cr_get_real(from, from_index));
    else
        cr_set_int(to, to_index, cr_get_int(from, from_index));
}

float cr_widen_float16(uint16_t bits)
{
    const int exponent = bits >> 10 & 31, fraction = bits & 1023;
    float size = fraction ? NAN : INFINITY;
    if (exponent < 31)
        size = (float)(exponent ? (int64_t)(fraction + 1024) << (exponent - 1) : fraction) * 0x1p-24f;
    return bits >> 15 ? -size : size;
}

float cr_widen_bfloat16(uint16_t bits)
{
    float wide;
    memcpy(&wide, &(uint32_t){(uint32_t)bits << 16}, sizeof wide);
    return wide;
}
