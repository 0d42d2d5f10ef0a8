/* What the functions of pd_kernel.h share. */
#ifndef CR_API_PLUGIN_PLUGIN_H
#define CR_API_PLUGIN_PLUGIN_H

#include "plugin/custom.h"

#include <stdlib.h>

/* Reports, and returns, whether a call can go ahead. */
static inline bool cr_pd_check(PD_Status *status, bool valid)
{
    if (status)
        *status = valid ? C_SUCCESS : C_FAILED;
    return valid;
}

/* A list for the plug-in to delete. It is empty, and its data NULL, if the system refuses. */
static inline PD_List cr_pd_list(size_t count, size_t item_size)
{
    void *data = calloc(count + 1, item_size);
    return (PD_List){data ? count : 0, data};
}

#endif
