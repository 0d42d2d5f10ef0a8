/* Paddle 1.x took a variable's type from the Python layer that made it, and never held the operator to it. So a file
 * may declare float32 for the indices that an operator gives, and for whatever is then made of them. Paddle 3
 * declares the wrong types for a few operators too. */
#ifndef CR_LOAD_DECLARED_TYPES_H
#define CR_LOAD_DECLARED_TYPES_H

#include "load/load.h"

/* Gives such values the type that they will have in a run. */
void cr_correct_declared_types(cr_loader *loader);

#endif
