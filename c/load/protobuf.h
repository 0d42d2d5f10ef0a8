/* Reads the protobuf wire format, a field at a time:
 *
 *     for (cr_pb_field field; cr_pb_next(&message, &field);)
 *
 * A damaged message ends early, and sets the flag that it shares with those nested in it. */
#ifndef CR_LOAD_PROTOBUF_H
#define CR_LOAD_PROTOBUF_H

#include "tensor/tensor.h"

typedef struct {
    const unsigned char *at, *end;
    bool *damaged;
} cr_pb;

enum { CR_PB_VARINT = 0, CR_PB_FIXED64 = 1, CR_PB_BYTES = 2, CR_PB_FIXED32 = 5 };

typedef struct {
    uint64_t number;
    int wire;
    uint64_t bits; /* of a number; 0 for bytes */
    cr_pb bytes;   /* the value's own bytes, which is how a packed list holds its items too */
} cr_pb_field;

bool cr_pb_next(cr_pb *message, cr_pb_field *field);
/* The next number of a repeated field's `bytes`, whether packed or not. */
bool cr_pb_next_number(cr_pb *numbers, int wire, uint64_t *bits);

/* Paddle's TensorDesc: the code of the element type, and the shape. False if the rank is over our limit. */
bool cr_pb_tensor_description(cr_pb message, int64_t *type_code, cr_shape *shape);

#endif
