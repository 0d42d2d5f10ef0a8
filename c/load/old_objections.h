/* What makes us refuse an operator of a protobuf program that has a row in old_names.c. */
#ifndef CR_LOAD_OLD_OBJECTIONS_H
#define CR_LOAD_OLD_OBJECTIONS_H

#include "load/old_names.h"

const char *cr_new_attribute_name(const cr_translation *row, const char *name);
/* The reason, in the loader's temporary memory, or NULL. */
const char *cr_object_to_old_operator(cr_loader *loader, const cr_old_operator *old, const cr_translation *row);

#endif
