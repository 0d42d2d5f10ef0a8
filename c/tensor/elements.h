/* Reading and writing elements of any type, converted as a cast would. The reference operators call these for every
 * element, so they are inline. No switch has a default, so that the compiler lists what a new type must be taught. */
#ifndef CR_TENSOR_ELEMENTS_H
#define CR_TENSOR_ELEMENTS_H

#include "tensor/tensor.h"

/* Compilers would convert it with a branch, which a mask keeps mispredicting. */
static inline float cr_truth_as_real(bool truth)
{
    static const float reals[] = {0, 1};
    return reals[truth];
}

static inline int64_t cr_get_int(const cr_tensor *tensor, int64_t index)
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
    case CORACLE_UINT8:
        return ((const uint8_t *)tensor->data)[index];
    case CORACLE_UNKNOWN_DTYPE:
        break;
    }
    return 0;
}

static inline double cr_get_real(const cr_tensor *tensor, int64_t index)
{
    switch (tensor->dtype) {
    case CORACLE_FLOAT32:
        return ((const float *)tensor->data)[index];
    case CORACLE_FLOAT64:
        return ((const double *)tensor->data)[index];
    case CORACLE_INT64:
    case CORACLE_INT32:
    case CORACLE_INT8:
    case CORACLE_UINT8:
    case CORACLE_BOOL:
    case CORACLE_UNKNOWN_DTYPE:
        break;
    }
    return (double)cr_get_int(tensor, index);
}

/* A complex element is written as a real number, and never read. */
static inline void cr_set_complex(const cr_tensor *tensor, int64_t index, float real)
{
    if (tensor->dtype == CR_COMPLEX)
        memcpy((float *)tensor->data + 2 * index, (const float[]){real, 0}, 2 * sizeof(float));
}

static inline void cr_set_int(const cr_tensor *tensor, int64_t index, int64_t value)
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
    case CORACLE_INT8:
    case CORACLE_UINT8:
        ((uint8_t *)tensor->data)[index] = (uint8_t)value;
        break;
    case CORACLE_UNKNOWN_DTYPE:
        break;
    }
    cr_set_complex(tensor, index, (float)value);
}

static inline void cr_set_real(const cr_tensor *tensor, int64_t index, double value)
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
    case CORACLE_INT64:
    case CORACLE_INT8:
    case CORACLE_UINT8:
        cr_set_int(tensor, index, cr_truncate(value));
        break;
    case CORACLE_UNKNOWN_DTYPE:
        break;
    }
    cr_set_complex(tensor, index, (float)value);
}

static inline void cr_convert_element(const cr_tensor *to, int64_t to_index, const cr_tensor *from, int64_t from_index)
{
    if (cr_is_real(from->dtype))
        cr_set_real(to, to_index, cr_get_real(from, from_index));
    else
        cr_set_int(to, to_index, cr_get_int(from, from_index));
}

/* The same for `count` neighbouring elements. */
void cr_convert_elements(const cr_tensor *to, int64_t to_index, const cr_tensor *from, int64_t from_index,
                         int64_t count);

#endif
