/* Coracle's native C API: open a PaddlePaddle model once, then run it from one session per concurrent caller.
 *
 * No function ends the process. One that can fail takes a `coracle_error *`, which may be NULL. Paths are UTF-8. */
#ifndef CORACLE_H
#define CORACLE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#if defined(_WIN32) && defined(CORACLE_BUILDING_SHARED)
#define CORACLE_API __declspec(dllexport)
#elif defined(_WIN32)
#define CORACLE_API
#else
#define CORACLE_API __attribute__((visibility("default")))
#endif

#ifdef __cplusplus
extern "C" {
#endif

#define CORACLE_VERSION "0.1.0"
#define CORACLE_MAX_RANK 9

/* The CORACLE_VERSION of the library in use. */
CORACLE_API const char *coracle_version(void);

/* ---- Errors ---- */

typedef enum coracle_status {
    CORACLE_OK = 0,
    CORACLE_INVALID_ARGUMENT = 1, /* the call itself is wrong: a NULL handle, a bad option */
    CORACLE_IO_ERROR = 2,         /* a file is missing or cannot be read */
    CORACLE_BAD_MODEL = 3,        /* a file is damaged, cut short, or does not belong with the other */
    CORACLE_UNSUPPORTED = 4,      /* the model needs an operator, type or attribute value that is not implemented */
    CORACLE_BAD_INPUT = 5,        /* an input's name, type, shape or contents do not suit the model */
    CORACLE_OUT_OF_MEMORY = 6,    /* the system refused memory, or the run would pass `memory_limit` */
    CORACLE_CANCELLED = 7,
    CORACLE_DEVICE_ERROR = 8 /* an accelerator failed to build or to run */
} coracle_status;

/* Written only by a call that fails. */
typedef struct coracle_error {
    coracle_status status;
    char message[1020];
} coracle_error;

/* ---- Tensors ---- */

typedef enum coracle_dtype {
    CORACLE_UNKNOWN_DTYPE = 0,
    CORACLE_FLOAT32 = 1,
    CORACLE_FLOAT64 = 2,
    CORACLE_INT64 = 3,
    CORACLE_INT32 = 4,
    CORACLE_INT8 = 5,
    CORACLE_UINT8 = 6,
    CORACLE_BOOL = 7 /* one byte, 0 or 1 */
} coracle_dtype;

/* Bytes per element, or 0 for an unknown type. */
CORACLE_API size_t coracle_dtype_size(coracle_dtype dtype);
/* "float32", "int64" and so on. */
CORACLE_API const char *coracle_dtype_name(coracle_dtype dtype);

/* One level of sequence offsets (Paddle's LoD). Two sequences of 3 and 4 rows are {0, 3, 7}. */
typedef struct coracle_lod_level {
    const size_t *offsets;
    size_t count;
} coracle_lod_level;

/* A view of dense row-major elements. It owns nothing. */
typedef struct coracle_tensor {
    const char *name; /* an input without a name goes by its position */
    coracle_dtype dtype;
    int32_t rank;
    int64_t shape[CORACLE_MAX_RANK];
    const void *data; /* aligned as its element type */
    size_t size;      /* bytes at `data` */
    const coracle_lod_level *lod;
    size_t lod_levels;
} coracle_tensor;

/* ---- Models ---- */

/* Immutable once open, so any number of threads may use one. */
typedef struct coracle_model coracle_model;

typedef enum coracle_optimization {
    CORACLE_OPTIMIZE_FULL = 0,
    CORACLE_OPTIMIZE_UNFUSED = 1, /* vector kernels, but every operator stays a step of its own */
    CORACLE_OPTIMIZE_NONE = 2     /* each operator as written, in its reference version: slow, for finding faults */
} coracle_optimization;

typedef enum coracle_precision {
    CORACLE_PRECISION_UNSET = 0, /* the environment variable CORACLE_PRECISION, "float32" or "reduced"; else float32 */
    CORACLE_PRECISION_FLOAT32 = 1,
    /* Convolutions and matmuls with constant weights multiply in 16-bit integers where that is faster, and in 8 bits
     * where the model was quantised. Tensors stay float32. */
    CORACLE_PRECISION_REDUCED = 2
} coracle_precision;

/* Start from `coracle_options options = {sizeof options};`. Zero selects the default of every other field.
 * Like every struct that begins with its size, it may gain fields. A library that is older than the header refuses a
 * field that it does not know, unless that is zero. */
typedef struct coracle_options {
    size_t struct_size;
    /* Threads of one run, the caller's included. The default is coracle_cpu_count(). Results do not depend on it. */
    int32_t threads;
    coracle_optimization optimization;
    /* The most working memory that one session may hold, in bytes. Weights are not counted. The default is three
     * quarters of the machine's memory, or of the cgroup's limit if that is less. */
    size_t memory_limit;
    /* "avx512", "avx2", "sse2", "neon" or "portable"; or, adding kernels for reduced precision to one of those, "amx",
     * "avx512_vnni", "avx_vnni" or "neon_dot". The default is the environment variable CORACLE_ISA if it is set, else
     * the best that the CPU has. */
    const char *instruction_set;
    /* Read only the program, and accept operators that are not supported. Such a model can be described, not run. */
    bool describe_only;
    /* "cpu", the default; "opencl", for the first GPU or else the first device; "auto", for a GPU if one works and else
     * the CPU; or another name that coracle_device_describe gives. What the back end does not support stays on the CPU.
     */
    const char *backend;
    coracle_precision precision;
    int32_t reserved; /* must be zero */
} coracle_options;

/* A file's contents, for a model that is already in memory. */
typedef struct coracle_file {
    const char *name;
    const void *data;
    size_t size;
} coracle_file;

/* Each of these returns NULL on failure, accepts NULL `options`, and keeps nothing of its arguments or files.
 * The format is told by content. */

/* Opens a model's folder, or its program file with the weights beside it. */
CORACLE_API coracle_model *coracle_model_open(const char *path, const coracle_options *options, coracle_error *error);
/* The same with a combined weights file of any name, unless `weights` is NULL. */
CORACLE_API coracle_model *coracle_model_open_files(const char *program, const char *weights,
                                                    const coracle_options *options, coracle_error *error);
/* Opens the files of a model's folder. Without names, the first is the program and the second the weights. */
CORACLE_API coracle_model *coracle_model_open_memory(const coracle_file *files, size_t count,
                                                     const coracle_options *options, coracle_error *error);
/* Gives up the handle. The memory goes once the model's sessions have been destroyed too. Accepts NULL. */
CORACLE_API void coracle_model_close(coracle_model *model);

/* Declared names, types and shapes, without data. A free dimension is -1, and so is an undeclared rank.
 * The pointers last as long as the model; an index out of range gives NULL. */
CORACLE_API size_t coracle_model_input_count(const coracle_model *model);
CORACLE_API size_t coracle_model_output_count(const coracle_model *model);
CORACLE_API const coracle_tensor *coracle_model_input(const coracle_model *model, size_t index);
CORACLE_API const coracle_tensor *coracle_model_output(const coracle_model *model, size_t index);

/* Checks a named input's type, rank and size as a run would, and gives its position if `index` is not NULL. */
CORACLE_API coracle_status coracle_model_check_input(const coracle_model *model, const coracle_tensor *input,
                                                     size_t *index, coracle_error *error);

/* The program's format in words, such as "Paddle 3 JSON, version 3". */
CORACLE_API const char *coracle_model_format(const coracle_model *model);
/* The instruction set whose kernels the model runs on. */
CORACLE_API const char *coracle_model_instruction_set(const coracle_model *model);
/* "float32" or "reduced". Where reduced precision was asked for and cannot be had in full, the reason follows. */
CORACLE_API const char *coracle_model_precision(const coracle_model *model);

typedef struct coracle_operator_use {
    const char *name; /* as the file spells it */
    size_t count;
    bool supported;
} coracle_operator_use;

/* The kinds of operator in the program, in order of first use. NULL past the last. */
CORACLE_API const coracle_operator_use *coracle_model_operator(const coracle_model *model, size_t index);
/* Why that operator is not supported, such as an attribute that is not implemented. NULL if it is supported. */
CORACLE_API const char *coracle_model_operator_refusal(const coracle_model *model, size_t index);

/* ---- Sessions ---- */

/* One caller's working memory. It serves one call at a time, from any thread. */
typedef struct coracle_session coracle_session;

CORACLE_API coracle_session *coracle_session_create(coracle_model *model, coracle_error *error);
/* Accepts NULL. */
CORACLE_API void coracle_session_destroy(coracle_session *session);

/* Runs the model, reading the inputs in place and only during the call. Shapes may change on every run.
 * An output of the last run may be given as it is, as a decoder's state would be: it goes by its position, and is
 * copied before the run overwrites it. After a failure the session has no outputs, and behaves as a new one would. */
CORACLE_API coracle_status coracle_session_run(coracle_session *session, const coracle_tensor *inputs, size_t count,
                                               coracle_error *error);
/* An output of the last run, valid until the next run, trim or destroy. NULL if there is none. */
CORACLE_API const coracle_tensor *coracle_session_output(const coracle_session *session, size_t index);

/* What a run does with an output that is larger than the memory bound to it. */
typedef enum coracle_overflow {
    CORACLE_OVERFLOW_FAILS = 0,     /* with CORACLE_INVALID_ARGUMENT, and a message that gives the size */
    CORACLE_OVERFLOW_TO_SESSION = 1 /* it stays in the session, so its `data` is not the bound memory */
} coracle_overflow;

/* Makes later runs put an output in the caller's memory, until it is bound again or, with NULL `data`, unbound. It is
 * written there directly wherever its size is known before its operator runs, and is otherwise copied there.
 * coracle_session_output still describes it, until the binding changes. The memory must be aligned as the output's type
 * and overlap no other output's. It does not count against the memory limit, and a run that fails may have written it.
 */
CORACLE_API coracle_status coracle_session_bind_output(coracle_session *session, size_t index, void *data,
                                                       size_t capacity, coracle_overflow overflow,
                                                       coracle_error *error);

/* While set, the run in progress and later ones fail with CORACLE_CANCELLED within a step.
 * This is the one function that may be called while the session runs on another thread. */
CORACLE_API void coracle_session_set_cancelled(coracle_session *session, bool cancelled);

/* Returns the working memory and the outputs to the system, and says how many bytes that was. */
CORACLE_API size_t coracle_session_trim(coracle_session *session);

/* ---- Profiling ---- */

/* Totals over the runs since profiling was switched on. */
typedef struct coracle_step_profile {
    const char *description;
    uint64_t calls;
    double seconds;
    double flops; /* two for each multiplication in the definition of a convolution or matmul */
    double bytes; /* of inputs, weights and outputs, each counted once */
} coracle_step_profile;

/* Switching it on clears the totals. */
CORACLE_API void coracle_session_set_profiling(coracle_session *session, bool enabled);
/* The steps in order, then each kernel and copy that a device has timed, and NULL past the last. The result is valid
 * until the session's next call. */
CORACLE_API const coracle_step_profile *coracle_session_profile(coracle_session *session, size_t index);
/* Measures what one core can do with the model's kernels: float32 operations a second, and bytes a second copied
 * between buffers larger than its own cache (reads and writes both counted). Takes some tens of milliseconds. */
CORACLE_API coracle_status coracle_model_measure_peak(const coracle_model *model, double *flops, double *bytes,
                                                      coracle_error *error);

/* The cores that this process may use: the least of physical cores, affinity mask and cgroup quota. */
CORACLE_API int32_t coracle_cpu_count(void);

#ifdef __cplusplus
}
#endif
#endif
