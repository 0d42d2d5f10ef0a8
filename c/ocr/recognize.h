/* From the image of a line, upright, to its text and words. */
#ifndef CR_OCR_RECOGNIZE_H
#define CR_OCR_RECOGNIZE_H

#include "ocr/script.h"
#include "ocr/words.h"

typedef struct {
    const cr_reader *reader;
    int64_t text_at;                 /* in that reader's texts */
    int64_t first_word, word_count;  /* in its words */
    int64_t counts[CR_SCRIPT_COUNT]; /* of its characters */
    cr_contrast contrast;
    float score;
    double confidence; /* the score, less if there are too few characters for the line's length */
} cr_recognition;

static inline const char *cr_text_at(const cr_recognition *r, int64_t at)
{
    return (const char *)r->reader->texts.items.data + at;
}

static inline const cr_line_word *cr_word_of(const cr_recognition *r, int64_t index)
{
    return (const cr_line_word *)r->reader->words.items.data + r->first_word + index;
}

/* A line keeps its proportions in an input at least as wide as the stage's, and is squeezed past `widest`. */
cr_resize_axis cr_fit_line(const cr_stage *stage, const cr_image *line, int64_t widest);

cr_status cr_recognize(cr_reader *reader, const cr_image *line, cr_recognition *result);

#endif
