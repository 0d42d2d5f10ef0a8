/* From the option structs of coracle_ocr.h, as a user gave them, to the pipeline's own settings. */
#ifndef CR_API_NATIVE_OCR_OPTIONS_H
#define CR_API_NATIVE_OCR_OPTIONS_H

#include "ocr/pipeline.h"

/* Opens the models into an empty pipeline. */
cr_status cr_configure_pipeline(cr_pipeline *pipeline, const coracle_ocr_options *given, cr_error *err);

#endif
