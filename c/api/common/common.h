/* What Paddle's two C APIs have in common: settings that name a model, and a predictor that keeps its inputs between
 * runs. It is compiled into each of their libraries, and uses only public functions. */
#ifndef CR_API_COMMON_COMMON_H
#define CR_API_COMMON_COMMON_H

#include "base/error.h"

#include <stdatomic.h>

/* ---- settings.c ---- */

/* Start it zeroed. The strings and buffers are owned, and may be NULL. */
typedef struct {
    char *folder, *program, *weights;
    coracle_file buffers[2];
    int threads;
    coracle_precision precision;
    bool from_memory, unfused, profile, quiet;
    bool lost_text; /* a copy could not be made */
    char gpu[64];   /* the back end, if a GPU was asked for and found */
    int gpu_id;
    const char *declined; /* the last device or back end that was asked for in vain */
} cr_settings;

/* Copies `size` bytes and a terminator into memory from malloc. */
char *cr_duplicate(const void *bytes, size_t size);
void cr_settings_set_text(cr_settings *settings, char **field, const char *text);
void cr_settings_set_buffers(cr_settings *settings, const char *program, size_t program_size, const char *weights,
                             size_t weights_size);
/* Chooses among the real GPUs, counted from 0. Without that one, the CPU stays. */
void cr_settings_use_gpu(cr_settings *settings, int id);
void cr_settings_drop_buffers(cr_settings *settings);
/* Checks that it all arrived: see `lost_text`. */
void cr_settings_copy(cr_settings *to, const cr_settings *from);
void cr_settings_release(cr_settings *settings);

static inline const char *cr_text_or_empty(const char *text)
{
    return text ? text : "";
}

static inline coracle_precision cr_precision_of(bool reduced)
{
    return reduced ? CORACLE_PRECISION_REDUCED : CORACLE_PRECISION_FLOAT32;
}

/* Writes one line to stderr, unless `function` is NULL. Returns false, for the caller to pass on. */
bool cr_complain(const char *function, const char *message);

/* ---- predictor.c ---- */

/* What of an input one setter gives. Paddle's older API gives all three at once, as CR_INPUT_DATA. */
typedef enum { CR_INPUT_SHAPE, CR_INPUT_DATA, CR_INPUT_LOD, CR_INPUT_PARTS } cr_input_part;

/* A setter's failure, which the next run reports unless that part has been set since. */
typedef struct {
    cr_status status;
    char *message; /* NULL if there was no memory for it */
} cr_pending_failure;

/* What the predictor owns for an input. */
typedef struct {
    void *data, *lod;
    size_t capacity;
    cr_pending_failure failures[CR_INPUT_PARTS];
    bool lent;                  /* the next run reads the caller's memory instead */
    coracle_lod_level lent_lod; /* and these offsets, which are the caller's too */
} cr_input_memory;

typedef struct cr_predictor {
    struct cr_shared_model *shared;
    const coracle_model *model;
    coracle_session *session;
    coracle_tensor *inputs; /* in the model's order; one that was never set has rank -1 */
    cr_input_memory *memory;
    bool profile;
    coracle_error error; /* of the last call */
    bool outputs_hidden;
} cr_predictor;

/* These two record their outcome for cr_predictor_error(NULL). Buffers win over a folder, and a folder over files. */
bool cr_predictor_open(cr_predictor *predictor, const cr_settings *settings, const char *function);
bool cr_predictor_clone(cr_predictor *clone, const cr_predictor *source, const char *function);
bool cr_predictor_refuse(const char *function, coracle_status status, const char *message);
void cr_predictor_close(cr_predictor *predictor);
/* NULL if the last call worked. */
const coracle_error *cr_predictor_error(const cr_predictor *predictor);

/* Ends a call: reports a failure that is in `predictor->error`, or clears it. True if `status` is OK. */
bool cr_predictor_finish(cr_predictor *predictor, cr_status status, const char *function);
/* Keeps a setter's failure, which is in `predictor->error`, for the next run; or on success drops the one that was
 * kept. Returns `status`. */
cr_status cr_predictor_note_set(cr_predictor *predictor, size_t index, cr_input_part part, cr_status status);
/* Frees an input's memory and drops its failures, so that it is as if it had never been set. */
void cr_predictor_unset(cr_predictor *predictor, size_t index);
/* Makes the next run, and no later one, read an input that is unset from the caller's memory. */
void cr_predictor_lend(cr_predictor *predictor, size_t index, const coracle_tensor *input, coracle_lod_level lod);

/* These write a failure to `predictor->error`. */
cr_status cr_predictor_find(cr_predictor *predictor, const char *name, bool output, size_t *index);
/* Makes room for `size` bytes of an input, keeping its data if that is already there. */
cr_status cr_predictor_reserve(cr_predictor *predictor, size_t index, size_t size);
cr_status cr_predictor_set_lod(cr_predictor *predictor, size_t index, const coracle_lod_level *levels, size_t count);
cr_status cr_predictor_run(cr_predictor *predictor);
/* NULL before the first run and after a failed one. */
const coracle_tensor *cr_predictor_output(const cr_predictor *predictor, size_t index);

/* The bytes that the tensor's type and shape need, or SIZE_MAX if the shape is negative or too large. */
size_t cr_compat_size(const coracle_tensor *tensor);
/* Whether every dimension fits in these APIs' 32 bits. If so it writes them. */
bool cr_compat_shape(const coracle_tensor *tensor, int32_t shape[CORACLE_MAX_RANK]);

#endif
