/* Running one network on one picture: the page's orientation, and a line's orientation and text. */
#include "ocr/ocr.h"

static cr_status run_network(coracle_ocr *ocr, cr_reader *reader, cr_stage_kind kind, const cr_image *picture,
                             const cr_preprocessing *recipe, const coracle_tensor **output)
{
    coracle_model *model = ocr->pipeline->stages[kind].model;
    cr_error *err = &reader->error;
    const int64_t size = cr_size_mul(cr_size_mul(recipe->across.room, recipe->down.room), 3 * sizeof(float));
    CR_TRY(cr_storage_reserve(&reader->planes, size, NULL, err));
    cr_team_adjust(reader->team);
    CR_TRY(cr_image_to_planes(model->kernels, kind == CR_DETECTOR ? reader->team : NULL, picture, recipe,
                              reader->planes.data, &reader->scratch, err));

    if (!reader->sessions[kind])
        CR_TRY(cr_session_create(model, &reader->sessions[kind], err));
    coracle_session *session = reader->sessions[kind];
    const coracle_tensor input = {NULL,
                                  CORACLE_FLOAT32,
                                  4,
                                  {1, 3, recipe->down.room, recipe->across.room},
                                  reader->planes.data,
                                  .size = (size_t)size};
    const double start = cr_seconds();
    CR_TRY(cr_session_run_within(session, (cr_enclosing_call){reader->team, &ocr->cancelled}, &input, 1, err));
    reader->network_seconds += cr_seconds() - start;
    *output = session->outputs;
    const int rank = kind == CR_DETECTOR ? 4 : kind == CR_RECOGNIZER ? 3 : 2;
    if ((*output)->dtype != CORACLE_FLOAT32 || (*output)->rank != rank || (*output)->size == 0)
        return CR_FAIL(err, CORACLE_BAD_MODEL, "its output must be float32 of rank %d, and not empty", rank);
    return CORACLE_OK;
}

cr_status cr_run_stage(coracle_ocr *ocr, cr_reader *reader, cr_stage_kind kind, const cr_image *picture,
                       cr_resize_axis across, cr_resize_axis down, const coracle_tensor **output)
{
    const cr_stage *stage = &ocr->pipeline->stages[kind];
    cr_preprocessing recipe = stage->recipe;
    recipe.across = across;
    recipe.down = down;
    cr_status status = run_network(ocr, reader, kind, picture, &recipe, output);
    if (status != CORACLE_OK && status != CORACLE_CANCELLED)
        cr_error_prefix(&reader->error, "%s", stage->title);
    return status;
}

static int64_t likeliest(const float *probabilities, int64_t count)
{
    int64_t best = 0;
    for (int64_t i = 1; i < count; i++)
        best = probabilities[i] > probabilities[best] ? i : best;
    return best;
}

/* The classifier sees the middle seven eighths of the shorter side. */
cr_status cr_orient_page(coracle_ocr *ocr, cr_reader *reader, const cr_image *page, int *quarters)
{
    const cr_stage *stage = &ocr->pipeline->stages[CR_PAGE_ORIENTER];
    const double factor =
        (double)CR_MAX(stage->width, stage->height) * 8 / 7 / (double)CR_MIN(page->width, page->height);
    const int64_t width = llrint((double)page->width * factor), height = llrint((double)page->height * factor);
    const coracle_tensor *output;
    CR_TRY(cr_run_stage(ocr, reader, CR_PAGE_ORIENTER, page,
                        (cr_resize_axis){width, (width - stage->width) / 2, stage->width, stage->width},
                        (cr_resize_axis){height, (height - stage->height) / 2, stage->height, stage->height}, &output));
    *quarters = (int)likeliest(output->data, CR_MIN(output->shape[1], 4));
    return CORACLE_OK;
}

/* A line keeps its proportions in a slot at least as wide as the stage's input, and is squeezed past `widest`. */
static cr_resize_axis fit_line(const cr_stage *stage, const cr_image *line, int64_t widest)
{
    const double width = (double)stage->height * ((double)line->width / (double)line->height);
    const int64_t room = cr_clamp((int64_t)width, stage->width, widest);
    const int64_t size = stage->pad ? CR_MIN((int64_t)ceil(width), room) : room;
    return (cr_resize_axis){size, 0, size, room};
}

static cr_status add_text(cr_reader *reader, const char *text, size_t size)
{
    CR_TRY(cr_storage_extend(&reader->texts, reader->texts_size + (int64_t)size, NULL, &reader->error));
    memcpy((char *)reader->texts.data + reader->texts_size, text, size);
    reader->texts_size += (int64_t)size;
    return CORACLE_OK;
}

/* Greedy CTC decoding: a step counts if its class is not the blank, and not that of the step before. */
static cr_status recognize(coracle_ocr *ocr, cr_reader *reader, const cr_image *line, cr_reading *reading)
{
    enum { WIDEST_LINE = 3200, MOST_HEIGHTS_TO_A_CHARACTER = 3 };
    const cr_pipeline *pipeline = ocr->pipeline;
    const cr_stage *stage = &pipeline->stages[CR_RECOGNIZER];
    const coracle_tensor *output;
    CR_TRY(cr_run_stage(ocr, reader, CR_RECOGNIZER, line, fit_line(stage, line, CR_MAX(WIDEST_LINE, stage->width)),
                        cr_resize_to(stage->height), &output));
    *reading = (cr_reading){(int)(reader - ocr->readers), .text_at = reader->texts_size};
    double total = 0, count = 0;
    for (int64_t step = 0, previous = 0; step < output->shape[1]; step++) {
        const float *row = (const float *)output->data + step * output->shape[2];
        const int64_t class = pipeline->top_class ? (int64_t)row[0] : likeliest(row, output->shape[2]);
        if (class >= pipeline->class_count)
            return CR_FAIL(&reader->error, CORACLE_BAD_MODEL,
                           "the recognizer gave class %" PRId64 ", and the dictionary has %" PRId64 " entries", class,
                           pipeline->class_count - 2);
        if (class != 0 && class != previous) {
            CR_TRY(add_text(reader, pipeline->classes[class], strlen(pipeline->classes[class])));
            total += row[pipeline->top_class ? 1 : class];
            count++;
        }
        previous = class;
    }
    reading->score = count > 0 && isfinite(total) ? (float)(total / count) : 0;
    reading->credit =
        reading->score * fmin(count * MOST_HEIGHTS_TO_A_CHARACTER * (double)line->height / (double)line->width, 1);
    return add_text(reader, "", 1);
}

static cr_status recognize_either_way(coracle_ocr *ocr, cr_reader *reader, const cr_image *line, bool upside_down,
                                      cr_reading *reading)
{
    cr_image upright = *line;
    if (upside_down) {
        cr_storage *spare = line->pixels == reader->cut.data ? &reader->turned : &reader->cut;
        CR_TRY(cr_image_turn(line, 2, spare, &upright, &reader->error));
    }
    CR_TRY(recognize(ocr, reader, &upright, reading));
    reading->upside_down = upside_down;
    return CORACLE_OK;
}

/* The classifier sees a long line squeezed past reading, and is sometimes sure of the wrong answer. So a line that
 * reads poorly is also read the other way up, which must then be clearly better. */
static cr_status orient_and_recognize(coracle_ocr *ocr, cr_reader *reader, const cr_image *line, cr_reading *reading)
{
    const double sure_credit = 0.85, margin = 0.1;
    const cr_stage *stage = &ocr->pipeline->stages[CR_LINE_ORIENTER];
    const coracle_tensor *output;
    CR_TRY(cr_run_stage(ocr, reader, CR_LINE_ORIENTER, line, fit_line(stage, line, stage->width),
                        cr_resize_to(stage->height), &output));
    CR_TRY(recognize_either_way(ocr, reader, line, likeliest(output->data, output->shape[1]) == 1, reading));
    if (reading->credit >= sure_credit)
        return CORACLE_OK;
    cr_reading other;
    CR_TRY(recognize_either_way(ocr, reader, line, !reading->upside_down, &other));
    if (other.credit > reading->credit + margin)
        *reading = other;
    return CORACLE_OK;
}

cr_status cr_read_line(coracle_ocr *ocr, cr_reader *reader, const cr_image *page, const cr_rectangle *box,
                       cr_reading *reading)
{
    const cr_stage *stages = ocr->pipeline->stages;
    cr_point spare[8];
    cr_rectangle fitted = *box; /* whole corners are no longer quite a rectangle */
    fitted = cr_enclosing_rectangle(fitted.corners, 4, spare);
    cr_image line;
    CR_TRY(
        cr_image_cut(stages[CR_RECOGNIZER].model->kernels, page, fitted.corners, &reader->cut, &line, &reader->error));
    if (2 * line.height >= 3 * line.width)
        CR_TRY(cr_image_turn(&line, 1, &reader->turned, &line, &reader->error));
    return stages[CR_LINE_ORIENTER].model ? orient_and_recognize(ocr, reader, &line, reading)
                                          : recognize(ocr, reader, &line, reading);
}
