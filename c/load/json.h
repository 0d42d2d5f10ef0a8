/* A JSON parser that leaves the text in place and lists its values in order. Lookups accept NULL and values of the
 * wrong kind, and then give NULL or nothing, so that a path can be followed with one check at its end. */
#ifndef CR_LOAD_JSON_H
#define CR_LOAD_JSON_H

#include "base/arena.h"
#include "base/error.h"

typedef enum { CR_JSON_OBJECT, CR_JSON_ARRAY, CR_JSON_STRING, CR_JSON_NUMBER, CR_JSON_WORD } cr_json_kind;

/* A container's contents follow it; an object's are keys and values in turn. */
typedef struct {
    const char *text; /* terminated; NULL for a container */
    uint32_t span;    /* entries that it takes, its own included */
    uint32_t kind;
} cr_json;

/* `text` must have a NUL after its `size` bytes, and is overwritten. */
cr_status cr_json_parse(char *text, size_t size, cr_arena *arena, const cr_json **root, cr_error *err);

const cr_json *cr_json_member(const cr_json *object, const char *key);
/* The item after `previous`, or the first for NULL. */
const cr_json *cr_json_next(const cr_json *array, const cr_json *previous);
const cr_json *cr_json_item(const cr_json *array, int index);
/* Of a string, number or word; else "". */
const char *cr_json_text(const cr_json *value);

/* Read the same in every locale. Words such as true, INF and NaN count as numbers. */
double cr_parse_real(const char *text);
int64_t cr_parse_int(const char *text);
bool cr_is_int_text(const char *text);

#endif
