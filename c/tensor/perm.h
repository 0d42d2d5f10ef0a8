/* Permutations of axes. */
#ifndef CR_TENSOR_PERM_H
#define CR_TENSOR_PERM_H

#include "tensor/tensor.h"

/* Axis i of the result is axis `from[i]` of the source. */
typedef struct {
    int rank;
    int64_t from[CR_MAX_RANK];
} cr_perm;

static inline cr_perm cr_perm_identity(int rank)
{
    cr_perm perm = {.rank = rank};
    for (int i = 0; i < rank; i++)
        perm.from[i] = i;
    return perm;
}

static inline cr_perm cr_perm_inverse(const cr_perm *perm)
{
    cr_perm inverse = {.rank = perm->rank};
    for (int i = 0; i < perm->rank; i++)
        inverse.from[perm->from[i]] = i;
    return inverse;
}

static inline bool cr_perm_equal(const cr_perm *a, const cr_perm *b)
{
    return a->rank == b->rank && memcmp(a->from, b->from, (size_t)a->rank * sizeof *a->from) == 0;
}

static inline bool cr_perm_is_identity(const cr_perm *perm)
{
    const cr_perm identity = cr_perm_identity(perm->rank);
    return cr_perm_equal(perm, &identity);
}

#endif
