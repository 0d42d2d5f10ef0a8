/* What every file needs: standard types, small macros and checked arithmetic. */
#ifndef CR_BASE_COMMON_H
#define CR_BASE_COMMON_H

#include <assert.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#define CR_COUNT(array) (sizeof(array) / sizeof((array)[0]))
#define CR_MIN(a, b) ((a) < (b) ? (a) : (b))
#define CR_MAX(a, b) ((a) > (b) ? (a) : (b))
#ifdef __MINGW32__
#define CR_PRINTF(text, first) __attribute__((format(gnu_printf, text, first)))
#else
#define CR_PRINTF(text, first) __attribute__((format(printf, text, first)))
#endif

enum { CR_CACHE_LINE = 64 };

/* From `first` up to, and not including, `end`. */
typedef struct {
    int64_t first, end;
} cr_range;

/* Part `part` of [0, count), cut into `parts` that are as equal as can be. */
static inline cr_range cr_share(int64_t count, int64_t part, int64_t parts)
{
    return (cr_range){count * part / parts, count * (part + 1) / parts};
}

/* For a >= 0 and b > 0. */
static inline int64_t cr_ceil_div(int64_t a, int64_t b)
{
    return a / b + (a % b != 0);
}

static inline int64_t cr_round_up(int64_t a, int64_t b)
{
    return cr_ceil_div(a, b) * b;
}

static inline int64_t cr_clamp(int64_t x, int64_t low, int64_t high)
{
    return x < low ? low : x > high ? high : x;
}

/* Sizes saturate at a value that no limit admits, so a chain of them needs one check at its end. */
#define CR_TOO_LARGE (INT64_MAX / 4)

static inline int64_t cr_size_mul(int64_t a, int64_t b)
{
    int64_t product;
    return a < 0 || b < 0 || __builtin_mul_overflow(a, b, &product) || product > CR_TOO_LARGE ? CR_TOO_LARGE : product;
}

static inline int64_t cr_size_add(int64_t a, int64_t b)
{
    return a < 0 || b < 0 || a > CR_TOO_LARGE - b ? CR_TOO_LARGE : a + b;
}

/* Truncates like a cast, but is defined for NaN and huge values, which give the lowest integer as on x86. */
static inline int64_t cr_truncate(double x)
{
    return x >= -0x1p63 && x < 0x1p63 ? (int64_t)x : INT64_MIN;
}

static inline bool cr_equal(const char *a, const char *b)
{
    return a[0] == b[0] && strcmp(a, b) == 0;
}

static inline bool cr_ends_with(const char *text, const char *suffix)
{
    size_t length = strlen(text), suffix_length = strlen(suffix);
    return length >= suffix_length && strcmp(text + length - suffix_length, suffix) == 0;
}

#endif
