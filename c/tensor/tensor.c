#include "tensor/elements.h"

#include <inttypes.h>
#include <math.h>

typedef struct {
    const char *name;
    int64_t size, paddle_code;
    int promotion; /* of two types, the one with the higher wins */
} dtype_facts;

static dtype_facts facts_of_dtype(cr_dtype dtype)
{
    switch (dtype) {
    case CORACLE_FLOAT64:
        return (dtype_facts){"float64", .size = 8, .paddle_code = 6, .promotion = 7};
    case CORACLE_FLOAT32:
        return (dtype_facts){"float32", .size = 4, .paddle_code = 5, .promotion = 6};
    case CORACLE_INT64:
        return (dtype_facts){"int64", .size = 8, .paddle_code = 3, .promotion = 5};
    case CORACLE_INT32:
        return (dtype_facts){"int32", .size = 4, .paddle_code = 2, .promotion = 4};
    case CORACLE_INT8:
        return (dtype_facts){"int8", .size = 1, .paddle_code = 21, .promotion = 3};
    case CORACLE_UINT8:
        return (dtype_facts){"uint8", .size = 1, .paddle_code = 20, .promotion = 2};
    case CORACLE_BOOL:
        return (dtype_facts){"bool", .size = 1, .paddle_code = 0, .promotion = 1};
    case CORACLE_UNKNOWN_DTYPE:
        break;
    }
    if (dtype == CR_COMPLEX)
        return (dtype_facts){"complex64", .size = 8, .paddle_code = 23, .promotion = 8};
    return (dtype_facts){"unknown", .size = 0, .paddle_code = -1};
}

int64_t cr_dtype_size(cr_dtype dtype)
{
    return dtype == CR_ARRAY ? (int64_t)sizeof(void *) : facts_of_dtype(dtype).size;
}

const char *cr_dtype_name(cr_dtype dtype)
{
    return dtype == CR_ARRAY ? "tensor array" : facts_of_dtype(dtype).name;
}

cr_dtype cr_dtype_from_code(int64_t code)
{
    const int64_t float16 = 4, bfloat16 = 22, complex128 = 24;
    if (code == complex128)
        return CR_COMPLEX;
    for (cr_dtype dtype = CORACLE_UNKNOWN_DTYPE; dtype < CR_ARRAY; dtype++)
        if (facts_of_dtype(dtype).paddle_code == code)
            return dtype;
    return code == float16 || code == bfloat16 ? CORACLE_FLOAT32 : CORACLE_UNKNOWN_DTYPE;
}

cr_dtype cr_dtype_from_name(const char *name)
{
    if (cr_equal(name, "complex128"))
        return CR_COMPLEX;
    for (cr_dtype dtype = CORACLE_UNKNOWN_DTYPE; dtype < CR_ARRAY; dtype++)
        if (cr_equal(facts_of_dtype(dtype).name, name))
            return dtype;
    return cr_equal(name, "float16") || cr_equal(name, "bfloat16") ? CORACLE_FLOAT32 : CORACLE_UNKNOWN_DTYPE;
}

cr_dtype cr_wider_dtype(cr_dtype a, cr_dtype b)
{
    return facts_of_dtype(a).promotion >= facts_of_dtype(b).promotion ? a : b;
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

bool cr_shape_broadcasts_to(const cr_shape *shape, const cr_shape *target)
{
    cr_shape joint;
    return cr_shape_broadcast(target, shape, &joint) && cr_shape_equal(&joint, target);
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
    tensor->first_row = 0;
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
        CONVERT(float, uint8_t, cr_truth_as_real(x != 0))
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
    float magnitude;
    if (exponent == 31)
        magnitude = fraction ? NAN : INFINITY;
    else if (exponent == 0)
        magnitude = (float)fraction * 0x1p-24f;
    else
        magnitude = (float)((int64_t)(fraction + 1024) << (exponent - 1)) * 0x1p-24f;
    return bits >> 15 ? -magnitude : magnitude;
}

float cr_widen_bfloat16(uint16_t bits)
{
    float wide;
    memcpy(&wide, &(uint32_t){(uint32_t)bits << 16}, sizeof wide);
    return wide;
}

uint16_t cr_narrow_to_float16(float value)
{
    uint32_t bits;
    memcpy(&bits, &value, sizeof bits);
    const uint32_t sign = bits >> 16 & 0x8000, magnitude = bits & 0x7fffffff;
    if (isnan(value))
        return (uint16_t)(sign | 0x7e00);
    if (fabsf(value) >= 65520)
        return (uint16_t)(sign | 0x7c00);
    if (fabsf(value) < 0x1p-14f) /* a subnormal, which is a whole number of 2^-24 */
        return (uint16_t)(sign | (uint32_t)lrintf(fabsf(value) * 0x1p24f));
    const uint32_t with_half_bias = magnitude - ((127u - 15) << 23), is_odd = magnitude >> 13 & 1;
    return (uint16_t)(sign | (with_half_bias + 0xfff + is_odd) >> 13);
}
