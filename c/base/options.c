#include "base/options.h"

cr_status cr_refuse_unknown_fields(const char *type, size_t known_size, const void *given, size_t given_size,
                                   cr_error *err)
{
    if (given_size > CR_MAX_STRUCT_SIZE)
        return CR_FAIL(err, CORACLE_INVALID_ARGUMENT, "struct_size is %zu, and must be the size of %s", given_size,
                       type);
    const unsigned char *bytes = given;
    for (size_t offset = known_size; offset < given_size; offset++)
        if (bytes[offset] != 0)
            return CR_FAIL(err, CORACLE_INVALID_ARGUMENT,
                           "%s has a field set at byte %zu, and Coracle " CORACLE_VERSION
                           " knows only the first %zu bytes; leave the field zero, or use a newer library",
                           type, offset, known_size);
    return CORACLE_OK;
}

cr_status cr_read_options(const char *type, void *known, size_t known_size, const void *given, cr_error *err)
{
    const size_t given_size = given ? *(const size_t *)given : 0;
    memset(known, 0, known_size);
    if (given_size < sizeof given_size)
        return CR_FAIL(err, CORACLE_INVALID_ARGUMENT, "struct_size must be set to the size of %s", type);
    CR_TRY(cr_refuse_unknown_fields(type, known_size, given, given_size, err));
    memcpy(known, given, CR_MIN(given_size, known_size));
    return CORACLE_OK;
}
