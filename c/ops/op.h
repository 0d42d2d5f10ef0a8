/* The record that describes an operator, and what its functions are given. docs/extending.md shows how to add one. */
#ifndef CR_OPS_OP_H
#define CR_OPS_OP_H

#include "base/pool.h"
#include "graph/graph.h"
#include "kernels/kernels.h"
#include "tensor/perm.h"
#include "tensor/strided.h"

#include <inttypes.h>
#include <math.h>
#include <stdatomic.h>

/* What the steps of one run share. */
typedef struct {
    const cr_kernels *kernels; /* NULL when every operator is to run its reference version */
    cr_team *team;
    cr_storage scratch;
    cr_budget budget;
    cr_error *err;
    const atomic_bool *cancelled; /* the session's flag, or that of a pipeline which it is part of */
} cr_context;

static inline bool cr_is_cancelled(const cr_context *context)
{
    return context->cancelled && atomic_load_explicit(context->cancelled, memory_order_relaxed);
}

#define CR_CANCELLED(context) CR_FAIL((context)->err, CORACLE_CANCELLED, "the run was cancelled")

typedef struct cr_call cr_call;
typedef cr_status cr_op_function(cr_call *call);

/* One node, bound to its tensors. Each output is the `tensor` of a cr_owned. */
struct cr_call {
    const cr_node *node;
    const cr_attributes *attributes;
    cr_context *context;
    const cr_tensor **in;
    cr_tensor **out;
    int in_count, out_count;
    double flops, weight_bytes; /* set by the shape rule, for the profile */
    cr_op_function *compute;    /* the version that runs, or NULL for the reference */
    cr_range rows;              /* of the output, for a spatial operator to make; empty for all of them */
};

/* What an operand may hold. */
typedef enum {
    CR_NO_OPERAND, /* past the last */
    CR_ANY_TYPE,   /* but complex */
    CR_ANY_OR_COMPLEX,
    CR_COMPLEX64,
    CR_FLOAT32,
    CR_REALS,   /* float32 or float64 */
    CR_INDICES, /* int32 or int64 */
    CR_BOOLS,
    CR_TENSOR_ARRAY,
    CR_TENSOR_OR_ARRAY,
    CR_IGNORED /* it serves training, and is dropped at load */
} cr_operand_type;

typedef struct {
    const char *name; /* Paddle 3's */
    cr_operand_type type;
    int8_t rank;           /* 0 for any */
    bool optional : 1;     /* its input may be NULL */
    bool list : 1;         /* it takes as many inputs as the other operands leave; an operator has at most one */
    bool sizes_output : 1; /* the shape rule reads its elements */
    bool shape_only : 1;   /* nothing reads its elements */
    bool or_attribute : 1; /* the attribute of its name may stand in for it, and then becomes a constant input */
} cr_operand;

enum { CR_MAX_OPERANDS = 8, CR_ANY_OUTPUTS = -1 };

#define CR_ALL_ROWS ((cr_range){0, INT64_MAX})

/* The optimised version of a spatial operator can make a range of its output's rows, the call's `rows`, and they get
 * the bits that they would in the whole. Its output, and each input of which it needs only some rows, may then be a
 * window: a channels-last map of one image that has its whole shape, but memory only for the rows from `first_row` on.
 */
typedef struct {
    /* A range must begin and end at multiples of this, or at the last row. 0 if this call can only run whole. */
    int64_t (*row_unit)(const cr_call *call);
    /* The rows of an input that these output rows need, or CR_ALL_ROWS if it cannot be a window. */
    cr_range (*rows_read)(const cr_call *call, int input, cr_range output_rows);
} cr_spatial_rule;

typedef struct cr_expansion cr_expansion;

/* For a record's `honours`. Older files spell the attribute data_layout. */
#define CR_DATA_FORMAT "data_format=NCHW|NHWC|NCDHW|NDHWC|NCL|NLC|NCW|NWC|NC|AnyLayout|ANYLAYOUT|Undefined(AnyLayout)"
#define CR_WINDOW "strides paddings padding_algorithm=EXPLICIT|SAME|VALID "

struct cr_op {
    const char *name;
    cr_operand inputs[CR_MAX_OPERANDS];
    int outputs; /* those that we compute; a file may list more, which serve training */
    /* The attributes that it follows, beside those that stand in for operands, and those that cannot change its result.
     * Each is a list of words (words.h). A file with any other attribute is refused, unless that is zero or empty. */
    const char *honours, *ignores;

    bool view;            /* the output is input 0's memory under another shape */
    bool in_place;        /* the output may overwrite an input of its shape and type */
    bool any_pitch;       /* float32 inputs, and output 0, may have any pitch when `optimized` runs */
    bool elementwise;     /* each output element depends on the broadcast inputs at its place, and on scalars */
    bool has_effect;      /* never folded or dropped */
    bool internal;        /* made by the loaders or passes; no JSON program may name it */
    bool trains_in_place; /* its form with a trailing _ overwrites training state, and not input 0 */

    /* Optional, and runs at load. It may refuse the node for what the file declares, or express it through other
     * operators (expansion.h). An operator that is always so expressed has no other function. */
    cr_status (*expand)(cr_expansion *expansion);
    /* The shape rule: checks all that shapes can tell, and describes the outputs. NULL if their sizes depend on data:
     * then `reference` allocates them. */
    cr_op_function *infer;
    /* Reads like the definition. It is not called when every output is empty. */
    cr_op_function *reference;
    /* Optional. It may hand a case that it does not cover to `reference`. */
    cr_op_function *optimized;
    cr_spatial_rule spatial;  /* optional */
    const cr_op *for_volumes; /* optional: it has the same operands, and takes over where input 0 has rank 5 */
    const void *rule;         /* for the records of a family that share their functions, what sets this one apart */
};

#define CR_FAMILY(title)
#define CR_OP(name) extern const cr_op cr_op_##name;
#include "ops/list.h"
#undef CR_FAMILY
#undef CR_OP

/* NULL if there is no such operator. */
const cr_op *cr_op_find(const char *name);
/* All records, family by family. NULL past the last. */
const cr_op *cr_op_at(int index, const char **family);

/* Accepts a NULL node. */
static inline bool cr_is(const cr_node *node, const cr_op *op)
{
    return node && node->op == op;
}

/* `ops` ends with NULL. */
static inline bool cr_is_one_of(const cr_node *node, const cr_op *const *ops)
{
    while (*ops && !cr_is(node, *ops))
        ops++;
    return *ops != NULL;
}
#define CR_OPS(...) ((const cr_op *const[]){__VA_ARGS__, NULL})

/* Whether its output is its input's memory. In a compiled program, that is for the back end to say. */
static inline bool cr_is_view(const cr_node *node)
{
    return node->op->view && !node->program;
}

/* ---- Operands (operands.c) ---- */

int cr_op_operand_count(const cr_op *op);
/* The operand that the node's input `index` belongs to. */
const cr_operand *cr_node_operand(const cr_node *node, int index);
/* Makes a loaded node fit its operands: attributes become constant inputs, and absent inputs NULL. */
cr_status cr_node_bind(cr_graph *graph, cr_node *node, cr_error *err);

/* ---- Calling (call.c) ---- */

/* NULL if the element type suits the operand, else what would. */
const char *cr_wanted_type(cr_operand_type type, cr_dtype dtype);
/* Checks the inputs against the operands, applies the shape rule if there is one, and passes on the LoD. */
cr_status cr_call_infer(cr_call *call);
cr_status cr_call_run(cr_call *call);
/* Puts the node's name and input shapes before the message of a failure. */
void cr_call_explain(const cr_call *call);

/* ---- For operators ---- */

#define CR_REQUIRE(call, condition, ...)                                                                               \
    do {                                                                                                               \
        if (!(condition))                                                                                              \
            return CR_FAIL((call)->context->err, CORACLE_BAD_INPUT, __VA_ARGS__);                                      \
    } while (0)
#define CR_NOT_IMPLEMENTED(call, ...) CR_FAIL((call)->context->err, CORACLE_UNSUPPORTED, __VA_ARGS__)

static inline int64_t cr_int(const cr_call *call, const char *name, int64_t fallback)
{
    return cr_attributes_int(call->attributes, name, fallback);
}

static inline bool cr_flag(const cr_call *call, const char *name, bool fallback)
{
    return cr_attributes_int(call->attributes, name, fallback) != 0;
}

static inline double cr_real(const cr_call *call, const char *name, double fallback)
{
    return cr_attributes_real(call->attributes, name, fallback);
}

/* The position of a string attribute among the values that the record's `honours` lists. Absent means the first. */
cr_status cr_choice(const cr_call *call, const char *name, int *choice);
/* Whether data_format puts channels last. */
bool cr_channels_last(const cr_attributes *attributes);

/* The type that `dtype` gives to indices: int32, or else int64. */
static inline cr_dtype cr_index_dtype(const cr_attributes *attributes)
{
    return cr_attributes_dtype(attributes, "dtype", CORACLE_INT64) == CORACLE_INT32 ? CORACLE_INT32 : CORACLE_INT64;
}

/* Whether a batch norm measures its mean and variance on the input, even at inference. */
bool cr_measures_batch(const cr_attributes *attributes);

/* The rows that a spatial operator is to make, of an output of this height. */
static inline cr_range cr_rows_to_make(const cr_call *call, int64_t height)
{
    return call->rows.end > call->rows.first ? call->rows : (cr_range){0, height};
}

/* The first element of an optional input. */
int64_t cr_scalar_int(const cr_tensor *tensor, int64_t fallback);
double cr_scalar_real(const cr_tensor *tensor, double fallback);

/* A short list of sizes or axes. */
typedef struct {
    int count;
    int64_t items[2 * CR_MAX_RANK];
} cr_ints;

/* An absent tensor or attribute gives an empty list. */
cr_status cr_ints_of(const cr_call *call, const cr_tensor *tensor, cr_ints *list);
cr_status cr_ints_named(const cr_call *call, const char *name, cr_ints *list);
cr_status cr_shape_from(const cr_call *call, const cr_ints *list, cr_shape *shape);
/* Counts a negative axis from the end. A scalar accepts 0 and -1. */
cr_status cr_axis(const cr_call *call, int64_t axis, int rank, int *resolved);

/* Counts a negative index from the end. */
static inline cr_status cr_index(const cr_call *call, int64_t index, int64_t extent, int64_t *resolved)
{
    CR_REQUIRE(call, index >= -extent && index < extent, "index %" PRId64 " is outside a dimension of %" PRId64, index,
               extent);
    *resolved = index < 0 ? index + extent : index;
    return CORACLE_OK;
}

/* A tensor seen as [outer, extent, inner] around one axis. */
typedef struct {
    int64_t outer, extent, inner;
} cr_lines;
cr_lines cr_lines_along(const cr_shape *shape, int axis);

/* Where line `index`, of outer * inner, begins. Its elements lie `inner` apart. */
static inline int64_t cr_line_start(cr_lines lines, int64_t index)
{
    return index / lines.inner * lines.extent * lines.inner + index % lines.inner;
}

cr_status cr_output(cr_call *call, int index, cr_dtype dtype, const cr_shape *shape);
/* The shape rule of an operator whose output is like its first input. */
cr_status cr_infer_same(cr_call *call);
/* For an operator without a shape rule. */
cr_status cr_allocate_output(cr_call *call, int index, cr_dtype dtype, const cr_shape *shape);
cr_status cr_copy_to_output(cr_call *call, int index, const cr_tensor *from);
cr_status cr_set_output_lod(cr_call *call, int index, cr_lod lod);

/* Aligned working memory, kept from run to run. Asking again within a step loses what it held. */
cr_status cr_scratch(cr_call *call, int64_t count, size_t item_size, void *pointer);

/* Splits [0, count) among the team. `cost` is the rough number of cycles for one item: small jobs stay on the caller.
 */
typedef void cr_range_task(void *context, int64_t first, int64_t end, int thread);
void cr_parallel(const cr_call *call, int64_t count, int64_t cost, cr_range_task *task, void *context);

#endif
