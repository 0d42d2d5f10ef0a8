/* Finding a page's lines. */
#ifndef CR_OCR_DETECT_H
#define CR_OCR_DETECT_H

#include "ocr/reader.h"

/* Leaves the boxes in the finder, with their corners on whole pixels of the page. */
cr_status cr_detect_lines(cr_reader *reader, cr_box_finder *finder, const cr_image *page,
                          const cr_ocr_settings *settings);

#endif
