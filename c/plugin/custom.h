/* The `custom` operator, which calls a user's kernel, and the objects behind the handles of pd_kernel.h. */
#ifndef CR_PLUGIN_CUSTOM_H
#define CR_PLUGIN_CUSTOM_H

#include "ops/op.h"
#include "plugin/registry.h"

#include <stdatomic.h>

extern const cr_op cr_op_custom;

/* Where one of a kernel's arguments comes from: `count` of the node's inputs or outputs, or an attribute. */
typedef struct {
    int first, count;
    const cr_attribute *attribute;
} cr_argument_source;

/* What a `custom` node has in `fused`. */
typedef struct {
    const cr_registration *kernel, *shape_function;
    const cr_node *replaced; /* the built-in operator, whose shape rule still holds, or NULL */
    cr_argument_source *sources[CR_ARGUMENT_GROUPS];
} cr_kernel_binding;

PD_DataType cr_pd_dtype(cr_dtype dtype);
/* Unknown for a type that graphs lack. */
cr_dtype cr_dtype_from_pd(PD_DataType dtype);
/* 0 for no type. */
int64_t cr_pd_dtype_size(PD_DataType dtype);

/* ---- Tensors (custom_tensor.c) ---- */

/* Memory that tensors share. The engine's own is only lent, and is taken out of its holder when the kernel returns. */
typedef struct {
    atomic_int references;
    char *data;
    int64_t size;
    bool read_only;
    cr_storage storage;
} cr_holder;

struct PD_Tensor {
    PD_DataType dtype;
    PD_DataLayout layout;
    cr_shape shape; /* -1 where it is not known yet */
    cr_view view;   /* whose offset is in bytes */
    cr_holder *holder;
    cr_owned sequences; /* only its LoD is used */

    PD_KernelContext *context; /* NULL for a kernel's temporary */
    cr_owned *output;          /* whose memory it may be lent */
    cr_holder *lent;
    int64_t least_size;
};

void cr_pd_tensor_reshape(PD_Tensor *tensor, const cr_shape *shape);
/* Replaces its holder, and accepts NULL. */
void cr_pd_tensor_hold(PD_Tensor *tensor, cr_holder *holder);
cr_status cr_pd_tensor_lend(PD_Tensor *tensor, void *data, int64_t size, bool read_only, cr_error *err);
/* A size of 0 is what the shape needs. */
cr_status cr_pd_tensor_allocate(PD_Tensor *tensor, int64_t size, cr_error *err);
/* Checks that its memory covers its elements, and makes them dense from the start of memory that is its alone. */
cr_status cr_pd_tensor_settle(PD_Tensor *tensor, cr_error *err);
void cr_pd_tensor_clear(PD_Tensor *tensor);

/* ---- One call of a kernel (custom.c) ---- */

struct PD_Scalar {
    PD_DataType dtype;
    int64_t integer;
    double real;
};

/* An attribute in every form in which it can be asked for. */
struct PD_IntArray {
    int64_t count;
    PD_Scalar *scalars;
    void *elements; /* of the registered kind */
    const cr_attribute *attribute;
};

struct PD_KernelContext {
    cr_call *call;
    const cr_kernel_binding *binding;
    /* The node's inputs, its outputs, and a spare for each of the kernel's outputs, in case the node lacks it. */
    PD_Tensor *tensors;
    PD_IntArray attributes[CR_MAX_KERNEL_ARGUMENTS];
    cr_error failure; /* the first, if its status is not CORACLE_OK */
};

/* Keeps the first failure. Accepts a NULL context. */
void cr_kernel_failed(PD_KernelContext *context, const cr_error *failure);
/* For a function that is given no context, and must not be called: fails the kernel that this thread is running. On any
 * other thread, such as one that a kernel started, it fails all kernels in progress. `called` must last. */
void cr_fail_running_kernel(const char *called);
/* Tensor `item` of one of the kernel's inputs or outputs, or NULL if it is absent. */
PD_Tensor *cr_kernel_tensor(PD_KernelContext *context, cr_argument_group group, size_t index, int item);

#endif
