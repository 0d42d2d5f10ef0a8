#include "base/storage.h"

#include "base/footprint.h"
#include "base/system.h"

#include <inttypes.h>
#include <stdatomic.h>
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

cr_status cr_budget_take(cr_budget *budget, int64_t bytes, cr_error *err)
{
    if (!budget)
        return CORACLE_OK;
    const int64_t needed = __atomic_add_fetch(&budget->used, bytes, __ATOMIC_RELAXED);
    cr_status status = CORACLE_OK;
    const int64_t limit = __atomic_load_n(&budget->limit, __ATOMIC_RELAXED);
    if (limit > 0 && needed > limit) {
        __atomic_add_fetch(&budget->refusals, 1, __ATOMIC_RELAXED);
        status = CR_FAIL(err, CORACLE_OUT_OF_MEMORY,
                         "the run needs at least %" PRId64 " bytes of working memory, and the memory limit is %" PRId64,
                         needed, limit);
    } else {
        status = cr_budget_take(budget->whole, bytes, err);
    }
    if (status != CORACLE_OK)
        __atomic_sub_fetch(&budget->used, bytes, __ATOMIC_RELAXED);
    return status;
}

void cr_budget_give_back(cr_budget *budget, int64_t bytes)
{
    for (; budget; budget = budget->whole)
        __atomic_sub_fetch(&budget->used, bytes, __ATOMIC_RELAXED);
}

/* Whether the budget is so far from its limit that a block may be larger than it need be. */
static bool has_room_to_spare(const cr_budget *budget, int64_t bytes)
{
    for (; budget; budget = budget->whole) {
        const int64_t limit = __atomic_load_n(&budget->limit, __ATOMIC_RELAXED);
        if (limit > 0 && __atomic_load_n(&budget->used, __ATOMIC_RELAXED) + bytes >= limit / 4)
            return false;
    }
    return true;
}

void cr_storage_release(cr_storage *storage, cr_budget *budget)
{
    if (storage->allocation)
        free(storage->allocation);
    else if (storage->data)
        cr_pages_unmap(storage->data, (size_t)storage->size);
    cr_budget_give_back(budget, storage->size);
    if (storage->data)
        cr_footprint_add(-storage->size);
    *storage = (cr_storage){0};
}

cr_status cr_storage_reserve(cr_storage *storage, int64_t size, cr_budget *budget, cr_error *err)
{
    if (storage->data && size <= storage->size)
        return CORACLE_OK;
    if (size < 0 || size >= CR_TOO_LARGE || (uint64_t)size > SIZE_MAX / 2)
        return CR_FAIL(err, CORACLE_OUT_OF_MEMORY, "more memory is needed than can be addressed");
    /* Slowly rising sizes then cost few reallocations, and pages never touched are not resident. */
    if (has_room_to_spare(budget, size - storage->size))
        size = CR_MAX(size, storage->size + storage->size / 4);
    CR_TRY(cr_budget_take(budget, size - storage->size, err));
    cr_storage_release(storage, NULL);
    allocate_block(storage, (size_t)size);
    if (!storage->data) {
        cr_budget_give_back(budget, size);
        return CR_FAIL(err, CORACLE_OUT_OF_MEMORY, "the system refused %" PRId64 " bytes of memory", size);
    }
    storage->size = size;
    cr_footprint_add(size);
    return CORACLE_OK;
}

/* Pages are asked for in bulk, which costs half of what their faults would. Huge ones are cheaper still, and make runs
 * faster. But a virtual machine may have given its free ones back to the host, and then they cost several times more
 * than small ones. So they are taken until they prove slow. The system moves the rest to huge pages in the background,
 * if the program lasts. */

enum { SMALL_UNIT = 256 << 10 }; /* a whole number of pages on every system */
#define SLOW_HUGE_PAGE 1e-3      /* seconds: about what its small pages would take */

typedef struct {
    char *data;
    int64_t first, end;
    atomic_int slow_huge_pages;
} fresh_pages;

/* A part is what lies within one huge page of the block. */
static void populate_part(void *context, int64_t part, int thread)
{
    (void)thread;
    fresh_pages *pages = context;
    const int64_t boundary = (pages->first / CR_HUGE_PAGE + part) * CR_HUGE_PAGE;
    const int64_t first = CR_MAX(boundary, pages->first), size = CR_MIN(boundary + CR_HUGE_PAGE, pages->end) - first;
    const int tolerated = 2; /* one may be the scheduler's fault */
    const bool huge = size == CR_HUGE_PAGE && atomic_load(&pages->slow_huge_pages) < tolerated;
    const double start = cr_seconds();
    if (huge)
        cr_pages_prefer_huge(pages->data + first, (size_t)size);
    cr_pages_populate(pages->data + first, (size_t)size);
    if (huge && cr_seconds() - start > SLOW_HUGE_PAGE)
        atomic_fetch_add(&pages->slow_huge_pages, 1);
}

void cr_storage_populate(cr_storage *storage, int64_t size, cr_team *team)
{
    if (storage->allocation || size <= storage->populated)
        return;
    fresh_pages pages = {storage->data, storage->populated, CR_MIN(cr_round_up(size, SMALL_UNIT), storage->size),
                         storage->slow_huge_pages};
    cr_team_run(team, cr_ceil_div(pages.end, CR_HUGE_PAGE) - pages.first / CR_HUGE_PAGE, populate_part, &pages);
    cr_pages_prefer_huge(pages.data, (size_t)pages.end);
    storage->populated = pages.end;
    storage->slow_huge_pages = pages.slow_huge_pages;
}

cr_status cr_storage_extend(cr_storage *storage, int64_t size, cr_budget *budget, cr_error *err)
{
    if (storage->data && size <= storage->size)
        return CORACLE_OK;
    cr_storage grown = {0};
    CR_TRY(cr_storage_reserve(&grown, CR_MAX(size, 2 * storage->size), budget, err));
    if (storage->data)
        memcpy(grown.data, storage->data, (size_t)storage->size);
    cr_storage_release(storage, budget);
    *storage = grown;
    return CORACLE_OK;
}

cr_status cr_list_append(cr_list *list, const void *items, int64_t count, size_t item_size, cr_budget *budget,
                         cr_error *err)
{
    const int64_t size = cr_size_mul(cr_size_add(list->count, count), (int64_t)item_size);
    CR_TRY(cr_storage_extend(&list->items, size, budget, err));
    if (count > 0)
        memcpy((char *)list->items.data + (size_t)list->count * item_size, items, (size_t)count * item_size);
    list->count += count;
    return CORACLE_OK;
}

void cr_list_release(cr_list *list, cr_budget *budget)
{
    cr_storage_release(&list->items, budget);
    list->count = 0;
}
