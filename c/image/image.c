/* Checking, turning and cutting images. */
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
    const size_t row = (size_t)(given->width * image->pixel_bytes), stride = given->stride ? given->stride : row;
    if (stride < row || stride > (size_t)(PTRDIFF_MAX / given->height))
        return CR_FAIL(err, CORACLE_BAD_INPUT, "a stride of %zu does not suit rows of %zu bytes", stride, row);
    image->pixels = given->pixels;
    image->width = given->width;
    image->height = given->height;
    image->stride = (ptrdiff_t)stride;
    return CORACLE_OK;
}

static cr_status new_image(const cr_image *like, int64_t width, int64_t height, ptrdiff_t pixel_bytes,
                           cr_storage *memory, cr_image *made, cr_error *err)
{
    CR_TRY(cr_storage_reserve(memory, cr_size_mul(width * pixel_bytes, height), NULL, err));
    *made = (cr_image){memory->data,        width,       height,
                       width * pixel_bytes, pixel_bytes, {like->rgb[0], like->rgb[1], like->rgb[2]}};
    return CORACLE_OK;
}

cr_status cr_image_turn(const cr_image *image, int quarters, cr_storage *memory, cr_image *turned, cr_error *err)
{
    const cr_image p = *image;
    const ptrdiff_t right = (p.width - 1) * p.pixel_bytes, bottom = (p.height - 1) * p.stride;
    const ptrdiff_t origins[] = {0, right, right + bottom, bottom},
                    moves[] = {p.pixel_bytes, p.stride, -p.pixel_bytes, -p.stride};
    const ptrdiff_t across = moves[quarters % 4], down = moves[(quarters + 1) % 4];
    CR_TRY(new_image(&p, quarters % 2 ? p.height : p.width, quarters % 2 ? p.width : p.height, p.pixel_bytes, memory,
                     turned, err));
    uint8_t *to = memory->data;
    for (ptrdiff_t y = 0; y < turned->height; y++) {
        const uint8_t *from = p.pixels + origins[quarters % 4] + y * down;
        for (ptrdiff_t x = 0; x < turned->width; x++, to += p.pixel_bytes) {
            if (p.pixel_bytes == 4)
                memcpy(to, from + x * across, 4);
            else
                memcpy(to, from + x * across, (size_t)p.pixel_bytes);
        }
    }
    return CORACLE_OK;
}

static int64_t whole_length(cr_point a, cr_point b)
{
    return CR_MAX((int64_t)(float)hypot(a.x - b.x, a.y - b.y), 1);
}

cr_status cr_image_cut(const cr_kernels *kernels, const cr_image *image, const cr_point corners[4], cr_storage *memory,
                       cr_image *cut, cr_error *err)
{
    enum { RUN = 256 };
    const int64_t width = whole_length(corners[0], corners[1]), height = whole_length(corners[0], corners[3]);
    CR_TRY(new_image(image, width, height, 4, memory, cut, err));
    float weights[4 * CR_SUBPIXELS];
    for (int subpixel = 0; subpixel < CR_SUBPIXELS; subpixel++)
        for (int tap = 0; tap < 4; tap++)
            weights[4 * subpixel + tap] = (float)cr_cubic(tap - 1 - (double)subpixel / CR_SUBPIXELS, -0.75);

    /* Places are in subpixels, with 24 more bits so that they can be stepped without drift. */
    const double unit = CR_SUBPIXELS * 0x1p24;
    const int64_t across[2] = {llround((corners[1].x - corners[0].x) / (double)width * unit),
                               llround((corners[1].y - corners[0].y) / (double)width * unit)};
    for (int64_t y = 0; y < height; y++) {
        const double down = (double)y / (double)height;
        const int64_t start[2] = {llround((corners[0].x + (corners[3].x - corners[0].x) * down) * unit + 0x1p23),
                                  llround((corners[0].y + (corners[3].y - corners[0].y) * down) * unit + 0x1p23)};
        for (int64_t x = 0; x < width; x += RUN) {
            int32_t places[2 * RUN];
            const int64_t count = CR_MIN(width - x, RUN);
            for (int64_t i = 0; i < count; i++)
                for (int axis = 0; axis < 2; axis++)
                    places[2 * i + axis] = (int32_t)((start[axis] + (x + i) * across[axis]) >> 24);
            kernels->sample_cubic((uint8_t *)memory->data + 4 * (y * width + x), image, places, weights, count);
        }
    }
    return CORACLE_OK;
}
