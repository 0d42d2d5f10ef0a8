/* Loading, planning, running and OCR, with each allocation or thread refused in turn. A call either gives the right
 * answer or says that memory ran out, and its object works afterwards. */
#include "coracle_buffer.h"
#include "passes/passes.h"
#include "reliability/starvation.h"
#include "support/program.h"
#include "support/recording.h"
#include "support/toy_ocr.h"

static const coracle_options three_threads = {sizeof three_threads, .threads = 3};

static void assert_paddles_answers(const coracle_session *session, const recording *r)
{
    for (int i = 0; i < r->output_count; i++) {
        const char *difference = tensor_difference(coracle_session_output(session, (size_t)i), &r->outputs[i], 2e-5);
        REQUIRE(!difference, "%s: %s", r->outputs[i].name, difference);
    }
}

typedef struct {
    const recording *recording;
    coracle_model *model;
} opened;

static bool plans_and_runs(const void *context)
{
    const opened *o = context;
    const recording *r = o->recording;
    coracle_error error;
    coracle_session *session = coracle_session_create(o->model, &error);
    const bool ran = session && coracle_session_run(session, r->inputs, (size_t)r->input_count, &error) == CORACLE_OK;
    stop_refusing();
    if (!ran)
        assert_out_of_memory(&error);
    if (session && !ran) {
        assert_null(coracle_session_output(session, 0));
        assert_int_equal(coracle_session_run(session, r->inputs, (size_t)r->input_count, NULL), CORACLE_OK);
    }
    if (session)
        assert_paddles_answers(session, r);
    coracle_session_destroy(session);
    return ran;
}

static bool loads(const void *context)
{
    const recording *r = context;
    coracle_error error;
    coracle_model *model = coracle_model_open(r->folder, &three_threads, &error);
    stop_refusing();
    if (!model)
        assert_out_of_memory(&error);
    coracle_model_close(model);
    return model != NULL;
}

static void starve_recording(const recording *r, void *context)
{
    (void)context;
    const char *name = strrchr(r->folder, '/') + 1;
    starve(text("loading %s", name), loads, r, 12);
    const opened o = {r, coracle_model_open(r->folder, &three_threads, NULL)};
    starve(text("running %s", name), plans_and_runs, &o, 40);
    coracle_model_close(o.model);
}

TEST(every_operator_in_both_formats)
{
    each_recording(starve_recording, NULL);
}

static bool loads_and_runs_linear(const void *folder)
{
    const float x[] = {1, 1}, y[] = {15, 27, 39};
    const recording r = {.inputs = &(coracle_tensor){NULL, CORACLE_FLOAT32, 2, {1, 2}, x, .size = sizeof x},
                         &(coracle_tensor){"y", CORACLE_FLOAT32, 2, {1, 3}, y, .size = sizeof y},
                         1,
                         1};
    coracle_error error;
    const opened o = {&r, coracle_model_open(folder, &three_threads, &error)};
    if (!o.model)
        assert_out_of_memory(&error);
    const bool ran = o.model && plans_and_runs(&o);
    coracle_model_close(o.model);
    return ran;
}

TEST(a_small_model_in_each_layout)
{
    starve("JSON", loads_and_runs_linear, FIXTURES "/models/linear", 0);
    starve("protobuf", loads_and_runs_linear, FIXTURES "/models/linear-protobuf", 0);
    starve("a file for each weight", loads_and_runs_linear, FIXTURES "/models/linear-fluid", 0);
}

static bool reads_a_page(const void *request)
{
    const coracle_ocr_options options = toy_ocr_options();
    const coracle_image image = toy_ocr_page();
    coracle_error error;
    coracle_ocr *original = coracle_ocr_open(&options, &error),
                *ocr = original ? coracle_ocr_clone(original, &error) : NULL;
    const coracle_ocr_page *page = ocr ? coracle_ocr_read_with(ocr, &image, request, &error) : NULL;
    const bool read = page != NULL;
    stop_refusing();
    if (!read)
        assert_out_of_memory(&error);
    if (ocr) {
        page = read ? page : coracle_ocr_read_with(ocr, &image, request, NULL);
        REQUIRE(page, "there is no page");
        assert_int_equal(page->line_count, 2);
        assert_string_equal(page->lines[1].text, "RG\xe8\x93\x9d");
    }
    coracle_ocr_close(original);
    coracle_ocr_close(ocr);
    return read;
}

static bool loads_and_runs_in_integers(const void *context)
{
    const program *p = context;
    static const float zeros[9 * 200];
    const coracle_tensor input = {NULL, CORACLE_FLOAT32, 2, {9, 200}, zeros, .size = sizeof zeros};
    const coracle_options options = {sizeof options, .threads = 1, .precision = CORACLE_PRECISION_REDUCED};
    coracle_error error;
    coracle_model *model = coracle_model_open_memory(p->files, 2, &options, &error);
    coracle_session *session = model ? coracle_session_create(model, &error) : NULL;
    const bool ran = session && coracle_session_run(session, &input, 1, &error) == CORACLE_OK;
    stop_refusing();
    if (ran) {
        const int64_t before = count_requests();
        assert_int_equal(coracle_session_run(session, &input, 1, NULL), CORACLE_OK);
        assert_int_equal(count_requests(), before);
    } else {
        assert_out_of_memory(&error);
    }
    coracle_session_destroy(session);
    coracle_model_close(model);
    return ran;
}

TEST(reduced_precision_whose_second_run_allocates_nothing)
{
    program p;
    program_begin(&p);
    const int x = program_input(&p, "x", "f32", "-1,200");
    program_fetch(&p, program_op(&p, "matmul", OPERANDS(x, program_weight(&p, 1, "200,100")), "-1,100", ""));
    program_end(&p);
    starve("reduced precision", loads_and_runs_in_integers, &p, 0);
    program_free(&p);
}

TEST(ocr)
{
    starve("OCR", reads_a_page, NULL, 0);
    const int32_t boxes[] = {48, 64, 72, 64, 72, 80, 48, 80, 24, 16, 96, 16, 96, 32, 24, 32};
    const coracle_ocr_request request = {sizeof request, boxes, 2, CORACLE_OCR_RECOGNIZE,
                                         .skip_line_orientation = true};
    starve("OCR of given boxes", reads_a_page, &request, 0);
}

static bool converts_a_buffer(const void *context)
{
    (void)context;
    coracle_error error;
    coracle_buffer buffer = {0}, file = {0}, again = {0}, imported = {0};
    struct DLManagedTensor *exported = NULL;
    const bool worked =
        coracle_buffer_init(&buffer, coracle_type_of(CORACLE_INT8), 1, &(int64_t){300000}, &error) == CORACLE_OK &&
        coracle_buffer_allocate(&buffer, &error) == CORACLE_OK &&
        coracle_buffer_to_npy(&buffer, &file, &error) == CORACLE_OK &&
        coracle_buffer_from_npy(&again, file.host, coracle_buffer_size(&file), &error) == CORACLE_OK &&
        (exported = coracle_buffer_to_dlpack(&again, &error));
    stop_refusing();
    if (worked)
        assert_int_equal(coracle_buffer_from_dlpack(&imported, exported, NULL), CORACLE_OK);
    else
        assert_out_of_memory(&error);
    coracle_buffer *all[] = {&buffer, &file, &again, &imported};
    for (size_t i = 0; i < CR_COUNT(all); i++)
        coracle_buffer_destroy(all[i]);
    return worked;
}

TEST(buffers)
{
    starve("buffers", converts_a_buffer, NULL, 0);
}

RUN_TESTS(T(a_small_model_in_each_layout), T(ocr), T(buffers), T(every_operator_in_both_formats),
          T(reduced_precision_whose_second_run_allocates_nothing))
