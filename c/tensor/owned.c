#include "tensor/owned.h"

#include "tensor/strided.h"

#include <stdlib.h>

cr_status cr_owned_reserve(cr_owned *owned, cr_budget *budget, cr_error *err)
{
    cr_status status = cr_storage_reserve(&owned->storage, cr_tensor_bytes(&owned->tensor), budget, err);
    owned->tensor.data = owned->storage.data;
    return status;
}

cr_status cr_owned_set_lod(cr_owned *owned, cr_lod lod, cr_budget *budget, cr_error *err)
{
    if (lod.count == 0 || lod.levels == owned->lod_storage.data) {
        owned->tensor.lod = lod;
        return CORACLE_OK;
    }
    owned->tensor.lod = (cr_lod){0};
    int64_t size = cr_size_mul((int64_t)lod.count, sizeof *lod.levels);
    for (size_t i = 0; i < lod.count; i++)
        size = cr_size_add(size, cr_size_mul((int64_t)lod.levels[i].count, sizeof(size_t)));
    CR_TRY(cr_storage_reserve(&owned->lod_storage, size, budget, err));
    coracle_lod_level *levels = owned->lod_storage.data;
    size_t *offsets = (size_t *)(levels + lod.count);
    for (size_t i = 0; i < lod.count; i++) {
        levels[i] = (coracle_lod_level){offsets, lod.levels[i].count};
        if (levels[i].count > 0)
            memcpy(offsets, lod.levels[i].offsets, levels[i].count * sizeof *offsets);
        offsets += levels[i].count;
    }
    owned->tensor.lod = (cr_lod){levels, lod.count};
    return CORACLE_OK;
}

cr_status cr_owned_assign(cr_owned *owned, const cr_tensor *from, cr_budget *budget, cr_error *err)
{
    CR_TRY(cr_tensor_describe(&owned->tensor, from->dtype, &from->shape, err));
    CR_TRY(cr_owned_reserve(owned, budget, err));
    cr_copy_elements(&owned->tensor, 0, from, 0, from->count);
    return cr_owned_set_lod(owned, from->lod, budget, err);
}

cr_status cr_owned_make_array(cr_owned *owned, cr_budget *budget, cr_error *err)
{
    if (!owned->array)
        owned->array = calloc(1, sizeof *owned->array);
    if (!owned->array)
        return CR_FAIL(err, CORACLE_OUT_OF_MEMORY, "the system refused memory for a tensor array");
    owned->array->count = 0;
    cr_tensor handle = {.dtype = CR_ARRAY, .count = 1, .data = &owned->array};
    return cr_owned_assign(owned, &handle, budget, err);
}

void cr_owned_release(cr_owned *owned, cr_budget *budget)
{
    if (owned->array) {
        for (int64_t i = 0; i < owned->array->capacity; i++)
            cr_owned_release(&owned->array->items[i], budget);
        cr_storage_release(&owned->array->storage, budget);
        free(owned->array);
    }
    cr_storage_release(&owned->storage, budget);
    cr_storage_release(&owned->lod_storage, budget);
    *owned = (cr_owned){0};
}

cr_status cr_array_write(cr_array *array, int64_t index, const cr_tensor *item, cr_budget *budget, cr_error *err)
{
    if (index >= array->capacity) {
        cr_storage grown = {0};
        int64_t capacity = CR_MAX(cr_size_add(index, 1), 2 * array->capacity);
        CR_TRY(cr_storage_reserve(&grown, cr_size_mul(capacity, sizeof(cr_owned)), budget, err));
        cr_owned *items = grown.data;
        for (int64_t i = 0; i < capacity; i++)
            items[i] = i < array->capacity ? array->items[i] : (cr_owned){0};
        cr_storage_release(&array->storage, budget);
        *array = (cr_array){items, array->count, capacity, grown};
    }
    for (; array->count <= index; array->count++)
        array->items[array->count].tensor = (cr_tensor){0};
    return cr_owned_assign(&array->items[index], item, budget, err);
}
