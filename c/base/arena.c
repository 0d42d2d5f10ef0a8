#include "base/arena.h"

#include <stdarg.h>
#include <stdio.h>

struct cr_arena_chunk {
    cr_storage storage;
    struct cr_arena_chunk *previous;
};

enum { CHUNK_SIZE = 128 << 10, ITEM_ALIGNMENT = 8 };

/* Under a sanitizer every item is guarded, and a test can make any of them fail. */
#ifdef CR_SANITIZED
enum { LARGEST_SHARER = -1 };
#else
enum { LARGEST_SHARER = CHUNK_SIZE / 4 };
#endif

static char *add_chunk(cr_arena *arena, int64_t size)
{
    cr_storage storage = {0};
    if (cr_storage_reserve(&storage, cr_size_add(size, CR_ALIGNMENT), arena->budget, NULL) != CORACLE_OK)
        longjmp(*arena->exhausted, 1);
    struct cr_arena_chunk *chunk = storage.data;
    *chunk = (struct cr_arena_chunk){storage, arena->chunks};
    arena->chunks = chunk;
    return (char *)chunk + CR_ALIGNMENT;
}

void *cr_arena_alloc(cr_arena *arena, int64_t count, size_t item_size)
{
    int64_t size = cr_round_up(cr_size_mul(count, (int64_t)item_size), ITEM_ALIGNMENT);
    assert(size >= 0);
    if (size > LARGEST_SHARER)
        return memset(add_chunk(arena, size), 0, (size_t)size);
    if (!arena->next || size > arena->end - arena->next) {
        arena->next = add_chunk(arena, CHUNK_SIZE);
        arena->end = arena->next + CHUNK_SIZE;
    }
    arena->next += size;
    return memset(arena->next - size, 0, (size_t)size);
}

void *cr_arena_grow(cr_arena *arena, void *items, int64_t count, size_t item_size)
{
    if (count & (count - 1)) /* the capacity is the next power of two */
        return items;
    void *grown = cr_arena_alloc(arena, count ? 2 * count : 1, item_size);
    return count ? memcpy(grown, items, (size_t)count * item_size) : grown;
}

char *cr_arena_text(cr_arena *arena, const void *text, size_t length)
{
    char *copy = cr_arena_alloc(arena, (int64_t)length + 1, 1);
    return length ? memcpy(copy, text, length) : copy;
}

char *cr_arena_printf(cr_arena *arena, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    int length = vsnprintf(NULL, 0, format, arguments);
    va_end(arguments);
    size_t size = (size_t)CR_MAX(length, 0) + 1;
    char *text = cr_arena_alloc(arena, (int64_t)size, 1);
    va_start(arguments, format);
    vsnprintf(text, size, format, arguments);
    va_end(arguments);
    return text;
}

void cr_arena_free(cr_arena *arena)
{
    while (arena->chunks) {
        struct cr_arena_chunk chunk = *arena->chunks;
        cr_storage_release(&chunk.storage, arena->budget);
        arena->chunks = chunk.previous;
    }
    arena->next = arena->end = NULL;
}
