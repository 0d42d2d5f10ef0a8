/* Which way up a page is. */
#ifndef CR_OCR_ORIENTATION_H
#define CR_OCR_ORIENTATION_H

#include "ocr/reader.h"

/* Gives the quarter turns, counter-clockwise, that make the page upright. */
cr_status cr_classify_page(cr_reader *reader, const cr_image *page, int *quarters);

#endif
