#include "ocr/pipeline.h"

#include "exec/model.h"

#include <stdlib.h>

const cr_stage_traits cr_stage_kinds[CR_STAGE_COUNT] = {
    [CR_DETECTOR] = {"the detector", .output_rank = 4, .bgr = true},
    [CR_RECOGNIZER] = {"the recognizer", .output_rank = 3, .height = 48, .width = 320, .bgr = true},
    [CR_LINE_CLASSIFIER] = {"the line classifier", .output_rank = 2, .class_count = 2, .height = 80, .width = 160},
    [CR_PAGE_CLASSIFIER] = {"the page classifier", .output_rank = 2, .class_count = 4, .height = 224, .width = 224},
};

cr_status cr_pipeline_create(cr_pipeline **pipeline, cr_error *err)
{
    *pipeline = calloc(1, sizeof **pipeline);
    if (!*pipeline)
        return CR_FAIL(err, CORACLE_OUT_OF_MEMORY, "the system refused memory for a pipeline");
    (*pipeline)->references = 1;
    return CORACLE_OK;
}

/* One block holds the table of classes, and their texts after it. */
cr_status cr_pipeline_set_dictionary(cr_pipeline *pipeline, const char *const *characters, int64_t count,
                                     bool drops_empty, cr_error *err)
{
    const int64_t class_count = count + 2;
    int64_t size = class_count * (int64_t)sizeof(char *);
    for (int64_t i = 0; i < count; i++)
        size = cr_size_add(size, (int64_t)strlen(characters[i]) + 1);
    CR_TRY(cr_storage_reserve(&pipeline->dictionary, size, NULL, err));

    pipeline->class_count = CR_CTC_BLANK + 1;
    pipeline->classes = pipeline->dictionary.data;
    pipeline->classes[CR_CTC_BLANK] = "";
    char *text = (char *)(pipeline->classes + class_count);
    for (int64_t i = 0; i < count; i++) {
        const size_t text_size = strlen(characters[i]) + 1;
        memcpy(text, characters[i], text_size);
        if (*text || !drops_empty)
            pipeline->classes[pipeline->class_count++] = text;
        text += text_size;
    }
    pipeline->classes[pipeline->class_count++] = " ";
    return CORACLE_OK;
}

void cr_pipeline_retain(cr_pipeline *pipeline)
{
    atomic_fetch_add(&pipeline->references, 1);
}

void cr_pipeline_release(cr_pipeline *pipeline)
{
    if (atomic_fetch_sub(&pipeline->references, 1) > 1)
        return;
    for (int kind = 0; kind < CR_STAGE_COUNT; kind++)
        if (pipeline->stages[kind].model)
            cr_model_release(pipeline->stages[kind].model);
    cr_storage_release(&pipeline->dictionary, NULL);
    free(pipeline);
}
