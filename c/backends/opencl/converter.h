/* A program for OpenCL is a list of commands, each for one operation or one elementwise expression. An operator's
 * converter prepares its command once, at load, and enqueues it in every run. */
#ifndef CR_BACKENDS_OPENCL_CONVERTER_H
#define CR_BACKENDS_OPENCL_CONVERTER_H

#include "backends/opencl/compiler.h"
#include "backends/opencl/describe.h"

typedef struct cr_cl_converter cr_cl_converter;

typedef struct {
    const cr_cl_converter *converter;
    int first, last;     /* operations */
    const cr_node *node; /* of the last */

    /* What the converter prepared. */
    const cr_cl_kernel *kernel, *second_kernel, *mean_kernel;
    const struct cr_cl_product *product;
    const struct cr_expression *expression;
    coracle_buffer weights;
} cr_cl_command;

typedef struct {
    cr_cl_compiler compiler; /* whose arena holds the rest */
    cr_cl_command *commands;
    int command_count;
    pthread_mutex_t lock; /* a kernel's arguments are set one by one, and sessions share the kernels */

    bool *in_halves;        /* by argument; NULL in float32 */
    atomic_bool overflowed; /* one of those proved too large, so all are floats from then on */
} cr_cl_program;

/* One command in one run. */
typedef struct {
    cr_cl_program *program;
    const cr_cl_command *command;
    const coracle_operation *operation; /* its last, */
    const cr_call *call;                /* with this run's shapes */
    coracle_launch *launch;
    cr_cl_queue *queue;
    cr_error *err;
} cr_cl_dispatch;

typedef enum {
    CR_CL_NO_HALVES,
    CR_CL_MAKES_HALVES, /* its input, residual and output may each be in half precision */
    CR_CL_KEEPS_HALVES  /* all of its values are in half precision, or none is */
} cr_cl_use_of_halves;

struct cr_cl_converter {
    const cr_op *const *ops; /* ends with NULL */
    bool any_type;           /* `refuse` judges its values' types; otherwise all must be float32 */
    cr_cl_use_of_halves halves;
    const char *(*refuse)(const cr_node *node);                             /* optional */
    cr_status (*prepare)(cr_cl_compiler *compiler, cr_cl_command *command); /* optional */
    /* Optional: whether, in this run, the output is all of input 0 in order. They then share memory. */
    bool (*is_view)(const cr_call *call);
    cr_status (*enqueue)(const cr_cl_dispatch *d);
};

extern const cr_cl_converter cr_cl_fused_conv, cr_cl_top_class, cr_cl_convolution, cr_cl_matmul, cr_cl_einsum,
    cr_cl_attention, cr_cl_pooling, cr_cl_resize, cr_cl_grid_sample, cr_cl_softmax, cr_cl_norm, cr_cl_reduction,
    cr_cl_extreme, cr_cl_top_k, cr_cl_strided_copy, cr_cl_join, cr_cl_split, cr_cl_reshape, cr_cl_gather,
    cr_cl_integers;
/* It has no `ops`, and takes whatever can be part of an expression. */
extern const cr_cl_converter cr_cl_elementwise;

/* ---- Enqueuing (dispatch.c) ---- */

/* The device's memory for one of the program's arguments; NULL for -1. */
cr_cl_handle cr_cl_argument(const cr_cl_dispatch *d, int32_t argument);
cr_cl_handle cr_cl_input(const cr_cl_dispatch *d, int index);
cr_cl_handle cr_cl_output(const cr_cl_dispatch *d, int index);
/* The bytes of each element as it is stored in this run. */
int cr_cl_element_bytes(const cr_cl_dispatch *d, int32_t argument);
/* A map that is one of the arguments. */
cl_map cr_cl_map_of(const cr_cl_dispatch *d, int32_t argument, const cr_feature_map *map);

/* Memory for `count` floats, until the next command. */
cr_status cr_cl_scratch(const cr_cl_dispatch *d, int64_t count, cr_cl_handle *handle);
/* For a kernel that may write to it. The host then reads it at the end of the run. */
cr_cl_handle cr_cl_report(const cr_cl_dispatch *d);

/* The work-groups that have a work-item for each of `count`. */
int64_t cr_cl_groups_for(const cr_cl_dispatch *d, int64_t count);

/* Every kernel takes some buffers, and then one struct. */
typedef struct {
    const cr_cl_handle *buffers;
    size_t buffer_count;
    const void *parameters;
    size_t parameter_size;
    double flops; /* of a convolution or matmul, if the kernel does that */
} cr_cl_arguments;

#define CR_CL_ARGUMENTS(buffers, parameters)                                                                           \
    ((cr_cl_arguments){buffers, CR_COUNT(buffers), &(parameters), .parameter_size = sizeof(parameters)})

cr_status cr_cl_enqueue(const cr_cl_dispatch *d, const cr_cl_kernel *kernel, int64_t groups, cr_cl_arguments arguments);

/* The rows that are left when the axes `along` of a dense tensor are taken as one. There may be two stretches of such
 * axes, and no more. */
cl_rows cr_cl_rows(const cr_cl_dispatch *d, const cr_shape *shape, const bool along[CR_MAX_RANK]);
cl_rows cr_cl_rows_of_lines(const cr_cl_dispatch *d, cr_lines lines);
int64_t cr_cl_groups_for_rows(const cr_cl_dispatch *d, const cl_rows *rows);

/* gather.c: writes the message for an index that one of its operators cannot use. */
void cr_cl_explain_index(const cr_call *call, int64_t index, int64_t extent);

/* ---- The mean of each image's channels (pooling.c) ---- */

void cr_cl_prepare_mean(cr_cl_compiler *compiler, cr_cl_command *command);
/* `in` and `out` are arguments. */
cr_status cr_cl_enqueue_mean(const cr_cl_dispatch *d, int32_t out, int32_t in, const cr_feature_map *map);

#endif
