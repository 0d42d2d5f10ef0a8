#include "base/random.h"

#include "base/system.h"

#include <stdatomic.h>

static _Atomic uint64_t random_seed, random_counter;

uint64_t cr_random_restart(uint64_t seed)
{
    atomic_store(&random_counter, seed);
    return atomic_exchange(&random_seed, seed);
}

uint64_t cr_random_seed(void)
{
    return atomic_load(&random_seed);
}

/* SplitMix64, whose state is one counter. */
uint64_t cr_random_next(void)
{
    const uint64_t step = 0x9e3779b97f4a7c15;
    uint64_t unset = 0;
    if (atomic_load(&random_counter) == 0)
        atomic_compare_exchange_strong(&random_counter, &unset, (uint64_t)(cr_seconds() * 1e9) ^ (uintptr_t)&unset);
    uint64_t x = atomic_fetch_add(&random_counter, step) + step;
    x = (x ^ x >> 30) * 0xbf58476d1ce4e5b9;
    x = (x ^ x >> 27) * 0x94d049bb133111eb;
    return x ^ x >> 31;
}
