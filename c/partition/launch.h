/* The launch context: it binds a session's tensors to a program's arguments, once, and serves every later run whatever
 * their memory and shapes have become.
 *
 * An external value's memory is the caller's or the plan's, and is never freed here; on the host it is not copied
 * either. An internal one gets a block just before its first use, which goes back to the pool after its last. */
#ifndef CR_PARTITION_LAUNCH_H
#define CR_PARTITION_LAUNCH_H

#include "base/names.h"
#include "partition/program.h"

#include <stdatomic.h>

/* A session's blocks of one device's memory. There are never more than were once in use together. All zero is empty. */
typedef struct {
    cr_storage list;
    int count;
} cr_block_pool;

/* Returns the bytes freed. */
int64_t cr_block_pool_release(cr_block_pool *pool, cr_budget *budget);

typedef struct {
    const char *variable, *argument;
} cr_name_pair;

typedef struct {
    const char *variable; /* NULL until the argument has one */
    const cr_tensor *tensor;
    coracle_buffer buffer;
    coracle_launch *launch;
    int block; /* in the pool, counted from 1 */
} cr_binding;

enum { CR_NO_OPERATION = -1, CR_MOST_BORROWED = 4 };

/* One kernel or copy of a run, as the device timed it. */
typedef struct {
    const char *name;
    int operation;  /* CR_NO_OPERATION for a copy */
    int part;       /* tells it from the operation's other kernels, or from the other copies */
    int64_t groups; /* a kernel's work-groups */
    double flops, bytes, seconds;
} cr_device_work;

struct coracle_launch {
    const cr_program *program;
    cr_names by_variable;
    cr_binding *bindings;                           /* by argument */
    coracle_value *arguments;                       /* the same, as the program gets them */
    size_t released;                                /* the operations whose values have been freed */
    int borrowed[CR_MOST_BORROWED], borrowed_count; /* blocks of the pool, as a binding counts them */

    /* Set by the session. */
    cr_context *context;
    const cr_call **calls; /* by operation, with their shapes for this run */
    cr_block_pool *pool;
    const coracle_device *own_device; /* NULL if it shares the model's; this one is set before anything is bound */
    cr_list *profile;                 /* of cr_device_work, for a back end that can to add to; or NULL */
};

/* Maps variables to arguments, one to one. A pair whose argument the program lacks is dropped, and an argument that no
 * pair names is its own variable. */
cr_status cr_launch_map(coracle_launch *launch, cr_arena *arena, const cr_program *program, const cr_name_pair *pairs,
                        int count, cr_error *err);
/* The tensor is read anew at each run. An input that the program does not use is passed over, and of two bindings the
 * first is kept. */
cr_status cr_launch_bind(coracle_launch *launch, const char *variable, cr_role role, const cr_tensor *tensor,
                         cr_error *err);
/* Checks the tensors' shapes and types as they are now, and brings `arguments` up to date. */
cr_status cr_launch_finish(coracle_launch *launch, cr_error *err);
/* Finishes, runs the program, and leaves its outputs in their tensors. */
cr_status cr_launch_run(coracle_launch *launch);

/* ---- For a built-in back end with a device, as it runs ---- */

/* Before coracle_launch_prepare: gives an argument the memory of another, which is on the device. */
void cr_launch_share(coracle_launch *launch, int32_t argument, int32_t source);
/* Working memory, until the next coracle_launch_prepare. */
cr_status cr_launch_borrow(coracle_launch *launch, int64_t size, void **handle, cr_error *err);
/* Frees every value, so that the run can begin again. */
cr_status cr_launch_rewind(coracle_launch *launch, cr_error *err);

#endif
