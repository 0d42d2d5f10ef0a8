#include "base/pool.h"

#include "base/cpu.h"
#include "base/system.h"

#include <sched.h>
#include <stdatomic.h>
#include <stdlib.h>

/* Steps follow each other within microseconds, and waking a sleeper takes tens of them. So an idle worker spins, then
 * yields, and sleeps only when the run seems to be over or is busy with something that it cannot share. */
#define SPIN_SECONDS 50e-6
#define YIELD_SECONDS 300e-6

/* Each thread starts on a range of tasks of its own, so that it meets the same rows step after step, and then takes
 * from the far end of the others'. One word holds a range and the number of threads that may draw on it, so a worker
 * that comes late either claims a task of the current job or touches nothing. */
enum { RANGE_BITS = 24, RANGE_MASK = (1 << RANGE_BITS) - 1 };

typedef struct {
    _Atomic uint64_t range; /* threads, end, next */
    cr_team *team;
    pthread_t handle;
    char own_cache_lines[128 - sizeof(uint64_t) - sizeof(cr_team *) - sizeof(pthread_t)];
} team_member;

struct cr_team {
    cr_team *next;
    bool borrowed;
    int started; /* members with a thread; member 0 is the caller */
    int granted; /* members that the borrower may use */
    int size;    /* of those, the ones that there are cores for */
    int cores;

    pthread_mutex_t lock;
    pthread_cond_t wake;
    atomic_int sleepers;
    atomic_bool stopping;
    _Atomic uint64_t job; /* a serial number, above the job's thread count */
    cr_task *task;
    void *context;
    int64_t first_task;
    _Atomic int64_t unfinished;
    team_member members[CR_MAX_THREADS];
};

enum { JOB_THREADS_BITS = 16, JOB_THREADS_MASK = (1 << JOB_THREADS_BITS) - 1 };

static struct {
    pthread_mutex_t lock;
    int users, workers, cores;
    cr_team *teams;
    atomic_int busy; /* callers that are running, and the workers granted to them */
} pool = {.lock = PTHREAD_MUTEX_INITIALIZER};

/* Returns a task from the range, or -1. */
static int64_t claim_task(team_member *owner, int thread, bool from_front)
{
    uint64_t range = atomic_load_explicit(&owner->range, memory_order_relaxed);
    for (;;) {
        int64_t next = (int64_t)(range & RANGE_MASK), end = (int64_t)(range >> RANGE_BITS & RANGE_MASK);
        if (next == end || thread >= (int)(range >> 2 * RANGE_BITS))
            return -1;
        if (atomic_compare_exchange_weak(&owner->range, &range, from_front ? range + 1 : range - (1u << RANGE_BITS)))
            return from_front ? next : end - 1;
    }
}

static void do_tasks(cr_team *team, int thread, int threads)
{
    int64_t done = 0;
    for (int i = 0; i < threads; i++) {
        team_member *owner = &team->members[(thread + i) % threads];
        for (int64_t index; (index = claim_task(owner, thread, i == 0)) >= 0; done++)
            team->task(team->context, team->first_task + index, thread);
    }
    if (done > 0)
        atomic_fetch_sub(&team->unfinished, done);
}

static bool has_job_for(cr_team *team, int thread, uint64_t last_job)
{
    uint64_t job = atomic_load(&team->job);
    return (job != last_job && thread < (int)(job & JOB_THREADS_MASK)) || atomic_load(&team->stopping);
}

static void await_job(cr_team *team, int thread, uint64_t last_job)
{
    const double start = cr_seconds();
    double waited;
    while ((waited = cr_seconds() - start) < YIELD_SECONDS) {
        for (int turn = 0; turn < 32; turn++, cr_cpu_relax())
            if (has_job_for(team, thread, last_job))
                return;
        if (waited > SPIN_SECONDS)
            sched_yield();
    }
    pthread_mutex_lock(&team->lock);
    atomic_fetch_add(&team->sleepers, 1);
    while (!has_job_for(team, thread, last_job))
        pthread_cond_wait(&team->wake, &team->lock);
    atomic_fetch_sub(&team->sleepers, 1);
    pthread_mutex_unlock(&team->lock);
}

static void *worker_main(void *argument)
{
    team_member *self = argument;
    cr_team *team = self->team;
    int thread = (int)(self - team->members);
    cr_float_mode_enter();
    for (uint64_t job = 0; !atomic_load(&team->stopping);) {
        await_job(team, thread, job);
        job = atomic_load(&team->job);
        do_tasks(team, thread, (int)(job & JOB_THREADS_MASK));
    }
    return NULL;
}

static void wake_team(cr_team *team)
{
    pthread_mutex_lock(&team->lock);
    pthread_cond_broadcast(&team->wake);
    pthread_mutex_unlock(&team->lock);
}

void cr_team_run(cr_team *team, int64_t count, cr_task *task, void *context)
{
    if (cr_team_size(team) == 1 || count == 1) {
        for (int64_t i = 0; i < count; i++)
            task(context, i, 0);
        return;
    }
    team->task = task;
    team->context = context;
    for (team->first_task = 0; team->first_task < count; team->first_task += RANGE_MASK) {
        uint64_t tasks = (uint64_t)CR_MIN(count - team->first_task, RANGE_MASK), threads = (uint64_t)team->size;
        atomic_store_explicit(&team->unfinished, (int64_t)tasks, memory_order_relaxed);
        for (uint64_t t = 0; t < threads; t++) {
            uint64_t range = threads << 2 * RANGE_BITS | tasks * (t + 1) / threads << RANGE_BITS | tasks * t / threads;
            atomic_store_explicit(&team->members[t].range, range, memory_order_release);
        }
        atomic_store(&team->job, (atomic_load(&team->job) | JOB_THREADS_MASK) + 1 + threads);
        if (atomic_load(&team->sleepers) > 0)
            wake_team(team);
        do_tasks(team, 0, team->size);
        for (int64_t turn = 0; atomic_load(&team->unfinished) > 0; turn++) {
            if (turn < 4096)
                cr_cpu_relax();
            else /* a worker may have lost its core to us */
                sched_yield();
        }
    }
}

static cr_team *add_team(void)
{
    cr_team *team = calloc(1, sizeof *team);
    if (!team)
        return NULL;
    pthread_mutex_init(&team->lock, NULL);
    pthread_cond_init(&team->wake, NULL);
    team->started = 1;
    team->next = pool.teams;
    return pool.teams = team;
}

cr_team *cr_team_borrow(int threads)
{
    atomic_fetch_add(&pool.busy, 1);
    if (threads <= 1)
        return NULL;
    pthread_mutex_lock(&pool.lock);
    if (pool.cores == 0)
        pool.cores = cr_usable_cores();
    int most_workers = CR_MAX(pool.cores, threads) - 1;
    cr_team *team = NULL;
    for (cr_team *other = pool.teams; other; other = other->next)
        if (!other->borrowed && (!team || other->started > team->started))
            team = other;
    if (!team && pool.workers < most_workers)
        team = add_team();
    for (; team && team->started < threads && pool.workers < most_workers; team->started++, pool.workers++) {
        team_member *member = &team->members[team->started];
        member->team = team;
        if (!cr_thread_start(&member->handle, worker_main, member))
            break;
    }
    if (team && team->started > 1) {
        team->borrowed = true;
        team->size = team->granted = CR_MIN(team->started, threads);
        team->cores = most_workers + 1;
        atomic_fetch_add(&pool.busy, team->granted - 1);
    } else {
        team = NULL;
    }
    pthread_mutex_unlock(&pool.lock);
    return team;
}

void cr_team_return(cr_team *team)
{
    atomic_fetch_sub(&pool.busy, team ? team->granted : 1);
    if (!team)
        return;
    pthread_mutex_lock(&pool.lock);
    team->borrowed = false;
    pthread_mutex_unlock(&pool.lock);
}

void cr_team_adjust(cr_team *team)
{
    if (team)
        team->size = (int)cr_clamp(
            team->cores - (atomic_load_explicit(&pool.busy, memory_order_relaxed) - team->granted), 1, team->granted);
}

int cr_team_size(const cr_team *team)
{
    return team ? team->size : 1;
}

static void lock_pool(void)
{
    pthread_mutex_lock(&pool.lock);
}

static void unlock_pool(void)
{
    pthread_mutex_unlock(&pool.lock);
}

/* A forked child has none of the workers, and must not wait for them. */
static void forget_workers(void)
{
    pool.teams = NULL;
    pool.workers = 0;
    pool.busy = 0;
    unlock_pool();
}

static void watch_for_forks(void)
{
    cr_on_fork(lock_pool, unlock_pool, forget_workers);
}

void cr_pool_retain(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, watch_for_forks);
    pthread_mutex_lock(&pool.lock);
    pool.users++;
    pthread_mutex_unlock(&pool.lock);
}

void cr_pool_release(void)
{
    cr_team *ending = NULL;
    pthread_mutex_lock(&pool.lock);
    if (--pool.users == 0) {
        ending = pool.teams;
        pool.teams = NULL;
        pool.workers = pool.cores = 0;
    }
    pthread_mutex_unlock(&pool.lock);
    while (ending) {
        cr_team *team = ending;
        ending = team->next;
        atomic_store(&team->stopping, true);
        wake_team(team);
        for (int i = 1; i < team->started; i++)
            pthread_join(team->members[i].handle, NULL);
        pthread_cond_destroy(&team->wake);
        pthread_mutex_destroy(&team->lock);
        free(team);
    }
}
