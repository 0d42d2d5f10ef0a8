/* The one pool of worker threads, which all models share.
 *
 * A run borrows a team and works in it beside the workers. Whenever a run starts or ends, the cores are dealt out
 * again among the runs, as evenly as what they asked for allows, and workers move to where they are wanted. Workers
 * sleep when idle, and end when the last model closes. */
#ifndef CR_BASE_POOL_H
#define CR_BASE_POOL_H

#include "base/error.h"

enum { CR_MAX_THREADS = 256 };

typedef struct cr_team cr_team;

/* Does task `index`. `thread` is below the team's size, and no two tasks run at once with the same one. */
typedef void cr_task(void *context, int64_t index, int thread);

void cr_pool_retain(void);
void cr_pool_release(void);
/* For tests and simulations: deals out this many cores, and not the machine's, until the pool's last release. */
void cr_pool_assume_cores(int cores);

/* A team of at most `threads`, the caller included. NULL stands for the caller alone, here and below.
 * Even that must be returned, since the caller counts as a busy core. */
cr_team *cr_team_borrow(int threads);
void cr_team_return(cr_team *team);

/* Between steps: makes the team's size its share of the cores as that is now. */
void cr_team_adjust(cr_team *team);
int cr_team_size(const cr_team *team);

/* Runs tasks 0 to count - 1 and returns when all are done. */
void cr_team_run(cr_team *team, int64_t count, cr_task *task, void *context);
/* The same for a job so long that the team's share may grow meanwhile: `thread` is only below what was asked for. */
void cr_team_run_long(cr_team *team, int64_t count, cr_task *task, void *context);

/* The same for tasks that can fail. After a failure, which is the one reported, no more are begun. */
typedef cr_status cr_fallible_task(void *context, int64_t index, int thread, cr_error *err);
cr_status cr_team_try(cr_team *team, int64_t count, cr_fallible_task *task, void *context, cr_error *err);

#endif
