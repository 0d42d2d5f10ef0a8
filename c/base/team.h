/* The inside of a team, for pool.c, which seats the workers, and team.c, which gives them tasks.
 *
 *       seat   0        1        2        3        4
 *              caller   worker   worker   worker   empty
 *              |---- granted ----------|
 *              |---- seated --------------------|
 *
 * A worker stays in its seat, idle if that is past the team's share, until the pool needs it elsewhere. So the same
 * threads meet the same rows run after run. A team's memory lasts as long as the pool, since a worker that is late may
 * still look at it. */
#ifndef CR_BASE_TEAM_H
#define CR_BASE_TEAM_H

#include "base/pool.h"

#include <pthread.h>
#include <stdatomic.h>

/* A seat's tasks of the current job. One word also holds the number of seats that may draw on them, so a worker that
 * comes late either claims a task of the current job or touches nothing. */
enum { CR_TASK_BITS = 24 };
typedef struct {
    uint64_t next : CR_TASK_BITS, end : CR_TASK_BITS, seats : 16;
} cr_task_range;

typedef struct cr_worker cr_worker;

typedef union {
    struct {
        _Atomic cr_task_range tasks;
        atomic_bool in_use; /* a worker that was moved may still be finishing a task under this seat's number */
        cr_team *team;
        cr_worker *worker;
    };
    char own_cache_lines[2 * CR_CACHE_LINE];
} cr_seat;

struct cr_worker {
    cr_seat *_Atomic seat; /* NULL tells it to end */
    pthread_t thread;
};

typedef struct {
    uint64_t serial : 48, seats : 16;
} cr_job_id;

struct cr_team {
    /* The pool's, under its lock. */
    cr_team *next;
    bool borrowed;
    int capacity, asked, share, seated;
    atomic_int granted; /* its share, as far as there are workers for it */

    /* The borrower's. */
    int size;
    cr_task *task;
    void *context;
    int64_t first_task;
    _Atomic cr_job_id job;
    _Atomic int64_t unfinished;

    pthread_mutex_t lock;
    pthread_cond_t wake;
    atomic_int sleepers;
    cr_seat seats[];
};

/* Does the tasks that come to the seat, until the worker is no longer in it. */
void cr_serve_seat(const cr_worker *worker, cr_seat *seat);
/* Makes the team's sleeping workers look again at their seats and their share. */
void cr_team_wake(cr_team *team);

#endif
