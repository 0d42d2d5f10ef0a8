/* An expression is a group of elementwise operators with one result, so that no value inside it need exist whole.
 * The CPU runs it as an elementwise program, and OpenCL makes one kernel of it. */
#ifndef CR_PARTITION_EXPRESSION_H
#define CR_PARTITION_EXPRESSION_H

#include "ops/math/elementwise.h"
#include "partition/program.h"

enum { CR_EXPRESSION_INPUTS = 12, CR_EXPRESSION_OPERATIONS = 48 };

/* An operand below CR_EXPRESSION_INPUTS is that input. From there on, they count the operations' results. */
typedef struct {
    cr_element_rule rule;
    int operands[3]; /* x, y and z; those that the rule does not take repeat x */
} cr_expression_operation;

typedef struct cr_expression {
    int input_count, operation_count;
    int32_t inputs[CR_EXPRESSION_INPUTS], output; /* the program's arguments */
    cr_expression_operation operations[CR_EXPRESSION_OPERATIONS];
} cr_expression;

/* Whether the node can be part of one: its values are float32 or bool, except that a cast may read any type. */
bool cr_expression_rule(const cr_node *node, cr_element_rule *rule);

/* For each of the nodes, which are in order, the index of its expression's root, the node that ends it, or -1. */
int *cr_group_expressions(cr_compilation *compilation, cr_node *const *nodes, int count);

/* The expression that ends with this operation. */
void cr_expression_of(const cr_program *program, int last, cr_expression *expression);

#endif
