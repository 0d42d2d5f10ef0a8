/* Translates the operators of protobuf programs to Paddle 3's names, operand order and attributes. */
#ifndef CR_LOAD_OLD_OPERATORS_H
#define CR_LOAD_OLD_OPERATORS_H

#include "load/builder.h"

/* A named operand. An attribute that is given as variables counts as an input slot of its name. */
typedef struct cr_slot {
    const char *name;
    cr_variable **variables;
    int count;
    struct cr_slot *next;
} cr_slot;

typedef struct {
    const char *type;
    cr_slot *inputs, *outputs;
    cr_attributes attributes;
} cr_old_operator;

/* The slot if it has any variables, else NULL. */
const cr_slot *cr_slot_find(const cr_slot *slots, const char *name);
cr_status cr_translate_operator(cr_loader *loader, const cr_old_operator *old);

/* Runs once the node has its inputs and attributes. It may add nodes before it, or finish it and leave another. */
typedef cr_status cr_adjustment(cr_loader *loader, const cr_old_operator *old, cr_node **node);

typedef struct {
    const char *old_name;
    const cr_op *op;
    /* Slots in the order of the new operands; "X" and "Out" if not given. "A|B" is the first that is there. After a
     * name, * splices in a list, and + joins a list of sizes into one tensor. */
    const char *inputs, *outputs;
    const char *edits; /* "old>new" renames an attribute, and "name=1" sets one */
    cr_adjustment *adjust;
} cr_translation;

/* Its `op` is NULL if the operator is not supported. */
cr_translation cr_find_translation(const char *type);

#endif
