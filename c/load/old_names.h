/* The table that translates the operators of protobuf programs. tests/load/tables_test.c checks every row. */
#ifndef CR_LOAD_OLD_NAMES_H
#define CR_LOAD_OLD_NAMES_H

#include "load/old_adjustments.h"

/* Gives an attribute a new name, or if there is no `old_name`, a value. */
typedef struct {
    const char *name, *old_name;
    int64_t value;
    bool if_absent;
    int64_t until; /* if not 0, it is only for programs that were written before this version of Paddle */
} cr_attribute_edit;

typedef struct {
    const char *old_name;
    const cr_op *op; /* NULL if the operator is not supported */
    /* A word for each operand of `op`, in order, that says which of the old operator's slots it comes from:
     *
     *     X            the slot's one tensor
     *     X*           all of its tensors, for an operand that is a list, or for the last few operands
     *     Sizes+       all of its tensors, each of one number, joined into one tensor
     *     Shape|Sizes+ the first of these that the file has
     *     -            none
     *
     * An operand whose slot the file lacks is absent, and so is one past the last word. */
    const char *inputs;
    const char *outputs;            /* the same; "Out" if NULL */
    const cr_attribute_edit *edits; /* optional, and ends with an empty one */
    cr_adjustment *adjust;          /* optional */
    /* As in an operator's record: more attributes, by their names after the edits, and input slots. */
    const char *honours, *ignores;
} cr_translation;

cr_translation cr_find_translation(const char *type);
/* NULL past the last row. */
const cr_translation *cr_translation_at(size_t index);

/* One slot that a word names. */
typedef struct {
    const char *name;
    size_t length;
    enum { CR_ONE_TENSOR, CR_TENSOR_LIST, CR_SIZE_LIST } form;
    bool has_alternative; /* the next one is of the same word */
} cr_slot_choice;

/* Reads on through a row's `inputs` or `outputs`. False at the end. */
bool cr_read_slot_choice(const char **text, cr_slot_choice *choice);

#endif
