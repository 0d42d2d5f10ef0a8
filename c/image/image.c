/* Checking, turning and cutting pictures. */
#include "image/image.h"

#include <math.h>

cr_status cr_picture_of(const coracle_image *image, cr_picture *picture, cr_error *err)
{
    static const cr_picture formats[] = {[CORACLE_PIXELS_RGB] = {.step = 3, .rgb = {0, 1, 2}},
                                         [CORACLE_PIXELS_BGR] = {.step = 3, .rgb = {2, 1, 0}},
                                         [CORACLE_PIXELS_RGBX] = {.step = 4, .rgb = {0, 1, 2}},
                                         [CORACLE_PIXELS_BGRX] = {.step = 4, .rgb = {2, 1, 0}},
                                         [CORACLE_PIXELS_GRAY] = {.step = 1}};
    if (!image || !image->pixels)
        return CR_FAIL(err, CORACLE_BAD_INPUT, "the picture has no pixels");
    if ((size_t)image->format >= CR_COUNT(formats))
        return CR_FAIL(err, CORACLE_BAD_INPUT, "there is no pixel format %d", (int)image->format);
    if (CR_MIN(image->width, image->height) < 1 || CR_MAX(image->width, image->height) > CR_LONGEST_SIDE)
        return CR_FAIL(err, CORACLE_BAD_INPUT, "the picture is %d x %d, and a side must be from 1 to %d",
                       (int)image->width, (int)image->height, CR_LONGEST_SIDE);
    *picture = formats[image->format];
    const size_t row = (size_t)(image->width * picture->step), stride = image->stride ? image->stride : row;
    if (stride < row || stride > (size_t)(PTRDIFF_MAX / image->height))
        return CR_FAIL(err, CORACLE_BAD_INPUT, "a stride of %zu does not suit rows of %zu bytes", stride, row);
    picture->pixels = image->pixels;
    picture->width = image->width;
    picture->height = image->height;
    picture->stride = (ptrdiff_t)stride;
    return CORACLE_OK;
}

static cr_status new_picture(const cr_picture *like, int64_t width, int64_t height, ptrdiff_t step, cr_storage *memory,
                             cr_picture *made, cr_error *err)
{
    CR_TRY(cr_storage_reserve(memory, cr_size_mul(width * step, height), NULL, err));
    *made = (cr_picture){memory->data, width, height, width * step, step, {like->rgb[0], like->rgb[1], like->rgb[2]}};
    return CORACLE_OK;
}

cr_status cr_picture_turn(const cr_picture *picture, int quarters, cr_storage *memory, cr_picture *turned,
                          cr_error *err)
{
    const cr_picture p = *picture;
    const ptrdiff_t right = (p.width - 1) * p.step, bottom = (p.height - 1) * p.stride;
    const ptrdiff_t origins[] = {0, right, right + bottom, bottom}, moves[] = {p.step, p.stride, -p.step, -p.stride};
    const ptrdiff_t across = moves[quarters % 4], down = moves[(quarters + 1) % 4];
    CR_TRY(new_picture(&p, quarters % 2 ? p.height : p.width, quarters % 2 ? p.width : p.height, p.step, memory, turned,
                       err));
    uint8_t *to = memory->data;
    for (ptrdiff_t y = 0; y < turned->height; y++) {
        const uint8_t *from = p.pixels + origins[quarters % 4] + y * down;
        for (ptrdiff_t x = 0; x < turned->width; x++, to += p.step) {
            if (p.step == 4)
                memcpy(to, from + x * across, 4);
            else
                memcpy(to, from + x * across, (size_t)p.step);
        }
    }
    return CORACLE_OK;
}

static int64_t whole_length(cr_point a, cr_point b)
{
    return CR_MAX((int64_t)(float)hypot(a.x - b.x, a.y - b.y), 1);
}

cr_status cr_picture_cut(const cr_kernels *kernels, const cr_picture *picture, const cr_point corners[4],
                         cr_storage *memory, cr_picture *cut, cr_error *err)
{
    enum { RUN = 256 };
    const int64_t width = whole_length(corners[0], corners[1]), height = whole_length(corners[0], corners[3]);
    CR_TRY(new_picture(picture, width, height, 4, memory, cut, err));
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
            kernels->sample_cubic((uint8_t *)memory->data + 4 * (y * width + x), picture, places, weights, count);
        }
    }
    return CORACLE_OK;
}
