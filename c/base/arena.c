#include "base/arena.h"

#include <stdarg.h>
#include <stdio.h>

struct cr_region_chunk {
    cr_storage storage;
    struct cr_region_chunk *previous;
};

enum { CHUNK_SIZE = 128 << 10, ITEM_ALIGNMENT = 8 };

/* Under a sanitizer every item is guarded, and a test can make any of them fail. */
#ifdef CR_SANITIZED
enum { LARGEST_SHARER = -1 };
#else
enum { LARGEST_SHARER = CHUNK_SIZE / 4 };
#endif

static char *add_chunk(cr_region *region, int64_t size)
{
    cr_storage storage = {0};
    if (cr_storage_reserve(&storage, cr_size_add(size, CR_ALIGNMENT), region->budget, NULL) != CORACLE_OK)
        longjmp(*region->exhausted, 1);
    struct cr_region_chunk *chunk = storage.data;
    *chunk = (struct cr_region_chunk){storage, region->chunks};
    region->chunks = chunk;
    return (char *)chunk + CR_ALIGNMENT;
}

void *cr_region_alloc(cr_region *region, int64_t count, size_t item_size)
{
    int64_t size = cr_round_up(cr_size_mul(count, (int64_t)item_size), ITEM_ALIGNMENT);
    assert(size >= 0);
    if (size > LARGEST_SHARER)
        return memset(add_chunk(region, size), 0, (size_t)size);
    if (!region->next || size > region->end - region->next) {
        region->next = add_chunk(region, CHUNK_SIZE);
        region->end = region->next + CHUNK_SIZE;
    }
    region->next += size;
    return memset(region->next - size, 0, (size_t)size);
}

void *cr_region_grow(cr_region *region, void *items, int64_t count, size_t item_size)
{
    if (count & (count - 1)) /* the capacity is the next power of two */
        return items;
    void *grown = cr_region_alloc(region, count ? 2 * count : 1, item_size);
    return count ? memcpy(grown, items, (size_t)count * item_size) : grown;
}

char *cr_region_text(cr_region *region, const void *text, size_t length)
{
    char *copy = cr_region_alloc(region, (int64_t)length + 1, 1);
    return length ? memcpy(copy, text, length) : copy;
}

char *cr_region_printf(cr_region *region, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    int length = vsnprintf(NULL, 0, format, arguments);
    va_end(arguments);
    size_t size = (size_t)CR_MAX(length, 0) + 1;
    char *text = cr_region_alloc(region, (int64_t)size, 1);
    va_start(arguments, format);
    vsnprintf(text, size, format, arguments);
    va_end(arguments);
    return text;
}

void cr_region_free(cr_region *region)
{
    while (region->chunks) {
        struct cr_region_chunk chunk = *region->chunks;
        cr_storage_release(&chunk.storage, region->budget);
        region->chunks = chunk.previous;
    }
    region->next = region->end = NULL;
}
