#include "base/cgroup.h"

#include "base/common.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>

enum { CGROUP_PATH_SIZE = 1024 };

/* Reads up to two numbers from a file's first line. What is missing or is not a number, such as "max", gives 0. */
static void read_numbers(const char *folder, const char *name, long long numbers[2])
{
    char path[CGROUP_PATH_SIZE + 32], line[64], *rest;
    numbers[0] = numbers[1] = 0;
    snprintf(path, sizeof path, "%s/%s", folder, name);
    FILE *file = fopen(path, "r");
    if (!file)
        return;
    if (fgets(line, sizeof line, file)) {
        numbers[0] = strtoll(line, &rest, 10);
        numbers[1] = strtoll(rest, NULL, 10);
    }
    fclose(file);
}

static int group_cores(const char *folder, bool unified)
{
    long long quota[2], period[2];
    read_numbers(folder, unified ? "cpu.max" : "cpu.cfs_quota_us", quota);
    if (!unified) {
        read_numbers(folder, "cpu.cfs_period_us", period);
        quota[1] = period[0];
    }
    return quota[0] > 0 && quota[1] > 0 ? (int)cr_clamp(quota[0] / quota[1], 1, INT_MAX) : INT_MAX;
}

static int hierarchy_cores(const char *mount, const char *group, bool unified)
{
    char folder[CGROUP_PATH_SIZE];
    const char *controller = unified ? "" : "/cpu";
    if (snprintf(folder, sizeof folder, "%s%s%s", mount, controller, group) >= (int)sizeof folder)
        return INT_MAX;
    int least = INT_MAX;
    for (char *root_end = folder + strlen(mount) + strlen(controller);;) {
        int cores = group_cores(folder, unified);
        least = CR_MIN(least, cores);
        char *slash = strrchr(root_end, '/');
        if (!slash)
            return least;
        *slash = '\0';
    }
}

static bool lists_cpu_controller(const char *list)
{
    for (const char *name = list; (name = strstr(name, "cpu")); name += 3)
        if ((name == list || name[-1] == ',') && (name[3] == ',' || name[3] == '\0'))
            return true;
    return false;
}

int cr_cgroup_cores(const char *membership, const char *mount)
{
    FILE *file = fopen(membership, "r");
    if (!file)
        return INT_MAX;
    int least = INT_MAX;
    for (char line[CGROUP_PATH_SIZE]; fgets(line, sizeof line, file);) { /* number:controllers:group */
        line[strcspn(line, "\n")] = '\0';
        char *controllers = strchr(line, ':'), *group = controllers ? strchr(++controllers, ':') : NULL;
        if (!group)
            continue;
        *group++ = '\0';
        bool unified = *controllers == '\0';
        if (unified || lists_cpu_controller(controllers)) {
            int cores = hierarchy_cores(mount, group, unified);
            least = CR_MIN(least, cores);
        }
    }
    fclose(file);
    return least;
}
