/* The back ends by name. */
#ifndef CR_BACKENDS_BACKENDS_H
#define CR_BACKENDS_BACKENDS_H

#include "partition/program.h"

/* Opens the named one's device. For the CPU it leaves `target` without a name. Close it with coracle_device_release. */
cr_status cr_target_open(const char *name, cr_target *target, cr_error *err);

/* Whether the name is "auto", and no program has registered a back end under that. */
bool cr_backend_is_automatic(const char *name);

/* opencl/device.c. An index of -1 is the first GPU, or else the first device. */
cr_status cr_opencl_open(int index, cr_target *target, cr_error *err);
bool cr_opencl_describe(int index, coracle_device_info *info);

#endif
