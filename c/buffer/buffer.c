/* Element types, and the life of a buffer's memory on the host and on its device. */
#include "buffer/buffer.h"

#include "base/options.h"
#include "buffer/dlpack_tensor.h"

#include <stdio.h>
#include <stdlib.h>

#define REQUIRE_ARGUMENTS(condition, err)                                                                              \
    do {                                                                                                               \
        if (!(condition))                                                                                              \
            return CR_FAIL(err, CORACLE_INVALID_ARGUMENT, "an argument is NULL");                                      \
    } while (0)

coracle_type coracle_type_of(coracle_dtype dtype)
{
    const uint8_t bits = (uint8_t)(8 * cr_dtype_size(dtype));
    switch (dtype) {
    case CORACLE_FLOAT32:
    case CORACLE_FLOAT64:
        return (coracle_type){CORACLE_CODE_FLOAT, bits, 1};
    case CORACLE_INT64:
    case CORACLE_INT32:
    case CORACLE_INT8:
        return (coracle_type){CORACLE_CODE_INT, bits, 1};
    case CORACLE_UINT8:
        return (coracle_type){CORACLE_CODE_UINT, bits, 1};
    case CORACLE_BOOL:
        return (coracle_type){CORACLE_CODE_BOOL, bits, 1};
    case CORACLE_UNKNOWN_DTYPE:
        break;
    }
    return (coracle_type){0};
}

coracle_dtype coracle_type_dtype(coracle_type type)
{
    for (cr_dtype dtype = CORACLE_UNKNOWN_DTYPE; dtype < CR_COMPLEX; dtype++)
        if (cr_type_equal(type, coracle_type_of(dtype)))
            return dtype;
    return CORACLE_UNKNOWN_DTYPE;
}

/* A code has every power of two from its least to its most bits. */
static const struct {
    const char *name;
    int least_bits, most_bits;
} type_codes[] = {
    [CORACLE_CODE_INT] = {"int", 8, 64},        [CORACLE_CODE_UINT] = {"uint", 8, 64},
    [CORACLE_CODE_FLOAT] = {"float", 16, 64},   [CORACLE_CODE_HANDLE] = {"handle", 32, 64},
    [CORACLE_CODE_BFLOAT] = {"bfloat", 16, 16}, [CORACLE_CODE_COMPLEX] = {"complex", 64, 128},
    [CORACLE_CODE_BOOL] = {"bool", 8, 8},
};

size_t coracle_type_size(coracle_type type)
{
    if (type.code >= CR_COUNT(type_codes))
        return 0;
    for (int bits = type_codes[type.code].least_bits; bits <= type_codes[type.code].most_bits; bits *= 2)
        if (bits == type.bits)
            return (size_t)(bits / 8) * type.lanes;
    return 0;
}

cr_type_text cr_type_format(coracle_type type)
{
    const char *name = type.code < CR_COUNT(type_codes) ? type_codes[type.code].name : "unknown";
    cr_type_text shown;
    snprintf(shown.text, sizeof shown.text, type.lanes == 1 ? "%s%d" : "%s%dx%d", name, type.bits, type.lanes);
    return shown;
}

cr_shape cr_buffer_shape(const coracle_buffer *buffer)
{
    cr_shape shape = {.rank = (int)cr_clamp(buffer->rank, 0, CR_MAX_RANK)};
    memcpy(shape.dims, buffer->shape, sizeof shape.dims);
    return shape;
}

size_t coracle_buffer_size(const coracle_buffer *buffer)
{
    if (!buffer)
        return 0;
    const cr_shape shape = cr_buffer_shape(buffer);
    return (size_t)cr_size_mul(cr_shape_product(&shape, 0, shape.rank), (int64_t)coracle_type_size(buffer->type));
}

coracle_status coracle_buffer_resize(coracle_buffer *buffer, int32_t rank, const int64_t *shape, coracle_error *error)
{
    REQUIRE_ARGUMENTS(buffer && (shape || rank == 0), error);
    if (rank < 0 || rank > CR_MAX_RANK)
        return CR_FAIL(error, CORACLE_BAD_INPUT, "rank %d is outside the limit of %d", (int)rank, CR_MAX_RANK);
    cr_shape checked = {.rank = rank};
    for (int i = 0; i < rank; i++)
        checked.dims[i] = shape[i];
    CR_TRY(cr_tensor_describe(&(cr_tensor){0}, CORACLE_UINT8, &checked, error));
    buffer->rank = rank;
    memcpy(buffer->shape, checked.dims, sizeof buffer->shape);
    return CORACLE_OK;
}

coracle_status coracle_buffer_init(coracle_buffer *buffer, coracle_type type, int32_t rank, const int64_t *shape,
                                   coracle_error *error)
{
    REQUIRE_ARGUMENTS(buffer, error);
    *buffer = (coracle_buffer){.lazy = true, .type = type};
    if (coracle_type_size(type) == 0)
        return CR_FAIL(error, CORACLE_UNSUPPORTED, "there is no element type %s", cr_type_format(type).text);
    return coracle_buffer_resize(buffer, rank, shape, error);
}

coracle_status coracle_buffer_wrap(coracle_buffer *buffer, const coracle_tensor *tensor, coracle_error *error)
{
    REQUIRE_ARGUMENTS(tensor && (tensor->data || tensor->size == 0), error);
    CR_TRY(coracle_buffer_init(buffer, coracle_type_of(tensor->dtype), tensor->rank, tensor->shape, error));
    if (coracle_buffer_size(buffer) > tensor->size)
        return CR_FAIL(error, CORACLE_BAD_INPUT, "the shape needs %zu bytes, and the tensor has %zu",
                       coracle_buffer_size(buffer), tensor->size);
    buffer->host = (void *)tensor->data;
    buffer->capacity = tensor->size;
    buffer->on_host = true;
    return CORACLE_OK;
}

coracle_status coracle_buffer_view(coracle_buffer *buffer, coracle_tensor *tensor, coracle_error *error)
{
    REQUIRE_ARGUMENTS(tensor, error);
    CR_TRY(coracle_buffer_copy_to_host(buffer, error));
    *tensor = (coracle_tensor){NULL, coracle_type_dtype(buffer->type), buffer->rank, .data = buffer->host,
                               .size = coracle_buffer_size(buffer)};
    memcpy(tensor->shape, buffer->shape, sizeof tensor->shape);
    if (tensor->dtype == CORACLE_UNKNOWN_DTYPE)
        return CR_FAIL(error, CORACLE_UNSUPPORTED, "no model takes %s", cr_type_format(buffer->type).text);
    return CORACLE_OK;
}

cr_status cr_buffer_adopt(coracle_buffer *buffer, cr_storage *storage, cr_error *err)
{
    buffer->storage = malloc(sizeof *storage);
    if (!buffer->storage)
        return CR_FAIL(err, CORACLE_OUT_OF_MEMORY, "the system refused memory for a buffer");
    const size_t alignment = CR_MAX(buffer->alignment, 1);
    const size_t skipped = (alignment - (uintptr_t)storage->data % alignment) % alignment;
    buffer->host = (char *)storage->data + skipped;
    if (!buffer->device)
        buffer->capacity = (size_t)storage->size - skipped;
    *(cr_storage *)buffer->storage = *storage;
    *storage = (cr_storage){0};
    return CORACLE_OK;
}

static cr_status allocate_on_host(coracle_buffer *buffer, size_t size, cr_error *err)
{
    if (buffer->alignment & (buffer->alignment - 1) || buffer->alignment > 1 << 30)
        return CR_FAIL(err, CORACLE_INVALID_ARGUMENT, "an alignment of %zu is no power of two up to 2^30",
                       buffer->alignment);
    const size_t spare = buffer->alignment > CR_ALIGNMENT ? buffer->alignment - CR_ALIGNMENT : 0;
    cr_storage storage = {0};
    CR_TRY(cr_storage_reserve(&storage, (int64_t)(size + spare), NULL, err));
    const cr_status status = cr_buffer_adopt(buffer, &storage, err);
    cr_storage_release(&storage, NULL);
    return status;
}

static bool has_room(const coracle_buffer *buffer)
{
    const size_t size = coracle_buffer_size(buffer);
    return size == 0 || ((buffer->device ? buffer->handle : buffer->host) && buffer->capacity >= size);
}

static cr_status check_buffer(const coracle_buffer *buffer, cr_error *err)
{
    REQUIRE_ARGUMENTS(buffer, err);
    const coracle_device *device = buffer->device;
    return device ? cr_refuse_unknown_fields("coracle_device", sizeof *device, device, device->struct_size, err)
                  : CORACLE_OK;
}

coracle_status coracle_buffer_allocate(coracle_buffer *buffer, coracle_error *error)
{
    CR_TRY(check_buffer(buffer, error));
    const coracle_device *device = buffer->device;
    const size_t size = coracle_buffer_size(buffer);
    if (!has_room(buffer)) {
        coracle_buffer_destroy(buffer);
        if (buffer->allocate) {
            CR_TRY(buffer->allocate(buffer->owner, buffer, error));
        } else if (device) {
            CR_TRY(device->allocate(device->context, size, &buffer->handle, error));
            buffer->capacity = size;
        } else {
            CR_TRY(allocate_on_host(buffer, size, error));
        }
        if (!has_room(buffer))
            return CR_FAIL(error, CORACLE_OUT_OF_MEMORY, "the buffer's owner did not give it %zu bytes", size);
    }
    if (!buffer->on_host && !buffer->on_device) {
        buffer->on_host = device == NULL;
        buffer->on_device = device != NULL;
    }
    return CORACLE_OK;
}

void coracle_buffer_destroy(coracle_buffer *buffer)
{
    if (!buffer)
        return;
    if (buffer->storage) {
        cr_storage_release(buffer->storage, NULL);
        free(buffer->storage);
        buffer->storage = buffer->host = NULL;
    }
    if (buffer->free && (buffer->host || buffer->handle))
        buffer->free(buffer->owner, buffer);
    else if (buffer->device && buffer->handle && !buffer->allocate)
        buffer->device->free(buffer->device->context, buffer->handle);
    buffer->host = buffer->handle = NULL;
    buffer->capacity = 0;
    buffer->on_host = buffer->on_device = false;
}

void coracle_buffer_free(coracle_buffer *buffer)
{
    if (buffer && !buffer->lazy)
        coracle_buffer_destroy(buffer);
}

void coracle_device_release(const coracle_device *device)
{
    if (device && device->release)
        device->release(device->context);
}

coracle_status coracle_buffer_sync(coracle_buffer *buffer, coracle_error *error)
{
    CR_TRY(check_buffer(buffer, error));
    return buffer->device && buffer->device->sync ? buffer->device->sync(buffer->device->context, error) : CORACLE_OK;
}

static cr_status require_elements(const coracle_buffer *buffer, cr_error *err)
{
    CR_TRY(check_buffer(buffer, err));
    if (!has_room(buffer))
        return CR_FAIL(err, CORACLE_BAD_INPUT, "the buffer's shape needs %zu bytes, and it has been given %zu",
                       coracle_buffer_size(buffer), buffer->host || buffer->handle ? buffer->capacity : 0);
    return CORACLE_OK;
}

coracle_status coracle_buffer_copy_to_host(coracle_buffer *buffer, coracle_error *error)
{
    CR_TRY(require_elements(buffer, error));
    const coracle_device *device = buffer->device;
    const size_t size = coracle_buffer_size(buffer);
    if (device && size > 0 && !(buffer->on_host && buffer->host)) {
        if (!buffer->host)
            CR_TRY(allocate_on_host(buffer, buffer->capacity, error));
        CR_TRY(device->copy_to_host(device->context, buffer->host, buffer->handle, size, error));
    }
    buffer->on_host = true;
    return CORACLE_OK;
}

coracle_status coracle_buffer_copy_to_device(coracle_buffer *buffer, coracle_error *error)
{
    CR_TRY(require_elements(buffer, error));
    const coracle_device *device = buffer->device;
    const size_t size = coracle_buffer_size(buffer);
    if (device && size > 0 && !buffer->on_device && buffer->host)
        CR_TRY(device->copy_to_device(device->context, buffer->handle, buffer->host, size, error));
    buffer->on_device = device != NULL;
    return CORACLE_OK;
}

coracle_status coracle_buffer_copy(coracle_buffer *to, coracle_buffer *from, coracle_error *error)
{
    REQUIRE_ARGUMENTS(to, error);
    CR_TRY(require_elements(from, error));
    if (!cr_type_equal(to->type, from->type))
        return CR_FAIL(error, CORACLE_BAD_INPUT, "%s cannot be copied to a buffer of %s",
                       cr_type_format(from->type).text, cr_type_format(to->type).text);
    if (cr_buffer_is_read_only(to))
        return CR_FAIL(error, CORACLE_INVALID_ARGUMENT, "the buffer to copy to is over a read-only DLPack tensor");
    CR_TRY(coracle_buffer_resize(to, from->rank, from->shape, error));
    CR_TRY(coracle_buffer_allocate(to, error));
    const coracle_device *device = to->device, *source = from->on_device ? from->device : NULL;
    const size_t size = coracle_buffer_size(from);
    if (size == 0 || to == from)
        return CORACLE_OK;
    to->on_host = !device;
    to->on_device = device != NULL;
    if (source && source == device)
        return device->copy(device->context, to->handle, from->handle, size, error);
    if (source && !device)
        return source->copy_to_host(source->context, to->host, from->handle, size, error);
    CR_TRY(coracle_buffer_copy_to_host(from, error));
    if (device)
        return device->copy_to_device(device->context, to->handle, from->host, size, error);
    memmove(to->host, from->host, size);
    return CORACLE_OK;
}
