/* Where a line's words lie. */
#ifndef CR_OCR_WORDS_H
#define CR_OCR_WORDS_H

#include "ocr/reader.h"

/* A pixel is ink if its brightness differs from the paper's by more than the threshold. */
typedef struct {
    int paper, threshold;
} cr_contrast;

/* Sets `word`, `from` and `to` of the reader's characters, which are in their order on this image of the line. */
cr_status cr_find_words(cr_reader *reader, const cr_image *line, cr_contrast *contrast);

/* A detector's box may cut through ascenders and descenders. This moves each side of a word's box out for as long as it
 * lies on ink, by at most a part of the line's thickness. */
void cr_grow_over_ink(const cr_image *page, cr_contrast contrast, double thickness, cr_rectangle *box);

#endif
