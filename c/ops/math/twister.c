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
    t->next = (i + 1) % CR_TWISTER_WORDS;
    uint64_t x = (t->words[i] & ~(uint64_t)INT32_MAX) | (t->words[t->next] & INT32_MAX);
    x = t->words[i] =
        t->words[(i + CR_TWISTER_WORDS / 2) % CR_TWISTER_WORDS] ^ x >> 1 ^ (x & 1 ? 0xb5026f5aa96619e9 : 0);
    x ^= x >> 29 & 0x5555555555555555;
    x ^= x << 17 & 0x71d67fffeda60000;
    x ^= x << 37 & 0xfff7eee000000000;
    return x ^ x >> 43;
}

double cr_twister_fraction(cr_twister *t)
{
    return fmin((double)cr_twister_next(t) * 0x1p-64, 1 - 0x1p-24);
}
