/* NumPy's .npy files: a magic word, a version, a Python dictionary, and the elements. */
#include "buffer/buffer.h"
#include "tensor/strided.h"

#include <inttypes.h>
#include <stdlib.h>

#define BAD_NPY(err, ...) CR_FAIL(err, CORACLE_BAD_INPUT, __VA_ARGS__)

static const char npy_magic[] = "\x93NUMPY", npy_kinds[] = "iuf--cb"; /* by coracle_type_code */
static const char own_order = __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__ ? '>' : '<';

typedef struct {
    coracle_type type;
    cr_shape shape;
    bool swapped, column_major;
} npy_header;

/* The text of a key's value, or "". */
static const char *npy_field(const char *dictionary, const char *key)
{
    const char *at = strstr(dictionary, key);
    return at ? at + strlen(key) + strspn(at + strlen(key), "'\": ") : "";
}

static cr_status parse_npy_header(const char *dictionary, npy_header *header, cr_error *err)
{
    const char *type = npy_field(dictionary, "descr"), *order = npy_field(dictionary, "fortran_order");
    const char *dims = npy_field(dictionary, "shape");
    if (!*type || (*order != 'T' && *order != 'F') || *dims != '(')
        return BAD_NPY(err, "its header does not describe an array");
    *header =
        (npy_header){.swapped = (*type == '<' || *type == '>') && *type != own_order, .column_major = *order == 'T'};
    const char *letter = type + strspn(type, "<>|="), *kind = *letter ? strchr(npy_kinds, *letter) : NULL;
    const long size = kind && *kind != '-' ? strtol(letter + 1, NULL, 10) : 0;
    if (size > 0 && size <= 16)
        header->type = (coracle_type){(uint8_t)(kind - npy_kinds), (uint8_t)(8 * size), 1};
    if (coracle_type_size(header->type) == 0)
        return CR_FAIL(err, CORACLE_UNSUPPORTED,
                       "its element type \"%.*s\" is not a number that we read; convert it with astype",
                       (int)strcspn(type, "'\""), type);
    for (dims += strspn(dims, "( "); *dims != ')'; dims += strspn(dims, "L, ")) {
        if (*dims < '0' || *dims > '9')
            return BAD_NPY(err, "its shape is not a list of whole numbers");
        if (header->shape.rank == CR_MAX_RANK)
            return BAD_NPY(err, "its rank is over the limit of %d", CR_MAX_RANK);
        char *end;
        header->shape.dims[header->shape.rank++] = strtoll(dims, &end, 10);
        dims = end;
    }
    return CORACLE_OK;
}

static void arrange_npy_elements(const coracle_buffer *buffer, const unsigned char *stored, const npy_header *header)
{
    const int64_t size = (int64_t)coracle_type_size(header->type), bytes = (int64_t)coracle_buffer_size(buffer);
    unsigned char *to = memcpy(buffer->host, stored, (size_t)bytes);
    cr_view view = {0};
    for (int64_t axis = 0, stride = size; axis < header->shape.rank; stride *= header->shape.dims[axis++])
        view.strides[axis] = stride;
    for (int64_t i = 0; header->column_major && i * size < bytes; i++)
        memcpy(to + i * size, stored + cr_view_locate(&view, &header->shape, i), (size_t)size);
    const int64_t word = header->type.code == CORACLE_CODE_COMPLEX ? size / 2 : size;
    for (int64_t at = 0; header->swapped && at < bytes; at += word) {
        for (int64_t low = at, high = at + word - 1; low < high; low++, high--) {
            const unsigned char byte = to[low];
            to[low] = to[high];
            to[high] = byte;
        }
    }
    for (int64_t i = 0; header->type.code == CORACLE_CODE_BOOL && i < bytes; i++)
        to[i] = to[i] != 0;
}

coracle_status coracle_buffer_from_npy(coracle_buffer *buffer, const void *file, size_t size, coracle_error *error)
{
    const unsigned char *bytes = file;
    if (!buffer || (!file && size > 0))
        return CR_FAIL(error, CORACLE_INVALID_ARGUMENT, "an argument is NULL");
    *buffer = (coracle_buffer){0};
    if (size >= 2 && memcmp(bytes, "PK", 2) == 0)
        return BAD_NPY(error, "it is an .npz archive; save each array with numpy.save");
    if (size < 12 || memcmp(bytes, npy_magic, 6) != 0)
        return BAD_NPY(error, "it is not a .npy file");
    const size_t start = bytes[6] > 1 ? 12 : 10;
    size_t length = 0;
    for (size_t i = start; i > 8; i--)
        length = length << 8 | bytes[i - 1];
    if (length > size - start)
        return BAD_NPY(error, "it is cut short in its header");
    char dictionary[1024] = ""; /* only padding or a structured type makes it longer */
    memcpy(dictionary, bytes + start, CR_MIN(length, sizeof dictionary - 1));
    npy_header header;
    CR_TRY(parse_npy_header(dictionary, &header, error));
    CR_TRY(coracle_buffer_init(buffer, header.type, header.shape.rank, header.shape.dims, error));
    if (coracle_buffer_size(buffer) != size - start - length)
        return BAD_NPY(error, "it is cut short or damaged: %zu bytes do not make %s of shape %s", size - start - length,
                       cr_type_format(header.type).text, CR_SHOW(&header.shape));
    CR_TRY(coracle_buffer_allocate(buffer, error));
    if (buffer->host)
        arrange_npy_elements(buffer, bytes + start + length, &header);
    return CORACLE_OK;
}

coracle_status coracle_buffer_to_npy(coracle_buffer *buffer, coracle_buffer *file, coracle_error *error)
{
    CR_TRY(coracle_buffer_copy_to_host(buffer, error));
    const coracle_type type = buffer->type;
    if (coracle_type_size(type) == 0 || npy_kinds[type.code] == '-')
        return CR_FAIL(error, CORACLE_UNSUPPORTED, "NumPy has no type for %s", cr_type_format(type).text);
    char header[384] = "";
    cr_append(header, sizeof header, "%s....{'descr': '%c%c%d', 'fortran_order': False, 'shape': (", npy_magic,
              type.bits == 8 ? '|' : own_order, npy_kinds[type.code], type.bits / 8);
    const cr_shape shape = cr_buffer_shape(buffer);
    for (int axis = 0; axis < shape.rank + (type.lanes > 1); axis++)
        cr_append(header, sizeof header, "%" PRId64 ",", axis < shape.rank ? shape.dims[axis] : type.lanes);
    cr_append(header, sizeof header, "), }%*s\n", (int)(63 - (strlen(header) + 4) % 64), "");
    const size_t length = strlen(header), size = coracle_buffer_size(buffer);
    memcpy(header + 6, (unsigned char[]){1, 0, (unsigned char)(length - 10), (unsigned char)((length - 10) >> 8)}, 4);
    CR_TRY(coracle_buffer_init(file, coracle_type_of(CORACLE_UINT8), 1, &(int64_t){(int64_t)(length + size)}, error));
    CR_TRY(coracle_buffer_allocate(file, error));
    memcpy(file->host, header, length);
    if (size > 0)
        memcpy((char *)file->host + length, buffer->host, size);
    return CORACLE_OK;
}
