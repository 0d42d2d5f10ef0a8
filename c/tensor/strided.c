#include "tensor/strided.h"

static cr_view view_with_pitch(const cr_shape *shape, int64_t pitch)
{
    cr_view view = {0};
    int64_t stride = 1;
    for (int i = shape->rank - 1; i >= 0; i--) {
        view.strides[i] = stride;
        stride *= i == shape->rank - 1 ? pitch : shape->dims[i];
    }
    return view;
}

cr_view cr_view_dense(const cr_shape *shape)
{
    return view_with_pitch(shape, shape->rank ? shape->dims[shape->rank - 1] : 1);
}

cr_view cr_view_of(const cr_tensor *tensor)
{
    return view_with_pitch(&tensor->shape, tensor->pitch);
}

cr_view cr_view_broadcast(const cr_tensor *tensor, const cr_shape *shape)
{
    cr_view own = cr_view_of(tensor), view = {0};
    for (int i = 0, lead = shape->rank - tensor->shape.rank; i < tensor->shape.rank; i++)
        if (tensor->shape.dims[i] != 1)
            view.strides[lead + i] = own.strides[i];
    return view;
}

/* From the innermost axis out, an axis merges with the one below it if in every view it carries on where that ends.
 * The first of the merged axes is then the row, and the others move down a place. */
cr_walk cr_walk_begin(const cr_shape *shape, const cr_view *views, int count)
{
    cr_walk walk = {.rows_left = 1, .length = 1};
    int rank = 0;
    for (int axis = shape->rank - 1; axis >= 0; axis--) {
        if (shape->dims[axis] == 0)
            return (cr_walk){0};
        if (shape->dims[axis] == 1)
            continue;
        bool merges = rank > 0;
        for (int v = 0; v < count && merges; v++)
            merges = views[v].strides[axis] == walk.outer_strides[rank - 1][v] * walk.extent[rank - 1];
        if (merges) {
            walk.extent[rank - 1] *= shape->dims[axis];
            continue;
        }
        for (int v = 0; v < count; v++)
            walk.outer_strides[rank][v] = views[v].strides[axis];
        walk.extent[rank++] = shape->dims[axis];
    }
    for (int v = 0; v < count; v++) {
        walk.at[v] = views[v].offset;
        walk.stride[v] = rank > 0 ? walk.outer_strides[0][v] : 0;
    }
    if (rank > 0)
        walk.length = walk.extent[0];
    for (; walk.outer_rank + 1 < rank; walk.outer_rank++) {
        walk.extent[walk.outer_rank] = walk.extent[walk.outer_rank + 1];
        memcpy(walk.outer_strides[walk.outer_rank], walk.outer_strides[walk.outer_rank + 1],
               sizeof walk.outer_strides[0]);
        walk.rows_left *= walk.extent[walk.outer_rank];
    }
    return walk;
}

void cr_walk_restrict(cr_walk *walk, int64_t first, int64_t rows)
{
    walk->rows_left = rows;
    for (int axis = 0; axis < walk->outer_rank; axis++) {
        walk->index[axis] = first % walk->extent[axis];
        first /= walk->extent[axis];
        for (int v = 0; v < CR_WALK_VIEWS; v++)
            walk->at[v] += walk->index[axis] * walk->outer_strides[axis][v];
    }
}

/* Inlined with a constant size, so that each element is one load and one store. */
static inline void copy_spaced(char *to, int64_t to_stride, const char *from, int64_t from_stride, int64_t count,
                               int64_t size)
{
    for (int64_t i = 0; i < count; i++)
        memcpy(to + i * to_stride * size, from + i * from_stride * size, (size_t)size);
}

static void copy_line(char *to, int64_t to_stride, const char *from, int64_t from_stride, int64_t count, int64_t size)
{
    if (size == 4)
        copy_spaced(to, to_stride, from, from_stride, count, 4);
    else if (size == 8)
        copy_spaced(to, to_stride, from, from_stride, count, 8);
    else if (size == 1)
        copy_spaced(to, to_stride, from, from_stride, count, 1);
    else
        copy_spaced(to, to_stride, from, from_stride, count, size);
}

/* For rows of a few elements that lie apart, such as coordinates: the axis above them becomes the inner loop. */
static void copy_columns(char *to, const char *from, cr_walk walk, int64_t size)
{
    const int64_t rows = walk.extent[0];
    walk.rows_left /= rows;
    walk.extent[0] = 1;
    for (; walk.rows_left > 0; cr_walk_next(&walk))
        for (int64_t column = 0; column < walk.length; column++)
            copy_line(to + (walk.at[0] + column * walk.stride[0]) * size, walk.outer_strides[0][0],
                      from + (walk.at[1] + column * walk.stride[1]) * size, walk.outer_strides[0][1], rows, size);
}

enum { SHORT_ROW_BYTES = 256, FEW_COLUMNS = 4 };

/* Advancing the walk would cost more than copying such a row, so the axis above it gets a loop of its own. */
static void copy_short_rows(char *to, const char *from, cr_walk walk, int64_t size)
{
    const int64_t rows = walk.extent[0], bytes = walk.length * size, to_stride = walk.outer_strides[0][0] * size,
                  from_stride = walk.outer_strides[0][1] * size;
    walk.rows_left /= rows;
    walk.extent[0] = 1;
    for (; walk.rows_left > 0; cr_walk_next(&walk)) {
        char *target = to + walk.at[0] * size;
        const char *source = from + walk.at[1] * size;
        for (int64_t row = 0; row < rows; row++)
            memcpy(target + row * to_stride, source + row * from_stride, (size_t)bytes);
    }
}

void cr_copy_view(const cr_tensor *to, const cr_view *to_view, const cr_tensor *from, const cr_view *from_view,
                  const cr_shape *shape)
{
    int64_t size = cr_dtype_size(from->dtype);
    const cr_view views[] = {*to_view, *from_view};
    cr_walk walk = cr_walk_begin(shape, views, 2);
    if (walk.stride[0] == 1 && walk.stride[1] == 1 && walk.outer_rank > 0 && walk.length * size <= SHORT_ROW_BYTES) {
        copy_short_rows(to->data, from->data, walk, size);
        return;
    }
    if (walk.outer_rank > 0 && walk.length <= FEW_COLUMNS && walk.extent[0] > FEW_COLUMNS) {
        copy_columns(to->data, from->data, walk, size);
        return;
    }
    for (; walk.rows_left > 0; cr_walk_next(&walk)) {
        char *target = (char *)to->data + walk.at[0] * size;
        const char *source = (const char *)from->data + walk.at[1] * size;
        if (walk.stride[0] == 1 && walk.stride[1] == 1)
            memcpy(target, source, (size_t)(walk.length * size));
        else
            copy_line(target, walk.stride[0], source, walk.stride[1], walk.length, size);
    }
}

void cr_gather_view(const cr_tensor *to, const cr_tensor *from, const cr_view *from_view)
{
    cr_view dense = cr_view_of(to);
    cr_copy_view(to, &dense, from, from_view, &to->shape);
}

void cr_copy_elements(const cr_tensor *to, int64_t to_index, const cr_tensor *from, int64_t from_index, int64_t count)
{
    int64_t size = cr_dtype_size(from->dtype);
    if (count > 0)
        cr_move_bytes((char *)to->data + to_index * size, (const char *)from->data + from_index * size, count * size);
}

void cr_repeat_first(const cr_tensor *tensor)
{
    for (int64_t done = 1; done < tensor->count;) {
        int64_t more = CR_MIN(CR_MIN(done, 4096), tensor->count - done);
        cr_copy_elements(tensor, done, tensor, 0, more);
        done += more;
    }
}

void cr_fill(const cr_tensor *tensor, double value)
{
    if (tensor->count > 0)
        cr_set_real(tensor, 0, value);
    cr_repeat_first(tensor);
}

int64_t cr_view_locate(const cr_view *view, const cr_shape *shape, int64_t index)
{
    int64_t at = view->offset;
    for (int axis = shape->rank - 1; axis >= 0; axis--) {
        at += index % shape->dims[axis] * view->strides[axis];
        index /= shape->dims[axis];
    }
    return at;
}
