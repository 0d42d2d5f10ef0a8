/* Tagged values, and reading a buffer's elements as them. */
#include "buffer/buffer.h"

static const struct {
    const char *name;
    size_t size;
    coracle_type element;
} tags[] = {
    [CORACLE_TAG_NONE] = {"nothing", 0, {0}},
    [CORACLE_TAG_BOOL] = {"bool", sizeof(bool), {CORACLE_CODE_BOOL, 8, 1}},
    [CORACLE_TAG_INT8] = {"int8", 1, {CORACLE_CODE_INT, 8, 1}},
    [CORACLE_TAG_INT16] = {"int16", 2, {CORACLE_CODE_INT, 16, 1}},
    [CORACLE_TAG_INT32] = {"int32", 4, {CORACLE_CODE_INT, 32, 1}},
    [CORACLE_TAG_INT64] = {"int64", 8, {CORACLE_CODE_INT, 64, 1}},
    [CORACLE_TAG_UINT8] = {"uint8", 1, {CORACLE_CODE_UINT, 8, 1}},
    [CORACLE_TAG_UINT16] = {"uint16", 2, {CORACLE_CODE_UINT, 16, 1}},
    [CORACLE_TAG_UINT32] = {"uint32", 4, {CORACLE_CODE_UINT, 32, 1}},
    [CORACLE_TAG_UINT64] = {"uint64", 8, {CORACLE_CODE_UINT, 64, 1}},
    [CORACLE_TAG_FLOAT16] = {"float16", sizeof(float), {CORACLE_CODE_FLOAT, 16, 1}},
    [CORACLE_TAG_BFLOAT16] = {"bfloat16", sizeof(float), {CORACLE_CODE_BFLOAT, 16, 1}},
    [CORACLE_TAG_FLOAT32] = {"float32", sizeof(float), {CORACLE_CODE_FLOAT, 32, 1}},
    [CORACLE_TAG_FLOAT64] = {"float64", sizeof(double), {CORACLE_CODE_FLOAT, 64, 1}},
    [CORACLE_TAG_POINTER] = {"pointer", sizeof(void *), {CORACLE_CODE_HANDLE, 8 * sizeof(void *), 1}},
    [CORACLE_TAG_STRING] = {"string", sizeof(void *), {0}},
    [CORACLE_TAG_BUFFER] = {"buffer", sizeof(void *), {0}},
};

static coracle_tag known_tag(coracle_tag tag)
{
    return (size_t)tag < CR_COUNT(tags) ? tag : CORACLE_TAG_NONE;
}

coracle_value coracle_value_make(coracle_tag tag, const void *from)
{
    coracle_value value = {from ? known_tag(tag) : CORACLE_TAG_NONE, 0};
    if (from)
        memcpy(&value.payload, from, tags[value.tag].size);
    return value;
}

coracle_status coracle_value_get(coracle_value value, coracle_tag tag, void *to, coracle_error *error)
{
    if (!to || !known_tag(tag))
        return CR_FAIL(error, CORACLE_INVALID_ARGUMENT, "a value must be read with a known tag, and not into NULL");
    if (value.tag != tag)
        return CR_FAIL(error, CORACLE_BAD_INPUT, "the value holds %s, and was read as %s",
                       tags[known_tag(value.tag)].name, tags[tag].name);
    memcpy(to, &value.payload, tags[tag].size);
    return CORACLE_OK;
}

static coracle_tag tag_for_element(coracle_type type)
{
    for (size_t tag = 0; tag < CR_COUNT(tags); tag++)
        if (cr_type_equal(tags[tag].element, type))
            return (coracle_tag)tag;
    return CORACLE_TAG_NONE;
}

static coracle_value value_of_element(coracle_tag tag, const unsigned char *element)
{
    if (tag == CORACLE_TAG_BOOL)
        return coracle_value_make(tag, &(bool){*element != 0});
    if (tag != CORACLE_TAG_FLOAT16 && tag != CORACLE_TAG_BFLOAT16)
        return coracle_value_make(tag, element);
    uint16_t bits;
    memcpy(&bits, element, sizeof bits);
    const float widened = tag == CORACLE_TAG_FLOAT16 ? cr_widen_float16(bits) : cr_widen_bfloat16(bits);
    return coracle_value_make(tag, &widened);
}

coracle_status coracle_buffer_read(coracle_buffer *buffer, size_t index, coracle_value *value, coracle_error *error)
{
    CR_TRY(coracle_buffer_copy_to_host(value ? buffer : NULL, error));
    const coracle_type number = {buffer->type.code, buffer->type.bits, 1};
    const coracle_tag tag = tag_for_element(number);
    const size_t size = coracle_type_size(number);
    if (tag == CORACLE_TAG_NONE || size == 0)
        return CR_FAIL(error, CORACLE_UNSUPPORTED, "a value cannot hold %s", cr_type_format(number).text);
    if (index >= coracle_buffer_size(buffer) / size)
        return CR_FAIL(error, CORACLE_BAD_INPUT, "index %zu is outside the buffer's %zu numbers", index,
                       coracle_buffer_size(buffer) / size);
    *value = value_of_element(tag, (const unsigned char *)buffer->host + index * size);
    return CORACLE_OK;
}
