/* Picking the best of scored items, with ties in their original order and without allocating. */
#ifndef CR_OPS_MATH_RANKING_H
#define CR_OPS_MATH_RANKING_H

#include "base/common.h"

typedef struct {
    int64_t key; /* the highest is best */
    int64_t index;
} cr_ranked;

/* A key that orders as the number does, with NaN above everything. */
int64_t cr_rank_key(double score);
/* Moves the best `wanted` of `count` items to the front, best first. Returns how many that is; negative means all. */
int64_t cr_rank_best(cr_ranked *items, int64_t count, int64_t wanted);

#endif
