/* Which way up a page is. */
#ifndef CR_OCR_ORIENTATION_H
#define CR_OCR_ORIENTATION_H

#include "ocr/line.h"

/* Gives the quarter turns, counter-clockwise, that make the page upright. */
cr_status cr_classify_page(cr_reader *reader, const cr_image *page, int *quarters);

/* Without a classifier, a page tells by its text. The shapes of its boxes say whether that runs across or down. The
 * longest such lines are the probes: they are read first, and if they read poorly, also the other way up. */
enum { CR_MOST_PROBES = 4 };

/* Moves the lines that can tell to the front, longest first, up to `wanted`. Returns how many those are. */
int64_t cr_choose_probes(cr_line *lines, int64_t count, int64_t wanted);
/* From probes that have been read. Vertical writing needs no turn. */
cr_status cr_judge_probes(cr_reader *reader, const cr_image *page, const cr_line *probes, int64_t count, int *quarters,
                          bool *vertical);

#endif
