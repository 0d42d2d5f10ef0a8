/* A tensor's rows in consecutive groups: the sequences of its LoD, or the boxes of each image. */
#ifndef CR_OPS_GROUPS_H
#define CR_OPS_GROUPS_H

#include "ops/op.h"

typedef struct {
    int64_t count;
    const cr_tensor *sizes;
    const size_t *offsets;
    int64_t rows;
} cr_groups;

/* From `sizes` if given, else from the last level of the LoD, else one group. Checks that they cover the rows. */
cr_status cr_groups_of(const cr_call *call, const cr_tensor *rows, const cr_tensor *sizes, cr_groups *groups);
/* The same for an operator that must have a LoD. */
cr_status cr_sequences_of(const cr_call *call, const cr_tensor *rows, cr_groups *groups);
int64_t cr_group_size(const cr_groups *groups, int64_t index);

/* Of a tensor that cr_sequences_of has accepted. */
static inline const size_t *cr_last_offsets(const cr_tensor *rows)
{
    return rows->lod.levels[rows->lod.count - 1].offsets;
}

#endif
