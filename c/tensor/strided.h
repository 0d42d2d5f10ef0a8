/* Strided views, and the one loop nest that walks them. Most data movement is a copy between two views. */
#ifndef CR_TENSOR_STRIDED_H
#define CR_TENSOR_STRIDED_H

#include "tensor/elements.h"

/* Where the elements of some shape lie, counted in elements from a tensor's data. */
typedef struct {
    int64_t offset;
    int64_t strides[CR_MAX_RANK];
} cr_view;

cr_view cr_view_dense(const cr_shape *shape);
/* The tensor as it lies, pitch included. */
cr_view cr_view_of(const cr_tensor *tensor);
/* The tensor repeated to `shape`, to which it must broadcast. */
cr_view cr_view_broadcast(const cr_tensor *tensor, const cr_shape *shape);

/* Where the element with this row-major index in `shape` lies. */
int64_t cr_view_locate(const cr_view *view, const cr_shape *shape, int64_t index);

enum { CR_WALK_VIEWS = 4 };

/* Visits a shape row by row in up to four views at once, after merging the axes that all of them allow:
 *
 *     for (cr_walk walk = cr_walk_begin(shape, views, n); walk.rows_left > 0; cr_walk_next(&walk))
 *         element i < walk.length of view v is at walk.at[v] + i * walk.stride[v]
 */
typedef struct {
    int64_t rows_left, length;
    int64_t at[CR_WALK_VIEWS], stride[CR_WALK_VIEWS];
    int outer_rank; /* the axes above a row, innermost first */
    int64_t extent[CR_MAX_RANK], index[CR_MAX_RANK], outer_strides[CR_MAX_RANK][CR_WALK_VIEWS];
} cr_walk;

cr_walk cr_walk_begin(const cr_shape *shape, const cr_view *views, int count);
/* Limits a walk that has just begun to `rows` rows from row `first`. */
void cr_walk_restrict(cr_walk *walk, int64_t first, int64_t rows);

static inline void cr_walk_next(cr_walk *walk)
{
    walk->rows_left--;
    for (int axis = 0; axis < walk->outer_rank; axis++) {
        bool wraps = ++walk->index[axis] == walk->extent[axis];
        int64_t moves = wraps ? 1 - walk->extent[axis] : 1;
        for (int v = 0; v < CR_WALK_VIEWS; v++)
            walk->at[v] += moves * walk->outer_strides[axis][v];
        if (!wraps)
            return;
        walk->index[axis] = 0;
    }
}

/* Copies `shape` elements between views of two tensors of one type. */
void cr_copy_view(const cr_tensor *to, const cr_view *to_view, const cr_tensor *from, const cr_view *from_view,
                  const cr_shape *shape);
/* Fills a dense tensor from a view of another. */
void cr_gather_view(const cr_tensor *to, const cr_tensor *from, const cr_view *from_view);
/* Copies `count` neighbouring elements between tensors of one type. */
void cr_copy_elements(const cr_tensor *to, int64_t to_index, const cr_tensor *from, int64_t from_index, int64_t count);

/* As memmove, but without a call for a single element. */
static inline void cr_move_bytes(void *to, const void *from, int64_t size)
{
    if (size == 4)
        memmove(to, from, 4);
    else if (size == 8)
        memmove(to, from, 8);
    else
        memmove(to, from, (size_t)size);
}

/* Sets every element of a dense tensor to its first. */
void cr_repeat_first(const cr_tensor *tensor);
void cr_fill(const cr_tensor *tensor, double value);

#endif
