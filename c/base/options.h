/* Public structs that begin with their own size, so that a program and the library may come from different releases.
 *
 *     an older caller   | struct_size, fields |                       what it lacks is zero, which is the default
 *     this library      | struct_size, fields | added |
 *     a newer caller    | struct_size, fields | added | unknown |     refused, unless every unknown byte is zero
 *
 * Padding may hold anything, so it must never be taken for a field. To grow one of these structs:
 *
 * 1. Add the field at the very end, after any unnamed bit-fields. Those fill what was padding in the first release.
 * 2. Leave no padding before or after it, since an older library would refuse it as a field that is set. Use fields
 *    of 8 bytes, or smaller ones together, and fill the rest with a named field that must be zero.
 * 3. Add its size to the struct's assertion below, as CR_FIELD_SIZE(type, field).
 *
 * A buffer points at its coracle_device and has no copy, so a field that is added to that may be read only where
 * struct_size covers it. */
#ifndef CR_BASE_OPTIONS_H
#define CR_BASE_OPTIONS_H

#include "base/error.h"
#include "coracle_backend.h"
#include "coracle_ocr.h"

/* No struct will grow past this, so a larger struct_size is a mistake. */
enum { CR_MAX_STRUCT_SIZE = 1024 };

#define CR_FIELD_SIZE(type, field) sizeof(((type *)0)->field)
#define CR_ASSERT_GROWTH(type, first_size, added_sizes)                                                                \
    _Static_assert(sizeof(void *) != 8 || sizeof(type) == (first_size) + (added_sizes),                                \
                   #type " has new padding, or a field that is not counted here")

CR_ASSERT_GROWTH(coracle_options, 48,
                 CR_FIELD_SIZE(coracle_options, precision) + CR_FIELD_SIZE(coracle_options, reserved));
CR_ASSERT_GROWTH(coracle_ocr_options, 96, 0);
CR_ASSERT_GROWTH(coracle_ocr_stage, 72, 0);
CR_ASSERT_GROWTH(coracle_ocr_request, 64, 0);
CR_ASSERT_GROWTH(coracle_backend, 64, 0);
CR_ASSERT_GROWTH(coracle_device, 80, 0);

/* Fails if any of the `given_size` bytes past the first `known_size` is set. `type` names the struct in the message. */
cr_status cr_refuse_unknown_fields(const char *type, size_t known_size, const void *given, size_t given_size,
                                   cr_error *err);

/* Copies as much of `given` as both sides know. The rest of `known` is zero, and all of it after a failure. */
cr_status cr_read_options(const char *type, void *known, size_t known_size, const void *given, cr_error *err);
#define CR_READ_OPTIONS(type, known, given, err) cr_read_options(#type, known, sizeof(type), given, err)

#endif
