#include "base/names.h"

struct cr_name_entry {
    const char *key;
    void *value;
};

uint64_t cr_hash_bytes(const void *bytes, size_t size)
{
    uint64_t hash = 0xcbf29ce484222325u; /* FNV-1a */
    for (size_t i = 0; i < size; i++)
        hash = (hash ^ ((const unsigned char *)bytes)[i]) * 0x100000001b3u;
    return hash ^ hash >> 32;
}

uint64_t cr_hash_text(const char *text)
{
    return cr_hash_bytes(text, strlen(text));
}

static struct cr_name_entry *find_entry(const cr_names *names, const char *key)
{
    for (size_t i = (size_t)cr_hash_text(key);; i++) {
        struct cr_name_entry *entry = &names->entries[i & (names->capacity - 1)];
        if (!entry->key || cr_equal(entry->key, key))
            return entry;
    }
}

void *cr_names_get(const cr_names *names, const char *key)
{
    return names->capacity ? find_entry(names, key)->value : NULL;
}

void cr_names_put(cr_names *names, cr_arena *arena, const char *key, void *value)
{
    if (2 * names->count >= names->capacity) {
        cr_names grown = {.capacity = CR_MAX(4 * names->capacity, 32), .count = names->count};
        grown.entries = CR_NEW(arena, struct cr_name_entry, (int64_t)grown.capacity);
        for (size_t i = 0; i < names->capacity; i++)
            if (names->entries[i].key)
                *find_entry(&grown, names->entries[i].key) = names->entries[i];
        *names = grown;
    }
    struct cr_name_entry *entry = find_entry(names, key);
    names->count += !entry->key;
    *entry = (struct cr_name_entry){key, value};
}
