/* A pipeline's life: its settings, networks and dictionary. */
#include "base/options.h"
#include "fused/top_class.h"
#include "ocr/ocr.h"
#include "passes/passes.h"

static const char *const stage_titles[] = {"the detector", "the recognizer", "the line classifier",
                                           "the page classifier"};

static cr_status settle_stage(cr_stage *stage, cr_stage_kind kind, const coracle_ocr_stage *given, cr_error *err)
{
    enum { LONGEST_INPUT = 1 << 14 };
    static const float imagenet[2][3] = {{0.485f, 0.456f, 0.406f}, {0.229f, 0.224f, 0.225f}};
    static const int64_t usual_sizes[CR_STAGE_COUNT][2] = {{0, 0}, {48, 320}, {80, 160}, {224, 224}};
    const cr_description *d = &stage->model->description;
    if (d->input_count != 1 || d->output_count < 1 || d->inputs->dtype != CORACLE_FLOAT32 ||
        (d->inputs->rank >= 0 && (d->inputs->rank != 4 || (d->inputs->shape[1] > 0 && d->inputs->shape[1] != 3))))
        return CR_FAIL(err, CORACLE_INVALID_ARGUMENT, "it must take one float32 picture of shape [N, 3, H, W]");
    const int wanted_rank = kind == CR_DETECTOR ? 4 : kind == CR_RECOGNIZER ? 3 : 2;
    const int64_t classes = kind == CR_LINE_ORIENTER ? 2 : kind == CR_PAGE_ORIENTER ? 4 : 0;
    if (d->outputs->rank >= 0 &&
        (d->outputs->rank != wanted_rank || (classes && d->outputs->shape[1] > 0 && d->outputs->shape[1] != classes)))
        return CR_FAIL(err, CORACLE_INVALID_ARGUMENT,
                       "its output is not that of %s; are the models in the wrong places?", stage->title);

    const int64_t declared = kind != CR_DETECTOR && d->inputs->rank == 4 ? d->inputs->shape[2] : 0;
    stage->height = given->height ? given->height : declared > 0 ? declared : usual_sizes[kind][0];
    stage->width = given->width ? given->width : usual_sizes[kind][1];
    if (CR_MIN(stage->height, stage->width) < 0 || CR_MAX(stage->height, stage->width) > LONGEST_INPUT ||
        !stage->height != !stage->width)
        return CR_FAIL(err, CORACLE_INVALID_ARGUMENT, "its height and width must both be from 1 to %d", LONGEST_INPUT);
    stage->pad = given->pad || kind == CR_RECOGNIZER;
    stage->recipe =
        (cr_preprocessing){.filter = CR_FILTER_LINEAR, .bgr = (kind <= CR_RECOGNIZER) != given->swap_channels};
    for (int c = 0; c < 3; c++) {
        const bool own = given->deviation[0] != 0;
        const float mean = own ? given->mean[c] : stage->pad ? 0.5f : imagenet[0][c];
        const float deviation = own ? given->deviation[c] : stage->pad ? 0.5f : imagenet[1][c];
        stage->recipe.scale[c] = 1 / (255 * deviation);
        stage->recipe.shift[c] = -mean / deviation;
        if (!isfinite(stage->recipe.scale[c] + stage->recipe.shift[c]))
            return CR_FAIL(err, CORACLE_INVALID_ARGUMENT, "its mean and deviation must be finite, and no deviation 0");
    }
    return CORACLE_OK;
}

static cr_status open_stage(cr_stage *stage, cr_stage_kind kind, const coracle_ocr_stage *given,
                            const coracle_options *engine, cr_error *err)
{
    coracle_ocr_stage known;
    stage->title = stage_titles[kind];
    cr_status status = CR_READ_OPTIONS(coracle_ocr_stage, &known, given, err);
    const cr_model_location location = {known.path, NULL, known.files, known.file_count};
    if (status == CORACLE_OK)
        status =
            cr_model_open_checked(&location, engine, kind == CR_RECOGNIZER ? CR_PASS_TOP_CLASS : 0, &stage->model, err);
    if (status == CORACLE_OK)
        status = settle_stage(stage, kind, &known, err);
    if (status != CORACLE_OK)
        cr_error_prefix(err, "%s", stage->title);
    return status;
}

static cr_status copy_dictionary(cr_pipeline *pipeline, const coracle_ocr_options *options, cr_error *err)
{
    if (!options->characters || options->character_count == 0 || options->character_count > 1 << 24)
        return CR_FAIL(err, CORACLE_INVALID_ARGUMENT, "the recognizer needs a dictionary, of at most 2^24 entries");
    const int64_t count = (int64_t)options->character_count;
    int64_t size = (count + 2) * (int64_t)sizeof(char *);
    for (int64_t i = 0; i < count; i++) {
        if (!options->characters[i])
            return CR_FAIL(err, CORACLE_INVALID_ARGUMENT, "entry %" PRId64 " of the dictionary is NULL", i);
        size = cr_size_add(size, (int64_t)strlen(options->characters[i]) + 1);
    }
    CR_TRY(cr_storage_reserve(&pipeline->dictionary, size, NULL, err));
    pipeline->class_count = count + 2;
    pipeline->classes = pipeline->dictionary.data;
    pipeline->classes[0] = "";
    pipeline->classes[count + 1] = " ";
    char *text = (char *)(pipeline->classes + count + 2);
    for (int64_t i = 0; i < count; i++) {
        const size_t length = strlen(options->characters[i]) + 1;
        pipeline->classes[i + 1] = memcpy(text, options->characters[i], length);
        text += length;
    }
    return CORACLE_OK;
}

/* A recognizer that was trained without spaces has one class fewer. */
static cr_status match_dictionary(cr_pipeline *pipeline, cr_error *err)
{
    const coracle_model *model = pipeline->stages[CR_RECOGNIZER].model;
    const coracle_tensor *output = model->description.outputs;
    const int64_t classes = output->rank == 3 ? output->shape[2] : -1;
    if (classes > 0 && classes != pipeline->class_count && classes != pipeline->class_count - 1)
        return CR_FAIL(err, CORACLE_INVALID_ARGUMENT,
                       "the dictionary has %" PRId64 " entries, and the recognizer was made for %" PRId64,
                       pipeline->class_count - 2, classes - 2);
    if (!model->runnable)
        return CR_FAIL(err, CORACLE_INVALID_ARGUMENT, "a pipeline cannot be opened only to be described");
    pipeline->top_class = cr_is(model->graph.main.results[0]->producer, &cr_op_top_class);
    return CORACLE_OK;
}

static cr_status build_pipeline(cr_pipeline *pipeline, const coracle_ocr_options *o, cr_error *err)
{
    const float fractions[] = {o->pixel_threshold, o->box_threshold, o->min_score, o->unclip_ratio / 100};
    for (size_t i = 0; i < CR_COUNT(fractions); i++)
        if (!(fractions[i] >= 0 && fractions[i] <= 1))
            return CR_FAIL(err, CORACLE_INVALID_ARGUMENT,
                           "thresholds and scores must be from 0 to 1, and the unclip ratio from 0 to 100");
    if (o->min_side < 0 || o->max_side < 0 || o->max_lines < 0 || CR_MAX(o->min_side, o->max_side) > 1 << 16)
        return CR_FAIL(err, CORACLE_INVALID_ARGUMENT, "a side's limit must be from 0 to 65536, and max_lines from 0");
    if (!o->detector || !o->recognizer)
        return CR_FAIL(err, CORACLE_INVALID_ARGUMENT, "a detector and a recognizer are both needed");
    pipeline->boxes = (cr_box_settings){o->pixel_threshold > 0 ? o->pixel_threshold : 0.3f,
                                        o->box_threshold > 0 ? o->box_threshold : 0.6f,
                                        o->unclip_ratio > 0 ? o->unclip_ratio : 1.5f,
                                        o->max_lines ? o->max_lines : 1000,
                                        o->dilate,
                                        o->score_in_contours};
    pipeline->min_side = o->min_side ? o->min_side : 64;
    pipeline->max_side = o->max_side ? o->max_side : 4000;
    pipeline->min_score = o->min_score;
    CR_TRY(copy_dictionary(pipeline, o, err));
    const coracle_ocr_stage *given[] = {o->detector, o->recognizer, o->line_orientation, o->page_orientation};
    for (int kind = 0; kind < CR_STAGE_COUNT; kind++)
        if (given[kind])
            CR_TRY(open_stage(&pipeline->stages[kind], kind, given[kind], o->engine, err));
    pipeline->threads = pipeline->stages[CR_DETECTOR].model->threads;
    return match_dictionary(pipeline, err);
}

static void release_pipeline(cr_pipeline *pipeline)
{
    if (atomic_fetch_sub(&pipeline->references, 1) > 1)
        return;
    for (int kind = 0; kind < CR_STAGE_COUNT; kind++)
        if (pipeline->stages[kind].model)
            cr_model_release(pipeline->stages[kind].model);
    cr_storage_release(&pipeline->dictionary, NULL);
    free(pipeline);
}

cr_status cr_ocr_open(const coracle_ocr_options *options, coracle_ocr **ocr, cr_error *err)
{
    cr_pipeline *pipeline = calloc(1, sizeof *pipeline);
    if (!pipeline)
        return CR_FAIL(err, CORACLE_OUT_OF_MEMORY, "the system refused memory for a pipeline");
    pipeline->references = 1;
    cr_status status = build_pipeline(pipeline, options, err);
    if (status == CORACLE_OK)
        status = cr_ocr_clone(pipeline, ocr, err);
    release_pipeline(pipeline);
    return status;
}

cr_status cr_ocr_clone(cr_pipeline *pipeline, coracle_ocr **ocr, cr_error *err)
{
    if (!(*ocr = calloc(1, sizeof **ocr + (size_t)pipeline->threads * sizeof(cr_reader))))
        return CR_FAIL(err, CORACLE_OUT_OF_MEMORY, "the system refused memory for a pipeline");
    atomic_fetch_add(&pipeline->references, 1);
    (*ocr)->pipeline = pipeline;
    return CORACLE_OK;
}

void cr_ocr_close(coracle_ocr *ocr)
{
    for (cr_reader *reader = ocr->readers; reader < ocr->readers + ocr->pipeline->threads; reader++) {
        for (int kind = 0; kind < CR_STAGE_COUNT; kind++)
            if (reader->sessions[kind])
                cr_session_destroy(reader->sessions[kind]);
        cr_storage *held[] = {&reader->planes, &reader->scratch, &reader->cut, &reader->turned, &reader->texts};
        for (size_t i = 0; i < CR_COUNT(held); i++)
            cr_storage_release(held[i], NULL);
    }
    cr_storage *held[] = {&ocr->upright, &ocr->readings, &ocr->lines};
    for (size_t i = 0; i < CR_COUNT(held); i++)
        cr_storage_release(held[i], NULL);
    cr_box_finder_release(&ocr->finder);
    release_pipeline(ocr->pipeline);
    free(ocr);
}
