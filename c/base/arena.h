/* Memory for the many small objects of a graph, freed all at once.
 *
 * Allocation never returns NULL: it jumps to `exhausted`, which whoever loads a model sets. So code that allocates
 * here must leave every other resource where that owner can find it. */
#ifndef CR_BASE_ARENA_H
#define CR_BASE_ARENA_H

#include "base/storage.h"

#include <setjmp.h>

typedef struct {
    struct cr_region_chunk *chunks;
    char *next, *end;
    jmp_buf *exhausted;
    cr_budget *budget; /* may be NULL */
} cr_region;

/* Zeroed memory for `count` items. */
void *cr_region_alloc(cr_region *region, int64_t count, size_t item_size);
#define CR_NEW(region, type, count) ((type *)cr_region_alloc(region, count, sizeof(type)))

/* Returns an array with the first `count` of `items` and room for one more. The array must have grown only by this. */
void *cr_region_grow(cr_region *region, void *items, int64_t count, size_t item_size);
#define CR_PUSH(region, items, count, item)                                                                            \
    do {                                                                                                               \
        (items) = cr_region_grow(region, items, count, sizeof(__typeof__(*(items))));                                  \
        (items)[count] = (item);                                                                                       \
        (count)++;                                                                                                     \
    } while (0)

/* A terminated copy of `length` bytes. */
char *cr_region_text(cr_region *region, const void *text, size_t length);
char *cr_region_printf(cr_region *region, const char *format, ...) CR_PRINTF(2, 3);

void cr_region_free(cr_region *region);

#endif
