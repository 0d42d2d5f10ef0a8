/* Blocks of aligned memory for tensors: they grow on demand, and may count against a limit. */
#ifndef CR_BASE_STORAGE_H
#define CR_BASE_STORAGE_H

#include "base/error.h"
#include "base/pool.h"

enum { CR_ALIGNMENT = 64 };

typedef struct cr_budget {
    int64_t used;
    int64_t limit;    /* 0 for none; it may be changed atomically at any time */
    int64_t refusals; /* by this limit */
    /* A budget that this one is part of, or NULL. What this uses counts there too, and both limits apply. */
    struct cr_budget *whole;
} cr_budget;

/* Counts `bytes` as used, unless that would pass the limit. Any thread may call these two. `budget` may be NULL. */
cr_status cr_budget_take(cr_budget *budget, int64_t bytes, cr_error *err);
void cr_budget_give_back(cr_budget *budget, int64_t bytes);

/* All zero is empty. */
typedef struct {
    void *data;
    int64_t size;
    void *allocation;    /* from malloc; NULL if `data` is mapped pages */
    int64_t populated;   /* bytes from the start */
    int slow_huge_pages; /* among those */
} cr_storage;

/* Makes `data` non-NULL with at least `size` bytes. Growing loses the contents. `budget` may be NULL. */
cr_status cr_storage_reserve(cr_storage *storage, int64_t size, cr_budget *budget, cr_error *err);
/* The same, but it keeps the contents, and after a failure the old block. */
cr_status cr_storage_extend(cr_storage *storage, int64_t size, cr_budget *budget, cr_error *err);
/* Gets the pages of the first `size` bytes, which are about to be written, faster than that would. */
void cr_storage_populate(cr_storage *storage, int64_t size, cr_team *team);
void cr_storage_release(cr_storage *storage, cr_budget *budget);

/* An array that grows at its end. All zero is empty. */
typedef struct {
    cr_storage items;
    int64_t count;
} cr_list;

cr_status cr_list_append(cr_list *list, const void *items, int64_t count, size_t item_size, cr_budget *budget,
                         cr_error *err);
#define CR_APPEND(list, item, budget, err) cr_list_append(list, &(item), 1, sizeof(item), budget, err)
void cr_list_release(cr_list *list, cr_budget *budget);

#endif
