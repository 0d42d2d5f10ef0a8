#include "ocr/recognize.h"

#include <inttypes.h>

enum { WIDEST_INPUT = 3200 };

cr_resize_axis cr_fit_line(const cr_stage *stage, const cr_image *line, int64_t widest)
{
    const double width = (double)stage->height * ((double)line->width / (double)line->height);
    const int64_t padded = cr_clamp((int64_t)width, stage->width, widest);
    const int64_t size = stage->pad ? CR_MIN((int64_t)ceil(width), padded) : padded;
    return (cr_resize_axis){.size = size, .count = size, .padded = padded};
}

/* The columns of a line that the recognizer sees at once. Its characters count from `own_from` to `own_to`. */
typedef struct {
    int64_t first, width;
    double own_from, own_to;
} line_piece;

/* Two pieces may place one character a time step apart. So a piece takes over behind the last character that is known,
 * and the same character must lie further on, as it does when it is really doubled. */
static bool is_new(const cr_reader *reader, const line_piece *piece, const cr_character *c, double step)
{
    if (c->centre >= piece->own_to || c->centre < piece->own_from - 2 * step)
        return false;
    if (c->centre > piece->own_from + 2 * step || reader->characters.count == 0)
        return true;
    const cr_character *last = (const cr_character *)reader->characters.items.data + reader->characters.count - 1;
    const double least_steps = last->text != c->text ? 0.25 : cr_script_of(c->text) == CR_SCRIPT_SPACE ? INFINITY : 1.5;
    return c->centre - last->centre > least_steps * step;
}

/* Greedy CTC decoding: a time step counts if its class is not the blank, and not that of the step before. */
static cr_status decode_piece(cr_reader *reader, const cr_image *line, const line_piece *piece)
{
    const cr_pipeline *pipeline = reader->pipeline;
    const cr_stage *stage = &pipeline->stages[CR_RECOGNIZER];
    cr_image part = *line;
    part.pixels += piece->first * line->pixel_bytes;
    part.width = piece->width;
    const cr_resize_axis across = cr_fit_line(stage, &part, CR_MAX(WIDEST_INPUT, stage->width));
    const coracle_tensor *output;
    CR_TRY(cr_run_stage(reader, CR_RECOGNIZER, &part, across, cr_resize_to(stage->height), &output));
    const double step = (double)across.padded / (double)output->shape[1] * (double)part.width / (double)across.size;
    int64_t previous = CR_CTC_BLANK;
    cr_character *growing = NULL;
    for (int64_t time = 0; time < output->shape[1]; time++) {
        const float *row = (const float *)output->data + time * output->shape[2];
        const int64_t class = pipeline->top_class ? (int64_t)row[0] : cr_likeliest_class(row, output->shape[2]);
        if (class >= pipeline->class_count)
            return CR_FAIL(&reader->error, CORACLE_BAD_MODEL,
                           "the recognizer gave class %" PRId64 ", and the dictionary has %" PRId64 " entries", class,
                           pipeline->class_count - 2);
        const cr_character c = {.text = pipeline->classes[class],
                                .centre = (double)piece->first + ((double)time + 0.5) * step,
                                .score = pipeline->top_class ? row[1] : row[class]};
        if (class == previous && growing) {
            growing->centre += step / 2;
        } else if (class != previous && class != CR_CTC_BLANK &&
                   (piece->width == line->width || is_new(reader, piece, &c, step))) {
            CR_TRY(CR_APPEND(&reader->characters, c, reader->budget, &reader->error));
            growing = (cr_character *)reader->characters.items.data + reader->characters.count - 1;
        } else {
            growing = NULL;
        }
        previous = class;
    }
    return CORACLE_OK;
}

/* A line that would have to be squeezed is read in pieces, which overlap so that each character is seen with
 * neighbours. */
static cr_status decode_line(cr_reader *reader, const cr_image *line)
{
    enum { PIECE_HEIGHTS = 24, OVERLAP_HEIGHTS = 2 };
    const cr_stage *stage = &reader->pipeline->stages[CR_RECOGNIZER];
    reader->characters.count = 0;
    const bool fits = line->width * stage->height <= CR_MAX(WIDEST_INPUT, stage->width) * line->height;
    const int64_t pieces = fits ? 1 : cr_ceil_div(line->width, PIECE_HEIGHTS * line->height);
    for (int64_t i = 0; i < pieces; i++) {
        const int64_t from = line->width * i / pieces, to = line->width * (i + 1) / pieces;
        const int64_t first = CR_MAX(from - OVERLAP_HEIGHTS * line->height, 0);
        const int64_t end = CR_MIN(to + OVERLAP_HEIGHTS * line->height, line->width);
        const line_piece piece = {first, end - first, (double)from, i + 1 < pieces ? (double)to : INFINITY};
        CR_TRY(decode_piece(reader, line, &piece));
    }
    return CORACLE_OK;
}

/* Adds their text, and gives their mean score. */
static cr_status spell(cr_reader *reader, const cr_character *characters, int64_t count, float *score)
{
    double total = 0;
    for (int64_t i = 0; i < count; i++) {
        const char *text = characters[i].text;
        CR_TRY(cr_list_append(&reader->texts, text, (int64_t)strlen(text), 1, reader->budget, &reader->error));
        total += characters[i].score;
    }
    *score = count > 0 && isfinite(total) ? (float)(total / (double)count) : 0;
    return cr_list_append(&reader->texts, "", 1, 1, reader->budget, &reader->error);
}

static cr_status spell_words(cr_reader *reader, double line_width)
{
    const cr_character *characters = reader->characters.items.data;
    for (int64_t first = 0, end = 0; first < reader->characters.count; first = end) {
        while (end < reader->characters.count && characters[end].word == characters[first].word)
            end++;
        if (characters[first].word < 0)
            continue;
        cr_line_word word = {.text_at = reader->texts.count,
                             .from = fmin(characters[first].from / line_width, 1),
                             .to = fmin(characters[first].to / line_width, 1)};
        CR_TRY(spell(reader, characters + first, end - first, &word.score));
        CR_TRY(CR_APPEND(&reader->words, word, reader->budget, &reader->error));
    }
    return CORACLE_OK;
}

cr_status cr_recognize(cr_reader *reader, const cr_image *line, cr_recognition *r)
{
    enum { MAX_HEIGHTS_PER_CHARACTER = 3 };
    CR_TRY(decode_line(reader, line));
    cr_character *characters = reader->characters.items.data;
    const int64_t count = reader->characters.count;
    *r = (cr_recognition){.reader = reader, .text_at = reader->texts.count, .first_word = reader->words.count};
    CR_TRY(cr_find_words(reader, line, &r->contrast));
    for (int64_t i = 0; i < count; i++)
        r->counts[cr_script_of(characters[i].text)]++;
    const int64_t backward = r->counts[CR_SCRIPT_RIGHT_TO_LEFT];
    if (backward > 0)
        cr_order_logically(characters, count, 2 * backward >= r->counts[CR_SCRIPT_LEFT_TO_RIGHT]);
    CR_TRY(spell(reader, characters, count, &r->score));
    CR_TRY(spell_words(reader, (double)line->width));
    r->word_count = reader->words.count - r->first_word;
    const double fullness = (double)count * MAX_HEIGHTS_PER_CHARACTER * (double)line->height / (double)line->width;
    r->confidence = r->score * fmin(fullness, 1);
    return CORACLE_OK;
}
