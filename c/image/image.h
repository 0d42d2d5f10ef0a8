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

/* Checks a user's image, and gives a view of it. */
cr_status cr_image_of(const coracle_image *given, cr_image *image, cr_error *err);

/* What the functions below work with. */
typedef struct {
    const cr_kernels *kernels;
    cr_team *team;     /* may be NULL */
    cr_budget *budget; /* may be NULL */
    cr_error *err;
} cr_image_context;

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

/* One axis of a resize, crop and pad: the image is resized to `size`, of which `count` pixels from `first` are kept.
 * Padding after them brings the length to `padded`. */
typedef struct {
    int64_t size, first, count, padded;
} cr_resize_axis;

static inline cr_resize_axis cr_resize_to(int64_t size)
{
    return (cr_resize_axis){.size = size, .count = size, .padded = size};
}

/* How an image becomes three planes of pixel * scale + shift. */
typedef struct {
    cr_resize_axis x, y;
    cr_filter filter;
    bool unrounded; /* the resized pixels are not rounded to 8 bits */
    bool bgr;
    float scale[3], shift[3], padding[3];
} cr_preprocessing;

cr_status cr_image_to_planes(const cr_image_context *context, const cr_image *image,
                             const cr_preprocessing *preprocessing, float *planes, cr_storage *scratch);

/* These two make an image in `memory`. */

/* Rotates counter-clockwise by 0 to 3 quarter turns. */
cr_status cr_image_rotate(const cr_image_context *context, const cr_image *image, int quarters, cr_storage *memory,
                          cr_image *rotated);
/* Crops a rectangle at any angle, whose corners go clockwise from what becomes the top left. The crop has four bytes
 * to a pixel. */
cr_status cr_image_crop(const cr_image_context *context, const cr_image *image, const cr_point corners[4],
                        cr_storage *memory, cr_image *crop);

/* Keys' cubic filter at a distance, with the slope `a` at 1. */
static inline double cr_cubic(double distance, double a)
{
    const double x = distance < 0 ? -distance : distance;
    if (x < 1)
        return ((a + 2) * x - (a + 3)) * x * x + 1;
    return x < 2 ? (((x - 5) * x + 8) * x - 4) * a : 0;
}

#define CR_OPENCV_CUBIC_SLOPE (-0.75)
#define CR_PILLOW_CUBIC_SLOPE (-0.5)

#endif
