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

/* A box that is steeper than 45 degrees begins at its leftmost end, which may be its lower one. This one is tall. */
static cr_rectangle squared_up(const cr_rectangle *box)
{
    int first = 0;
    double best = -INFINITY;
    for (int i = 0; i < 4; i++) {
        const cr_point side = cr_vector(box->corners[i], box->corners[(i + 1) % 4]);
        const double rightward = side.x / fmax(hypot(side.x, side.y), 1);
        first = rightward > best ? i : first;
        best = fmax(best, rightward);
    }
    cr_rectangle squared = *box;
    for (int i = 0; i < 4; i++)
        squared.corners[i] = box->corners[(first + i) % 4];
    return squared;
}

/* The length of a box that runs in the given direction, and is long enough to be a line of text; else 0. */
static double length_along(const cr_rectangle *box, bool down)
{
    const cr_rectangle squared = squared_up(box);
    const double length = down ? cr_height_of(&squared) : cr_width_of(&squared);
    const double thickness = down ? cr_width_of(&squared) : cr_height_of(&squared);
    return length >= (down ? 3 : 2) * thickness ? length : 0;
}

int64_t cr_choose_probes(cr_line *lines, int64_t count, int64_t wanted)
{
    double across = 0, down = 0;
    for (int64_t i = 0; i < count; i++) {
        across += length_along(&lines[i].box, false);
        down += length_along(&lines[i].box, true);
    }
    for (int64_t i = 0; i < count && down > across; i++)
        lines[i].box = squared_up(&lines[i].box);
    int64_t chosen = 0;
    for (; chosen < CR_MIN(wanted, count); chosen++) {
        int64_t longest = -1;
        double most = 0;
        for (int64_t i = chosen; i < count; i++) {
            const double length = length_along(&lines[i].box, down > across);
            longest = length > most ? i : longest;
            most = fmax(most, length);
        }
        if (longest < 0)
            break;
        const cr_line probe = lines[longest];
        memmove(lines + chosen + 1, lines + chosen, (size_t)(longest - chosen) * sizeof *lines);
        lines[chosen] = probe;
    }
    return chosen;
}

/* The recognizer reads a column of upright characters as well as a row that lies on its side. They differ in whether a
 * single character reads the same without being turned. */
static cr_status stands_upright(cr_reader *reader, const cr_image *page, const cr_line *column, bool *upright)
{
    enum { SAMPLES = 7 };
    int64_t tried = 0, same = 0;
    for (int64_t i = 0; i < column->text.word_count && tried < SAMPLES; i++) {
        const cr_line_word word = *cr_word_of(&column->text, i);
        if (cr_script_of(cr_text_at(&column->text, word.text_at)) != CR_SCRIPT_UNSPACED)
            continue;
        const cr_rectangle box = cr_word_box(column, &word);
        cr_recognition alone;
        CR_TRY(cr_read_as_it_lies(reader, page, &box, &alone));
        tried++;
        same +=
            alone.score > 0.9f && cr_equal(cr_text_at(&alone, alone.text_at), cr_text_at(&column->text, word.text_at));
    }
    *upright = 2 * same > tried;
    return CORACLE_OK;
}

cr_status cr_judge_probes(cr_reader *reader, const cr_image *page, const cr_line *probes, int64_t count, int *quarters,
                          bool *vertical)
{
    const double least_lean = 0.03;      /* more than two readings of one line differ by chance */
    const double least_confidence = 0.7; /* below it they are no text, or in a script that the recognizer lacks */
    double total = 0, lean = 0, votes = 0, confidence = 0;
    int64_t unspaced = 0, letters = 0;
    for (const cr_line *probe = probes; probe < probes + count; probe++) {
        const double length = fmax(cr_width_of(&probe->box), cr_height_of(&probe->box));
        total += length;
        lean += length * probe->lean;
        votes += probe->lean > 0 ? length : -length;
        confidence += length * (probe->text.confidence + (probe->quarters < 2 ? fmax(probe->lean, 0) : 0));
        unspaced += probe->text.counts[CR_SCRIPT_UNSPACED];
        letters += probe->text.counts[CR_SCRIPT_LEFT_TO_RIGHT];
    }
    *quarters = 0;
    *vertical = false;
    if (count == 0 || confidence < least_confidence * total)
        return CORACLE_OK;
    *quarters = probes->quarters % 2 + (lean > least_lean * total && votes > 0 ? 2 : 0);
    if (*quarters == 1 && unspaced > letters)
        CR_TRY(stands_upright(reader, page, probes, vertical));
    *quarters = *vertical ? 0 : *quarters;
    return CORACLE_OK;
}
