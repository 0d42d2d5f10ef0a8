/* Public structs of options begin with their own size, since a program built against an older header has fewer fields.
 */
#ifndef CR_BASE_OPTIONS_H
#define CR_BASE_OPTIONS_H

#include "base/error.h"

/* Copies as much of `given` as both sides know. The rest of `known` is zero, even after a failure. */
static inline cr_status cr_read_options(void *known, size_t size, const void *given, cr_error *err)
{
    const size_t given_size = given ? *(const size_t *)given : 0;
    memset(known, 0, size);
    if (given_size < sizeof given_size)
        return CR_FAIL(err, CORACLE_INVALID_ARGUMENT, "struct_size must be set to the size of its struct");
    memcpy(known, given, CR_MIN(given_size, size));
    return CORACLE_OK;
}

#endif
