/* Matches an operator of the file to the arguments of a kernel that a user has registered for it. */
#ifndef CR_LOAD_KERNEL_BINDING_H
#define CR_LOAD_KERNEL_BINDING_H

#include "load/builder.h"

/* One of an operator's inputs or outputs: `count` of the node's. */
typedef struct {
    const char *name; /* NULL if the file gives them in order */
    int first, count;
    bool list, optional;
} cr_port_group;

typedef struct {
    cr_port_group *groups;
    int count;
} cr_port_groups;

bool cr_has_kernel(const char *name);
/* Finishes a node that has its inputs, attributes and outputs, and is no operator of ours. */
cr_status cr_finish_custom_node(cr_loader *loader, cr_node *node, const char *name, cr_port_groups inputs,
                                cr_port_groups outputs);
/* Makes a bound node call the kernel for its operator and type, if there is one. One that does not fit is passed over,
 * with a warning on stderr. */
void cr_replace_builtin(cr_loader *loader, cr_node *node);

#endif
