/* From the option structs of coracle_ocr.h, as a user gave them, to the pipeline's own settings. */
#ifndef CR_API_NATIVE_OCR_OPTIONS_H
#define CR_API_NATIVE_OCR_OPTIONS_H

#include "ocr/pipeline.h"

/* Opens the models into an empty pipeline. */
cr_status cr_configure_pipeline(cr_pipeline *pipeline, const coracle_ocr_options *given, cr_error *err);
/* The pipeline's settings, with what the request changes. That may be NULL. */
cr_status cr_settings_for_request(const cr_pipeline *pipeline, const coracle_ocr_request *given, const cr_image *image,
                                  cr_ocr_settings *settings, cr_error *err);

#endif
