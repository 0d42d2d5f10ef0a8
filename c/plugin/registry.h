/* What users have registered for operators' names. Any thread may add and look up. Entries are never changed or freed,
 * so a model can keep pointers to them; a later one hides an earlier. */
#ifndef CR_PLUGIN_REGISTRY_H
#define CR_PLUGIN_REGISTRY_H

#include "base/error.h"
#include "pd_kernel.h"

enum { CR_MAX_KERNEL_ARGUMENTS = 64 };

typedef enum { CR_INPUTS, CR_ATTRIBUTES, CR_OUTPUTS, CR_ARGUMENT_GROUPS } cr_argument_group;

typedef struct cr_registration {
    enum { CR_KERNEL, CR_SHAPE_FUNCTION, CR_ARGUMENT_ORDER } what;
    const char *name;
    PD_DataType dtype; /* UNDEFINED for any */
    int counts[CR_ARGUMENT_GROUPS];
    uint8_t kinds[CR_ARGUMENT_GROUPS][CR_MAX_KERNEL_ARGUMENTS]; /* PD_KernelArgumentType */
    const char *names[CR_ARGUMENT_GROUPS];                      /* between commas, or NULL */
    void (*kernel)(PD_KernelContext *);
    void (*infer)(PD_InferMetaContext *);
    uintptr_t data;   /* for a kernel that serves several names */
    const char *flaw; /* why it cannot be used, or NULL; Paddle's functions have no way to refuse it */
    const struct cr_registration *earlier;
} cr_registration;

/* Copies the entry and its names. */
cr_status cr_register(const cr_registration *entry, cr_error *err);
/* The newest entry, or NULL. */
const cr_registration *cr_latest_registration(void);
/* The newest entry of this kind and name that suits the type. UNDEFINED suits all. */
const cr_registration *cr_find_registration(int what, const char *name, PD_DataType dtype);

#endif
