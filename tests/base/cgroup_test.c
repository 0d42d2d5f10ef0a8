#include "base/cgroup.h"
#include "support/program.h"

#include <limits.h>
#include <sys/stat.h>
#include <unistd.h>

static void write_text(const char *folder, const char *name, const char *contents)
{
    FILE *file = fopen(text("%s/%s", folder, name), "w");
    REQUIRE(file, "cannot write %s", name);
    fputs(contents, file);
    fclose(file);
}

TEST(the_tightest_cgroup_quota_wins)
{
    char root[] = "cgroup-XXXXXX", membership[64];
    assert_non_null(mkdtemp(root));
    snprintf(membership, sizeof membership, "%s/self", root);
    const char *const folders[] = {"pod/task", "pod", "cpu"};
    const char *const files[] = {
        "self", "pod/cpu.max", "pod/task/cpu.max", "cpu/cpu.cfs_quota_us", "cpu/cpu.cfs_period_us", "pod/memory.max"};
    for (int i = 2; i >= 0; i--)
        mkdir(text("%s/%s", root, folders[i]), 0700);
    write_text(root, "self", "0::/pod/task\n");
    write_text(root, "pod/task/cpu.max", "max 100000\n");
    assert_int_equal(cr_cgroup_cores(membership, root), INT_MAX);
    write_text(root, "pod/cpu.max", "350000 100000\n");
    assert_int_equal(cr_cgroup_cores(membership, root), 3);
    assert_int_equal(cr_cgroup_memory(membership, root), INT64_MAX);
    write_text(root, "pod/memory.max", "2147483648\n");
    assert_int_equal(cr_cgroup_memory(membership, root), (int64_t)2 << 30);
    write_text(root, "self", "5:cpuset:/pod\n4:cpu,cpuacct:/hidden/by/the/container\n");
    write_text(root, "cpu/cpu.cfs_quota_us", "50000\n");
    write_text(root, "cpu/cpu.cfs_period_us", "100000\n");
    assert_int_equal(cr_cgroup_cores(membership, root), 1);
    for (size_t i = 0; i < CR_COUNT(files) + CR_COUNT(folders); i++)
        remove(text("%s/%s", root, i < CR_COUNT(files) ? files[i] : folders[i - CR_COUNT(files)]));
    assert_int_equal(rmdir(root), 0);
}

RUN_TESTS(T(the_tightest_cgroup_quota_wins))
