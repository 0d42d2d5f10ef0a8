/* Dealing the cores, and the workers, among the runs. */
#include "base/cpu.h"
#include "base/system.h"
#include "base/team.h"

static struct {
    pthread_mutex_t lock;
    int users, cores;
    cr_team *teams;
    /* A caller with no team needs the lock only if there are teams to tell. */
    atomic_int lone_callers, borrowed_teams;
} pool = {.lock = PTHREAD_MUTEX_INITIALIZER};

static void *worker_main(void *argument)
{
    cr_worker *self = argument;
    cr_float_mode_enter();
    for (cr_seat *seat; (seat = atomic_load(&self->seat));)
        cr_serve_seat(self, seat);
    return NULL;
}

static cr_worker *start_worker(cr_seat *seat)
{
    cr_worker *worker = malloc(sizeof *worker);
    if (!worker)
        return NULL;
    atomic_init(&worker->seat, seat);
    if (cr_thread_start(&worker->thread, worker_main, worker))
        return worker;
    free(worker);
    return NULL;
}

/* One that sits past its team's share. NULL if there is none. */
static cr_worker *move_spare_worker(cr_seat *to)
{
    cr_team *team = pool.teams;
    while (team && team->seated <= team->share)
        team = team->next;
    if (!team)
        return NULL;
    cr_worker *worker = team->seats[--team->seated].worker;
    atomic_store(&worker->seat, to);
    cr_team_wake(team);
    return worker;
}

/* A worker that cannot be started only makes the team smaller. */
static void seat_workers(cr_team *team)
{
    while (team->seated < team->share) {
        cr_seat *seat = &team->seats[team->seated];
        seat->worker = move_spare_worker(seat);
        if (!seat->worker)
            seat->worker = start_worker(seat);
        if (!seat->worker)
            break;
        team->seated++;
    }
    const int granted = CR_MIN(team->share, team->seated), before = atomic_exchange(&team->granted, granted);
    if (granted > before && atomic_load(&team->unfinished) > 0)
        cr_team_wake(team);
}

/* Every caller has its own core. The rest go round the teams, one at a time, until each has what it asked for. One that
 * asks for more threads than there are cores gets them when it is alone. */
static void deal_cores(void)
{
    int cores = pool.cores, callers = atomic_load(&pool.lone_callers);
    for (cr_team *team = pool.teams; team; team = team->next) {
        team->share = 1;
        if (team->borrowed) {
            cores = CR_MAX(cores, team->asked);
            callers++;
        }
    }
    int spare = cores - callers;
    for (bool wanted = true; wanted && spare > 0;) {
        wanted = false;
        for (cr_team *team = pool.teams; team && spare > 0; team = team->next) {
            if (team->borrowed && team->share < team->asked) {
                team->share++;
                spare--;
                wanted = true;
            }
        }
    }
    for (cr_team *team = pool.teams; team; team = team->next)
        if (team->borrowed)
            seat_workers(team);
}

static cr_team *add_team(int capacity)
{
    cr_team *team = calloc(1, sizeof *team + (size_t)capacity * sizeof *team->seats);
    if (!team)
        return NULL;
    pthread_mutex_init(&team->lock, NULL);
    pthread_cond_init(&team->wake, NULL);
    team->capacity = capacity;
    team->seated = 1;
    for (int i = 0; i < capacity; i++)
        team->seats[i].team = team;
    team->next = pool.teams;
    pool.teams = team;
    return team;
}

/* The one with the most workers, so that the fewest must move. */
static cr_team *idle_team(int threads)
{
    cr_team *best = NULL;
    for (cr_team *team = pool.teams; team; team = team->next)
        if (!team->borrowed && team->capacity >= threads && (!best || team->seated > best->seated))
            best = team;
    return best ? best : add_team(CR_MAX(threads, CR_MIN(pool.cores, CR_MAX_THREADS)));
}

static void count_lone_caller(int change)
{
    atomic_fetch_add(&pool.lone_callers, change);
    if (atomic_load(&pool.borrowed_teams) == 0)
        return;
    pthread_mutex_lock(&pool.lock);
    deal_cores();
    pthread_mutex_unlock(&pool.lock);
}

static cr_team *borrow_team(int threads)
{
    pthread_mutex_lock(&pool.lock);
    if (pool.cores == 0)
        pool.cores = cr_usable_cores();
    cr_team *team = idle_team(threads);
    if (team) {
        team->borrowed = true;
        team->asked = threads;
        atomic_fetch_add(&pool.borrowed_teams, 1);
        deal_cores();
    }
    pthread_mutex_unlock(&pool.lock);
    return team;
}

cr_team *cr_team_borrow(int threads)
{
    cr_team *team = threads > 1 ? borrow_team(threads) : NULL;
    if (!team)
        count_lone_caller(1);
    cr_team_adjust(team);
    return team;
}

void cr_team_return(cr_team *team)
{
    if (!team) {
        count_lone_caller(-1);
        return;
    }
    pthread_mutex_lock(&pool.lock);
    team->borrowed = false;
    atomic_fetch_sub(&pool.borrowed_teams, 1);
    deal_cores();
    pthread_mutex_unlock(&pool.lock);
}

/* ---- The pool's life ---- */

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
    pool.lone_callers = pool.borrowed_teams = 0;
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
    lock_pool();
    pool.users++;
    unlock_pool();
}

void cr_pool_assume_cores(int cores)
{
    lock_pool();
    pool.cores = cores;
    unlock_pool();
}

static void end_workers(cr_team *team)
{
    for (int i = 1; i < team->seated; i++)
        atomic_store(&team->seats[i].worker->seat, NULL);
    cr_team_wake(team);
    for (int i = 1; i < team->seated; i++) {
        pthread_join(team->seats[i].worker->thread, NULL);
        free(team->seats[i].worker);
    }
}

void cr_pool_release(void)
{
    cr_team *ending = NULL;
    lock_pool();
    if (--pool.users == 0) {
        ending = pool.teams;
        pool.teams = NULL;
        pool.cores = 0;
    }
    unlock_pool();
    /* A worker may still be leaving a team that it was moved from, so all must end before any team is freed. */
    for (cr_team *team = ending; team; team = team->next)
        end_workers(team);
    while (ending) {
        cr_team *team = ending;
        ending = team->next;
        pthread_cond_destroy(&team->wake);
        pthread_mutex_destroy(&team->lock);
        free(team);
    }
}
