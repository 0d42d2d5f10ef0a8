#include "load/protobuf.h"

static bool mark_damaged(cr_pb *message)
{
    message->at = message->end;
    *message->damaged = true;
    return false;
}

static bool read_number(cr_pb *message, int wire, uint64_t *bits)
{
    const int width = wire == CR_PB_FIXED64 ? 8 : wire == CR_PB_FIXED32 ? 4 : 0;
    *bits = 0;
    for (int i = 0; i < 10 && message->at < message->end; i++) {
        uint64_t byte = *message->at++;
        *bits |= width ? byte << 8 * i : (byte & 127) << 7 * i;
        if (width ? i + 1 == width : byte < 128)
            return true;
    }
    return mark_damaged(message);
}

bool cr_pb_next_number(cr_pb *numbers, int wire, uint64_t *bits)
{
    return numbers->at < numbers->end && read_number(numbers, wire, bits);
}

bool cr_pb_next(cr_pb *message, cr_pb_field *field)
{
    uint64_t key, bits;
    if (!cr_pb_next_number(message, CR_PB_VARINT, &key))
        return false;
    *field = (cr_pb_field){key >> 3, (int)(key & 7), 0, *message};
    if (field->number == 0 || (field->wire > CR_PB_BYTES && field->wire != CR_PB_FIXED32))
        return mark_damaged(message);
    if (!read_number(message, field->wire, &bits))
        return false;
    if (field->wire != CR_PB_BYTES) {
        field->bits = bits;
    } else if (bits <= (uint64_t)(message->end - message->at)) {
        field->bytes.at = message->at;
        message->at += bits;
    } else {
        return mark_damaged(message);
    }
    field->bytes.end = message->at;
    return true;
}

bool cr_pb_tensor_description(cr_pb message, int64_t *type_code, cr_shape *shape)
{
    enum { DATA_TYPE = 1, DIMS = 2 };
    *type_code = -1;
    shape->rank = 0;
    for (cr_pb_field field; cr_pb_next(&message, &field);) {
        if (field.number == DATA_TYPE)
            *type_code = (int64_t)field.bits;
        for (uint64_t extent; field.number == DIMS && cr_pb_next_number(&field.bytes, CR_PB_VARINT, &extent);) {
            if (shape->rank == CR_MAX_RANK)
                return false;
            shape->dims[shape->rank++] = (int64_t)extent;
        }
    }
    return true;
}
