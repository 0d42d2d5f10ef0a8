/* A program for OpenCL is a list of steps, each an operation or an expression. A step writes the source of its kernels
 * once, and gives them every size as an argument, so no change of shape needs another build. The source is made only of
 * our own text and of numbers: no name from a model reaches it. */
#ifndef CR_BACKENDS_OPENCL_STEPS_H
#define CR_BACKENDS_OPENCL_STEPS_H

#include "backends/opencl/driver.h"
#include "ops/nn/window.h"
#include "partition/launch.h"

/* Source that is written as code. */
#define CR_CL_SOURCE(...) #__VA_ARGS__
/* A struct that the host and the kernels both know. `name` becomes its source. */
#define CR_CL_SHARED(name, ...) __VA_ARGS__ static const char name[] __attribute__((unused)) = #__VA_ARGS__

/* clang-format off */
CR_CL_SHARED(cr_cl_common_structs,
    typedef struct { int batch, channels, size[2], batch_stride, channel_stride, stride[2]; } cl_map;
    typedef struct { int extent[2], stride[2], dilation[2], before[2]; } cl_window;
    /* Where each element of a shape lies. With no axes, element i lies at offset + i. */
    typedef struct { int rank, offset, dims[9], strides[9]; } cl_view;
);
/* clang-format on */

typedef struct cr_cl_step cr_cl_step;

typedef struct {
    const cr_program *program;
    const cr_cl_queue *queue;
    cr_arena arena;
    cr_names kernels; /* the number of each, from 1, by its source */
    const char **sources;
    int kernel_count;
    cr_storage scratch;
    cr_error *err;
} cr_cl_compiler;

/* One step of one run. */
typedef struct {
    cr_cl_queue *queue;
    const cr_cl_step *step;
    const cr_cl_handle *kernels;
    coracle_launch *launch;
    const cr_call *call;                /* of the step's last operation, */
    const coracle_operation *operation; /* which is this */
    cr_error *err;
} cr_cl_dispatch;

typedef struct {
    const cr_op *const *ops;                    /* ends with NULL */
    const char *(*refuse)(const cr_node *node); /* may be NULL */
    cr_status (*prepare)(cr_cl_compiler *compiler, cr_cl_step *step);
    cr_status (*run)(const cr_cl_dispatch *d);
} cr_cl_converter;

struct cr_cl_step {
    const cr_cl_converter *converter;
    int first, last; /* operations */
    int kernels[2];
    coracle_buffer weights;
    const void *facts; /* the converter's own, in the compiler's arena */
};

/* Each file's list ends with an empty one. */
extern const cr_cl_converter cr_cl_products[], cr_cl_maps[], cr_cl_rows[], cr_cl_copies[], cr_cl_expression;
extern const coracle_backend cr_cl_backend;

/* Adds a kernel that is declared as KERNEL(...), unless the program has it. Its helpers are named OWN(name). */
int cr_cl_add_kernel(cr_cl_compiler *compiler, const char *declarations, const char *source);
/* maps.c: a kernel that gives the mean of each image's channels, and the way to call it. */
int cr_cl_add_mean_kernel(cr_cl_compiler *compiler);
cr_status cr_cl_enqueue_mean(const cr_cl_dispatch *d, int kernel, cr_cl_handle out, cr_cl_handle in,
                             const cr_feature_map *map);

/* The device's memory for one of the program's arguments; NULL for -1. */
cr_cl_handle cr_cl_argument(const cr_cl_dispatch *d, int32_t argument);
#define CR_CL_IN(d, index) cr_cl_argument(d, (d)->operation->inputs[index])
#define CR_CL_OUT(d, index) cr_cl_argument(d, (d)->operation->outputs[index])

/* Every size fits in an int, since a run with a larger tensor is refused. */
cl_map cr_cl_map(const cr_feature_map *image);
cl_window cr_cl_window(const cr_window *window);
cl_view cr_cl_view(const cr_shape *shape, const cr_view *view);

typedef struct {
    int kernel;
    int64_t groups[3]; /* the first must be set; 0 in the others is 1 */
    const cr_cl_handle *buffers;
    size_t buffer_count;
    const void *parameters; /* the last argument */
    size_t parameter_size;
} cr_cl_work;

#define CR_CL_ARGUMENTS(parameters, ...)                                                                               \
    (const cr_cl_handle[]){__VA_ARGS__}, sizeof((cr_cl_handle[]){__VA_ARGS__}) / sizeof(cr_cl_handle), &(parameters),  \
        sizeof(parameters)
#define CR_CL_ITEMS(count)                                                                                             \
    {                                                                                                                  \
        cr_ceil_div(count, CR_CL_GROUP), 1, 1                                                                          \
    }
#define CR_CL_QUADS(map) CR_CL_ITEMS((map).batch *(map).size[0] * (map).size[1] * cr_ceil_div((map).channels, 4))

cr_status cr_cl_enqueue(const cr_cl_dispatch *d, cr_cl_work work);

#endif
