/* Sharing a job's tasks within a team.
 *
 * Each seat is dealt a range of tasks, so that its thread meets the same rows step after step. A thread takes from the
 * front of its own range, and when that is empty from the far end of the others'. A job is over when its tasks are, and
 * not when every worker has reported, so one that is asleep or has been moved delays nobody. */
#include "base/team.h"

#include "base/cpu.h"
#include "base/system.h"

#include <sched.h>

/* Steps follow each other within microseconds, and waking a sleeper takes tens of them. So an idle worker spins, then
 * yields, and sleeps only when the run seems to be over or is busy with something that it cannot share. */
#define SPIN_SECONDS 50e-6
#define YIELD_SECONDS 300e-6

enum { MOST_TASKS_AT_ONCE = (1 << CR_TASK_BITS) - 1, NO_TASK = -1 };

static int seat_number(const cr_seat *seat)
{
    return (int)(seat - seat->team->seats);
}

static int64_t claim_task(cr_seat *owner, int thread, bool from_front)
{
    cr_task_range range = atomic_load_explicit(&owner->tasks, memory_order_relaxed);
    while (range.next < range.end && thread < (int)range.seats) {
        cr_task_range rest = range;
        if (from_front)
            rest.next++;
        else
            rest.end--;
        if (atomic_compare_exchange_weak(&owner->tasks, &range, rest))
            return from_front ? range.next : rest.end;
    }
    return NO_TASK;
}

/* The caller, who is no worker, always does. */
static bool belongs_in(const cr_worker *worker, const cr_seat *seat)
{
    return !worker || (atomic_load(&worker->seat) == seat && seat_number(seat) < atomic_load(&seat->team->granted));
}

/* False if the worker had to stop early. */
static bool do_tasks(const cr_worker *worker, cr_seat *seat, int seats)
{
    cr_team *team = seat->team;
    const int thread = seat_number(seat);
    bool stays = true;
    for (int distance = 0; distance < seats && stays; distance++) {
        cr_seat *owner = &team->seats[(thread + distance) % seats];
        int64_t done = 0, index;
        while (stays && (index = claim_task(owner, thread, owner == seat)) != NO_TASK) {
            team->task(team->context, team->first_task + index, thread);
            done++;
            stays = belongs_in(worker, seat);
        }
        if (done > 0 && atomic_fetch_sub(&team->unfinished, done) == done)
            break;
    }
    return stays;
}

/* ---- A worker's side ---- */

typedef struct {
    const cr_worker *worker;
    cr_seat *seat;
    uint64_t last_job; /* the serial of the last one that it saw through */
} seated_worker;

static bool was_moved(const seated_worker *self)
{
    return atomic_load(&self->worker->seat) != self->seat;
}

static bool has_news(const seated_worker *self)
{
    const cr_job_id job = atomic_load(&self->seat->team->job);
    const bool has_job = job.serial != self->last_job && seat_number(self->seat) < (int)job.seats &&
                         belongs_in(self->worker, self->seat) && !atomic_load(&self->seat->in_use);
    return has_job || was_moved(self);
}

static void await_news(const seated_worker *self)
{
    const double start = cr_seconds();
    double waited;
    while ((waited = cr_seconds() - start) < YIELD_SECONDS) {
        for (int turn = 0; turn < 32; turn++) {
            if (has_news(self))
                return;
            cr_cpu_relax();
        }
        if (waited > SPIN_SECONDS)
            sched_yield();
    }
    cr_team *team = self->seat->team;
    pthread_mutex_lock(&team->lock);
    atomic_fetch_add(&team->sleepers, 1);
    while (!has_news(self))
        pthread_cond_wait(&team->wake, &team->lock);
    atomic_fetch_sub(&team->sleepers, 1);
    pthread_mutex_unlock(&team->lock);
}

void cr_serve_seat(const cr_worker *worker, cr_seat *seat)
{
    seated_worker self = {worker, seat, .last_job = 0};
    for (await_news(&self); !was_moved(&self); await_news(&self)) {
        if (atomic_exchange(&seat->in_use, true))
            continue;
        const cr_job_id job = atomic_load(&seat->team->job);
        if (do_tasks(worker, seat, (int)job.seats))
            self.last_job = job.serial;
        atomic_store(&seat->in_use, false);
    }
    cr_team_wake(seat->team); /* the seat's next worker may be waiting for it */
}

void cr_team_wake(cr_team *team)
{
    if (atomic_load(&team->sleepers) == 0)
        return;
    pthread_mutex_lock(&team->lock);
    pthread_cond_broadcast(&team->wake);
    pthread_mutex_unlock(&team->lock);
}

/* ---- The caller's side ---- */

static void deal_tasks(cr_team *team, int64_t count, int seats)
{
    atomic_store_explicit(&team->unfinished, count, memory_order_relaxed);
    for (int i = 0; i < seats; i++) {
        const cr_range own = cr_share(count, i, seats);
        const cr_task_range tasks = {(uint64_t)own.first, (uint64_t)own.end, (uint64_t)seats};
        atomic_store_explicit(&team->seats[i].tasks, tasks, memory_order_release);
    }
    cr_job_id job = atomic_load(&team->job);
    job.serial++;
    job.seats = (uint64_t)seats;
    atomic_store(&team->job, job);
    cr_team_wake(team);
}

static void await_tasks(cr_team *team)
{
    enum { TURNS_BEFORE_YIELDING = 4096 }; /* a worker may have lost its core to us */
    for (int64_t turn = 0; atomic_load(&team->unfinished) > 0; turn++) {
        if (turn < TURNS_BEFORE_YIELDING)
            cr_cpu_relax();
        else
            sched_yield();
    }
}

static void run_job(cr_team *team, int seats, int64_t count, cr_task *task, void *context)
{
    if (seats == 1 || count == 1) {
        for (int64_t i = 0; i < count; i++)
            task(context, i, 0);
        return;
    }
    team->task = task;
    team->context = context;
    for (team->first_task = 0; team->first_task < count; team->first_task += MOST_TASKS_AT_ONCE) {
        deal_tasks(team, CR_MIN(count - team->first_task, MOST_TASKS_AT_ONCE), seats);
        do_tasks(NULL, &team->seats[0], seats);
        await_tasks(team);
    }
}

void cr_team_run(cr_team *team, int64_t count, cr_task *task, void *context)
{
    run_job(team, cr_team_size(team), count, task, context);
}

void cr_team_run_long(cr_team *team, int64_t count, cr_task *task, void *context)
{
    run_job(team, team ? team->asked : 1, count, task, context);
}

typedef struct {
    cr_fallible_task *task;
    void *context;
    cr_error *err;
    _Atomic cr_status status;
} fallible_job;

static void try_task(void *context, int64_t index, int thread)
{
    fallible_job *job = context;
    cr_status so_far = atomic_load(&job->status);
    if (so_far != CORACLE_OK)
        return;
    cr_error own;
    const cr_status status = job->task(job->context, index, thread, &own);
    if (status != CORACLE_OK && atomic_compare_exchange_strong(&job->status, &so_far, status) && job->err)
        *job->err = own;
}

cr_status cr_team_try(cr_team *team, int64_t count, cr_fallible_task *task, void *context, cr_error *err)
{
    fallible_job job = {task, context, err, CORACLE_OK};
    cr_team_run(team, count, try_task, &job);
    return atomic_load(&job.status);
}

void cr_team_adjust(cr_team *team)
{
    if (team)
        team->size = atomic_load_explicit(&team->granted, memory_order_relaxed);
}

int cr_team_size(const cr_team *team)
{
    return team ? team->size : 1;
}
