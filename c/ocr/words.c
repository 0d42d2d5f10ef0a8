/* The recognizer tells only roughly where each character is. The edges of words come from the ink: a word ends at a run
 * of blank columns between its last character and the next one. */
#include "ocr/words.h"

#include "ocr/script.h"

#include <stdlib.h>

static int brightness_at(const cr_image *line, int64_t x, int64_t y)
{
    const uint8_t *pixel = line->pixels + y * line->stride + x * line->pixel_bytes;
    return (pixel[line->rgb[0]] + 2 * pixel[line->rgb[1]] + pixel[line->rgb[2]]) / 4;
}

/* Paper is the median brightness. Ink differs from it by over a third of what the strongest fiftieth does. */
static cr_contrast measure_contrast(const cr_image *line)
{
    int64_t counts[256] = {0}, distances[256] = {0}, total = 0;
    for (int64_t y = 0; y < line->height; y += 1 + line->height / 16)
        for (int64_t x = 0; x < line->width; x++, total++)
            counts[brightness_at(line, x, y)]++;
    int paper = 0;
    for (int64_t below = counts[0]; 2 * below < total;)
        below += counts[++paper];
    for (int level = 0; level < 256; level++)
        distances[abs(level - paper)] += counts[level];
    int strongest = 255;
    for (int64_t above = distances[255]; 50 * above < total;)
        above += distances[--strongest];
    return (cr_contrast){paper, CR_MAX(strongest / 3, 8)};
}

static bool is_ink(const cr_image *image, cr_contrast contrast, int64_t x, int64_t y)
{
    return abs(brightness_at(image, x, y) - contrast.paper) > contrast.threshold;
}

/* For each column, how many more pixels of ink it has than the emptiest, which has only what an underline leaves. The
 * box's margins are left out, since the lines above and below reach into them. */
static void count_ink(const cr_image *line, cr_contrast contrast, int32_t *ink)
{
    memset(ink, 0, (size_t)line->width * sizeof *ink);
    for (int64_t y = line->height / 7; y < line->height - line->height / 7; y++)
        for (int64_t x = 0; x < line->width; x++)
            ink[x] += is_ink(line, contrast, x, y);
    const int64_t margin = CR_MIN(line->height, line->width / 4); /* where an underline may end */
    int32_t least = INT32_MAX;
    for (int64_t x = margin; x < line->width - margin; x++)
        least = CR_MIN(least, ink[x]);
    for (int64_t x = 0; x < line->width; x++)
        ink[x] = 8 * least > line->height ? ink[x] : CR_MAX(ink[x] - least, 0);
}

typedef struct {
    const int32_t *ink;
    int64_t width;
    double height;
} line_ink;

typedef struct {
    double from, to;
} ink_gap;

/* Of the runs of blank columns that reach between two places, the longest, with some favour for the middle. It is
 * empty, and at the middle, if there is none. It begins after `earliest`. */
static ink_gap gap_between(const line_ink *line, double left, double right, double earliest)
{
    const double middle = (left + right) / 2, cost_of_distance = 1.5;
    ink_gap best = {middle, middle};
    double best_merit = -INFINITY;
    for (int64_t x = cr_clamp((int64_t)left, 0, line->width); x < line->width && (double)x <= right; x++) {
        if (line->ink[x])
            continue;
        int64_t first = x;
        while (first > 0 && !line->ink[first - 1])
            first--;
        while (x < line->width && !line->ink[x])
            x++;
        const double distance = fmax(fmax((double)first - middle, middle - (double)x), 0);
        const double merit = (double)(x - first) - cost_of_distance * distance;
        if (merit > best_merit && (double)first > earliest && x < line->width) {
            best = (ink_gap){(double)first, (double)x};
            best_merit = merit;
        }
    }
    return best;
}

/* The outermost ink within a line's height of the first or last character. */
static double outer_edge(const line_ink *line, double centre, int direction)
{
    int64_t x = cr_clamp((int64_t)(centre + direction * line->height), 0, line->width - 1);
    const int64_t inmost = cr_clamp((int64_t)(centre - direction * line->height / 2), 0, line->width - 1);
    while (x != inmost && !line->ink[x])
        x -= direction;
    return (double)x + (direction > 0 ? 1 : 0);
}

static void close_word(cr_character *characters, int64_t first, int64_t last, double from, double to)
{
    for (int64_t i = first; i <= last; i++) {
        characters[i].from = from;
        characters[i].to = fmax(from, to);
    }
}

cr_status cr_find_words(cr_reader *reader, const cr_image *image, cr_contrast *contrast)
{
    CR_TRY(cr_storage_reserve(&reader->ink, image->width * (int64_t)sizeof(int32_t), reader->budget, &reader->error));
    *contrast = measure_contrast(image);
    count_ink(image, *contrast, reader->ink.data);
    const line_ink line = {reader->ink.data, image->width, (double)image->height};
    const double margin = line.height / 16, wide_gap = 0.7 * line.height;
    cr_character *characters = reader->characters.items.data;
    int64_t first = -1, last = -1; /* of the word so far */
    double from = 0;
    for (int64_t i = 0; i < reader->characters.count; i++) {
        cr_character *c = &characters[i];
        const cr_script script = cr_script_of(c->text);
        c->word = -1;
        if (script == CR_SCRIPT_SPACE)
            continue;
        if (last < 0) {
            c->word = 0;
            first = last = i;
            from = fmax(outer_edge(&line, c->centre, -1) - margin, 0);
            continue;
        }
        /* Many Chinese characters have gaps of their own. */
        const bool are_unspaced = script == CR_SCRIPT_UNSPACED && cr_script_of(characters[last].text) == script;
        const double inset = are_unspaced ? (c->centre - characters[last].centre) / 5 : 0;
        const ink_gap gap = gap_between(&line, characters[last].centre + inset, c->centre - inset, from + margin);
        const bool begins_word = last < i - 1 || gap.to - gap.from > wide_gap || script == CR_SCRIPT_UNSPACED ||
                                 cr_script_of(characters[last].text) == CR_SCRIPT_UNSPACED;
        c->word = characters[last].word + begins_word;
        if (begins_word) {
            const double share = fmin(margin, (gap.to - gap.from) / 2);
            close_word(characters, first, last, from, gap.from + share);
            first = i;
            from = gap.to - share;
        }
        last = i;
    }
    if (last >= 0)
        close_word(characters, first, last, from,
                   fmin(outer_edge(&line, characters[last].centre, 1) + margin, (double)line.width));
    return CORACLE_OK;
}

/* Whether there is ink just outside a side. A rule all along it does not count. */
static bool cuts_ink(const cr_image *page, cr_contrast contrast, cr_point from, cr_point to, cr_point outward)
{
    const int64_t length = (int64_t)cr_distance(from, to);
    int64_t cut = 0;
    for (int64_t i = 0; i < length; i++) {
        const cr_point at = cr_between(from, to, ((double)i + 0.5) / (double)length);
        const double x = at.x + outward.x / 2, y = at.y + outward.y / 2;
        cut += x >= 0 && y >= 0 && x < (double)page->width && y < (double)page->height &&
               is_ink(page, contrast, (int64_t)x, (int64_t)y);
    }
    return cut > 0 && cut < length;
}

void cr_grow_over_ink(const cr_image *page, cr_contrast contrast, double thickness, cr_rectangle *box)
{
    for (int side = 0; side < 4; side++) {
        cr_point *from = &box->corners[side], *to = &box->corners[(side + 1) % 4];
        const double length = fmax(cr_distance(*from, *to), 1);
        const cr_point outward = {(to->y - from->y) / length, (from->x - to->x) / length};
        for (int moved = 0; moved < thickness / 4 && cuts_ink(page, contrast, *from, *to, outward); moved++) {
            *from = (cr_point){from->x + outward.x, from->y + outward.y};
            *to = (cr_point){to->x + outward.x, to->y + outward.y};
        }
    }
    for (cr_point *corner = box->corners; corner < box->corners + 4; corner++)
        *corner = (cr_point){fmin(fmax(rint(corner->x), 0), (double)page->width),
                             fmin(fmax(rint(corner->y), 0), (double)page->height)};
}
