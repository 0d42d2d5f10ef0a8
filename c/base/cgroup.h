/* The CPU quota and memory limit of a Linux control group. */
#ifndef CR_BASE_CGROUP_H
#define CR_BASE_CGROUP_H

#include <stdint.h>

/* Whole cores allowed by the tightest quota of the process's group and its visible ancestors: at least 1, or INT_MAX
 * without a quota. `membership` is a file like /proc/self/cgroup and `mount` a folder like /sys/fs/cgroup. */
int cr_cgroup_cores(const char *membership, const char *mount);
/* The same for bytes of memory; INT64_MAX without a limit. */
int64_t cr_cgroup_memory(const char *membership, const char *mount);

#endif
