#include "plugin/registry.h"

#include <stdatomic.h>
#include <stdlib.h>

static const cr_registration *_Atomic newest_registration;

cr_status cr_register(const cr_registration *entry, cr_error *err)
{
    size_t size = sizeof *entry + strlen(entry->name) + 1;
    for (int group = 0; group < CR_ARGUMENT_GROUPS; group++)
        size += entry->names[group] ? strlen(entry->names[group]) + 1 : 0;
    cr_registration *copy = malloc(size);
    if (!copy)
        return CR_FAIL(err, CORACLE_OUT_OF_MEMORY, "the system refused memory to register \"%s\"", entry->name);
    *copy = *entry;
    char *text = (char *)(copy + 1);
    for (int i = 0; i <= CR_ARGUMENT_GROUPS; i++) {
        const char **field = i < CR_ARGUMENT_GROUPS ? &copy->names[i] : &copy->name;
        if (*field) {
            const size_t length = strlen(*field) + 1;
            *field = memcpy(text, *field, length);
            text += length;
        }
    }
    copy->earlier = cr_latest_registration();
    while (!atomic_compare_exchange_weak(&newest_registration, &copy->earlier, copy))
        continue;
    return CORACLE_OK;
}

const cr_registration *cr_latest_registration(void)
{
    return atomic_load(&newest_registration);
}

const cr_registration *cr_find_registration(int what, const char *name, PD_DataType dtype)
{
    const cr_registration *entry = cr_latest_registration();
    while (entry && !((int)entry->what == what && cr_equal(entry->name, name) &&
                      (dtype == UNDEFINED || entry->dtype == UNDEFINED || entry->dtype == dtype)))
        entry = entry->earlier;
    return entry;
}
