/* The one in-memory form of a model. Every value is written once; operators carry Paddle 3's names.
 * All of it lives in the graph's arena, so building it cannot fail except by that arena's jump. */
#ifndef CR_GRAPH_GRAPH_H
#define CR_GRAPH_GRAPH_H

#include "base/arena.h"
#include "graph/attributes.h"
#include "graph/constant.h"

enum { CR_MAX_NESTING = 32 };

typedef struct cr_op cr_op;
typedef struct cr_node cr_node;
typedef struct cr_block cr_block;
typedef struct cr_program cr_program;

typedef struct cr_value {
    int id;
    const char *name; /* may be NULL */
    /* As the file declares them: the type may be unknown, and the rank or a dimension -1. */
    cr_dtype dtype;
    cr_shape shape;
    cr_constant *constant;
    cr_node *producer; /* NULL for a constant or a block's argument */
    int uses;          /* as of the last cr_graph_count_uses, or more */
    bool internal;     /* to a compiled program, so that the plan gives it no memory */
    struct cr_value *replacement;
    struct cr_value *transposed; /* its latest transposed copy, so that readers can share one */
} cr_value;

struct cr_node {
    const cr_op *op;
    /* In Paddle's order, lists spliced in place. An absent optional input is NULL. */
    cr_value **inputs, **outputs;
    int input_count, output_count;
    cr_attributes attributes;
    cr_block *blocks[2];
    void *fused; /* what a pass recorded for an operator of our own */

    const char *written_name; /* with `position`, what messages call the node */
    int position;
    const cr_program *program; /* the compiled one that it is part of, or NULL; and then */
    const char *stays_because;
    const cr_op *reserved_op; /* its operator, while cr_reserve_for keeps it from the passes */

    cr_block *parent;
    cr_node *previous, *next;
};

struct cr_block {
    cr_value **arguments, **results;
    int argument_count, result_count;
    cr_node *first, *last;
};

typedef struct {
    cr_arena arena;
    cr_block main;
    cr_value **values;
    int value_count;
    cr_storage packed_weights;
    /* What loading may allocate in all, beyond the weights as they are stored. It is in proportion to the files, so
     * that a small one cannot ask for much. Constants are not given back to it, and so it bounds the time too. */
    cr_budget budget;
} cr_graph;

/* Visits the nodes that a block has on entry; the body may remove the current one or insert around it. */
#define CR_EACH_NODE(node, block)                                                                                      \
    for (cr_node *node = (block)->first, *node##_next; node && (node##_next = node->next, true); node = node##_next)

void cr_graph_free(cr_graph *graph);

/* A value of undeclared type and shape. */
cr_value *cr_value_new(cr_graph *graph);
/* A constant with uninitialised elements. The shape must be valid. */
cr_value *cr_value_new_constant(cr_graph *graph, cr_dtype dtype, const cr_shape *shape);
cr_value *cr_value_new_ints(cr_graph *graph, const int64_t *items, int64_t count);
cr_value *cr_value_new_real(cr_graph *graph, double number);
/* Follows replacements. Accepts NULL. */
cr_value *cr_value_current(cr_value *value);
/* Makes readers of `value` read `replacement`, from their next cr_node_refresh. */
void cr_value_replace(cr_value *value, cr_value *replacement);

/* A node in no block, with no operands. Messages name it after `origin`, if that is given. */
cr_node *cr_node_new(cr_graph *graph, const cr_op *op, const cr_node *origin);
void cr_node_add_input(cr_graph *graph, cr_node *node, cr_value *value);
/* With NULL it makes a new value. Returns the output. */
cr_value *cr_node_add_output(cr_graph *graph, cr_node *node, cr_value *value);
void cr_node_set_output(cr_node *node, int index, cr_value *value);
void cr_node_refresh(cr_node *node);

/* Inserts before `next`, or at the end if that is NULL. */
void cr_block_insert(cr_block *block, cr_node *node, cr_node *next);
void cr_node_remove(cr_node *node);

/* Applies all replacements and counts the readers of every value. A block's result counts as one. */
void cr_graph_count_uses(cr_graph *graph);

#endif
