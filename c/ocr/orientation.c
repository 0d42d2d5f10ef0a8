#include "ocr/orientation.h"

static cr_resize_axis resize_and_crop_centre(int64_t side, double factor, int64_t kept)
{
    const int64_t size = llrint((double)side * factor);
    return (cr_resize_axis){.size = size, .first = (size - kept) / 2, .count = kept, .padded = kept};
}

/* The classifier sees the middle seven eighths of the shorter side. */
cr_status cr_classify_page(cr_reader *reader, const cr_image *page, int *quarters)
{
    const cr_stage *stage = &reader->pipeline->stages[CR_PAGE_CLASSIFIER];
    const double resized_side = (double)CR_MAX(stage->width, stage->height) * 8 / 7;
    const double factor = resized_side / (double)CR_MIN(page->width, page->height);
    const coracle_tensor *output;
    CR_TRY(cr_run_stage(reader, CR_PAGE_CLASSIFIER, page, resize_and_crop_centre(page->width, factor, stage->width),
                        resize_and_crop_centre(page->height, factor, stage->height), &output));
    *quarters = (int)cr_likeliest_class(output->data, CR_MIN(output->shape[1], 4));
    return CORACLE_OK;
}
