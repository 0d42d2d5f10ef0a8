#include "base/storage.h"

#include "base/system.h"

#include <inttypes.h>
#include <stdlib.h>

/* Large blocks bypass malloc, which would keep them after they are freed. */
enum { MAP_FROM_SIZE = 128 << 10 };

static void allocate_block(cr_storage *storage, size_t size)
{
#ifdef CR_SANITIZED /* which guards only the exact ends of blocks from the heap */
    if (posix_memalign(&storage->allocation, CR_ALIGNMENT, CR_MAX(size, 1)) == 0)
        storage->data = storage->allocation;
#else
    if (size >= MAP_FROM_SIZE)
        storage->data = cr_pages_map(size);
    else if ((storage->allocation = malloc(size + CR_ALIGNMENT)))
        storage->data = (char *)storage->allocation + CR_ALIGNMENT - (uintptr_t)storage->allocation % CR_ALIGNMENT;
#endif
}

void cr_storage_release(cr_storage *storage, cr_budget *budget)
{
    if (storage->allocation)
        free(storage->allocation);
    else if (storage->data)
        cr_pages_unmap(storage->data, (size_t)storage->size);
    if (budget)
        budget->used -= storage->size;
    *storage = (cr_storage){0};
}

cr_status cr_storage_reserve(cr_storage *storage, int64_t size, cr_budget *budget, cr_error *err)
{
    if (storage->data && size <= storage->size)
        return CORACLE_OK;
    if (size < 0 || size >= CR_TOO_LARGE || (uint64_t)size > SIZE_MAX / 2)
        return CR_FAIL(err, CORACLE_OUT_OF_MEMORY, "more memory is needed than can be addressed");
    const int64_t limit = budget && budget->limit > 0 ? budget->limit : INT64_MAX;
    const int64_t needed = size + (budget ? budget->used - storage->size : 0);
    if (budget && needed > limit) {
        budget->reached = true;
        return CR_FAIL(err, CORACLE_OUT_OF_MEMORY,
                       "the run needs at least %" PRId64 " bytes of working memory, and the memory limit is %" PRId64,
                       needed, limit);
    }
    if (needed <
        limit / 4) /* slowly rising sizes then cost few reallocations, and pages never touched are not resident */
        size = CR_MAX(size, storage->size + storage->size / 4);
    cr_storage_release(storage, budget);
    allocate_block(storage, (size_t)size);
    if (!storage->data)
        return CR_FAIL(err, CORACLE_OUT_OF_MEMORY, "the system refused %" PRId64 " bytes of memory", size);
    storage->size = size;
    if (budget)
        budget->used += size;
    return CORACLE_OK;
}

cr_status cr_storage_extend(cr_storage *storage, int64_t size, cr_error *err)
{
    if (storage->data && size <= storage->size)
        return CORACLE_OK;
    cr_storage grown = {0};
    CR_TRY(cr_storage_reserve(&grown, CR_MAX(size, 2 * storage->size), NULL, err));
    if (storage->data)
        memcpy(grown.data, storage->data, (size_t)storage->size);
    cr_storage_release(storage, NULL);
    *storage = grown;
    return CORACLE_OK;
}
