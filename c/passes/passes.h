/* Graph to better graph. */
#ifndef CR_PASSES_PASSES_H
#define CR_PASSES_PASSES_H

#include "ops/op.h"

/* The passes in order. Any set of them gives the same answers, up to rounding. */
enum {
    CR_PASS_SIMPLIFY = 1 << 0,    /* folds constants, drops identities, moves matmuls out of loops */
    CR_PASS_ACTIVATIONS = 1 << 1, /* recognises activations that were spelt out */
    CR_PASS_LAYOUT = 1 << 2,      /* makes maps channels-last, and moves transposes until they cancel */
    CR_PASS_ATTENTION = 1 << 3,
    CR_PASS_LOWER = 1 << 4, /* makes layers of convolutions and matmuls with constant weights */
    CR_PASS_INT8 = 1 << 5, /* in reduced precision, makes simulated quantisation real; it begins after the first pass */
    CR_PASS_FUSE = 1 << 6, /* moves what follows a layer into it */
    CR_PASS_JOIN = 1 << 7, /* joins layers that can share bands into one fused convolution */
    CR_PASS_DEFER = 1 << 8,       /* orders steps so that they can stream */
    CR_PASS_ELEMENTWISE = 1 << 9, /* compiles elementwise operators in a row; see partition/ */

    CR_PASSES_UNFUSED = CR_PASS_SIMPLIFY | CR_PASS_LAYOUT | CR_PASS_LOWER | CR_PASS_INT8,
    CR_PASSES_ALL = (1 << 10) - 1,

    /* This one changes the answer, and is for the engine's own pipelines: where output 0 is the softmax of a wide
     * matmul, it becomes [..., 2], the likeliest class and its probability. */
    CR_PASS_TOP_CLASS = 1 << 16
};

/* `set` has only the integer GEMMs that the model's precision allows. `context` has its kernels, and scratch that the
 * caller releases. */
cr_status cr_optimize(cr_graph *graph, int passes, const cr_instruction_set *set, cr_context *context);
/* Packs the weights of the layers that the CPU runs and loads the other constants, after which the graph needs no file.
 */
cr_status cr_settle_weights(cr_graph *graph, const cr_instruction_set *set, cr_context *context);

#endif
