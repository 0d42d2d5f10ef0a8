/* softmax(scale * query key + mask) value as one step. The heads are addressed where they lie: the node records the
 * transposes that its operands and its result would have gone through. */
#ifndef CR_FUSED_ATTENTION_H
#define CR_FUSED_ATTENTION_H

#include "ops/op.h"

enum { CR_QUERY, CR_KEY, CR_VALUE, CR_MASK };

/* What the node has in `fused`. The permutations all have the operands' rank. */
typedef struct {
    cr_perm perms[CR_VALUE + 1];
    cr_perm out_perm;
    double scale;
} cr_attention;

extern const cr_op cr_op_attention;

/* The sizes of one run. For each head: [queries, depth] x [depth, keys] -> scores x [keys, width]. */
typedef struct {
    cr_shape heads;             /* the batch axes */
    cr_view views[CR_MASK + 1]; /* over those, then rows and columns */
    int64_t queries, depth, keys, width;
} cr_attention_sizes;

cr_status cr_read_attention(const cr_call *call, cr_attention_sizes *sizes);
/* The output over the heads, queries and width: as it would be before its transpose. */
cr_view cr_attention_result(const cr_call *call);

#endif
