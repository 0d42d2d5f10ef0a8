/* What passes are made of. A pass is a function that is shown each node in order, with its inputs up to date.
 * It may leave dead nodes behind, so a value's `uses` can be too high, but never too low. */
#ifndef CR_PASSES_REWRITE_H
#define CR_PASSES_REWRITE_H

#include "ops/op.h"

typedef struct {
    cr_graph *graph;
    cr_context *context;
    const cr_instruction_set *instruction_set; /* with only the integer GEMMs that may be used */
    cr_status status;                          /* set if a constant could not be read; the pass then stops */
} cr_pass;

typedef void cr_rewrite(cr_pass *pass, cr_node *node);
cr_rewrite cr_simplify, cr_hoist_from_loop, cr_recognize_activation, cr_choose_layout, cr_fuse_attention, cr_lower,
    cr_fuse_epilogue, cr_rewrite_quantizer, cr_choose_int8, cr_keep_top_class, cr_join_convs, cr_defer_maps;
cr_status cr_pack_layers(cr_pass *pass);

/* The elements of a constant, or NULL for any other value, or for NULL. */
const cr_tensor *cr_elements(cr_pass *pass, cr_value *value);
/* Whether the value is one constant integer. */
bool cr_constant_int(cr_pass *pass, cr_value *value, int64_t *number);
/* The node that computes `value` for `reader` alone, in the same block, if it is an `op`. */
cr_node *cr_sole_producer(const cr_node *reader, const cr_value *value, const cr_op *op);
/* Forgets a reader of the value, and frees a constant that has none left. Accepts NULL. */
void cr_drop_use(cr_value *value);

/* fold.c: makes constants of the node's outputs and removes it, if it reads only constants and that is cheap. */
bool cr_fold_constants(cr_pass *pass, cr_node *node);

/* Gives the node another operator with these inputs and no attributes. It keeps its outputs. */
void cr_node_become(cr_pass *pass, cr_node *node, const cr_op *op, cr_value *first, cr_value *second);
/* Removes a node whose output is the same as `value`. */
void cr_node_bypass(cr_node *node, cr_value *value);

/* Whether the node is a transpose that keeps the rank, with a valid permutation. Accepts NULL. */
bool cr_node_perm(const cr_node *node, cr_perm *perm);
extern const cr_perm cr_to_channels_last, cr_to_channels_first;

#endif
