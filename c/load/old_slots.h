/* An operator as a protobuf program has it: with operands in named slots, in no order. */
#ifndef CR_LOAD_OLD_SLOTS_H
#define CR_LOAD_OLD_SLOTS_H

#include "load/builder.h"

/* An attribute that is given as variables counts as an input slot of its name. */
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
    bool uses_onednn;
} cr_old_operator;

/* The slot whose name is these `length` bytes, if it has any variables, else NULL. */
static inline const cr_slot *cr_slot_find_bytes(const cr_slot *slots, const char *name, size_t length)
{
    for (const cr_slot *slot = slots; slot; slot = slot->next)
        if (strncmp(slot->name, name, length) == 0 && slot->name[length] == '\0' && slot->count > 0)
            return slot;
    return NULL;
}

static inline const cr_slot *cr_slot_find(const cr_slot *slots, const char *name)
{
    return cr_slot_find_bytes(slots, name, strlen(name));
}

#endif
