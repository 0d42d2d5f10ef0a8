#include "plugin/registry.h"

#include <stdatomic.h>
#include <stdlib.h>

static const cr_registration *_Atomic newest_registration;

/* Copies the text to `*room`, and moves that on. Accepts NULL. */
static const char *keep_text(char **room, const char *text)
{
    if (!text)
        return NULL;
    const size_t size = strlen(text) + 1;
    const char *kept = memcpy(*room, text, size);
    *room += size;
    return kept;
}

cr_status cr_register(const cr_registration *entry, cr_error *err)
{
    size_t size = sizeof *entry + strlen(entry->name) + 1;
    for (int group = 0; group < CR_ARGUMENT_GROUPS; group++)
        size += entry->names[group] ? strlen(entry->names[group]) + 1 : 0;
    cr_registration *copy = malloc(size);
    if (!copy)
        return CR_FAIL(err, CORACLE_OUT_OF_MEMORY, "the system refused memory to register \"%s\"", entry->name);
    *copy = *entry;
    char *room = (char *)(copy + 1);
    copy->name = keep_text(&room, entry->name);
    for (int group = 0; group < CR_ARGUMENT_GROUPS; group++)
        copy->names[group] = keep_text(&room, entry->names[group]);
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
    for (const cr_registration *entry = cr_latest_registration(); entry; entry = entry->earlier) {
        const bool takes_type = dtype == UNDEFINED || entry->dtype == UNDEFINED || entry->dtype == dtype;
        if ((int)entry->what == what && takes_type && cr_equal(entry->name, name))
            return entry;
    }
    return NULL;
}
