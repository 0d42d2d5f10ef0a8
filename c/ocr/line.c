#include "ocr/line.h"

/* Whole corners are not quite a rectangle. The one that is fitted to them begins at the same corner. */
static cr_status crop_box(cr_reader *reader, const cr_image *page, const cr_rectangle *box, cr_image *crop)
{
    cr_point corners[4], scratch[8];
    memcpy(corners, box->corners, sizeof corners);
    const cr_rectangle fitted = cr_min_area_rectangle(corners, 4, scratch);
    int first = 0;
    for (int i = 1; i < 4; i++)
        if (cr_distance(fitted.corners[i], box->corners[0]) < cr_distance(fitted.corners[first], box->corners[0]))
            first = i;
    for (int i = 0; i < 4; i++)
        corners[i] = fitted.corners[(first + i) % 4];
    const cr_image_context context = cr_image_context_of(reader);
    return cr_image_crop(&context, page, corners, &reader->crop, crop);
}

static cr_status turn_crop(cr_reader *reader, const cr_image *crop, int quarters, cr_image *turned)
{
    const cr_image_context context = cr_image_context_of(reader);
    *turned = *crop;
    return quarters > 0 ? cr_image_rotate(&context, crop, quarters, &reader->rotated, turned) : CORACLE_OK;
}

static cr_status recognize_turned(cr_reader *reader, const cr_image *crop, int quarters, cr_recognition *text)
{
    cr_image turned;
    CR_TRY(turn_crop(reader, crop, quarters, &turned));
    return cr_recognize(reader, &turned, text);
}

static cr_status classify_line(cr_reader *reader, const cr_image *crop, int quarters, bool *upside_down)
{
    const cr_stage *stage = &reader->pipeline->stages[CR_LINE_CLASSIFIER];
    cr_image turned;
    CR_TRY(turn_crop(reader, crop, quarters, &turned));
    const coracle_tensor *output;
    CR_TRY(cr_run_stage(reader, CR_LINE_CLASSIFIER, &turned, cr_fit_line(stage, &turned, stage->width),
                        cr_resize_to(stage->height), &output));
    *upside_down = cr_likeliest_class(output->data, output->shape[1]) == 1;
    return CORACLE_OK;
}

/* A line that reads poorly is also read the other way up, if there is a reason to doubt its way: the classifier, which
 * sees a long line squeezed past reading, is sometimes sure of the wrong answer; and a tall line may run up or down.
 * The other way must then be clearly better. A probe is doubted sooner, since upside-down text often scores 0.9. */
static cr_status read_either_way(cr_reader *reader, const cr_image *crop, cr_line_method method, cr_line *line)
{
    const double margin = 0.1;
    const double sure = method.probes ? 0.96 : method.stands_alone ? 1 - margin : 0.85;
    const bool may_turn = method.classifies || method.stands_alone || crop->height >= 3 * crop->width;
    bool upside_down = false;
    if (method.classifies)
        CR_TRY(classify_line(reader, crop, line->quarters, &upside_down));
    line->quarters += upside_down ? 2 : 0;
    CR_TRY(recognize_turned(reader, crop, line->quarters, &line->text));
    cr_recognition other = {.confidence =
                                line->text.confidence - 2 * margin}; /* if it is not tried, it is clearly worse */
    const bool is_long = CR_MAX(crop->width, crop->height) >= 2 * CR_MIN(crop->width, crop->height);
    if (line->text.confidence < sure && (method.classifies || method.probes || (may_turn && is_long)))
        CR_TRY(recognize_turned(reader, crop, line->quarters ^ 2, &other));
    const double gain = other.confidence - line->text.confidence;
    line->lean = upside_down ? -gain : gain;
    if (may_turn && gain > margin) {
        line->text = other;
        line->quarters ^= 2;
    }
    return CORACLE_OK;
}

/* A narrow character alone, such as 1 in a table, has a tall box though it stands upright. */
static cr_status consider_lone_character(cr_reader *reader, const cr_image *crop, cr_line *line)
{
    cr_recognition upright;
    CR_TRY(cr_recognize(reader, crop, &upright));
    const double favour = line->text.word_count > 1 ? 0 : 0.1;
    const bool is_narrow = upright.word_count == 1 && upright.counts[CR_SCRIPT_UNSPACED] == 0;
    if (is_narrow && upright.confidence + favour > line->text.confidence) {
        line->text = upright;
        line->quarters = 0;
    }
    return CORACLE_OK;
}

cr_status cr_read_line(cr_reader *reader, const cr_image *page, cr_line_method method, cr_line *line)
{
    cr_image crop;
    CR_TRY(crop_box(reader, page, &line->box, &crop));
    const bool is_tall = 2 * crop.height >= 3 * crop.width;
    line->quarters = is_tall ? 1 : 0;
    CR_TRY(read_either_way(reader, &crop, method, line));
    return is_tall && crop.height < 3 * crop.width ? consider_lone_character(reader, &crop, line) : CORACLE_OK;
}

cr_status cr_read_as_it_lies(cr_reader *reader, const cr_image *page, const cr_rectangle *box, cr_recognition *text)
{
    cr_image crop;
    CR_TRY(crop_box(reader, page, box, &crop));
    return cr_recognize(reader, &crop, text);
}

cr_rectangle cr_word_box(const cr_line *line, const cr_line_word *word)
{
    /* After so many quarter turns counter-clockwise, the corner of that number is at the top left. */
    cr_point seen[4];
    for (int i = 0; i < 4; i++)
        seen[i] = line->box.corners[(i + line->quarters) % 4];
    const cr_point part[] = {cr_between(seen[CR_TOP_LEFT], seen[CR_TOP_RIGHT], word->from),
                             cr_between(seen[CR_TOP_LEFT], seen[CR_TOP_RIGHT], word->to),
                             cr_between(seen[CR_BOTTOM_LEFT], seen[CR_BOTTOM_RIGHT], word->to),
                             cr_between(seen[CR_BOTTOM_LEFT], seen[CR_BOTTOM_RIGHT], word->from)};
    cr_rectangle box = {0};
    for (int i = 0; i < 4; i++)
        box.corners[(i + line->quarters) % 4] = (cr_point){rint(part[i].x), rint(part[i].y)};
    return box;
}
