/* Blocks of aligned memory for tensors: they grow on demand, and may count against a limit. */
#ifndef CR_BASE_STORAGE_H
#define CR_BASE_STORAGE_H

#include "base/error.h"

enum { CR_ALIGNMENT = 64 };

typedef struct {
    int64_t used;
    int64_t limit; /* 0 for none */
    bool reached;  /* the limit has refused something */
} cr_budget;

/* All zero is empty. */
typedef struct {
    void *data;
    int64_t size;
    void *allocation; /* from malloc; NULL if `data` is mapped pages */
} cr_storage;

/* Makes `data` non-NULL with at least `size` bytes. Growing loses the contents. `budget` may be NULL. */
cr_status cr_storage_reserve(cr_storage *storage, int64_t size, cr_budget *budget, cr_error *err);
/* The same, but it keeps the contents, and after a failure the old block. */
cr_status cr_storage_extend(cr_storage *storage, int64_t size, cr_error *err);
void cr_storage_release(cr_storage *storage, cr_budget *budget);

#endif
