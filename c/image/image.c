/* Checking, rotating and cropping images. */
#include "image/image.h"

#include <math.h>

cr_status cr_image_of(const coracle_image *given, cr_image *image, cr_error *err)
{
    static const cr_image formats[] = {[CORACLE_PIXELS_RGB] = {.pixel_bytes = 3, .rgb = {0, 1, 2}},
                                       [CORACLE_PIXELS_BGR] = {.pixel_bytes = 3, .rgb = {2, 1, 0}},
                                       [CORACLE_PIXELS_RGBX] = {.pixel_bytes = 4, .rgb = {0, 1, 2}},
                                       [CORACLE_PIXELS_BGRX] = {.pixel_bytes = 4, .rgb = {2, 1, 0}},
                                       [CORACLE_PIXELS_GRAY] = {.pixel_bytes = 1}};
    if (!given || !given->pixels)
        return CR_FAIL(err, CORACLE_BAD_INPUT, "the picture has no pixels");
    if ((size_t)given->format >= CR_COUNT(formats))
        return CR_FAIL(err, CORACLE_BAD_INPUT, "there is no pixel format %d", (int)given->format);
    if (CR_MIN(given->width, given->height) < 1 || CR_MAX(given->width, given->height) > CR_LONGEST_SIDE)
        return CR_FAIL(err, CORACLE_BAD_INPUT, "the picture is %d x %d, and a side must be from 1 to %d",
                       (int)given->width, (int)given->height, CR_LONGEST_SIDE);
    *image = formats[given->format];
    const size_t row = (size_t)(given->width * image->pixel_bytes);
    const size_t stride = given->stride ? given->stride : row;
    if (stride < row || stride > (size_t)(PTRDIFF_MAX / given->height))
        return CR_FAIL(err, CORACLE_BAD_INPUT, "a stride of %zu does not suit rows of %zu bytes", stride, row);
    image->pixels = given->pixels;
    image->width = given->width;
    image->height = given->height;
    image->stride = (ptrdiff_t)stride;
    return CORACLE_OK;
}

/* Gives memory to an image whose size and pixel format are set. */
static cr_status allocate_pixels(const cr_image_context *context, cr_image *image, cr_storage *memory)
{
    image->stride = image->width * image->pixel_bytes;
    CR_TRY(cr_storage_reserve(memory, cr_size_mul(image->stride, image->height), context->budget, context->err));
    image->pixels = memory->data;
    return CORACLE_OK;
}

/* Copies `count` pixels that lie `step` bytes apart into a row. A size that the compiler knows needs no call. */
static void gather_pixels(uint8_t *to, const uint8_t *from, ptrdiff_t step, ptrdiff_t count, ptrdiff_t pixel_bytes)
{
    for (ptrdiff_t x = 0; x < count; x++) {
        if (pixel_bytes == 4)
            memcpy(to + 4 * x, from + x * step, 4);
        else if (pixel_bytes == 3)
            memcpy(to + 3 * x, from + x * step, 3);
        else
            to[x] = from[x * step];
    }
}

cr_status cr_image_rotate(const cr_image_context *context, const cr_image *image, int quarters, cr_storage *memory,
                          cr_image *rotated)
{
    const cr_image source = *image; /* `rotated` may be `image` */
    const ptrdiff_t right = (source.width - 1) * source.pixel_bytes;
    const ptrdiff_t bottom = (source.height - 1) * source.stride;
    /* Where the result's first pixel lies in the source, and the bytes from there to the next in its row and column. */
    const struct {
        ptrdiff_t origin, x_step, y_step;
    } walks[] = {{0, source.pixel_bytes, source.stride},
                 {right, source.stride, -source.pixel_bytes},
                 {right + bottom, -source.pixel_bytes, -source.stride},
                 {bottom, -source.stride, source.pixel_bytes}};

    *rotated = source;
    if (quarters % 2 == 1) {
        rotated->width = source.height;
        rotated->height = source.width;
    }
    CR_TRY(allocate_pixels(context, rotated, memory));
    for (ptrdiff_t y = 0; y < rotated->height; y++)
        gather_pixels((uint8_t *)memory->data + y * rotated->stride,
                      source.pixels + walks[quarters].origin + y * walks[quarters].y_step, walks[quarters].x_step,
                      rotated->width, source.pixel_bytes);
    return CORACLE_OK;
}

/* Truncated from float32, as PaddleOCR does. */
static int64_t side_length(cr_point from, cr_point to)
{
    return CR_MAX((int64_t)(float)hypot(from.x - to.x, from.y - to.y), 1);
}

/* A position in the source is counted in subpixels, with this many more bits so that it is stepped without drift. */
enum { FRACTION_BITS = 24 };
typedef struct {
    int64_t x, y;
} fixed_point;

static fixed_point to_fixed_point(double x, double y, double bias)
{
    const double unit = (double)CR_SUBPIXELS * (1 << FRACTION_BITS);
    return (fixed_point){llround(x * unit + bias), llround(y * unit + bias)};
}

static void sample_row(const cr_kernels *kernels, const cr_image *image, fixed_point start, fixed_point step,
                       const float *weights, uint8_t *row, int64_t width)
{
    enum { CHUNK = 256 };
    for (int64_t first = 0; first < width; first += CHUNK) {
        int32_t positions[2 * CHUNK];
        const int64_t count = CR_MIN(width - first, CHUNK);
        for (int64_t i = 0; i < count; i++) {
            positions[2 * i] = (int32_t)((start.x + (first + i) * step.x) >> FRACTION_BITS);
            positions[2 * i + 1] = (int32_t)((start.y + (first + i) * step.y) >> FRACTION_BITS);
        }
        kernels->sample_cubic(row + 4 * first, image, positions, weights, count);
    }
}

/* An affine warp with bicubic sampling, whose positions are rounded to subpixels as OpenCV's are. */
cr_status cr_image_crop(const cr_image_context *context, const cr_image *image, const cr_point corners[4],
                        cr_storage *memory, cr_image *crop)
{
    const cr_point top_left = corners[0], top_right = corners[1], bottom_left = corners[3];
    *crop = *image;
    crop->width = side_length(top_left, top_right);
    crop->height = side_length(top_left, bottom_left);
    crop->pixel_bytes = 4;
    CR_TRY(allocate_pixels(context, crop, memory));

    float weights[4 * CR_SUBPIXELS];
    for (int subpixel = 0; subpixel < CR_SUBPIXELS; subpixel++)
        for (int tap = 0; tap < 4; tap++)
            weights[4 * subpixel + tap] =
                (float)cr_cubic(tap - 1 - (double)subpixel / CR_SUBPIXELS, CR_OPENCV_CUBIC_SLOPE);

    const double width = (double)crop->width, half_subpixel = 1 << (FRACTION_BITS - 1);
    const fixed_point step = to_fixed_point((top_right.x - top_left.x) / width, (top_right.y - top_left.y) / width, 0);
    for (int64_t y = 0; y < crop->height; y++) {
        const double part = (double)y / (double)crop->height;
        const fixed_point start = to_fixed_point(top_left.x + (bottom_left.x - top_left.x) * part,
                                                 top_left.y + (bottom_left.y - top_left.y) * part, half_subpixel);
        sample_row(context->kernels, image, start, step, weights, (uint8_t *)memory->data + y * crop->stride,
                   crop->width);
    }
    return CORACLE_OK;
}
