/* The engine's side of coracle_buffer.h, whose functions it uses as they are. */
#ifndef CR_BUFFER_BUFFER_H
#define CR_BUFFER_BUFFER_H

#include "base/storage.h"
#include "coracle_buffer.h"
#include "tensor/tensor.h"

static inline bool cr_type_equal(coracle_type a, coracle_type b)
{
    return a.code == b.code && a.bits == b.bits && a.lanes == b.lanes;
}

typedef struct {
    char text[32];
} cr_type_text;

/* Such as "float32" or "uint8x4". */
cr_type_text cr_type_format(coracle_type type);

cr_shape cr_buffer_shape(const coracle_buffer *buffer);

/* Makes the block the memory of a buffer of the host that has none. On success `storage` is left empty. */
cr_status cr_buffer_adopt(coracle_buffer *buffer, cr_storage *storage, cr_error *err);

#endif
