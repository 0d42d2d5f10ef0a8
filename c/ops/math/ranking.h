/* Picking the best of scored items, with ties in their original order and without allocating. */
#ifndef CR_OPS_MATH_RANKING_H
#define CR_OPS_MATH_RANKING_H

#include "tensor/elements.h"

#include <math.h>

typedef struct {
    int64_t key; /* the highest is best */
    int64_t index;
} cr_ranked;

/* A key that orders as the number does, with NaN above everything. */
static inline int64_t cr_rank_key(double score)
{
    int64_t bits;
    memcpy(&bits, &score, sizeof bits);
    return isnan(score) ? INT64_MAX : bits < 0 ? -(bits & INT64_MAX) : bits;
}

/* Moves the best `wanted` of `count` items to the front, best first. Returns how many that is; negative means all. */
int64_t cr_rank_best(cr_ranked *items, int64_t count, int64_t wanted);
/* The item that would be at `position` if all were ranked. Afterwards it is there, with only better ones before it. */
cr_ranked cr_rank_select(cr_ranked *items, int64_t count, int64_t position);

static inline int64_t cr_element_key(const cr_tensor *x, int64_t index)
{
    return cr_is_real(x->dtype) ? cr_rank_key(cr_get_real(x, index)) : cr_get_int(x, index);
}

#endif
