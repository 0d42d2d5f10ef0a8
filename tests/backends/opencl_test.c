/* The OpenCL back end and its driver: the cache across processes, limits, queues, and failures. */
#include "api/common/common.h"
#include "exec/session.h"
#include "support/networks.h"
#include "support/opencl.h"

#include <sys/wait.h>

static const coracle_options on_opencl = {sizeof on_opencl, .backend = "opencl"};
static coracle_error error;
static const char *own_path;
static int builds;

static cr_cl_handle count_build(cr_cl_handle context, uint32_t count, const char **sources, const size_t *sizes,
                                int32_t *code)
{
    builds++;
    REQUIRE(!strstr(*sources, "evil"), "a name from the model is in the source");
    return real_cl.CreateProgramWithSource(context, count, sources, sizes, code);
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
    snprintf(
        command, sizeof command,
        "export CORACLE_CACHE=$CORACLE_CACHE/own; for entry in $CORACLE_CACHE/*/*; do %s; done; '%s' --count-builds",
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
    return real_cl.CreateProgramWithSource(context, count, &(const char *){"kernel void k() { spoilt; }"}, sizes, code);
}

static cr_cl_handle refuse_memory(cr_cl_handle context, uint64_t flags, size_t size, void *host, int32_t *code)
{
    *code = -4;
    return builds-- > 0 ? real_cl.CreateBuffer(context, flags, size, host, code) : NULL;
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
    cr_cl = real_cl;
    cr_cl.CreateBuffer = refuse_memory;
    for (int allowed = 0; allowed < 3; allowed++) {
        builds = allowed;
        assert_int_equal(run_layer("abs"), CORACLE_OUT_OF_MEMORY);
        assert_contains(error.message, "CL_MEM_OBJECT_ALLOCATION_FAILURE");
    }
    cr_cl = real_cl;
    cr_cl.SetKernelArg = refuse_argument;
    assert_int_equal(run_layer("abs"), CORACLE_DEVICE_ERROR);
    assert_contains(error.message, "CL_OUT_OF_RESOURCES");
}

static void pretend_to_be_gpu(bool is_gpu)
{
    for (int i = 0; cr_cl_device_at(i); i++)
        ((cr_cl_device *)cr_cl_device_at(i))->is_gpu = is_gpu;
}

TEST(paddles_gpu_switch_takes_only_a_real_gpu)
{
    need_device();
    for (int is_gpu = 0; is_gpu < 2; is_gpu++) {
        pretend_to_be_gpu(is_gpu);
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

static bool opens_on_device(const char *backend)
{
    const coracle_options options = {sizeof options, .backend = backend};
    coracle_model *model = coracle_model_open(FIXTURES "/models/linear", &options, &error);
    REQUIRE(model, "%s", error.message);
    coracle_placement placement;
    assert_true(coracle_model_placement(model, 0, &placement));
    const bool on_device = placement.program != NULL;
    coracle_model_close(model);
    return on_device;
}

static cr_cl_handle refuse_kernel(cr_cl_handle program, const char *name, int32_t *code)
{
    (void)program, (void)name;
    *code = -5;
    return NULL;
}

TEST(auto_takes_a_gpu_that_works_and_else_the_cpu)
{
    need_device();
    pretend_to_be_gpu(false);
    assert_false(opens_on_device("auto"));
    pretend_to_be_gpu(true);
    assert_true(opens_on_device("auto"));
    cr_cl.CreateKernel = refuse_kernel;
    assert_false(opens_on_device("auto"));
    assert_null(coracle_model_open(FIXTURES "/models/linear", &on_opencl, &error));
    assert_int_equal(error.status, CORACLE_DEVICE_ERROR);
    assert_null(coracle_model_open("nowhere", &(coracle_options){sizeof on_opencl, .backend = "auto"}, &error));
    assert_contains(error.message, "nowhere");
}

static size_t allowed_group, largest_launched_group;
static int launches;
static cr_cl_handle latest_queue;
static coracle_session *to_cancel;

static int32_t allow_small_groups(cr_cl_handle kernel, cr_cl_handle device, uint32_t what, size_t size, void *value,
                                  size_t *written)
{
    (void)kernel, (void)device, (void)what, (void)written;
    memcpy(value, &allowed_group, size);
    return 0;
}

static int32_t watch_launch(cr_cl_handle queue, cr_cl_handle kernel, uint32_t axes, const size_t *offset,
                            const size_t *global, const size_t *local, uint32_t waits, void *events,
                            cr_cl_handle *event)
{
    launches++;
    latest_queue = queue;
    largest_launched_group = CR_MAX(largest_launched_group, local[0]);
    return real_cl.EnqueueNDRangeKernel(queue, kernel, axes, offset, global, local, waits, events, event);
}

TEST(a_kernels_own_limit_makes_the_groups_smaller)
{
    need_device();
    cr_cl.GetKernelWorkGroupInfo = allow_small_groups;
    cr_cl.EnqueueNDRangeKernel = watch_launch;
    allowed_group = 48;
    assert_int_equal(run_layer("abs"), CORACLE_OK);
    assert_int_equal(largest_launched_group, 32);
    allowed_group = 16;
    assert_int_equal(run_layer("abs"), CORACLE_DEVICE_ERROR);
    assert_contains(error.message, "groups of 16 work-items");
}

enum { CHAIN_LAYERS = 24 };

static coracle_model *open_chain(void)
{
    program p;
    program_begin(&p);
    map x = {program_input(&p, "x", "f32", map_dims(32)), 32};
    for (int i = 0; i < CHAIN_LAYERS; i++)
        x = same_conv(&p, x, 32, 3, 1);
    program_fetch(&p, x.value);
    program_end(&p);
    coracle_model *model = coracle_model_open_memory(p.files, 2, &on_opencl, &error);
    program_free(&p);
    REQUIRE(model, "%s", error.message);
    return model;
}

static coracle_status run_on_image(coracle_session *session, int side)
{
    const coracle_tensor image = random_image(1, 32, side, side);
    const coracle_status status = coracle_session_run(session, &image, 1, &error);
    free((void *)image.data);
    return status;
}

TEST(each_session_has_a_queue_of_its_own)
{
    need_device();
    cr_cl.EnqueueNDRangeKernel = watch_launch;
    coracle_model *model = open_chain();
    coracle_session *sessions[] = {coracle_session_create(model, NULL), coracle_session_create(model, NULL)};
    assert_int_equal(run_on_image(sessions[0], 2), CORACLE_OK);
    cr_cl_handle first_queue = latest_queue;
    assert_int_equal(run_on_image(sessions[1], 2), CORACLE_OK);
    assert_ptr_not_equal(latest_queue, first_queue);
    coracle_session_destroy(sessions[0]);
    coracle_session_destroy(sessions[1]);
    coracle_model_close(model);
}

static int32_t cancel_while_waiting(uint32_t count, const cr_cl_handle *events)
{
    atomic_store(&to_cancel->cancelled, true);
    return real_cl.WaitForEvents(count, events);
}

TEST(the_host_keeps_close_to_the_device_and_so_can_cancel)
{
    need_device();
    pretend_to_be_gpu(false); /* whose batches are smaller */
    cr_cl.EnqueueNDRangeKernel = watch_launch;
    cr_cl.WaitForEvents = cancel_while_waiting;
    coracle_model *model = open_chain();
    to_cancel = coracle_session_create(model, NULL);
    launches = 0;
    assert_int_equal(run_on_image(to_cancel, 112), CORACLE_CANCELLED);
    assert_in_range(launches, 2, 5);
    cr_cl = real_cl;
    atomic_store(&to_cancel->cancelled, false);
    assert_int_equal(run_on_image(to_cancel, 2), CORACLE_OK);
    coracle_session_destroy(to_cancel);
    coracle_model_close(model);
}

TEST(the_profile_has_each_kernel_and_one_copy_each_way)
{
    need_device();
    cr_cl.EnqueueNDRangeKernel = watch_launch;
    coracle_model *model = open_chain();
    coracle_session *session = coracle_session_create(model, NULL);
    assert_int_equal(run_on_image(session, 3), CORACLE_OK);
    coracle_session_set_profiling(session, true);
    launches = 0;
    for (int run = 0; run < 2; run++)
        assert_int_equal(run_on_image(session, 3), CORACLE_OK);
    int kernels = 0, copies = 0;
    double flops = 0, seconds_on_device = 0;
    const coracle_step_profile *entry;
    for (size_t i = 0; (entry = coracle_session_profile(session, i)); i++) {
        const bool is_kernel = strstr(entry->description, " groups, for ");
        kernels += is_kernel ? (int)entry->calls : 0;
        seconds_on_device += is_kernel ? entry->seconds : 0;
        copies += strstr(entry->description, ": copy to the ") ? (int)entry->calls : 0;
        flops += entry->flops;
    }
    assert_int_equal(kernels, launches);
    assert_int_equal(copies, 2 * 2);
    assert_true(seconds_on_device > 0);
    assert_true(flops == 2.0 * CHAIN_LAYERS * 2 * 9 * 9 * 32 * 32);
    coracle_session_destroy(session);
    coracle_model_close(model);
}

int main(int count, char **arguments)
{
    own_path = arguments[0];
    if (count > 1 && cr_equal(arguments[1], "--count-builds")) { /* it exits with 100 and the number of builds */
        need_device();
        cr_cl.CreateProgramWithSource = count_build;
        for (int load = 0; load < 2; load++)
            if (run_layer("relu"))
                return 1;
        return 100 + builds;
    }
    const struct CMUnitTest cases[] = {T(a_second_process_builds_nothing_and_a_bad_entry_is_rebuilt),
                                       T(a_failing_driver_gives_its_reason),
                                       T(paddles_gpu_switch_takes_only_a_real_gpu),
                                       T(auto_takes_a_gpu_that_works_and_else_the_cpu),
                                       T(a_kernels_own_limit_makes_the_groups_smaller),
                                       T(each_session_has_a_queue_of_its_own),
                                       T(the_host_keeps_close_to_the_device_and_so_can_cancel),
                                       T(the_profile_has_each_kernel_and_one_copy_each_way)};
    choose_cases(cases, CR_COUNT(cases), count > 1 ? arguments[1] : NULL);
    return exit_status(cmocka_run_group_tests(cases, set_up_opencl, NULL));
}
