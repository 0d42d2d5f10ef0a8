#include "base/error.h"

#include <stdarg.h>
#include <stdio.h>

static void append_list(char *text, size_t capacity, const char *format, va_list arguments) CR_PRINTF(3, 0);
static void append_list(char *text, size_t capacity, const char *format, va_list arguments)
{
    size_t used = strlen(text);
    int length = vsnprintf(text + used, capacity - used, format, arguments);
    if (length >= 0 && (size_t)length >= capacity - used)
        memcpy(text + capacity - sizeof "...", "...", sizeof "...");
}

void cr_append(char *text, size_t capacity, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    append_list(text, capacity, format, arguments);
    va_end(arguments);
}

void cr_error_set(cr_error *err, cr_status status, const char *format, ...)
{
    if (!err)
        return;
    err->status = status;
    err->message[0] = '\0';
    va_list arguments;
    va_start(arguments, format);
    append_list(err->message, sizeof err->message, format, arguments);
    va_end(arguments);
}

void cr_error_prefix(cr_error *err, const char *format, ...)
{
    if (!err)
        return;
    cr_error inner = *err;
    err->message[0] = '\0';
    va_list arguments;
    va_start(arguments, format);
    append_list(err->message, sizeof err->message / 2, format, arguments);
    va_end(arguments);
    cr_append(err->message, sizeof err->message, ": %s", inner.message);
}
