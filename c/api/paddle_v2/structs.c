/* The structs that pd_inference_api.h hands to its caller. */
#include "api/paddle_v2/paddle_v2.h"

#include <stdlib.h>

PD_DataType cr_current_dtype(coracle_dtype dtype)
{
    static const coracle_dtype known[] = {CORACLE_FLOAT32, CORACLE_INT32, CORACLE_INT64, CORACLE_UINT8, CORACLE_INT8};
    for (size_t i = 0; i < CR_COUNT(known); i++)
        if (known[i] == dtype)
            return (PD_DataType)i;
    return PD_DATA_UNK;
}

#define FLAT_ARRAY(type, item, maker)                                                                                  \
    void type##Destroy(type *array)                                                                                    \
    {                                                                                                                  \
        if (array)                                                                                                     \
            free(array->data);                                                                                         \
        free(array);                                                                                                   \
    }                                                                                                                  \
    maker(const item *items, size_t count)                                                                             \
    {                                                                                                                  \
        type *array = calloc(1, sizeof *array);                                                                        \
        if (!array || (array->size = count) == 0 || (array->data = (item *)cr_duplicate(items, count * sizeof(item)))) \
            return array;                                                                                              \
        free(array);                                                                                                   \
        return NULL;                                                                                                   \
    }

/* `new_item` makes item i. */
#define NESTED_ARRAY(type, field, item, destroy_item, maker, new_item)                                                 \
    void type##Destroy(type *array)                                                                                    \
    {                                                                                                                  \
        for (size_t i = 0; array && i < array->size; i++)                                                              \
            destroy_item(array->field[i]);                                                                             \
        if (array)                                                                                                     \
            free(array->field);                                                                                        \
        free(array);                                                                                                   \
    }                                                                                                                  \
    type *maker                                                                                                        \
    {                                                                                                                  \
        type *array = calloc(1, sizeof *array);                                                                        \
        bool complete = array && (count == 0 || (array->field = calloc(count, sizeof(item *))));                       \
        for (size_t i = 0; complete && i < count; array->size = ++i)                                                   \
            complete = (array->field[i] = (new_item)) != NULL;                                                         \
        if (complete)                                                                                                  \
            return array;                                                                                              \
        type##Destroy(array);                                                                                          \
        return NULL;                                                                                                   \
    }

// clang-format off
FLAT_ARRAY(PD_OneDimArrayInt32, int32_t, PD_OneDimArrayInt32 *cr_new_int32s)
FLAT_ARRAY(PD_OneDimArrayInt64, int64_t, static PD_OneDimArrayInt64 *new_int64s)
FLAT_ARRAY(PD_OneDimArraySize, size_t, static PD_OneDimArraySize *new_sizes)
FLAT_ARRAY(PD_Cstr, char, static PD_Cstr *new_chars)

PD_Cstr *cr_new_cstr(const char *text)
// clang-format on
{
    return new_chars(text, *text ? strlen(text) + 1 : 0);
}

void PD_IOInfoDestroy(PD_IOInfo *info)
{
    if (!info)
        return;
    PD_CstrDestroy(info->name);
    PD_OneDimArrayInt64Destroy(info->shape);
    free(info);
}

static PD_IOInfo *new_info(const coracle_tensor *port)
{
    PD_IOInfo *info = malloc(sizeof *info);
    if (info)
        *info = (PD_IOInfo){cr_new_cstr(port->name), new_int64s(port->shape, (size_t)CR_MAX(port->rank, 0)),
                            cr_current_dtype(port->dtype)};
    if (info && info->name && info->shape)
        return info;
    PD_IOInfoDestroy(info);
    return NULL;
}

// clang-format off
NESTED_ARRAY(PD_OneDimArrayCstr, data, char, free,
             cr_new_cstrs(const void *source, size_t count, const char *(*text_at)(const void *, size_t)),
             cr_duplicate(text_at(source, i), strlen(text_at(source, i))))
NESTED_ARRAY(PD_TwoDimArraySize, data, PD_OneDimArraySize, PD_OneDimArraySizeDestroy,
             cr_new_lod(const coracle_lod_level *levels, size_t count), new_sizes(levels[i].offsets, levels[i].count))
NESTED_ARRAY(PD_IOInfos, io_info, PD_IOInfo, PD_IOInfoDestroy,
             cr_new_infos(const coracle_model *model, size_t count,
                          const coracle_tensor *(*port)(const coracle_model *, size_t)),
             new_info(port(model, i)))
// clang-format on
