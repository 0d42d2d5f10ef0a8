/* The worker threads that all models share.
 *
 * A run borrows a team of workers and works beside them. When every worker that the machine has room for is taken,
 * it gets none and runs alone. Workers sleep when idle, and end when the last model closes. */
#ifndef CR_BASE_POOL_H
#define CR_BASE_POOL_H

#include "base/common.h"

enum { CR_MAX_THREADS = 256 };

typedef struct cr_team cr_team;

/* Does task `index`. `thread` is below the team's size, and no two tasks run at once with the same one. */
typedef void cr_task(void *context, int64_t index, int thread);

void cr_pool_retain(void);
void cr_pool_release(void);

/* A team of at most `threads`, the caller included. NULL stands for the caller alone, here and below.
 * Even that must be returned, since the caller counts as a busy core. */
cr_team *cr_team_borrow(int threads);
void cr_team_return(cr_team *team);
/* Between steps: shrinks the team while other callers need the cores, and lets it grow back. */
void cr_team_adjust(cr_team *team);
int cr_team_size(const cr_team *team);

/* Runs tasks 0 to count - 1 and returns when all are done. */
void cr_team_run(cr_team *team, int64_t count, cr_task *task, void *context);

#endif
