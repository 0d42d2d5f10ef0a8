/* What the passes and compilers need to know about operators that work element by element. */
#ifndef CR_OPS_MATH_ELEMENTWISE_H
#define CR_OPS_MATH_ELEMENTWISE_H

#include "ops/op.h"

/* Whether the node is one of the kernels' activations, with all of its parameters constant. */
bool cr_node_activation(const cr_node *node, cr_activation *activation);

/* An operator on reals, with bools as 0 and 1. */
typedef struct {
    int arity;          /* with three, it selects */
    const char *source; /* an expression in C of the operands x, y and z, and the parameters a and b */
    double a, b;
    double (*unary)(double x, double a, double b);
    double (*binary)(double x, double y);
    /* The kernels that can do it, where there are any. */
    cr_activation activation;
    bool has_arithmetic;
    cr_arithmetic arithmetic;
} cr_element_rule;

/* Each is false for a node of another kind, or with a parameter that is not constant. */
bool cr_unary_element_rule(const cr_node *node, cr_element_rule *rule);
bool cr_binary_element_rule(const cr_node *node, cr_element_rule *rule);

/* Describes output 0 as the broadcast of all inputs. */
cr_status cr_infer_broadcast(cr_call *call, cr_dtype dtype);
/* Views 0 to count - 1 are those inputs, and the next is the output. */
cr_walk cr_broadcast_walk(const cr_call *call, int count);

#endif
