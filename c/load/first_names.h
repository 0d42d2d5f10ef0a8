/* A kernel may be registered for any operator. For one that release 0.1 had, it replaces the built-in kernel, and keeps
 * the shape rule. For any other it is the whole operator, as it was before that became built in. */
#ifndef CR_LOAD_FIRST_NAMES_H
#define CR_LOAD_FIRST_NAMES_H

#include "base/common.h"

bool cr_was_first_json_name(const char *name);
bool cr_was_first_protobuf_name(const char *name);

#endif
