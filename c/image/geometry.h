/* Plane geometry for text boxes. The y axis points down. */
#ifndef CR_IMAGE_GEOMETRY_H
#define CR_IMAGE_GEOMETRY_H

#include "image/image.h"

typedef struct {
    cr_point corners[4]; /* top left, top right, bottom right, bottom left */
    double shorter_side;
} cr_rectangle;

/* The rectangle of least area around at least one point. It sorts them, and needs room for 2 * count in `spare`. */
cr_rectangle cr_enclosing_rectangle(cr_point *points, int64_t count, cr_point *spare);

/* Grows a rectangle on every side by area * ratio / perimeter, rounding where the Clipper library does. */
cr_rectangle cr_unclip(const cr_rectangle *rectangle, double ratio);

/* Top to bottom, and left to right among those whose tops are within 10 pixels. */
void cr_sort_for_reading(cr_rectangle *boxes, int64_t count);

#endif
