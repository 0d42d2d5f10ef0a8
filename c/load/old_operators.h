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

#endif
