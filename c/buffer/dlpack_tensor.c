#include "buffer/dlpack_tensor.h"

void cr_dl_free_managed(void *owner, coracle_buffer *buffer)
{
    const cr_dl_managed *managed = owner;
    buffer->free = NULL;
    if (managed->deleter)
        managed->deleter(owner);
}

void cr_dl_free_versioned(void *owner, coracle_buffer *buffer)
{
    const cr_dl_versioned *versioned = owner;
    buffer->free = NULL;
    if (versioned->deleter)
        versioned->deleter(owner);
}

bool cr_buffer_is_read_only(const coracle_buffer *buffer)
{
    const cr_dl_versioned *versioned = buffer->free == cr_dl_free_versioned ? buffer->owner : NULL;
    return versioned && (versioned->flags & CR_DL_READ_ONLY);
}
