/* The last steps for a node of the file, in either format. */
#ifndef CR_LOAD_FINISH_H
#define CR_LOAD_FINISH_H

#include "load/builder.h"

/* Fits the node to its operands and appends it, or the nodes that express it. So read its outputs before. */
cr_status cr_finish_node(cr_loader *loader, cr_node *node);
/* The same, and refuses the operator for `objection`, if there is one, unless a user's kernel takes the node over. */
cr_status cr_finish_node_despite(cr_loader *loader, cr_node *node, const char *objection);

#endif
