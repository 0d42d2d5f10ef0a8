/* coracle_ocr.h: checks the caller's arguments and hands over to the pipeline. */
#include "ocr/ocr.h"
#include "api/native/ocr_options.h"
#include "base/cpu.h"

coracle_ocr *coracle_ocr_open(const coracle_ocr_options *options, coracle_error *error)
{
    cr_pipeline *pipeline;
    if (cr_pipeline_create(&pipeline, error) != CORACLE_OK)
        return NULL;
    coracle_ocr *ocr = NULL;
    const uint64_t mode = cr_float_mode_enter();
    if (cr_configure_pipeline(pipeline, options, error) == CORACLE_OK)
        cr_ocr_create(pipeline, &ocr, error);
    cr_float_mode_restore(mode);
    cr_pipeline_release(pipeline);
    return ocr;
}

coracle_ocr *coracle_ocr_clone(const coracle_ocr *ocr, coracle_error *error)
{
    coracle_ocr *clone = NULL;
    if (ocr)
        cr_ocr_create(ocr->pipeline, &clone, error);
    else
        cr_error_set(error, CORACLE_INVALID_ARGUMENT, "the pipeline is NULL");
    return clone;
}

void coracle_ocr_close(coracle_ocr *ocr)
{
    if (ocr)
        cr_ocr_close(ocr);
}

static cr_status read_checked(coracle_ocr *ocr, const coracle_image *image, const coracle_ocr_request *request,
                              cr_error *err)
{
    if (!ocr)
        return CR_FAIL(err, CORACLE_INVALID_ARGUMENT, "the pipeline is NULL");
    cr_image picture;
    CR_TRY(cr_image_of(image, &picture, err));
    cr_ocr_settings settings;
    CR_TRY(cr_settings_for_request(ocr->pipeline, request, &picture, &settings, err));
    return cr_ocr_read(ocr, &picture, &settings, err);
}

const coracle_ocr_page *coracle_ocr_read_with(coracle_ocr *ocr, const coracle_image *image,
                                              const coracle_ocr_request *request, coracle_error *error)
{
    return read_checked(ocr, image, request, error) == CORACLE_OK ? &ocr->page : NULL;
}

const coracle_ocr_page *coracle_ocr_read(coracle_ocr *ocr, const coracle_image *image, coracle_error *error)
{
    return coracle_ocr_read_with(ocr, image, NULL, error);
}

static const coracle_ocr *owner_of(const coracle_ocr_page *page)
{
    return (const coracle_ocr *)((const char *)page - offsetof(coracle_ocr, page));
}

const coracle_ocr_word *coracle_ocr_page_words(const coracle_ocr_page *page, size_t *count)
{
    if (count)
        *count = page ? (size_t)owner_of(page)->page_words.count : 0;
    return page ? owner_of(page)->page_words.items.data : NULL;
}

size_t coracle_ocr_page_left_out(const coracle_ocr_page *page)
{
    return page ? (size_t)owner_of(page)->lines.count - page->line_count : 0;
}

bool coracle_ocr_page_is_vertical(const coracle_ocr_page *page)
{
    return page && owner_of(page)->is_vertical;
}

void coracle_ocr_trim(coracle_ocr *ocr)
{
    if (ocr)
        cr_ocr_trim(ocr);
}

void coracle_ocr_set_cancelled(coracle_ocr *ocr, bool cancelled)
{
    if (ocr)
        atomic_store(&ocr->cancelled, cancelled);
}
