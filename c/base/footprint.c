#include "base/footprint.h"

#include <stdatomic.h>

static _Atomic int64_t footprint;

void cr_footprint_add(int64_t bytes)
{
    atomic_fetch_add_explicit(&footprint, bytes, memory_order_relaxed);
}

int64_t cr_footprint(void)
{
    return atomic_load_explicit(&footprint, memory_order_relaxed);
}
