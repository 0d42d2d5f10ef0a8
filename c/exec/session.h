/* A session: one caller's tensors, tensor arena and latest plan. */
#ifndef CR_EXEC_SESSION_H
#define CR_EXEC_SESSION_H

#include "buffer/buffer.h"
#include "exec/model.h"
#include "exec/slots.h"
#include "exec/stream.h"
#include "partition/launch.h"

/* Where a value lies under the current plan. */
typedef struct {
    cr_arena_slot *slot; /* NULL if not in the tensor arena */
    int64_t offset;      /* bytes into the slot */
    bool embedded;       /* in a concat's output */
    cr_arena_slot own;
} cr_placement;

typedef struct {
    bool valid;
    cr_tensor *live_in; /* as they were when it was made */
} cr_plan;

/* The caller's memory for an output. */
typedef struct {
    void *data; /* NULL if there is none */
    size_t capacity;
    bool must_fit;
} cr_output_binding;

struct coracle_session {
    coracle_model *model;
    cr_arena arena;
    cr_context context;
    cr_storage tensor_arena;
    coracle_device own_device;                /* if the model's target gives sessions one */
    cr_block_pool device_memory, host_memory; /* of programs */
    atomic_bool cancelled;

    int threads;
    int64_t turn_bytes; /* of a stream */

    cr_owned *tensors; /* by value id */
    cr_placement *placements;
    cr_arena_slot **slots;      /* room for the planner to sort in */
    cr_call *calls;             /* by step */
    cr_streamed_step *streamed; /* by step */
    coracle_launch **launches;  /* by step, where it is the last of a program */
    cr_plan *plans;             /* by segment */

    const coracle_tensor **given; /* the caller's inputs, in the model's order */
    cr_owned *inputs;             /* the same, checked; each with a copy of whatever lay in the last run's outputs */
    cr_owned *output_copies;      /* of outputs that are the caller's own memory */
    cr_output_binding *bindings;
    coracle_tensor *outputs;
    bool has_outputs;

    bool profiling;
    coracle_step_profile *profile; /* by step */
    cr_list device_work;           /* what the last program to run listed */
    cr_list device_profile;        /* the totals of that */
    char description[256];
};

cr_status cr_session_create(coracle_model *model, coracle_session **session, cr_error *err);
void cr_session_destroy(coracle_session *session);
size_t cr_session_trim(coracle_session *session);
/* Makes a new session's memory count in `whole`, whose limit takes the place of the model's. */
void cr_session_share_budget(coracle_session *session, cr_budget *whole);
/* NULL unless the last run gave that output, and it is still there. */
const coracle_tensor *cr_session_output(const coracle_session *session, size_t index);
/* `inputs` is non-NULL if `count` is not 0. */
cr_status cr_session_run(coracle_session *session, const coracle_tensor *inputs, size_t count, cr_error *err);

/* What a pipeline lends to each run that is part of its own call, which the pool has already counted. */
typedef struct {
    cr_team *team; /* NULL for the calling thread alone */
    const atomic_bool *cancelled;
} cr_enclosing_call;

cr_status cr_session_run_within(coracle_session *session, cr_enclosing_call enclosing, const coracle_tensor *inputs,
                                size_t count, cr_error *err);
cr_status cr_bind_output(coracle_session *session, int index, cr_output_binding binding, cr_error *err);
/* Moves an output of the last run into a buffer that is described like it. */
cr_status cr_session_give_output(coracle_session *session, int index, coracle_buffer *buffer, cr_error *err);
/* Checks one input against the model's input `index`, as a run would. */
cr_status cr_check_input(const coracle_model *model, int index, const coracle_tensor *input, cr_error *err);

/* ---- For the files of this folder ---- */

static inline cr_owned *cr_tensor_of(const coracle_session *session, const cr_value *value)
{
    return &session->tensors[value->id];
}

static inline const cr_value_info *cr_info_of(const coracle_session *session, const cr_value *value)
{
    return &session->model->schedule.values[value->id];
}

static inline bool cr_overlap(const void *a, size_t a_size, const void *b, size_t b_size)
{
    const uintptr_t a_start = (uintptr_t)a, b_start = (uintptr_t)b;
    return a_size > 0 && b_size > 0 && (a_start - b_start < b_size || b_start - a_start < a_size);
}

/* Gives back all working memory but that of `inputs`, and with it the outputs. */
void cr_release_working_memory(coracle_session *session);
/* For when memory that a plan may point into has gone. */
void cr_forget_plans(coracle_session *session);

/* launches.c */
cr_status cr_bind_programs(coracle_session *session, cr_error *err);

/* inputs.c, in this order: sets and checks `given`; sets `inputs`; and makes those the graph's arguments. */
cr_status cr_match_inputs(coracle_session *session, const coracle_tensor *inputs, size_t count, cr_error *err);
cr_status cr_hold_inputs(coracle_session *session, cr_error *err);
cr_status cr_bind_inputs(coracle_session *session, cr_error *err);
/* When an operator objects, the likeliest cause is an input that differs from its declaration. This names it. */
void cr_blame_input(const coracle_session *session, cr_error *err);

/* plan.c: brings the segment's plan up to date with the shapes that enter it. */
cr_status cr_plan_segment(coracle_session *session, int segment);
/* compute.c */
cr_status cr_compute_step(coracle_session *session, int step);
/* steps.c */
cr_status cr_run_block(coracle_session *session, const cr_block_schedule *block);
/* outputs.c: gives memory to the outputs that a planned segment writes; and after the run, describes them all. */
cr_status cr_place_outputs(coracle_session *session, const cr_segment *segment);
cr_status cr_publish_outputs(coracle_session *session, cr_error *err);

/* profile.c */
void cr_describe_node(const cr_node *node, char *text, size_t capacity);
void cr_profile_clear(coracle_session *session);
cr_status cr_profile_record(coracle_session *session, int step, double seconds);
/* The steps, and after them the kernels and copies that a device has timed. */
const coracle_step_profile *cr_profile_entry(coracle_session *session, size_t index);
cr_status cr_measure_peak(const cr_kernels *kernels, double *flops, double *bytes, cr_error *err);

#endif
