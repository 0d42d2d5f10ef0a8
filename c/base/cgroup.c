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

/* One group's own limit, or INT64_MAX. */
typedef int64_t limit_reader(const char *folder, bool unified);

static int64_t group_cores(const char *folder, bool unified)
{
    long long quota[2], period[2];
    read_numbers(folder, unified ? "cpu.max" : "cpu.cfs_quota_us", quota);
    if (!unified) {
        read_numbers(folder, "cpu.cfs_period_us", period);
        quota[1] = period[0];
    }
    return quota[0] > 0 && quota[1] > 0 ? CR_MAX(quota[0] / quota[1], 1) : INT64_MAX;
}

static int64_t group_memory(const char *folder, bool unified)
{
    long long limit[2];
    read_numbers(folder, unified ? "memory.max" : "memory.limit_in_bytes", limit);
    return limit[0] > 0 ? limit[0] : INT64_MAX;
}

/* The least limit from the group in `folder` up to the root, whose path is its first `root_length` bytes. */
static int64_t least_of_ancestors(char *folder, size_t root_length, bool unified, limit_reader *read_limit)
{
    for (int64_t least = INT64_MAX;;) {
        const int64_t limit = read_limit(folder, unified);
        least = CR_MIN(least, limit);
        char *slash = strrchr(folder + root_length, '/');
        if (!slash)
            return least;
        *slash = '\0';
    }
}

static bool lists_controller(const char *list, const char *controller)
{
    const size_t length = strlen(controller);
    for (const char *name = list; (name = strstr(name, controller)); name += length)
        if ((name == list || name[-1] == ',') && (name[length] == ',' || name[length] == '\0'))
            return true;
    return false;
}

static int64_t tightest_limit(const char *membership, const char *mount, const char *controller,
                              limit_reader *read_limit)
{
    FILE *file = fopen(membership, "r");
    if (!file)
        return INT64_MAX;
    int64_t least = INT64_MAX;
    for (char line[CGROUP_PATH_SIZE]; fgets(line, sizeof line, file);) { /* number:controllers:group */
        line[strcspn(line, "\n")] = '\0';
        char *controllers = strchr(line, ':'), *group = controllers ? strchr(++controllers, ':') : NULL;
        if (!group)
            continue;
        *group++ = '\0';
        const bool unified = *controllers == '\0';
        char folder[CGROUP_PATH_SIZE];
        if ((unified || lists_controller(controllers, controller)) &&
            snprintf(folder, sizeof folder, "%s%s%s%s", mount, unified ? "" : "/", unified ? "" : controller, group) <
                (int)sizeof folder) {
            const int64_t limit = least_of_ancestors(folder, strlen(folder) - strlen(group), unified, read_limit);
            least = CR_MIN(least, limit);
        }
    }
    fclose(file);
    return least;
}

int cr_cgroup_cores(const char *membership, const char *mount)
{
    return (int)cr_clamp(tightest_limit(membership, mount, "cpu", group_cores), 1, INT_MAX);
}

int64_t cr_cgroup_memory(const char *membership, const char *mount)
{
    return tightest_limit(membership, mount, "memory", group_memory);
}
