/* Failures travel up as a status, with their message in the caller's cr_error. */
#ifndef CR_BASE_ERROR_H
#define CR_BASE_ERROR_H

#include "base/common.h"
#include "coracle.h"

typedef coracle_status cr_status;
typedef coracle_error cr_error;

#define CR_TRY(expression)                                                                                             \
    do {                                                                                                               \
        cr_status tried_ = (expression);                                                                               \
        if (tried_ != CORACLE_OK)                                                                                      \
            return tried_;                                                                                             \
    } while (0)

/* Records a failure in `err`, which may be NULL, and evaluates to `status`. */
#define CR_FAIL(err, status, ...) (cr_error_set(err, status, __VA_ARGS__), status)

void cr_error_set(cr_error *err, cr_status status, const char *format, ...) CR_PRINTF(3, 4);
/* Puts "context: " before the message. */
void cr_error_prefix(cr_error *err, const char *format, ...) CR_PRINTF(2, 3);

/* Appends to the string in `text`, and ends it with "..." if it does not fit. */
void cr_append(char *text, size_t capacity, const char *format, ...) CR_PRINTF(3, 4);

#endif
