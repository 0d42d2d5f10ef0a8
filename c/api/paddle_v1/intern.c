/* Names that outlive their predictor: clients keep the pointers in tensors, and never free them. */
#include "api/paddle_v1/paddle_v1.h"

#include <stdlib.h>

typedef struct interned {
    struct interned *next;
    char text[];
} interned;

const char *cr_intern(const char *text)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    static interned *buckets[1024];
    size_t hash = 0, size = strlen(text) + 1;
    for (const char *c = text; *c; c++)
        hash = hash * 31 + (unsigned char)*c;
    interned **bucket = &buckets[hash % CR_COUNT(buckets)];
    pthread_mutex_lock(&lock);
    interned *entry = *bucket;
    while (entry && !cr_equal(entry->text, text))
        entry = entry->next;
    if (!entry && (entry = malloc(sizeof *entry + size))) {
        memcpy(entry->text, text, size);
        entry->next = *bucket;
        *bucket = entry;
    }
    pthread_mutex_unlock(&lock);
    return entry ? entry->text : NULL;
}
