/* The structs that begin with their own size, as programs built with older and newer headers pass them. */
#include "coracle_backend.h"
#include "support/toy_device.h"
#include "support/toy_ocr.h"

/* A struct as a later release might declare it. */
#define NEWER(type)                                                                                                    \
    struct {                                                                                                           \
        type known;                                                                                                    \
        uint8_t added[16];                                                                                             \
    }

static coracle_error error;

static bool model_opens(const coracle_options *options)
{
    coracle_model *model = coracle_model_open(FIXTURES "/models/linear", options, &error);
    const bool opened = model != NULL;
    coracle_model_close(model);
    return opened;
}

static bool pipeline_opens(const coracle_ocr_options *options)
{
    coracle_ocr *ocr = coracle_ocr_open(options, &error);
    const bool opened = ocr != NULL;
    coracle_ocr_close(ocr);
    return opened;
}

static void assert_unknown_field(const char *type, size_t offset)
{
    char part[100];
    snprintf(part, sizeof part, "%s has a field set at byte %zu", type, offset);
    assert_int_equal(error.status, CORACLE_INVALID_ARGUMENT);
    assert_contains(error.message, part);
    assert_contains(error.message, "newer library");
}

TEST(newer_options_are_taken_unless_an_unknown_field_is_set)
{
    NEWER(coracle_options) options = {.known.struct_size = sizeof options};
    assert_true(model_opens(&options.known));
    for (size_t i = 0; i < sizeof options.added; i++) {
        options.added[i] = 1;
        assert_false(model_opens(&options.known));
        assert_unknown_field("coracle_options", sizeof options.known + i);
        options.added[i] = 0;
    }
}

/* NULL if the model does not open. */
static const char *precision_under(coracle_options options, const char *variable)
{
    static char precision[200];
    options.struct_size = sizeof options;
    setenv("CORACLE_PRECISION", variable, 1);
    coracle_model *model = coracle_model_open(FIXTURES "/models/linear", &options, &error);
    unsetenv("CORACLE_PRECISION");
    if (!model)
        return NULL;
    snprintf(precision, sizeof precision, "%s", coracle_model_precision(model));
    coracle_model_close(model);
    return precision;
}

TEST(the_option_for_precision_overrides_the_variable)
{
    const char *const declined = "float32: this instruction set has no kernels for reduced precision";
    coracle_options options = {.instruction_set = "portable"};
    assert_string_equal(precision_under(options, ""), "float32");
    assert_string_equal(precision_under(options, "float32"), "float32");
    assert_string_equal(precision_under(options, "reduced"), declined);
    assert_null(precision_under(options, "half"));
    assert_contains(error.message, "CORACLE_PRECISION is \"half\"; choose from float32, reduced");
    options.precision = CORACLE_PRECISION_FLOAT32;
    assert_string_equal(precision_under(options, "reduced"), "float32");
    options.precision = CORACLE_PRECISION_REDUCED;
    assert_string_equal(precision_under(options, "half"), declined);
    options.precision = (coracle_precision)3;
    assert_null(precision_under(options, ""));
    assert_contains(error.message, "there is no precision 3");
    assert_null(precision_under((coracle_options){.reserved = 1}, ""));
    assert_contains(error.message, "reserved");
}

TEST(nothing_past_struct_size_is_read)
{
    NEWER(coracle_options) options = {.known.backend = "absent", .added = {1}};
    options.known.struct_size = offsetof(coracle_options, backend);
    assert_true(model_opens(&options.known));
    options.known.struct_size = SIZE_MAX;
    assert_false(model_opens(&options.known));
    assert_contains(error.message, "must be the size of coracle_options");
}

TEST(each_struct_of_a_pipeline_refuses_an_unknown_field)
{
    NEWER(coracle_ocr_options) options = {.known = toy_ocr_options()};
    NEWER(coracle_ocr_stage) stage = {.known = *options.known.recognizer};
    NEWER(coracle_options) engine = {.known.struct_size = sizeof engine};
    options.known.struct_size = sizeof options;
    stage.known.struct_size = sizeof stage;
    options.known.recognizer = &stage.known;
    options.known.engine = &engine.known;
    assert_true(pipeline_opens(&options.known));

    stage.added[0] = 1;
    assert_false(pipeline_opens(&options.known));
    assert_unknown_field("the recognizer: coracle_ocr_stage", sizeof stage.known);
    engine.added[0] = 1;
    assert_false(pipeline_opens(&options.known));
    assert_unknown_field("coracle_options", sizeof engine.known);
    options.added[0] = 1;
    assert_false(pipeline_opens(&options.known));
    assert_unknown_field("coracle_ocr_options", sizeof options.known);
}

/* The numbers are those of the first release, whose programs leave the bytes between them as they happen to be. */
TEST(the_padding_of_the_first_release_is_not_read)
{
    coracle_options engine = {.struct_size = 48};
    coracle_ocr_options options = toy_ocr_options();
    coracle_ocr_stage stage = *options.detector;
    options.detector = &stage;
    options.engine = &engine;
    memset((char *)&engine + 33, 0xff, 40 - 33);
    memset((char *)&stage + 66, 0xff, 72 - 66);
    memset((char *)&options + 94, 0xff, 96 - 94);
    stage.struct_size = 72;
    options.struct_size = 96;
    REQUIRE(pipeline_opens(&options), "%s", error.message);
}

static NEWER(coracle_device) newer_device;

static coracle_status open_newer_device(coracle_device *device, coracle_error *unused)
{
    (void)unused;
    memcpy(device, &newer_device, sizeof newer_device);
    return CORACLE_OK;
}

static const char *refuse_all(void *context, const coracle_operation *operation)
{
    (void)context, (void)operation;
    return "it takes nothing";
}

static coracle_status never_compile(void *context, const coracle_program *program, void **compiled,
                                    coracle_error *unused)
{
    (void)context, (void)compiled, (void)unused;
    stop_test("%s was compiled", program->name);
}

static coracle_status never_run(void *context, void *compiled, coracle_launch *launch, const coracle_value *arguments,
                                bool deterministic, coracle_error *unused)
{
    (void)context, (void)compiled, (void)launch, (void)arguments, (void)deterministic, (void)unused;
    stop_test("a program was run");
}

static void reset_newer_device(void)
{
    newer_device.known = toy_device;
    newer_device.known.struct_size = sizeof newer_device;
    newer_device.added[0] = 0;
}

TEST(a_back_end_and_the_device_that_it_describes_refuse_an_unknown_field)
{
    NEWER(coracle_backend)
    backend = {{sizeof backend, "newer", 1, open_newer_device, refuse_all, never_compile, .run = never_run}, {1}};
    assert_int_equal(coracle_backend_register(&backend.known, &error), CORACLE_INVALID_ARGUMENT);
    assert_unknown_field("coracle_backend", sizeof backend.known);
    backend.added[0] = 0;
    assert_int_equal(coracle_backend_register(&backend.known, &error), CORACLE_OK);

    const coracle_options options = {sizeof options, .backend = "newer"};
    reset_newer_device();
    assert_true(model_opens(&options));
    newer_device.added[0] = 1;
    toy.released = false;
    assert_false(model_opens(&options));
    assert_unknown_field("coracle_device", sizeof newer_device.known);
    assert_true(toy.released);
}

TEST(a_buffers_device_refuses_an_unknown_field)
{
    coracle_buffer buffer;
    assert_int_equal(coracle_buffer_init(&buffer, coracle_type_of(CORACLE_UINT8), 0, NULL, &error), CORACLE_OK);
    reset_newer_device();
    buffer.device = &newer_device.known;
    assert_int_equal(coracle_buffer_allocate(&buffer, &error), CORACLE_OK);

    newer_device.added[0] = 1;
    coracle_status (*const calls[])(coracle_buffer *, coracle_error *) = {
        coracle_buffer_allocate, coracle_buffer_sync, coracle_buffer_copy_to_host, coracle_buffer_copy_to_device};
    for (size_t i = 0; i < CR_COUNT(calls); i++) {
        assert_int_equal(calls[i](&buffer, &error), CORACLE_INVALID_ARGUMENT);
        assert_unknown_field("coracle_device", sizeof newer_device.known);
    }
    newer_device.known.struct_size = 0; /* the first release did not ask for it here */
    assert_int_equal(coracle_buffer_sync(&buffer, &error), CORACLE_OK);
    coracle_buffer_destroy(&buffer);
}

RUN_TESTS(T(newer_options_are_taken_unless_an_unknown_field_is_set), T(nothing_past_struct_size_is_read),
          T(each_struct_of_a_pipeline_refuses_an_unknown_field), T(the_padding_of_the_first_release_is_not_read),
          T(a_back_end_and_the_device_that_it_describes_refuse_an_unknown_field),
          T(a_buffers_device_refuses_an_unknown_field), T(the_option_for_precision_overrides_the_variable))
