/* OpenCL against Paddle's recordings, its cache across processes, and a driver that fails. It needs a device. */
#include "api/common/common.h"
#include "backends/opencl/driver.h"
#include "support/program.h"
#include "support/recording.h"

#include <sys/wait.h>
#include <unistd.h>

static const coracle_options on_opencl = {sizeof on_opencl, .backend = "opencl"};
static coracle_error error;
static const char *own_path;
static char cache[] = "/tmp/coracle-test-XXXXXX";
static cr_cl_functions real;
static int builds;

static void need_device(void)
{
    if (!cr_cl_device_at(0)) {
        assert_null(coracle_model_open(FIXTURES "/models/linear", &on_opencl, &error));
        assert_contains(error.message, "Install ");
        REQUIRE(!getenv("CORACLE_EXPECT_OPENCL"), "%s", error.message);
        skip_test(error.message);
    }
    if (!real.Finish)
        real = cr_cl;
    cr_cl = real;
}

static void compare_on_device(const recording *r, void *faults)
{
    if (!getenv("CORACLE_TEST_ALL_OPENCL") &&
        !strstr(" maps-json networks-json movement-json", strrchr(r->folder, '/') + 1))
        return; /* some drivers take a second for each kernel, and the others have hundreds */
    coracle_model *model = coracle_model_open(r->folder, &on_opencl, &error);
    REQUIRE(model, "%s: %s", r->folder, error.message);
    *(int *)faults += faults_against(r, model);
}

TEST(the_device_gives_paddles_answers)
{
    need_device();
    int faults = 0;
    each_recording(compare_on_device, &faults);
    assert_int_equal(faults, 0);
}

static cr_cl_handle count_build(cr_cl_handle context, uint32_t count, const char **sources, const size_t *sizes,
                                int32_t *code)
{
    builds++;
    REQUIRE(!strstr(*sources, "evil"), "a name from the model is in the source");
    return real.CreateProgramWithSource(context, count, sources, sizes, code);
}

/* A product and an activation, on two sizes of input. Each activation makes another source. */
static coracle_status run_layer(const char *activation)
{
    program p;
    program_begin(&p);
    const int x = program_input(&p, "evil*/", "f32", "-1,2"),
              w = program_stored(&p, "f32", 5, "2,1", (float[]){2, 3}, 8);
    program_fetch(
        &p, program_op(&p, activation, OPERANDS(program_op(&p, "matmul", OPERANDS(x, w), "-1,1", "")), "-1,1", ""));
    program_end(&p);
    coracle_model *model = coracle_model_open_memory(p.files, 2, &on_opencl, &error);
    coracle_session *session = model ? coracle_session_create(model, &error) : NULL;
    coracle_status status = session ? CORACLE_OK : error.status;
    for (int rows = 1; status == CORACLE_OK && rows <= 2; rows++) {
        const coracle_tensor input = {NULL,      CORACLE_FLOAT32,       2,
                                      {rows, 2}, (float[]){1, 1, 2, 2}, .size = 8 * (size_t)rows};
        if ((status = coracle_session_run(session, &input, 1, &error)) == CORACLE_OK)
            assert_true(((const float *)coracle_session_output(session, 0)->data)[rows - 1] == 5.0f * (float)rows);
    }
    coracle_session_destroy(session);
    coracle_model_close(model);
    program_free(&p);
    return status;
}

static int builds_in_another_process(const char *first)
{
    char command[1024];
    snprintf(command, sizeof command,
             "export CORACLE_CACHE=%s/own; for entry in $CORACLE_CACHE/*/*; do %s; done; '%s' --count-builds", cache,
             first, own_path);
    const int status = system(command);
    return WIFEXITED(status) ? WEXITSTATUS(status) - 100 : -1;
}

TEST(a_second_process_builds_nothing_and_a_bad_entry_is_rebuilt)
{
    need_device();
    assert_int_equal(builds_in_another_process(":"), 1);
    assert_int_equal(builds_in_another_process(":"), 0);
    assert_int_equal(builds_in_another_process("truncate -s -9 $entry"), 1);
    assert_int_equal(builds_in_another_process("printf 0 | dd of=$entry bs=1 seek=16 conv=notrunc status=none"),
                     1); /* stale */
    assert_int_equal(builds_in_another_process(":"), 0);
}

static cr_cl_handle spoil_source(cr_cl_handle context, uint32_t count, const char **sources, const size_t *sizes,
                                 int32_t *code)
{
    (void)sources;
    return real.CreateProgramWithSource(context, count, &(const char *){"kernel void k() { spoilt; }"}, sizes, code);
}

static cr_cl_handle refuse_memory(cr_cl_handle context, uint64_t flags, size_t size, void *host, int32_t *code)
{
    *code = -4;
    return builds-- > 0 ? real.CreateBuffer(context, flags, size, host, code) : NULL;
}

static int32_t refuse_argument(cr_cl_handle kernel, uint32_t index, size_t size, const void *value)
{
    (void)kernel, (void)index, (void)size, (void)value;
    return -5;
}

TEST(a_failing_driver_gives_its_reason)
{
    need_device();
    cr_cl.CreateProgramWithSource = spoil_source;
    assert_int_equal(run_layer("abs"), CORACLE_DEVICE_ERROR);
    assert_contains(error.message, "spoilt");
    cr_cl = real;
    cr_cl.CreateBuffer = refuse_memory;
    for (int allowed = 0; allowed < 3; allowed++) {
        builds = allowed;
        assert_int_equal(run_layer("abs"), CORACLE_OUT_OF_MEMORY);
        assert_contains(error.message, "CL_MEM_OBJECT_ALLOCATION_FAILURE");
    }
    cr_cl = real;
    cr_cl.SetKernelArg = refuse_argument;
    assert_int_equal(run_layer("abs"), CORACLE_DEVICE_ERROR);
    assert_contains(error.message, "CL_OUT_OF_RESOURCES");
}

TEST(paddles_gpu_switch_takes_only_a_real_gpu)
{
    need_device();
    for (int is_gpu = 0; is_gpu < 2; is_gpu++) {
        for (int i = 0; cr_cl_device_at(i); i++)
            ((cr_cl_device *)cr_cl_device_at(i))->is_gpu = is_gpu;
        cr_settings settings = {.folder = FIXTURES "/models/linear", .quiet = true};
        cr_settings_use_gpu(&settings, 0);
        cr_predictor predictor = {0};
        coracle_placement placement = {0};
        assert_true(cr_predictor_open(&predictor, &settings, ""));
        assert_true(coracle_model_placement(predictor.model, 0, &placement));
        assert_int_equal(placement.program != NULL, is_gpu);
        assert_int_equal(!settings.declined, is_gpu);
        cr_predictor_close(&predictor);
    }
}

/* Drivers keep memory to the end. The sanitizer's library can only find this if it is exported. */
__attribute__((visibility("default"))) const char *
__lsan_default_suppressions(void) /* NOLINT(bugprone-reserved-identifier) */
{
    return "leak:libpocl\nleak:LLVM\nleak:clang\nleak:libOpenCL\nleak:libstdc++\nleak:<unknown module>\n";
}

/* With an empty cache PoCL optimises every kernel, and compiles it again for the size of its work-group, which takes
 * five times as long as all the rest. The Go tests leave it as it is, and so does CORACLE_TEST_ALL_OPENCL. */
static void hurry_pocl(void)
{
    if (getenv("CORACLE_TEST_ALL_OPENCL"))
        return;
    setenv("POCL_EXTRA_BUILD_FLAGS", "-cl-opt-disable", false);
    setenv("POCL_WORK_GROUP_SPECIALIZATION", "0", false);
}

int main(int count, char **arguments)
{
    own_path = arguments[0];
    hurry_pocl();
    if (count > 1 &&
        cr_equal(arguments[1],
                 "--count-builds")) { /* the other process, which exits with 100 and the number of builds */
        need_device();
        cr_cl.CreateProgramWithSource = count_build;
        for (int load = 0; load < 2; load++)
            if (run_layer("relu"))
                return 1;
        return 100 + builds;
    }
    const struct CMUnitTest cases[] = {
        T(the_device_gives_paddles_answers), T(a_second_process_builds_nothing_and_a_bad_entry_is_rebuilt),
        T(a_failing_driver_gives_its_reason), T(paddles_gpu_switch_takes_only_a_real_gpu)};
    choose_cases(cases, CR_COUNT(cases), count > 1 ? arguments[1] : NULL);
    if (!mkdtemp(cache) || setenv("CORACLE_CACHE", cache, true) != 0)
        return 1;
    const int failures = cmocka_run_group_tests(cases, NULL, NULL);
    return exit_status(system("rm -r $CORACLE_CACHE") != 0 || failures);
}
