#include "ocr/detect.h"

/* The detector halves its maps five times. */
static int64_t nearest_multiple_of_32(double side)
{
    return CR_MAX(32 * llrint(trunc(side) / 32), 32);
}

/* The longest side that the detector may see. A long strip such as a receipt is not reduced until its text is gone:
 * it keeps a width of 512 for as long as that is no more pixels than a square at the limit. */
static double longest_allowed_side(double shorter, double longer, double max_side)
{
    const double strip_width = 512;
    const double length_at_that_width = strip_width * longer / fmax(shorter, strip_width);
    const double longest_strip = max_side * max_side / strip_width;
    return fmax(max_side, fmin(length_at_that_width, longest_strip));
}

/* PaddleOCR's rule: enlarge to the least side, then reduce to the longest. */
static void choose_input_size(const cr_ocr_settings *settings, const cr_image *page, int64_t *width, int64_t *height)
{
    const double shorter = (double)CR_MIN(page->width, page->height);
    const double longer = (double)CR_MAX(page->width, page->height);
    const double enlargement = fmax((double)settings->min_side / shorter, 1);
    const double enlarged_width = trunc((double)page->width * enlargement);
    const double enlarged_height = trunc((double)page->height * enlargement);
    const double allowed = longest_allowed_side(shorter, longer, (double)settings->max_side);
    const double reduction = fmin(allowed / fmax(enlarged_width, enlarged_height), 1);
    *width = nearest_multiple_of_32(enlarged_width * reduction);
    *height = nearest_multiple_of_32(enlarged_height * reduction);
}

static double to_page_coordinate(double coordinate, int64_t map_side, int64_t page_side)
{
    const double scaled = rint(coordinate * ((double)page_side / (double)map_side));
    return fmin(fmax(scaled, 0), (double)page_side);
}

cr_status cr_detect_lines(cr_reader *reader, cr_box_finder *finder, const cr_image *page,
                          const cr_ocr_settings *settings)
{
    const cr_stage *stage = &reader->pipeline->stages[CR_DETECTOR];
    int64_t width = stage->width, height = stage->height;
    if (width == 0)
        choose_input_size(settings, page, &width, &height);
    const coracle_tensor *output;
    CR_TRY(cr_run_stage(reader, CR_DETECTOR, page, cr_resize_to(width), cr_resize_to(height), &output));

    const cr_text_map map = {.probabilities = output->data, .width = output->shape[3], .height = output->shape[2]};
    CR_TRY(cr_find_boxes(finder, &map, &settings->boxes, &reader->error));
    cr_rectangle *boxes = finder->boxes.items.data;
    for (int64_t i = 0; i < finder->boxes.count; i++) {
        for (cr_point *corner = boxes[i].corners; corner < boxes[i].corners + 4; corner++) {
            corner->x = to_page_coordinate(corner->x, map.width, page->width);
            corner->y = to_page_coordinate(corner->y, map.height, page->height);
        }
    }
    return CORACLE_OK;
}
