#include "ops/math/twister.h"

#include "base/random.h"

void cr_twister_start(cr_twister *t, const cr_call *call)
{
    const int64_t own = cr_int(call, "seed", 0);
    t->words[0] = own ? (uint64_t)own : cr_random_next();
    for (uint64_t i = 1; i < CR_TWISTER_WORDS; i++)
        t->words[i] = 6364136223846793005 * (t->words[i - 1] ^ t->words[i - 1] >> 62) + i;
    t->next = 0;
}

uint64_t cr_twister_next(cr_twister *t)
{
    const int i = t->next;
    const int opposite = i < CR_TWISTER_WORDS / 2 ? i + CR_TWISTER_WORDS / 2 : i - CR_TWISTER_WORDS / 2;
    t->next = i + 1 < CR_TWISTER_WORDS ? i + 1 : 0;
    uint64_t x = (t->words[i] & ~(uint64_t)INT32_MAX) | (t->words[t->next] & INT32_MAX);
    x = t->words[i] = t->words[opposite] ^ x >> 1 ^ (x & 1) * 0xb5026f5aa96619e9;
    x ^= x >> 29 & 0x5555555555555555;
    x ^= x << 17 & 0x71d67fffeda60000;
    x ^= x << 37 & 0xfff7eee000000000;
    return x ^ x >> 43;
}

double cr_twister_fraction(cr_twister *t)
{
    const uint64_t bits = cr_twister_next(t); /* converted in halves, since a branch on its top bit is costly */
    const double fraction = (double)(uint32_t)(bits >> 32) * 0x1p-32 + (double)(uint32_t)bits * 0x1p-64;
    return CR_MIN(fraction, 1 - 0x1p-24);
}
