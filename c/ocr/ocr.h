/* A handle to an OCR pipeline: one caller's working memory, and the page that it last read. */
#ifndef CR_OCR_OCR_H
#define CR_OCR_OCR_H

#include "ocr/line.h"

struct coracle_ocr {
    cr_pipeline *pipeline;
    atomic_bool cancelled;
    cr_budget budget; /* for everything below, the readers' sessions included */
    bool frugal;      /* this call is short of memory, and runs one network at a time */

    cr_box_finder finder;
    cr_storage upright;
    cr_list lines; /* of cr_line */
    cr_list page_lines, page_words;
    coracle_ocr_page page;
    bool is_vertical;    /* that page */
    cr_reader readers[]; /* one for each thread */
};

cr_status cr_ocr_create(cr_pipeline *pipeline, coracle_ocr **ocr, cr_error *err);
/* Gives back all working memory, and with it the page. Returns how many bytes that was. */
size_t cr_ocr_trim(coracle_ocr *ocr);
void cr_ocr_close(coracle_ocr *ocr);

/* page.c: sets `ocr->page`. */
cr_status cr_ocr_read(coracle_ocr *ocr, const cr_image *image, const cr_ocr_settings *settings, cr_error *err);

#endif
