#include "api/native/ocr_options.h"

#include "base/options.h"
#include "exec/model.h"
#include "passes/passes.h"

/* A size that a model leaves open is negative, and so is an unknown rank. */
static bool may_be(int64_t declared, int64_t wanted)
{
    return declared < 0 || declared == wanted;
}

static bool takes_one_image(const cr_description *model)
{
    if (model->input_count != 1 || model->inputs->dtype != CORACLE_FLOAT32)
        return false;
    return model->inputs->rank < 0 || (model->inputs->rank == 4 && may_be(model->inputs->shape[1], 3));
}

static bool gives_what_is_due(const cr_description *model, const cr_stage_traits *traits)
{
    const coracle_tensor *output = model->outputs;
    if (output->rank < 0)
        return true;
    return output->rank == traits->output_rank &&
           (traits->class_count == 0 || may_be(output->shape[1], traits->class_count));
}

static cr_status check_stage_model(const coracle_model *model, cr_stage_kind kind, cr_error *err)
{
    const cr_description *description = &model->description;
    if (description->output_count < 1 || !takes_one_image(description))
        return CR_FAIL(err, CORACLE_INVALID_ARGUMENT, "it must take one float32 picture of shape [N, 3, H, W]");
    if (!gives_what_is_due(description, &cr_stage_kinds[kind]))
        return CR_FAIL(err, CORACLE_INVALID_ARGUMENT,
                       "its output is not that of %s; are the models in the wrong places?", cr_stage_kinds[kind].title);
    if (!model->runnable)
        return CR_FAIL(err, CORACLE_INVALID_ARGUMENT, "a pipeline cannot be opened only to be described");
    return CORACLE_OK;
}

static cr_status set_input_size(cr_stage *stage, cr_stage_kind kind, const coracle_ocr_stage *given, cr_error *err)
{
    enum { LONGEST_INPUT = 1 << 14 };
    const coracle_tensor *input = stage->model->description.inputs;
    stage->height = cr_stage_kinds[kind].height;
    if (given->height)
        stage->height = given->height;
    else if (kind != CR_DETECTOR && input->rank == 4 && input->shape[2] > 0)
        stage->height = input->shape[2];
    stage->width = given->width ? given->width : cr_stage_kinds[kind].width;

    const int64_t shorter = CR_MIN(stage->height, stage->width), longer = CR_MAX(stage->height, stage->width);
    const bool follows_the_image = shorter == 0 && longer == 0;
    if (!follows_the_image && (shorter < 1 || longer > LONGEST_INPUT))
        return CR_FAIL(err, CORACLE_INVALID_ARGUMENT, "its height and width must both be from 1 to %d", LONGEST_INPUT);
    return CORACLE_OK;
}

static cr_status set_preprocessing(cr_stage *stage, cr_stage_kind kind, const coracle_ocr_stage *given, cr_error *err)
{
    static const float imagenet_mean[] = {0.485f, 0.456f, 0.406f}, imagenet_deviation[] = {0.229f, 0.224f, 0.225f};
    static const float halves[] = {0.5f, 0.5f, 0.5f};
    stage->pad = given->pad || kind == CR_RECOGNIZER;
    const float *mean = stage->pad ? halves : imagenet_mean;
    const float *deviation = stage->pad ? halves : imagenet_deviation;
    if (given->deviation[0] != 0) {
        mean = given->mean;
        deviation = given->deviation;
    }

    cr_preprocessing *preprocessing = &stage->preprocessing;
    preprocessing->filter = CR_FILTER_LINEAR;
    preprocessing->bgr = cr_stage_kinds[kind].bgr != given->swap_channels;
    for (int c = 0; c < 3; c++) {
        preprocessing->scale[c] = 1 / (255 * deviation[c]);
        preprocessing->shift[c] = -mean[c] / deviation[c];
        if (!isfinite(preprocessing->scale[c]) || !isfinite(preprocessing->shift[c]))
            return CR_FAIL(err, CORACLE_INVALID_ARGUMENT, "its mean and deviation must be finite, and no deviation 0");
    }
    return CORACLE_OK;
}

static cr_status open_stage(cr_pipeline *pipeline, cr_stage_kind kind, const coracle_ocr_stage *given,
                            const coracle_options *engine, cr_error *err)
{
    cr_stage *stage = &pipeline->stages[kind];
    coracle_ocr_stage known;
    CR_TRY(CR_READ_OPTIONS(coracle_ocr_stage, &known, given, err));
    const cr_model_location location = {.path = known.path, .files = known.files, .file_count = known.file_count};
    const int more_passes = kind == CR_RECOGNIZER ? CR_PASS_TOP_CLASS : 0;
    CR_TRY(cr_model_open_checked(&location, engine, more_passes, &stage->model, err));
    CR_TRY(check_stage_model(stage->model, kind, err));
    CR_TRY(set_input_size(stage, kind, &known, err));
    CR_TRY(set_preprocessing(stage, kind, &known, err));

    /* These follow from `engine`, and so are the same for every stage. */
    pipeline->kernels = stage->model->kernels;
    pipeline->threads = stage->model->threads;
    pipeline->memory_limit = stage->model->memory_limit;
    return CORACLE_OK;
}

static int64_t count_empty_entries(const char *const *characters, int64_t count, int64_t *leading)
{
    int64_t empty = 0;
    *leading = 0;
    for (int64_t i = 0; i < count; i++) {
        empty += !*characters[i];
        *leading += empty == i + 1;
    }
    return empty;
}

/* The recognizer has a class for the blank, for each entry, and usually for a space. */
static bool fits_classes(int64_t entries, int64_t classes)
{
    return may_be(classes, entries + 2) || classes == entries + 1;
}

/* An empty entry is a stray line of a file, unless the recognizer's number of classes calls for it. */
static cr_status set_dictionary(cr_pipeline *pipeline, const coracle_ocr_options *options, cr_error *err)
{
    if (!options->characters || options->character_count == 0 || options->character_count > 1 << 24)
        return CR_FAIL(err, CORACLE_INVALID_ARGUMENT, "the recognizer needs a dictionary, of at most 2^24 entries");
    const int64_t count = (int64_t)options->character_count;
    for (int64_t i = 0; i < count; i++)
        if (!options->characters[i])
            return CR_FAIL(err, CORACLE_INVALID_ARGUMENT, "entry %" PRId64 " of the dictionary is NULL", i);

    const coracle_model *recognizer = pipeline->stages[CR_RECOGNIZER].model;
    const coracle_tensor *output = recognizer->description.outputs;
    const int64_t classes = output->rank == 3 ? output->shape[2] : -1;
    int64_t leading;
    const int64_t empty = count_empty_entries(options->characters, count, &leading);
    const bool drops_empty = classes >= 0 ? fits_classes(count - empty, classes) : leading == empty;
    const int64_t skipped = drops_empty || fits_classes(count - leading, classes) ? leading : 0;
    if (!drops_empty && !fits_classes(count - skipped, classes))
        return CR_FAIL(err, CORACLE_INVALID_ARGUMENT,
                       "the dictionary has %" PRId64 " entries, and the recognizer was made for %" PRId64, count,
                       classes - 2);
    pipeline->top_class = cr_model_gives_top_class(recognizer);
    return cr_pipeline_set_dictionary(pipeline, options->characters + skipped, count - skipped, drops_empty, err);
}

static bool lies_within(float value, float most)
{
    return value >= 0 && value <= most;
}

/* Changes those that are not 0. */
static cr_status override_thresholds(cr_ocr_settings *settings, const coracle_ocr_request *o, cr_error *err)
{
    const struct {
        const char *name;
        float value, most;
    } limits[] = {{"pixel threshold", o->pixel_threshold, 1},
                  {"box threshold", o->box_threshold, 1},
                  {"least score", o->min_score, 1},
                  {"unclip ratio", o->unclip_ratio, 100}};
    for (size_t i = 0; i < CR_COUNT(limits); i++)
        if (!lies_within(limits[i].value, limits[i].most))
            return CR_FAIL(err, CORACLE_INVALID_ARGUMENT, "the %s is %g, and must be from 0 to %g", limits[i].name,
                           limits[i].value, limits[i].most);
    if (o->min_side < 0 || o->max_side < 0 || o->max_lines < 0 || CR_MAX(o->min_side, o->max_side) > 1 << 16)
        return CR_FAIL(err, CORACLE_INVALID_ARGUMENT, "a side's limit must be from 0 to 65536, and max_lines from 0");
#define OVERRIDE(where, name) ((where).name = o->name > 0 ? o->name : (where).name)
    OVERRIDE(settings->boxes, pixel_threshold);
    OVERRIDE(settings->boxes, box_threshold);
    OVERRIDE(settings->boxes, unclip_ratio);
    OVERRIDE(*settings, min_side);
    OVERRIDE(*settings, max_side);
    OVERRIDE(*settings, min_score);
    OVERRIDE(*settings, max_lines);
#undef OVERRIDE
    return CORACLE_OK;
}

static cr_status set_thresholds(cr_ocr_settings *settings, const coracle_ocr_options *o, cr_error *err)
{
    *settings = (cr_ocr_settings){.boxes = {.pixel_threshold = 0.3f,
                                            .box_threshold = 0.6f,
                                            .unclip_ratio = 1.5f,
                                            .dilate = o->dilate,
                                            .score_in_contours = o->score_in_contours},
                                  .min_side = 64,
                                  .max_side = 4000,
                                  .max_lines = INT64_MAX,
                                  .classifies_lines = o->line_orientation != NULL,
                                  .classifies_page = o->page_orientation != NULL};
    const coracle_ocr_request given = {.min_side = o->min_side,
                                       .max_side = o->max_side,
                                       .pixel_threshold = o->pixel_threshold,
                                       .box_threshold = o->box_threshold,
                                       .unclip_ratio = o->unclip_ratio,
                                       .min_score = o->min_score,
                                       .max_lines = o->max_lines};
    return override_thresholds(settings, &given, err);
}

static cr_status check_given_boxes(const coracle_ocr_request *request, const cr_image *image, cr_error *err)
{
    if (request->box_count > 0 && (request->task != CORACLE_OCR_RECOGNIZE || !request->boxes))
        return CR_FAIL(err, CORACLE_INVALID_ARGUMENT, "boxes are only for recognition alone, and must not be NULL");
    if (request->box_count > 1 << 24)
        return CR_FAIL(err, CORACLE_INVALID_ARGUMENT, "there are over 2^24 boxes");
    for (size_t i = 0; i < 8 * request->box_count; i++)
        if (request->boxes[i] < 0 || request->boxes[i] > (i % 2 ? image->height : image->width))
            return CR_FAIL(err, CORACLE_INVALID_ARGUMENT, "box %zu is not within the picture of %td x %td", i / 8,
                           image->width, image->height);
    return CORACLE_OK;
}

cr_status cr_settings_for_request(const cr_pipeline *pipeline, const coracle_ocr_request *given, const cr_image *image,
                                  cr_ocr_settings *settings, cr_error *err)
{
    coracle_ocr_request request = {0};
    if (given)
        CR_TRY(CR_READ_OPTIONS(coracle_ocr_request, &request, given, err));
    if ((unsigned)request.task > CORACLE_OCR_RECOGNIZE)
        return CR_FAIL(err, CORACLE_INVALID_ARGUMENT, "there is no task %d", (int)request.task);
    if (request.task != CORACLE_OCR_RECOGNIZE && !pipeline->stages[CR_DETECTOR].model)
        return CR_FAIL(err, CORACLE_INVALID_ARGUMENT, "the pipeline has no detector, so it can only recognize");
    if (request.task != CORACLE_OCR_DETECT && !pipeline->stages[CR_RECOGNIZER].model)
        return CR_FAIL(err, CORACLE_INVALID_ARGUMENT, "the pipeline has no recognizer, so it can only detect");
    CR_TRY(check_given_boxes(&request, image, err));
    *settings = pipeline->settings;
    settings->task = request.task;
    settings->given_boxes = request.boxes;
    settings->given_box_count = (int64_t)request.box_count;
    settings->classifies_lines &= !request.skip_line_orientation;
    settings->classifies_page &= !request.skip_page_orientation && request.task != CORACLE_OCR_RECOGNIZE;
    return override_thresholds(settings, &request, err);
}

cr_status cr_configure_pipeline(cr_pipeline *pipeline, const coracle_ocr_options *given, cr_error *err)
{
    coracle_ocr_options options;
    CR_TRY(CR_READ_OPTIONS(coracle_ocr_options, &options, given, err));
    CR_TRY(set_thresholds(&pipeline->settings, &options, err));
    if (!options.detector && !options.recognizer)
        return CR_FAIL(err, CORACLE_INVALID_ARGUMENT, "a detector or a recognizer is needed, and usually both");

    const coracle_ocr_stage *stages[] = {[CR_DETECTOR] = options.detector,
                                         [CR_RECOGNIZER] = options.recognizer,
                                         [CR_LINE_CLASSIFIER] = options.line_orientation,
                                         [CR_PAGE_CLASSIFIER] = options.page_orientation};
    for (int kind = 0; kind < CR_STAGE_COUNT; kind++) {
        const cr_status status =
            stages[kind] ? open_stage(pipeline, kind, stages[kind], options.engine, err) : CORACLE_OK;
        if (status != CORACLE_OK) {
            cr_error_prefix(err, "%s", cr_stage_kinds[kind].title);
            return status;
        }
    }
    return options.recognizer ? set_dictionary(pipeline, &options, err) : CORACLE_OK;
}
