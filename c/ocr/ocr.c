#include "ocr/ocr.h"

#include <stdlib.h>

cr_status cr_ocr_create(cr_pipeline *pipeline, coracle_ocr **created, cr_error *err)
{
    coracle_ocr *ocr = calloc(1, sizeof *ocr + (size_t)pipeline->threads * sizeof(cr_reader));
    if (!ocr)
        return CR_FAIL(err, CORACLE_OUT_OF_MEMORY, "the system refused memory for a pipeline");
    cr_pipeline_retain(pipeline);
    ocr->pipeline = pipeline;
    ocr->budget.limit = pipeline->memory_limit;
    ocr->finder.budget = &ocr->budget;
    for (int i = 0; i < pipeline->threads; i++)
        ocr->readers[i] = (cr_reader){.pipeline = pipeline, .cancelled = &ocr->cancelled, .budget = &ocr->budget};
    *created = ocr;
    return CORACLE_OK;
}

size_t cr_ocr_trim(coracle_ocr *ocr)
{
    const int64_t held = ocr->budget.used;
    for (int i = 0; i < ocr->pipeline->threads; i++)
        cr_reader_trim(&ocr->readers[i]);
    cr_box_finder_release(&ocr->finder);
    cr_storage_release(&ocr->upright, &ocr->budget);
    cr_list_release(&ocr->lines, &ocr->budget);
    cr_list_release(&ocr->page_lines, &ocr->budget);
    cr_list_release(&ocr->page_words, &ocr->budget);
    ocr->page = (coracle_ocr_page){0};
    return (size_t)held;
}

void cr_ocr_close(coracle_ocr *ocr)
{
    cr_ocr_trim(ocr);
    for (int i = 0; i < ocr->pipeline->threads; i++)
        cr_reader_close(&ocr->readers[i]);
    cr_pipeline_release(ocr->pipeline);
    free(ocr);
}
