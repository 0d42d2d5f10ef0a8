#include "backends/backends.h"

#include "base/options.h"
#include "base/system.h"

#include <stdatomic.h>

typedef struct added_backend {
    coracle_backend backend;
    char name[32];
    const struct added_backend *earlier;
} added_backend;

static const added_backend *_Atomic newest_backend;

static bool is_opencl(const char *name)
{
    return strncmp(name, "opencl", 6) == 0 && (name[6] == '\0' || name[6] == ':');
}

coracle_status coracle_backend_register(const coracle_backend *backend, coracle_error *error)
{
    added_backend added = {0};
    CR_TRY(CR_READ_OPTIONS(coracle_backend, &added.backend, backend, error));
    const char *name = added.backend.name;
    if (!name || !added.backend.refuse || !added.backend.compile || !added.backend.run)
        return CR_FAIL(error, CORACLE_INVALID_ARGUMENT, "a back end needs a name, refuse, compile and run");
    const size_t length = strspn(name, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_");
    if (length == 0 || name[length] || length >= sizeof added.name || cr_equal(name, "cpu") || is_opencl(name))
        return CR_FAIL(error, CORACLE_INVALID_ARGUMENT, "\"%s\" is taken, or is not up to 31 letters, digits and _",
                       name);
    added_backend *copy = malloc(sizeof *copy);
    if (!copy)
        return CR_FAIL(error, CORACLE_OUT_OF_MEMORY, "the system refused memory for a back end");
    *copy = added;
    copy->backend.name = memcpy(copy->name, name, length);
    while (!atomic_compare_exchange_weak(&newest_backend, &copy->earlier, copy))
        continue;
    return CORACLE_OK;
}

/* A back end that was built with a newer header writes a larger struct than ours, so it is given room for any. */
static cr_status open_device(const coracle_backend *backend, coracle_device *device, cr_error *err)
{
    struct {
        coracle_device known;
        unsigned char unknown[CR_MAX_STRUCT_SIZE - sizeof(coracle_device)];
    } room = {.known = *device};
    CR_TRY(backend->open(&room.known, err));
    const cr_status status = cr_refuse_unknown_fields("coracle_device", sizeof *device, &room, sizeof room, err);
    if (status != CORACLE_OK) {
        coracle_device_release(&room.known);
        return status;
    }
    *device = room.known;
    device->struct_size = sizeof *device;
    return CORACLE_OK;
}

/* Release 0.1 let a program register a back end as "auto", so such a one keeps the name. */
bool cr_backend_is_automatic(const char *name)
{
    for (const added_backend *added = atomic_load(&newest_backend); added; added = added->earlier)
        if (cr_equal(added->name, "auto"))
            return false;
    return name && cr_equal(name, "auto");
}

cr_status cr_target_open(const char *name, cr_target *target, cr_error *err)
{
    *target = (cr_target){.device = {sizeof target->device, .kind = CORACLE_DEVICE_CPU}};
    if (!name || !*name || cr_equal(name, "cpu"))
        return CORACLE_OK;
    if (is_opencl(name)) {
        char *end = NULL;
        const long index = name[6] ? strtol(name + 7, &end, 10) : -1;
        if (!end || (!*end && end > name + 7 && index >= 0))
            return cr_opencl_open((int)CR_MIN(index, 1 << 20), target, err);
    }
    char known[400] = "cpu, auto, opencl, opencl:N";
    for (const added_backend *added = atomic_load(&newest_backend); added; added = added->earlier) {
        if (cr_equal(added->name, name)) {
            target->backend = added->backend;
            return added->backend.open ? open_device(&added->backend, &target->device, err) : CORACLE_OK;
        }
        cr_append(known, sizeof known, ", %s", added->name);
    }
    return CR_FAIL(err, CORACLE_INVALID_ARGUMENT, "there is no back end \"%s\"; there are %s", name, known);
}

bool coracle_device_describe(size_t index, coracle_device_info *info)
{
    if (!info)
        return false;
    *info = (coracle_device_info){.backend = "cpu"};
    snprintf(info->description, sizeof info->description, "%d cores with %s", cr_usable_cores(),
             cr_kernels_available(0)->name);
    for (int device = 0; index > 0 && cr_opencl_describe(device, info); device++)
        index--;
    for (const added_backend *added = atomic_load(&newest_backend); index > 0 && added;
         added = added->earlier, index--) {
        *info = (coracle_device_info){.description = "registered by the program"};
        memcpy(info->backend, added->name, sizeof added->name);
    }
    return index == 0;
}
