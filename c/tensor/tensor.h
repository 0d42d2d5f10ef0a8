/* Element types, shapes, and the engine's view of a tensor. */
#ifndef CR_TENSOR_TENSOR_H
#define CR_TENSOR_TENSOR_H

#include "base/error.h"

typedef coracle_dtype cr_dtype;

/* A tensor array travels through the graph as a scalar that points at its cr_array. */
#define CR_ARRAY ((cr_dtype)15)
/* Pairs of float32, which exist only inside a model. Every public element type is numbered below it. */
#define CR_COMPLEX ((cr_dtype)14)

enum { CR_MAX_RANK = CORACLE_MAX_RANK };

/* With this bound, any extent times an attribute below 2^20, or times an element size, fits in 63 bits. */
#define CR_MAX_ELEMENTS ((int64_t)1 << 40)

typedef struct {
    int rank;
    int64_t dims[CR_MAX_RANK];
} cr_shape;

typedef struct {
    const coracle_lod_level *levels;
    size_t count;
} cr_lod;

typedef struct {
    cr_dtype dtype;
    cr_shape shape;
    int64_t count; /* of elements */
    int64_t pitch; /* elements from one run along the last axis to the next: its extent, unless padded or embedded */
    void *data;
    cr_lod lod;
    int64_t first_row; /* of a map that is only a window of its rows, the one at `data`; see cr_spatial_rule */
} cr_tensor;

int64_t cr_dtype_size(cr_dtype dtype);
const char *cr_dtype_name(cr_dtype dtype);
/* From a code of Paddle's VarType, or one of its type names. The 16-bit floats give float32, which we widen them to,
 * and complex128 gives complex64. */
cr_dtype cr_dtype_from_code(int64_t code);
cr_dtype cr_dtype_from_name(const char *name);
/* The type of a result whose operands have these two. */
cr_dtype cr_wider_dtype(cr_dtype a, cr_dtype b);

static inline bool cr_is_real(cr_dtype dtype)
{
    switch (dtype) {
    case CORACLE_FLOAT32:
    case CORACLE_FLOAT64:
        return true;
    case CORACLE_INT64:
    case CORACLE_INT32:
    case CORACLE_INT8:
    case CORACLE_UINT8:
    case CORACLE_BOOL:
    case CORACLE_UNKNOWN_DTYPE:
        break;
    }
    return false;
}

static inline bool cr_is_public(cr_dtype dtype)
{
    return dtype > CORACLE_UNKNOWN_DTYPE && dtype < CR_COMPLEX;
}

static inline bool cr_is_index(cr_dtype dtype)
{
    return dtype == CORACLE_INT64 || dtype == CORACLE_INT32;
}

#define CR_SHAPE(...) ((cr_shape){(int)(sizeof((int64_t[]){__VA_ARGS__}) / sizeof(int64_t)), {__VA_ARGS__}})

/* The product of dims[from] to dims[to - 1], saturating. */
int64_t cr_shape_product(const cr_shape *shape, int from, int to);
bool cr_shape_equal(const cr_shape *a, const cr_shape *b);
/* A declared rank or dimension of -1 fits any. */
bool cr_shape_fits(const cr_shape *shape, const cr_shape *declared);
void cr_shape_insert(cr_shape *shape, int axis, int64_t extent);
void cr_shape_remove(cr_shape *shape, int axis);
/* NumPy's rule. False if the shapes do not fit. `result` may be one of the others. */
bool cr_shape_broadcast(const cr_shape *a, const cr_shape *b, cr_shape *result);
/* Whether repeating `shape` can give `target`. */
bool cr_shape_broadcasts_to(const cr_shape *shape, const cr_shape *target);

typedef struct {
    char text[CR_MAX_RANK * 22 + 3];
} cr_shape_text;

cr_shape_text cr_shape_format(const cr_shape *shape);
/* "[1, 3, 48, 320]", alive to the end of the enclosing expression. */
#define CR_SHOW(shape) (cr_shape_format(shape).text)

/* Makes `tensor` dense with this type and shape. Fails, changing nothing, for a negative or oversized shape. */
cr_status cr_tensor_describe(cr_tensor *tensor, cr_dtype dtype, const cr_shape *shape, cr_error *err);

static inline int64_t cr_last_dim(const cr_tensor *tensor)
{
    return tensor->shape.rank ? tensor->shape.dims[tensor->shape.rank - 1] : 1;
}

static inline int64_t cr_tensor_bytes(const cr_tensor *tensor)
{
    return tensor->count * cr_dtype_size(tensor->dtype);
}

float cr_widen_float16(uint16_t bits);
float cr_widen_bfloat16(uint16_t bits);
/* To the nearest, with ties to even. */
uint16_t cr_narrow_to_float16(float value);

#endif
