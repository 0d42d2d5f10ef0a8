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

const coracle_ocr_page *coracle_ocr_read(coracle_ocr *ocr, const coracle_image *image, coracle_error *error)
{
    cr_image picture;
    if (!ocr) {
        cr_error_set(error, CORACLE_INVALID_ARGUMENT, "the pipeline is NULL");
        return NULL;
    }
    return cr_image_of(image, &picture, error) == CORACLE_OK && cr_ocr_read(ocr, &picture, error) == CORACLE_OK
               ? &ocr->page
               : NULL;
}

void coracle_ocr_set_cancelled(coracle_ocr *ocr, bool cancelled)
{
    if (ocr)
        atomic_store(&ocr->cancelled, cancelled);
}
