/* Translates the operators of protobuf programs to Paddle 3's names, operand order and attributes. */
#ifndef CR_LOAD_OLD_OPERATORS_H
#define CR_LOAD_OLD_OPERATORS_H

#include "load/old_slots.h"

cr_status cr_translate_operator(cr_loader *loader, const cr_old_operator *old);

#endif
