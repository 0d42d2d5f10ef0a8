/* The engine's shapes, views and windows in the forms of kernels/parameters.h. Every size fits in an int, since a run
 * with a larger tensor is refused. */
#ifndef CR_BACKENDS_OPENCL_DESCRIBE_H
#define CR_BACKENDS_OPENCL_DESCRIBE_H

#include "backends/opencl/kernels/parameters.h"
#include "ops/nn/window.h"

enum { CR_CL_MOST_ELEMENTS = 1 << 30 };

/* Of 0, it divides by 1. */
cl_divisor cr_cl_divisor(int64_t value);

/* Drops the axes of 1, and joins neighbours where every view allows. At least one axis is left. */
void cr_cl_merge_axes(cr_shape *shape, cr_view *views, int count);
cl_space cr_cl_space(const cr_shape *shape);
cl_view cr_cl_view(const cr_shape *shape, const cr_view *view);

cl_map cr_cl_map(const cr_feature_map *map);
cl_window cr_cl_window(const cr_window *window);
cl_numbering cr_cl_numbering(int64_t height, int64_t width, int64_t quads);
/* For a work-item on each quad of a map. */
cl_numbering cr_cl_numbering_of_quads(const cr_feature_map *map);
int64_t cr_cl_count_quads(const cr_feature_map *map);

/* The kernels' name for a type, or -1 if they have none. */
int cr_cl_type(cr_dtype dtype);
/* The widest access, in bytes, that divides this many. */
int cr_cl_unit_bytes(int64_t bytes);

#endif
