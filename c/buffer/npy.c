/* NumPy's .npy files: a magic word, a version, a Python dictionary, and the elements. */
#include "buffer/buffer.h"
#include "tensor/strided.h"

#include <inttypes.h>
#include <stdlib.h>

#define BAD_NPY(err, ...) CR_FAIL(err, CORACLE_BAD_INPUT, __VA_ARGS__)

enum { NPY_MAGIC_BYTES = 6, NPY_LENGTH_AT = 8, NPY_V1_PREFIX = 10, NPY_V2_PREFIX = 12, NPY_ALIGNMENT = 64 };

static const char npy_magic[] = "\x93NUMPY";
/* NumPy has none for the other codes. */
static const char npy_letters[] = {[CORACLE_CODE_INT] = 'i',
                                   [CORACLE_CODE_UINT] = 'u',
                                   [CORACLE_CODE_FLOAT] = 'f',
                                   [CORACLE_CODE_COMPLEX] = 'c',
                                   [CORACLE_CODE_BOOL] = 'b'};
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

/* From text such as "<f4". It has no size if there is no such type. */
static coracle_type parse_npy_type(const char *text)
{
    const char *letter = text + strspn(text, "<>|=");
    const char *known = *letter ? memchr(npy_letters, *letter, sizeof npy_letters) : NULL;
    const long bytes = known ? strtol(letter + 1, NULL, 10) : 0;
    if (bytes <= 0 || bytes > 16)
        return (coracle_type){0};
    return (coracle_type){.code = (uint8_t)(known - npy_letters), .bits = (uint8_t)(8 * bytes), .lanes = 1};
}

static cr_status parse_npy_header(const char *dictionary, npy_header *header, cr_error *err)
{
    const char *type = npy_field(dictionary, "descr"), *order = npy_field(dictionary, "fortran_order");
    const char *dims = npy_field(dictionary, "shape");
    if (!*type || (*order != 'T' && *order != 'F') || *dims != '(')
        return BAD_NPY(err, "its header does not describe an array");
    *header = (npy_header){.type = parse_npy_type(type),
                           .swapped = (*type == '<' || *type == '>') && *type != own_order,
                           .column_major = *order == 'T'};
    if (coracle_type_size(header->type) == 0)
        return CR_FAIL(err, CORACLE_UNSUPPORTED,
                       "its element type \"%.*s\" is not a number that we read; convert it with astype",
                       (int)strcspn(type, "'\""), type);
    for (dims += strspn(dims, "( "); *dims != ')'; dims += strspn(dims, "L, ")) {
        if (*dims < '0' || *dims > '9')
            return BAD_NPY(err, "its shape is not a list of integers");
        if (header->shape.rank == CR_MAX_RANK)
            return BAD_NPY(err, "its rank is over the limit of %d", CR_MAX_RANK);
        char *end;
        header->shape.dims[header->shape.rank++] = strtoll(dims, &end, 10);
        dims = end;
    }
    return CORACLE_OK;
}

static void copy_from_column_major(unsigned char *to, const unsigned char *from, const cr_shape *shape, int64_t size)
{
    cr_view in_bytes = {0};
    for (int axis = 0; axis < shape->rank; axis++)
        in_bytes.strides[axis] = size * cr_shape_product(shape, 0, axis);
    const int64_t count = cr_shape_product(shape, 0, shape->rank);
    for (int64_t i = 0; i < count; i++)
        memcpy(to + i * size, from + cr_view_locate(&in_bytes, shape, i), (size_t)size);
}

static void reverse_bytes(unsigned char *bytes, int64_t count)
{
    for (int64_t low = 0, high = count - 1; low < high; low++, high--) {
        const unsigned char byte = bytes[low];
        bytes[low] = bytes[high];
        bytes[high] = byte;
    }
}

static void arrange_npy_elements(const coracle_buffer *buffer, const unsigned char *stored, const npy_header *header)
{
    const int64_t size = (int64_t)coracle_type_size(header->type), bytes = (int64_t)coracle_buffer_size(buffer);
    unsigned char *to = buffer->host;
    if (header->column_major)
        copy_from_column_major(to, stored, &header->shape, size);
    else
        memcpy(to, stored, (size_t)bytes);
    const int64_t number_size = header->type.code == CORACLE_CODE_COMPLEX ? size / 2 : size;
    if (header->swapped)
        for (int64_t at = 0; at < bytes; at += number_size)
            reverse_bytes(to + at, number_size);
    if (header->type.code == CORACLE_CODE_BOOL)
        for (int64_t i = 0; i < bytes; i++)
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
    if (size < NPY_V2_PREFIX || memcmp(bytes, npy_magic, NPY_MAGIC_BYTES) != 0)
        return BAD_NPY(error, "it is not a .npy file");
    const size_t start = bytes[NPY_MAGIC_BYTES] > 1 ? NPY_V2_PREFIX : NPY_V1_PREFIX;
    size_t length = 0; /* of the dictionary, in little-endian order */
    for (size_t i = start; i > NPY_LENGTH_AT; i--)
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
    if (coracle_type_size(type) == 0 || !npy_letters[type.code])
        return CR_FAIL(error, CORACLE_UNSUPPORTED, "NumPy has no type for %s", cr_type_format(type).text);
    char header[384] = "";
    cr_append(header, sizeof header, "%s....{'descr': '%c%c%d', 'fortran_order': False, 'shape': (", npy_magic,
              type.bits == 8 ? '|' : own_order, npy_letters[type.code], type.bits / 8);
    const cr_shape shape = cr_buffer_shape(buffer);
    for (int axis = 0; axis < shape.rank; axis++)
        cr_append(header, sizeof header, "%" PRId64 ",", shape.dims[axis]);
    if (type.lanes > 1)
        cr_append(header, sizeof header, "%d,", type.lanes);
    cr_append(header, sizeof header, "), }");
    const size_t length = (size_t)cr_round_up((int64_t)strlen(header) + 1, NPY_ALIGNMENT);
    cr_append(header, sizeof header, "%*s", (int)(length - strlen(header)), "\n");
    const size_t dictionary = length - NPY_V1_PREFIX, size = coracle_buffer_size(buffer);
    const unsigned char version_and_length[] = {1, 0, (unsigned char)dictionary, (unsigned char)(dictionary >> 8)};
    memcpy(header + NPY_MAGIC_BYTES, version_and_length, sizeof version_and_length); /* over the four dots */
    CR_TRY(coracle_buffer_init(file, coracle_type_of(CORACLE_UINT8), 1, &(int64_t){(int64_t)(length + size)}, error));
    CR_TRY(coracle_buffer_allocate(file, error));
    memcpy(file->host, header, length);
    if (size > 0)
        memcpy((char *)file->host + length, buffer->host, size);
    return CORACLE_OK;
}
