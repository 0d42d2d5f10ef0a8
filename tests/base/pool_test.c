/* The pool's sharing is tested by counting threads, on as many cores as the tests say that there are. */
#include "base/pool.h"
#include "base/system.h"
#include "support/test.h"

#include <sched.h>
#include <stdatomic.h>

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
            if (count % 2)
                cr_team_run(team, count, count_task, &t);
            else
                cr_team_run_long(team, count, count_task, &t);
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
    cr_pool_assume_cores(6); /* so that workers keep moving from one team to another */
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

static const int core_counts[] = {16, 64};

static int share_of(cr_team *team)
{
    cr_team_adjust(team);
    return cr_team_size(team);
}

/* Each task waits until `expected` of them are running at once, which takes that many threads. */
typedef struct {
    int expected;
    atomic_int arrived;
    atomic_bool gave_up;
} meeting;

static void attend_meeting(void *context, int64_t index, int thread)
{
    (void)index, (void)thread;
    meeting *m = context;
    atomic_fetch_add(&m->arrived, 1);
    const double deadline = cr_seconds() + 60; /* only so that a fault ends the test */
    while (m->arrived < m->expected && !m->gave_up) {
        sched_yield();
        if (cr_seconds() > deadline)
            m->gave_up = true;
    }
}

static void assert_threads_at_work(cr_team *team, int threads)
{
    assert_int_equal(share_of(team), threads);
    meeting m = {.expected = threads};
    cr_team_run(team, threads, attend_meeting, &m);
    REQUIRE(!m.gave_up, "%d threads were granted, and did not all come", threads);
}

TEST(runs_share_the_cores_evenly)
{
    for (size_t i = 0; i < CR_COUNT(core_counts); i++) {
        const int cores = core_counts[i];
        cr_team *teams[5];
        cr_pool_retain();
        cr_pool_assume_cores(cores);
        for (int runs = 1; runs <= 5; runs++) {
            teams[runs - 1] = cr_team_borrow(cores);
            int total = 0;
            for (int run = 0; run < runs; run++) {
                assert_in_range(share_of(teams[run]), cores / runs, cr_ceil_div(cores, runs));
                assert_threads_at_work(teams[run], share_of(teams[run]));
                total += share_of(teams[run]);
            }
            assert_int_equal(total, cores);
        }
        for (int run = 0; run < 4; run++)
            cr_team_return(teams[run]);
        assert_threads_at_work(teams[4], cores);
        cr_team_return(teams[4]);
        cr_pool_release();
    }
}

TEST(what_one_run_does_not_want_goes_to_the_others)
{
    cr_pool_retain();
    cr_pool_assume_cores(16);
    cr_team *modest = cr_team_borrow(2), *greedy = cr_team_borrow(16), *alone = cr_team_borrow(1);
    assert_null(alone);
    assert_threads_at_work(modest, 2);
    assert_threads_at_work(greedy, 13);
    cr_team_return(alone);
    assert_threads_at_work(greedy, 14);
    cr_team_return(modest);
    cr_team_return(greedy);
    cr_pool_release();
}

TEST(a_lone_run_gets_every_core_after_a_busy_spell)
{
    for (size_t i = 0; i < CR_COUNT(core_counts); i++) {
        const int cores = core_counts[i];
        cr_team *crowd[80];
        cr_pool_retain();
        cr_pool_assume_cores(cores);
        for (size_t run = 0; run < CR_COUNT(crowd); run++)
            crowd[run] = cr_team_borrow(random_int(1, cores));
        for (size_t run = 0; run < CR_COUNT(crowd); run++)
            assert_int_equal(share_of(crowd[run]), 1);
        for (size_t run = 0; run < CR_COUNT(crowd); run++)
            cr_team_return(crowd[run * 7 % CR_COUNT(crowd)]);
        cr_team *team = cr_team_borrow(cores);
        assert_threads_at_work(team, cores);
        cr_team_return(team);
        cr_pool_release();
    }
}

typedef struct {
    meeting meeting;
    cr_team *other;
} handover;

static void end_other_run_and_meet(void *context, int64_t index, int thread)
{
    handover *h = context;
    if (index == 0)
        cr_team_return(h->other);
    attend_meeting(&h->meeting, index, thread);
}

TEST(workers_join_a_long_job_that_has_begun)
{
    cr_pool_retain();
    cr_pool_assume_cores(16);
    handover h = {.meeting.expected = 16, .other = cr_team_borrow(16)};
    cr_team *team = cr_team_borrow(16);
    assert_int_equal(share_of(team), 8);
    cr_team_run_long(team, 16, end_other_run_and_meet, &h);
    assert_false(h.meeting.gave_up);
    cr_team_return(team);
    cr_pool_release();
}

RUN_TESTS(T(every_task_runs_once_whoever_else_is_calling), T(runs_share_the_cores_evenly),
          T(what_one_run_does_not_want_goes_to_the_others), T(a_lone_run_gets_every_core_after_a_busy_spell),
          T(workers_join_a_long_job_that_has_begun))
