/* A program for OpenCL is a list of commands, each for one operation or one elementwise expression. An operator's
 * converter prepares its command once, at load, and enqueues it in every run. */
#ifndef CR_BACKENDS_OPENCL_CONVERTER_H
#define CR_BACKENDS_OPENCL_CONVERTER_H

#include "backends/opencl/compiler.h"
#include "ops/nn/window.h"
#include "partition/expression.h"
#include "partition/launch.h"

typedef struct cr_cl_converter cr_cl_converter;

typedef struct {
    const cr_cl_converter *converter;
    int first, last;     /* operations */
    const cr_node *node; /* of the last */

    /* What the converter prepared. */
    const cr_cl_kernel *kernel, *mean_kernel;
    coracle_buffer weights;
    const cr_expression *expression;
} cr_cl_command;

/* One command in one run. */
typedef struct {
    const cr_cl_command *command;
    const coracle_operation *operation; /* its last, */
    const cr_call *call;                /* with this run's shapes */
    coracle_launch *launch;
    cr_cl_queue *queue;
    cr_error *err;
} cr_cl_dispatch;

struct cr_cl_converter {
    const cr_op *const *ops;                                                /* ends with NULL */
    const char *(*refuse)(const cr_node *node);                             /* optional */
    cr_status (*prepare)(cr_cl_compiler *compiler, cr_cl_command *command); /* optional */
    cr_status (*enqueue)(const cr_cl_dispatch *d);
};

extern const cr_cl_converter cr_cl_fused_conv, cr_cl_convolution, cr_cl_matmul, cr_cl_pooling, cr_cl_resize,
    cr_cl_softmax, cr_cl_norm, cr_cl_strided_copy, cr_cl_join, cr_cl_split, cr_cl_reshape;
/* It has no `ops`, and takes whatever can be part of an expression. */
extern const cr_cl_converter cr_cl_elementwise;

/* ---- Enqueuing (dispatch.c) ---- */

/* The device's memory for one of the program's arguments; NULL for -1. */
cr_cl_handle cr_cl_argument(const cr_cl_dispatch *d, int32_t argument);
cr_cl_handle cr_cl_input(const cr_cl_dispatch *d, int index);
cr_cl_handle cr_cl_output(const cr_cl_dispatch *d, int index);

/* Every size fits in an int, since a run with a larger tensor is refused. */
cl_map cr_cl_map(const cr_feature_map *map);
cl_window cr_cl_window(const cr_window *window);
cl_view cr_cl_view(const cr_shape *shape, const cr_view *view);

/* Work-groups along each axis. */
typedef struct {
    int64_t groups[3];
} cr_cl_grid;

cr_cl_grid cr_cl_grid_of_items(int64_t count);
/* A work-item for every four channels of each pixel. */
cr_cl_grid cr_cl_grid_of_quads(const cr_feature_map *map);

/* Every kernel takes some buffers, and then one struct. */
typedef struct {
    const cr_cl_handle *buffers;
    size_t buffer_count;
    const void *parameters;
    size_t parameter_size;
} cr_cl_arguments;

#define CR_CL_ARGUMENTS(buffers, parameters)                                                                           \
    ((cr_cl_arguments){buffers, CR_COUNT(buffers), &(parameters), sizeof(parameters)})

cr_status cr_cl_enqueue(const cr_cl_dispatch *d, const cr_cl_kernel *kernel, cr_cl_grid grid,
                        cr_cl_arguments arguments);

/* ---- The mean of each image's channels (pooling.c) ---- */

void cr_cl_prepare_mean(cr_cl_compiler *compiler, cr_cl_command *command);
cr_status cr_cl_enqueue_mean(const cr_cl_dispatch *d, cr_cl_handle out, cr_cl_handle in, const cr_feature_map *map);

#endif
