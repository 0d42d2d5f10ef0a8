/* The switch of coracle_buffer.h, which back ends are told of at each launch. */
#include "coracle_buffer.h"

#include <stdatomic.h>

static atomic_bool determinism;

void coracle_set_deterministic(bool deterministic)
{
    atomic_store(&determinism, deterministic);
}

bool coracle_deterministic(void)
{
    return atomic_load(&determinism);
}
