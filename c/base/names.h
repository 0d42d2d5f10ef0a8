/* A hash map from strings to pointers, kept in a arena. Keys are borrowed. All zero is empty. */
#ifndef CR_BASE_NAMES_H
#define CR_BASE_NAMES_H

#include "base/arena.h"

typedef struct {
    struct cr_name_entry *entries;
    size_t capacity, count;
} cr_names;

uint64_t cr_hash_bytes(const void *bytes, size_t size);
uint64_t cr_hash_text(const char *text);

/* NULL if absent. */
void *cr_names_get(const cr_names *names, const char *key);
void cr_names_put(cr_names *names, cr_arena *arena, const char *key, void *value);

#endif
