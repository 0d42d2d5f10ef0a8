#include "tensor/elements.h"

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

void cr_convert_elements(const cr_tensor *to, int64_t to_index, const cr_tensor *from, int64_t from_index,
                         int64_t count)
{
#define CONVERT(to_type, from_type, expression)                                                                        \
    for (int64_t i = 0; i < count; i++) {                                                                              \
        const from_type x = ((const from_type *)from->data)[from_index + i];                                           \
        ((to_type *)to->data)[to_index + i] = (to_type)(expression);                                                   \
    }
    const bool to_float = to->dtype == CORACLE_FLOAT32, from_float = from->dtype == CORACLE_FLOAT32;
    if (to_float && from_float) {
        CONVERT(float, float, x)
    } else if (to_float && from->dtype == CORACLE_BOOL) {
        CONVERT(float, uint8_t, x != 0)
    } else if (to_float && from->dtype == CORACLE_UINT8) {
        CONVERT(float, uint8_t, x)
    } else if (from_float && to->dtype == CORACLE_BOOL) {
        CONVERT(uint8_t, float, x != 0)
    } else {
        for (int64_t i = 0; i < count; i++)
            cr_convert_element(to, to_index + i, from, from_index + i);
    }
#undef CONVERT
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
