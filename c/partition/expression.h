/* An expression is a group of elementwise operators with one result, so that no value inside it need exist whole.
 * The CPU runs it strip by strip, and OpenCL makes one kernel of it. */
#ifndef CR_PARTITION_EXPRESSION_H
#define CR_PARTITION_EXPRESSION_H

#include "ops/math/elementwise.h"
#include "partition/program.h"

enum { CR_EXPRESSION_INPUTS = 12, CR_EXPRESSION_OPERATIONS = 48 };

/* Operands count the expression's inputs from 0, and its steps' results from CR_EXPRESSION_INPUTS. */
typedef struct {
    int input_count, step_count;
    int32_t inputs[CR_EXPRESSION_INPUTS], output; /* the program's arguments */
    struct {
        cr_element_rule rule;
        int operands[3];
    } steps[CR_EXPRESSION_OPERATIONS];
} cr_expression;

/* Whether the node can be part of one: its values are float32 or bool, except that a cast may read any type. */
bool cr_expression_rule(const cr_node *node, cr_element_rule *rule);

/* For each of the nodes, which are in order, the index of the one that ends its expression, or -1. */
int *cr_group_expressions(cr_compilation *compilation, cr_node *const *nodes, int count);

/* The expression that ends with this operation. */
void cr_expression_of(const cr_program *program, int last, cr_expression *expression);

#endif
