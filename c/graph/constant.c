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

static void dequantize(const cr_level_scales *levels, int64_t first, int64_t count, const int8_t *restrict stored,
                       float *restrict floats)
{
    enum { AT_ONCE = 16 }; /* a fixed count, which every compiler makes vectors of */
    const bool scales_alternate = levels->run == 1 && levels->count > 1;
    const int64_t period = scales_alternate ? levels->count : levels->run;
    for (int64_t i = 0, end; i < count; i = end) {
        end = CR_MIN(count, i + period - (first + i) % period);
        const float *scale = &levels->scales[(first + i) / levels->run % levels->count];
        for (; scales_alternate && i + AT_ONCE <= end; i += AT_ONCE, scale += AT_ONCE)
            for (int j = 0; j < AT_ONCE; j++)
                floats[i + j] = (float)stored[i + j] * scale[j] / levels->highest;
        for (; !scales_alternate && i + AT_ONCE <= end; i += AT_ONCE)
            for (int j = 0; j < AT_ONCE; j++)
                floats[i + j] = (float)stored[i + j] * *scale / levels->highest;
        for (; i < end; i++, scale += scales_alternate)
            floats[i] = (float)stored[i] * *scale / levels->highest;
    }
}

static cr_status read_levels(const cr_constant *constant, int64_t first, int64_t count, float *floats, cr_error *err)
{
    int8_t stored[16 << 10];
    for (int64_t done = 0; done < count; done += (int64_t)sizeof stored) {
        const int64_t length = CR_MIN(count - done, (int64_t)sizeof stored);
        CR_TRY(cr_source_read(constant->source, constant->offset + first + done, stored, length, err));
        dequantize(&constant->levels, first + done, length, stored, floats + done);
    }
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
    if (constant->form == CR_STORED_LEVELS)
        return read_levels(constant, first, count, buffer, err);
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
