/* Expressing an operator through others, at load. The passes then fuse those, and every back end can run them.
 *
 * An expansion emits nodes, and sets a result for each of the node's outputs. If it sets none, the node stays. It may
 * rely on the ranks and types that the file declares, and on the sizes of weights, but on no other size. */
#ifndef CR_OPS_EXPANSION_H
#define CR_OPS_EXPANSION_H

#include "ops/op.h"

enum { CR_MOST_RESULTS = 3 };

struct cr_expansion {
    cr_graph *graph;
    cr_node *node; /* bound, and in its block */
    cr_value **in;
    const cr_attributes *attributes;
    cr_error *err;
    cr_value *results[CR_MOST_RESULTS];
};

/* Applies `expand` to a node. CORACLE_UNSUPPORTED leaves the node in its place. */
cr_status cr_expand(cr_graph *graph, cr_node *node, cr_status (*expand)(cr_expansion *e), cr_error *err);

#define CR_REFUSE_UNLESS(e, condition, ...)                                                                            \
    do {                                                                                                               \
        if (!(condition))                                                                                              \
            return CR_FAIL((e)->err, CORACLE_UNSUPPORTED, __VA_ARGS__);                                                \
    } while (0)

/* Sets result 0, for an expansion to return. */
cr_status cr_yield(cr_expansion *e, cr_value *result);

/* Adds a node before the one that is being expanded, and returns its first output. Sizes and axes for which the
 * operator has an operand must be given as inputs, and not as attributes. */
cr_value *cr_emit(cr_expansion *e, const cr_op *op, cr_value *const *inputs, int count);
#define CR_EMIT(e, op, ...)                                                                                            \
    cr_emit(e, &cr_op_##op, (cr_value *const[]){__VA_ARGS__},                                                          \
            (int)(sizeof((cr_value *const[]){__VA_ARGS__}) / sizeof(cr_value *)))
#define CR_INTS(e, ...)                                                                                                \
    cr_value_new_ints((e)->graph, (const int64_t[]){__VA_ARGS__},                                                      \
                      sizeof((const int64_t[]){__VA_ARGS__}) / sizeof(int64_t))
/* A list attribute of the expanded node, as a constant. */
cr_value *cr_attribute_ints(cr_expansion *e, const char *name);

/* Each sets an attribute of the node that makes `value`, and returns the value. */
cr_value *cr_with_int(cr_expansion *e, cr_value *value, const char *name, int64_t number);
cr_value *cr_with_ints(cr_expansion *e, cr_value *value, const char *name, const int64_t *items, int64_t count);
cr_value *cr_with_real(cr_expansion *e, cr_value *value, const char *name, double number);
cr_value *cr_with_text(cr_expansion *e, cr_value *value, const char *name, const char *text);
/* The node gets all the attributes of the expanded one. Those that are set afterwards hide them. */
cr_value *cr_with_own_attributes(cr_expansion *e, cr_value *value);

cr_value *cr_emit_scale(cr_expansion *e, cr_value *x, double factor, double bias);
cr_value *cr_emit_clip(cr_expansion *e, cr_value *x, double low, double high);
cr_value *cr_emit_cast(cr_expansion *e, cr_value *x, cr_dtype dtype);
cr_value *cr_emit_filled(cr_expansion *e, cr_value *like, double number);
cr_value *cr_emit_transpose(cr_expansion *e, cr_value *x, cr_perm perm);
cr_value *cr_emit_flatten(cr_expansion *e, cr_value *x, int64_t start_axis, int64_t stop_axis);
/* x[..., index, ...], without that axis. */
cr_value *cr_emit_item(cr_expansion *e, cr_value *x, int64_t axis, int64_t index);
/* NULL axes are all. */
cr_value *cr_emit_reduction(cr_expansion *e, const cr_op *op, cr_value *x, cr_value *axes, bool keepdim);

#endif
