#include "graph/constant.h"

#include "base/system.h"

#include <inttypes.h>

cr_status cr_source_read(const cr_source *source, int64_t offset, void *buffer, int64_t size, cr_error *err)
{
    if (cr_size_add(offset, size) > source->size)
        return CR_FAIL(err, CORACLE_BAD_MODEL, "%s is cut short: it ends at byte %" PRId64, source->name, source->size);
    if (size > 0 && !source->file)
        memcpy(buffer, source->memory + offset, (size_t)size);
    else if (size > 0 && !cr_file_read_at(source->file, offset, buffer, (size_t)size))
        return CR_FAIL(err, CORACLE_IO_ERROR, "%s could not be read at byte %" PRId64, source->name, offset);
    return CORACLE_OK;
}

cr_status cr_constant_read(const cr_constant *constant, int64_t first, int64_t count, void *buffer, cr_error *err)
{
    const cr_tensor *tensor = &constant->owned.tensor;
    int64_t size = cr_dtype_size(tensor->dtype);
    if (tensor->data) {
        memcpy(buffer, (const char *)tensor->data + first * size, (size_t)(count * size));
        return CORACLE_OK;
    }
    if (constant->form == CR_STORED_AS_IS)
        return cr_source_read(constant->source, constant->offset + first * size, buffer, count * size, err);
    CR_TRY(cr_source_read(constant->source, constant->offset + first * 2, buffer, count * 2, err));
    for (int64_t i = count - 1; i >= 0; i--) { /* backwards, so that it can widen in place */
        uint16_t half;
        memcpy(&half, (const char *)buffer + 2 * i, sizeof half);
        ((float *)buffer)[i] = constant->form == CR_STORED_BFLOAT16 ? cr_widen_bfloat16(half) : cr_widen_float16(half);
    }
    return CORACLE_OK;
}

enum { ELEMENTS_READ_AT_ONCE = 64 << 10 };

static cr_status read_part(void *context, int64_t part, int thread, cr_error *err)
{
    (void)thread;
    const cr_constant *constant = context;
    const cr_owned *owned = &constant->owned;
    const int64_t first = part * ELEMENTS_READ_AT_ONCE;
    return cr_constant_read(constant, first, CR_MIN(owned->tensor.count - first, ELEMENTS_READ_AT_ONCE),
                            (char *)owned->storage.data + first * cr_dtype_size(owned->tensor.dtype), err);
}

cr_status cr_constant_load_by(cr_team *team, cr_constant *constant, cr_error *err)
{
    cr_owned *owned = &constant->owned;
    if (owned->tensor.data)
        return CORACLE_OK;
    CR_TRY(cr_storage_reserve(&owned->storage, cr_tensor_bytes(&owned->tensor), NULL, err));
    cr_storage_populate(&owned->storage, cr_tensor_bytes(&owned->tensor), team);
    CR_TRY(cr_team_try(team, cr_ceil_div(owned->tensor.count, ELEMENTS_READ_AT_ONCE), read_part, constant, err));
    owned->tensor.data = owned->storage.data;
    return CORACLE_OK;
}

cr_status cr_constant_load(cr_constant *constant, cr_error *err)
{
    return cr_constant_load_by(NULL, constant, err);
}

void cr_constant_unload(cr_constant *constant)
{
    cr_storage_release(&constant->owned.storage, NULL);
    constant->owned.tensor.data = NULL;
}
