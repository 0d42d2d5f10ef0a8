/* coracle_ocr.h as a user links it. */
#include "support/toy_ocr.h"

TEST(a_clone_outlives_its_original_and_reads_lines)
{
    const coracle_ocr_options options = toy_ocr_options();
    coracle_error error;
    coracle_ocr *original = coracle_ocr_open(&options, &error), *ocr = coracle_ocr_clone(original, NULL);
    REQUIRE(ocr, "%s", error.message);
    coracle_ocr_close(original);
    coracle_image image = toy_ocr_page();
    coracle_ocr_set_cancelled(ocr, true);
    assert_null(coracle_ocr_read(ocr, &image, &error));
    assert_int_equal(error.status, CORACLE_CANCELLED);
    coracle_ocr_set_cancelled(ocr, false);
    for (int bgr = 0; bgr < 2; bgr++) {
        image.format = bgr ? CORACLE_PIXELS_BGR : CORACLE_PIXELS_RGB;
        const coracle_ocr_page *page = coracle_ocr_read(ocr, &image, &error);
        REQUIRE(page, "%s", error.message);
        assert_int_equal(page->line_count, 2);
        assert_string_equal(page->lines[1].text, bgr ? "\xe8\x93\x9dGR" : "RG\xe8\x93\x9d");
        assert_memory_equal(page->lines[0].corners, ((int32_t[]){11, 7, 108, 7, 108, 40, 11, 40}), 32);
        assert_true(page->lines[0].score > 0.7f);
        assert_true(page->network_seconds > 0);
    }
    const coracle_ocr_page *blank =
        coracle_ocr_read(ocr, &(coracle_image){image.pixels, 1, 1, 0, CORACLE_PIXELS_GRAY}, NULL);
    assert_non_null(blank);
    assert_int_equal(blank->line_count, 0);

    const coracle_image bad[] = {{NULL, 1, 1, 0, 0},
                                 {image.pixels, 0, 1, 0, 0},
                                 {image.pixels, 2, 2, 5, 0},
                                 {image.pixels, 2, 2, SIZE_MAX, 0},
                                 {image.pixels, 1, 1, 0, 9}};
    for (size_t i = 0; i < CR_COUNT(bad); i++) {
        assert_null(coracle_ocr_read(ocr, &bad[i], &error));
        assert_int_equal(error.status, CORACLE_BAD_INPUT);
    }
    coracle_ocr_close(ocr);
}

TEST(one_call_may_do_one_task_or_fewer_lines)
{
    const coracle_ocr_options options = toy_ocr_options();
    coracle_error error;
    coracle_ocr *ocr = coracle_ocr_open(&options, &error);
    const coracle_image image = toy_ocr_page();
    const coracle_ocr_page *page =
        coracle_ocr_read_with(ocr, &image, &(coracle_ocr_request){sizeof(coracle_ocr_request), .max_lines = 1}, NULL);
    size_t word_count;
    const coracle_ocr_word *words = coracle_ocr_page_words(page, &word_count);
    assert_true(page->line_count == 1 && coracle_ocr_page_left_out(page) == 1 && word_count == 2);
    assert_false(coracle_ocr_page_is_vertical(page));
    assert_string_equal(words[0].text, "RG");
    assert_true(words[1].line == 0 && words[1].corners[1][0] > 95);

    coracle_ocr_trim(ocr);
    coracle_ocr_request request = {sizeof request, .task = CORACLE_OCR_DETECT};
    page = coracle_ocr_read_with(ocr, &image, &request, NULL);
    assert_true(page->line_count == 2 && !*page->lines[1].text && page->lines[1].score > 0.9f);

    int32_t boxes[] = {48, 64, 72, 64, 72, 80, 48, 80, 24, 16, 72, 16, 72, 32, 24, 32};
    request = (coracle_ocr_request){sizeof request, boxes, 2, CORACLE_OCR_RECOGNIZE, .skip_line_orientation = true};
    page = coracle_ocr_read_with(ocr, &image, &request, NULL);
    assert_string_equal(page->lines[0].text, "G");
    assert_string_equal(page->lines[1].text, "RG");
    boxes[10] = 129;
    assert_null(coracle_ocr_read_with(ocr, &image, &request, &error));
    assert_contains(error.message, "box 1 is not within the picture of 128 x 96");
    coracle_ocr_close(ocr);
    coracle_ocr_trim(NULL);
}

static bool reads_within(size_t limit, int32_t threads, const coracle_image *image)
{
    const coracle_options engine = {sizeof engine, .threads = threads, .memory_limit = limit};
    coracle_ocr_options options = toy_ocr_options();
    options.engine = &engine;
    options.max_side = 128;
    coracle_error error;
    coracle_ocr *ocr = coracle_ocr_open(&options, &error);
    REQUIRE(ocr, "%s", error.message);
    const bool read = coracle_ocr_read(ocr, image, &error) != NULL;
    if (!read) {
        assert_int_equal(error.status, CORACLE_OUT_OF_MEMORY);
        assert_contains(error.message, "memory limit");
    }
    coracle_ocr_close(ocr);
    return read;
}

/* The networks see little of this page, but a line's crop and its rotated copy take about 8 MiB. */
TEST(crops_count_against_the_memory_limit_and_threads_need_no_higher_one)
{
    enum { SIDE = 2000, BAND = 250 };
    uint8_t *pixels = malloc((size_t)SIDE * SIDE);
    for (size_t y = 0; y < SIDE; y++)
        memset(pixels + y * SIDE, y / BAND % 2 ? 0 : 255, SIDE);
    const coracle_image image = {pixels, SIDE, SIDE, 0, CORACLE_PIXELS_GRAY};
    assert_false(reads_within(4 << 20, 1, &image));
    assert_true(reads_within(12 << 20, 1, &image));
    assert_true(reads_within(12 << 20, 4, &image));
    free(pixels);
}

static void assert_refused(coracle_ocr_options options, const char *part)
{
    coracle_error error;
    assert_null(coracle_ocr_open(&options, &error));
    assert_contains(error.message, part);
}

TEST(mistakes_in_the_options_are_named)
{
    coracle_ocr_options o = toy_ocr_options();
    o.character_count = 30;
    assert_refused(o, "has 30 entries, and the recognizer was made for 38");
    o.detector = o.recognizer;
    assert_refused(o, "wrong places");
    o.detector = &(coracle_ocr_stage){sizeof *o.detector, .path = "absent"};
    assert_refused(o, "the detector: cannot open absent");
    o.detector = &(coracle_ocr_stage){.path = "absent"};
    assert_refused(o, "the detector: struct_size");
    o.box_threshold = NAN;
    assert_refused(o, "from 0 to 1");
    assert_refused((coracle_ocr_options){0}, "struct_size");
    assert_null(coracle_ocr_open(NULL, NULL));
    assert_null(coracle_ocr_clone(NULL, NULL));
    assert_null(coracle_ocr_read(NULL, NULL, NULL));
    coracle_ocr_set_cancelled(NULL, true);
    coracle_ocr_close(NULL);
}

RUN_TESTS(T(one_call_may_do_one_task_or_fewer_lines), T(a_clone_outlives_its_original_and_reads_lines),
          T(crops_count_against_the_memory_limit_and_threads_need_no_higher_one), T(mistakes_in_the_options_are_named))
