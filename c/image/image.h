/* From 8-bit images to other images and to a network's input, with the arithmetic of OpenCV and Pillow. */
#ifndef CR_IMAGE_IMAGE_H
#define CR_IMAGE_IMAGE_H

#include "base/pool.h"
#include "base/storage.h"
#include "coracle_ocr.h"
#include "kernels/kernels.h"

/* So that a coordinate in subpixels fits in 32 bits. */
enum { CR_LONGEST_SIDE = 1 << 24 };

typedef struct {
    double x, y;
} cr_point;

/* Checks a user's image. */
cr_status cr_image_of(const coracle_image *given, cr_image *image, cr_error *err);

/* The first five are numbered as in OpenCV. The others are Pillow's, which widen when they reduce. */
typedef enum {
    CR_FILTER_NEAREST,
    CR_FILTER_LINEAR,
    CR_FILTER_CUBIC,
    CR_FILTER_AREA,
    CR_FILTER_LANCZOS,
    CR_FILTER_SMOOTH_LINEAR,
    CR_FILTER_SMOOTH_CUBIC,
    CR_FILTER_SMOOTH_LANCZOS
} cr_filter;

/* One axis of a resize: the image is stretched to `size`, of which `count` pixels from `first` are taken. They fill
 * the start of `room`, and padding the rest. */
typedef struct {
    int64_t size, first, count, room;
} cr_resize_axis;

/* How an image becomes three planes of pixel * scale + shift. */
typedef struct {
    cr_resize_axis across, down;
    cr_filter filter;
    bool unrounded; /* the resized pixels are not rounded to 8 bits */
    bool bgr;
    float scale[3], shift[3], padding[3];
} cr_preprocessing;

/* `team` may be NULL. */
cr_status cr_image_to_planes(const cr_kernels *kernels, cr_team *team, const cr_image *image,
                             const cr_preprocessing *recipe, float *planes, cr_storage *scratch, cr_error *err);

/* These two make an image in `memory`. */

/* Turns counter-clockwise. */
cr_status cr_image_turn(const cr_image *image, int quarters, cr_storage *memory, cr_image *turned, cr_error *err);
/* Cuts out a rectangle at any angle, whose corners go clockwise from what becomes the top left. */
cr_status cr_image_cut(const cr_kernels *kernels, const cr_image *image, const cr_point corners[4], cr_storage *memory,
                       cr_image *cut, cr_error *err);

/* The cubic filter at a distance, with the slope `a` at 1. */
static inline double cr_cubic(double distance, double a)
{
    const double x = distance < 0 ? -distance : distance;
    return x < 1 ? ((a + 2) * x - (a + 3)) * x * x + 1 : x < 2 ? (((x - 5) * x + 8) * x - 4) * a : 0;
}

#endif
