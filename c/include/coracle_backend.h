/* Back ends, which take subgraphs of a model as compiled programs: which there are, what they took, and how to
 * add one. A model gets its back end from coracle_options. See docs/backends.md. */
#ifndef CORACLE_BACKEND_H
#define CORACLE_BACKEND_H

#include "coracle_buffer.h"

#ifdef __cplusplus
extern "C" {
#endif

/* ---- What there is ---- */

typedef struct coracle_device_info {
    char backend[64]; /* what coracle_options takes to choose it */
    char description[256];
    bool is_gpu;
} coracle_device_info;

/* Lists the CPU, then OpenCL's devices, then the back ends that were registered. False past the last. */
CORACLE_API bool coracle_device_describe(size_t index, coracle_device_info *info);

/* One operator of the optimised graph. */
typedef struct coracle_placement {
    char description[256];
    const char *program;    /* the name of the compiled program that it is part of, or NULL; and then */
    const char *reason;     /* why it stayed behind */
    const int32_t *sources; /* the operators whose results it reads */
    size_t source_count;
} coracle_placement;

/* The operators in order. False past the last. The pointers last as long as the model. */
CORACLE_API bool coracle_model_placement(const coracle_model *model, size_t index, coracle_placement *placement);

/* ---- Adding a back end ---- */

/* An operator under its name in Paddle 3, with Paddle's layout and order of inputs. The numbers count the program's
 * arguments. -1 is an input that is absent, or that gives sizes or a parameter and stays on the host. */
typedef struct coracle_operation {
    const char *name;
    const int32_t *inputs, *outputs;
    size_t input_count, output_count;
    coracle_dtype dtype; /* of the first output */
    const void *node;    /* the library's own */
} coracle_operation;

/* Item `index` of an attribute, or of a constant input that stands for one: a string, an int64 or a float64.
 * Its tag is CORACLE_TAG_NONE if there is none. */
CORACLE_API coracle_value coracle_operation_attribute(const coracle_operation *operation, const char *name,
                                                      size_t index);

/* The name, type and shape of an input or output, as the model declares them: the name may be NULL, and the rank or a
 * dimension -1. `data` is NULL. False if there is none, or the input is absent. */
CORACLE_API bool coracle_operation_input(const coracle_operation *operation, size_t index, coracle_tensor *declared);
CORACLE_API bool coracle_operation_output(const coracle_operation *operation, size_t index, coracle_tensor *declared);
/* The same for an input that is a weight or another constant, with its elements, which last until `refuse` or `compile`
 * returns. For any other input it gives CORACLE_INVALID_ARGUMENT. */
CORACLE_API coracle_status coracle_operation_constant(const coracle_operation *operation, size_t index,
                                                      coracle_tensor *constant, coracle_error *error);

/* A subgraph, in an order in which it can run. It lasts as long as the model. */
typedef struct coracle_program {
    const char *name; /* unique in the process, and safe to use in source code */
    const coracle_operation *operations;
    size_t operation_count, argument_count;
} coracle_program;

/* During `compile`, for a constant that the back end has packed for itself: it is then not copied to the device, and in
 * `run` its buffer is the host's. */
CORACLE_API coracle_status coracle_program_keep_on_host(const coracle_program *program, size_t argument,
                                                        coracle_error *error);

/* One caller's binding of the graph's values to a program's arguments. */
typedef struct coracle_launch coracle_launch;

/* Frees the values that no operation from `first` on reads, and gives memory on the device to those that operations
 * `first` to `end` - 1 read from before them or leave for later. Call it for each step in order. */
CORACLE_API coracle_status coracle_launch_prepare(coracle_launch *launch, size_t first, size_t end,
                                                  coracle_error *error);

/* A launch knows each argument by the name of a variable: that of the model's input, output or weight if it is one, and
 * otherwise one that is made up. The names are distinct, and last as long as the launch. */

/* NULL past the last argument. */
CORACLE_API const char *coracle_launch_variable(const coracle_launch *launch, size_t argument);
CORACLE_API bool coracle_launch_uses(const coracle_launch *launch, const char *variable);
/* Gives a variable's number among the arguments, and its buffer. Either pointer may be NULL. */
CORACLE_API coracle_status coracle_launch_argument(const coracle_launch *launch, const char *variable, size_t *argument,
                                                   coracle_buffer **buffer, coracle_error *error);
/* Counts the variables that the program makes and nothing outside it reads, and writes up to `capacity` names. */
CORACLE_API size_t coracle_launch_internal_variables(const coracle_launch *launch, const char **names, size_t capacity);

typedef struct coracle_backend {
    size_t struct_size;
    const char *name;        /* letters, digits and _ */
    size_t least_operations; /* in a subgraph that is worth the journey */
    /* Describes the device, once for each model. Its context is given to the functions below, and it is released when
     * the model closes. Left untouched, it is the host: arguments are then at `host`, not `handle`. */
    coracle_status (*open)(coracle_device *device, coracle_error *error);
    /* NULL if it supports the operation, or else the reason, in text that lasts. There are no arguments' numbers yet.
     */
    const char *(*refuse)(void *context, const coracle_operation *operation);
    coracle_status (*compile)(void *context, const coracle_program *program, void **compiled, coracle_error *error);
    /* Each argument is a buffer with the shape of this run. Several threads may run one program at once. */
    coracle_status (*run)(void *context, void *compiled, coracle_launch *launch, const coracle_value *arguments,
                          bool deterministic, coracle_error *error);
    void (*discard)(void *context, void *compiled); /* may be NULL, as may `open` */
} coracle_backend;

/* Keeps a copy for good, under its name. */
CORACLE_API coracle_status coracle_backend_register(const coracle_backend *backend, coracle_error *error);

#ifdef __cplusplus
}
#endif
#endif
