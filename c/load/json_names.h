/* The operators of JSON programs that are one of ours under another name. */
#ifndef CR_LOAD_JSON_NAMES_H
#define CR_LOAD_JSON_NAMES_H

#include "load/objections.h"

typedef struct {
    const char *name; /* without its dialect, or the _ of its in-place form */
    const cr_op *op;  /* NULL if the operator is not supported */
    int overwrites;   /* the operand that its in-place form changes */
    cr_known_names more;
    /* Optional. It runs once the node has its inputs and attributes. */
    void (*adjust)(cr_loader *loader, cr_node *node);
} cr_json_operator;

/* An operator that has a record of its name needs no row. */
cr_json_operator cr_find_json_operator(const char *name);

#endif
