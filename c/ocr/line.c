#include "ocr/line.h"

#include <inttypes.h>

/* A line keeps its proportions in an input at least as wide as the stage's, and is squeezed past `widest`. */
static cr_resize_axis fit_line(const cr_stage *stage, const cr_image *line, int64_t widest)
{
    const double width = (double)stage->height * ((double)line->width / (double)line->height);
    const int64_t padded = cr_clamp((int64_t)width, stage->width, widest);
    const int64_t size = stage->pad ? CR_MIN((int64_t)ceil(width), padded) : padded;
    return (cr_resize_axis){.size = size, .count = size, .padded = padded};
}

static cr_status add_text(cr_reader *reader, const char *text, size_t size)
{
    return cr_list_append(&reader->texts, text, (int64_t)size, 1, reader->budget, &reader->error);
}

/* Greedy CTC decoding: a time step counts if its class is not the blank, and not that of the step before. */
static cr_status recognize(cr_reader *reader, const cr_image *line, cr_reading *reading)
{
    enum { WIDEST_INPUT = 3200, MAX_HEIGHTS_PER_CHARACTER = 3 };
    const cr_pipeline *pipeline = reader->pipeline;
    const cr_stage *stage = &pipeline->stages[CR_RECOGNIZER];
    const coracle_tensor *output;
    CR_TRY(cr_run_stage(reader, CR_RECOGNIZER, line, fit_line(stage, line, CR_MAX(WIDEST_INPUT, stage->width)),
                        cr_resize_to(stage->height), &output));
    *reading = (cr_reading){.reader = reader, .text_at = reader->texts.count};
    double total = 0, count = 0;
    int64_t previous = CR_CTC_BLANK;
    for (int64_t time = 0; time < output->shape[1]; time++) {
        const float *row = (const float *)output->data + time * output->shape[2];
        const int64_t class = pipeline->top_class ? (int64_t)row[0] : cr_likeliest_class(row, output->shape[2]);
        if (class >= pipeline->class_count)
            return CR_FAIL(&reader->error, CORACLE_BAD_MODEL,
                           "the recognizer gave class %" PRId64 ", and the dictionary has %" PRId64 " entries", class,
                           pipeline->class_count - 2);
        if (class != CR_CTC_BLANK && class != previous) {
            CR_TRY(add_text(reader, pipeline->classes[class], strlen(pipeline->classes[class])));
            total += pipeline->top_class ? row[1] : row[class];
            count++;
        }
        previous = class;
    }
    const double fullness = count * MAX_HEIGHTS_PER_CHARACTER * (double)line->height / (double)line->width;
    reading->score = count > 0 && isfinite(total) ? (float)(total / count) : 0;
    reading->confidence = reading->score * fmin(fullness, 1);
    return add_text(reader, "", 1);
}

static cr_status recognize_either_way(cr_reader *reader, const cr_image *line, bool upside_down, cr_reading *reading)
{
    cr_image upright = *line;
    if (upside_down) {
        const cr_image_context context = cr_image_context_of(reader);
        cr_storage *unused = line->pixels == reader->crop.data ? &reader->rotated : &reader->crop;
        CR_TRY(cr_image_rotate(&context, line, 2, unused, &upright));
    }
    CR_TRY(recognize(reader, &upright, reading));
    reading->upside_down = upside_down;
    return CORACLE_OK;
}

/* The classifier sees a long line squeezed past reading, and is sometimes sure of the wrong answer. So a line that
 * reads poorly is also read the other way up, which must then be clearly better. */
static cr_status classify_and_recognize(cr_reader *reader, const cr_image *line, cr_reading *reading)
{
    const double sure = 0.85, margin = 0.1;
    const cr_stage *stage = &reader->pipeline->stages[CR_LINE_CLASSIFIER];
    const coracle_tensor *output;
    CR_TRY(cr_run_stage(reader, CR_LINE_CLASSIFIER, line, fit_line(stage, line, stage->width),
                        cr_resize_to(stage->height), &output));
    const bool upside_down = cr_likeliest_class(output->data, output->shape[1]) == 1;
    CR_TRY(recognize_either_way(reader, line, upside_down, reading));
    if (reading->confidence >= sure)
        return CORACLE_OK;
    cr_reading other;
    CR_TRY(recognize_either_way(reader, line, !upside_down, &other));
    if (other.confidence > reading->confidence + margin)
        *reading = other;
    return CORACLE_OK;
}

cr_status cr_read_line(cr_reader *reader, const cr_image *page, const cr_rectangle *box, cr_reading *reading)
{
    const cr_image_context context = cr_image_context_of(reader);
    cr_point corners[4], scratch[8];
    memcpy(corners, box->corners, sizeof corners);
    const cr_rectangle fitted = cr_min_area_rectangle(corners, 4, scratch); /* whole corners are not quite one */
    cr_image line;
    CR_TRY(cr_image_crop(&context, page, fitted.corners, &reader->crop, &line));
    const bool vertical = 2 * line.height >= 3 * line.width;
    if (vertical)
        CR_TRY(cr_image_rotate(&context, &line, 1, &reader->rotated, &line));
    if (reader->pipeline->stages[CR_LINE_CLASSIFIER].model)
        return classify_and_recognize(reader, &line, reading);
    return recognize(reader, &line, reading);
}
