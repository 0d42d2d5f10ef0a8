/* Finds what in an operator of the file we would otherwise pass over in silence. Each function gives the reason to
 * refuse it, in the loader's temporary memory, or NULL. */
#ifndef CR_LOAD_OBJECTIONS_H
#define CR_LOAD_OBJECTIONS_H

#include "load/builder.h"

/* What a row of a loader's table adds to its operator's `honours` and `ignores`. */
typedef struct {
    const char *honours, *ignores;
} cr_known_names;

/* `name` is the one by which the operator's record knows the attribute. */
const char *cr_object_to_attribute(cr_loader *loader, const cr_attribute *attribute, const char *name, const cr_op *op,
                                   cr_known_names more);
/* For a bound node: an element type that it is asked to make, or the declared type or rank of an input. */
const char *cr_object_to_types(cr_loader *loader, const cr_node *node);

#endif
