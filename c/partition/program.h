/* A program: a subgraph that one back end runs as a whole.
 *
 * Its nodes stay in the graph, where their shape rules are applied like any others. They are not run one by one: the
 * program is launched in the place of the last, and values that never leave it get no memory from the plan. */
#ifndef CR_PARTITION_PROGRAM_H
#define CR_PARTITION_PROGRAM_H

#include "coracle_backend.h"
#include "ops/op.h"

/* A back end, and the device that it has opened for one model. */
typedef struct cr_target {
    coracle_backend backend;
    coracle_device device;
    /* Optional: gives a session the device with a context of its own. Memory is common to all of them. */
    cr_status (*open_for_session)(const struct cr_target *target, coracle_device *own, cr_error *err);
    bool reduced;           /* the model's precision, where the back end has a choice */
    bool built_in;          /* it knows the engine's own operators, and so sees the graph after the passes */
    bool takes_expressions; /* it is the CPU, and each of its programs is one elementwise expression */
} cr_target;

/* NULL for the host. */
static inline const coracle_device *cr_target_device(const cr_target *target)
{
    return target->device.allocate ? &target->device : NULL;
}

typedef enum { CR_INPUT, CR_OUTPUT, CR_INTERNAL, CR_CONSTANT, CR_SHAPE_ONLY } cr_role;

typedef struct {
    const char *name;
    cr_role role;
    cr_dtype dtype;          /* unknown for any */
    cr_shape shape;          /* its rank or a dimension may be -1, for any */
    int first_use, last_use; /* operations */
    int reads;               /* by the program */
    cr_value *value;
    coracle_buffer constant; /* shared by all sessions */
    bool stays_on_host;      /* the back end has its own copy of that */
} cr_argument;

struct cr_program {
    coracle_program shown; /* first, so that a built-in back end can get from it to the rest */
    const cr_target *target;
    cr_node **nodes;        /* by operation */
    int *expression_starts; /* by operation: where the expression that it ends begins, or -1 */
    cr_argument *arguments;
    const cr_node *last;
    void *compiled;
    bool is_compiled;
    cr_program *next;
};

/* What becomes of a graph. */
typedef struct {
    cr_graph *graph;
    cr_program *programs;
    int *data_uses; /* by value id: its readers, less those that need only its shape */
    int *numbers;   /* by value id: scratch for numbering some values from 1, which its user sets back to 0 */
} cr_compilation;

/* Whether the node's input gives sizes or a parameter, and so is read on the host and is no argument. */
bool cr_is_host_operand(const cr_node *node, int index);

/* Makes a program of the nodes, which are in the graph's order, and marks them as its own. */
void cr_program_add(cr_compilation *compilation, const cr_target *target, cr_node **nodes, int count);
/* Compiles, and sends the constants to the device. */
cr_status cr_program_compile(cr_program *program, cr_error *err);
void cr_program_discard(cr_program *program);

#endif
