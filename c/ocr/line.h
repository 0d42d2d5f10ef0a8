/* Reading one line of a page: its crop, which way up it is, and its text. */
#ifndef CR_OCR_LINE_H
#define CR_OCR_LINE_H

#include "ocr/reader.h"

typedef struct {
    const cr_reader *reader;
    int64_t text_at; /* in that reader's texts */
    float score;
    double confidence; /* the score, less if there are too few characters for the line's length */
    bool upside_down;
} cr_reading;

cr_status cr_read_line(cr_reader *reader, const cr_image *page, const cr_rectangle *box, cr_reading *reading);

#endif
