#include "base/cgroup.h"
#include "base/pool.h"
#include "base/system.h"
#include "support/program.h"

#include <limits.h>
#include <stdatomic.h>
#include <sys/stat.h>
#include <unistd.h>

typedef struct {
    int done[100];
    atomic_int inside[CR_MAX_THREADS];
    atomic_bool clashed;
} tally;

static void count_task(void *context, int64_t index, int thread)
{
    tally *t = context;
    if (atomic_fetch_add(&t->inside[thread], 1) != 0)
        t->clashed = true;
    t->done[index]++;
    atomic_fetch_sub(&t->inside[thread], 1);
}

/* Returns non-NULL on a fault, since only the main thread may fail a test. */
static void *run_many_jobs(void *fault)
{
    for (int round = 0; round < 300; round++) {
        cr_team *team = cr_team_borrow(1 + round % 5);
        bool sound = cr_team_size(team) <= 1 + round % 5;
        for (int count = 0; count < 100; count += 7) {
            tally t = {0};
            cr_team_adjust(team);
            cr_team_run(team, count, count_task, &t);
            for (int i = 0; i < 100; i++)
                sound &= t.done[i] == (i < count) && !t.clashed;
        }
        cr_team_return(team);
        if (!sound)
            return fault;
    }
    return NULL;
}

TEST(every_task_runs_once_whoever_else_is_calling)
{
    pthread_t callers[3];
    cr_pool_retain();
    assert_null(run_many_jobs(callers));
    for (int i = 0; i < 3; i++)
        assert_int_equal(pthread_create(&callers[i], NULL, run_many_jobs, callers), 0);
    for (int i = 0; i < 3; i++) {
        void *fault;
        pthread_join(callers[i], &fault);
        assert_null(fault);
    }
    cr_pool_release();
}

TEST(a_team_gives_way_to_other_callers)
{
    int cores = CR_MAX(cr_usable_cores(), 2);
    cr_pool_retain();
    cr_team *team = cr_team_borrow(cores), *other = cr_team_borrow(cores);
    assert_null(other);
    cr_team_adjust(team);
    assert_int_equal(cr_team_size(team), cores - 1);
    cr_team_return(other);
    cr_team_adjust(team);
    assert_int_equal(cr_team_size(team), cores);
    cr_team_return(team);
    cr_pool_release();
}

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

RUN_TESTS(T(every_task_runs_once_whoever_else_is_calling), T(a_team_gives_way_to_other_callers),
          T(the_tightest_cgroup_quota_wins))
