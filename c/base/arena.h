/* Memory for the many small objects of a graph, freed all at once.
 *
 * Allocation never returns NULL: it jumps to `exhausted`, which whoever loads a model sets. So code that allocates
 * here must leave every other resource where that owner can find it. */
#ifndef CR_BASE_ARENA_H
#define CR_BASE_ARENA_H

#include "base/storage.h"

#include <setjmp.h>

typedef struct {
    struct cr_arena_chunk *chunks;
    char *next, *end;
    jmp_buf *exhausted;
    cr_budget *budget; /* may be NULL */
} cr_arena;

/* Zeroed memory for `count` items. */
void *cr_arena_alloc(cr_arena *arena, int64_t count, size_t item_size);
#define CR_NEW(arena, type, count) ((type *)cr_arena_alloc(arena, count, sizeof(type)))

/* Returns an array with the first `count` of `items` and room for one more. The array must have grown only by this. */
void *cr_arena_grow(cr_arena *arena, void *items, int64_t count, size_t item_size);
#define CR_PUSH(arena, items, count, item)                                                                             \
    do {                                                                                                               \
        (items) = cr_arena_grow(arena, items, count, sizeof(__typeof__(*(items))));                                    \
        (items)[count] = (item);                                                                                       \
        (count)++;                                                                                                     \
    } while (0)

/* A terminated copy of `length` bytes. */
char *cr_arena_text(cr_arena *arena, const void *text, size_t length);
char *cr_arena_printf(cr_arena *arena, const char *format, ...) CR_PRINTF(2, 3);

void cr_arena_free(cr_arena *arena);

#endif
