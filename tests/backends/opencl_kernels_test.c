/* OpenCL's answers: against Paddle's recordings, and against the CPU at sizes that those do not reach. */
#include "exec/session.h"
#include "passes/passes.h"
#include "support/networks.h"
#include "support/opencl.h"
#include "support/recording.h"

static coracle_error error;

static void compare_on_device(const recording *r, void *faults)
{
    if (!getenv("CORACLE_TEST_ALL_OPENCL") && !strstr(" maps-json movement-json", strrchr(r->folder, '/') + 1))
        return; /* some drivers take a second for each kernel, and the others have hundreds */
    const coracle_options options = {sizeof options, .backend = "opencl"};
    coracle_model *model = coracle_model_open(r->folder, &options, &error);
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

/* ---- Against the CPU ---- */

typedef struct {
    coracle_session *device, *cpu;
} pair;

static coracle_session *session_of(const program *p, coracle_options options)
{
    coracle_model *model = coracle_model_open_memory(p->files, 2, &options, &error);
    REQUIRE(model, "%s", error.message);
    coracle_session *session = coracle_session_create(model, NULL);
    coracle_model_close(model);
    return session;
}

/* Ends and frees the program, all of which must go to the device. */
static pair open_pair(program *p, coracle_precision precision)
{
    program_end(p);
    const pair both = {
        session_of(p, (coracle_options){sizeof(coracle_options), .backend = "opencl", .precision = precision}),
        session_of(p, (coracle_options){sizeof(coracle_options), .precision = CORACLE_PRECISION_FLOAT32})};
    program_free(p);
    coracle_placement placement;
    for (size_t i = 0; coracle_model_placement(both.device->model, i, &placement); i++)
        REQUIRE(placement.program && placement.program[0] == 'o', "%s is not on the device", placement.description);
    coracle_session_set_profiling(both.device, true);
    return both;
}

static void close_pair(pair both)
{
    coracle_session_destroy(both.device);
    coracle_session_destroy(both.cpu);
}

static void assert_agree(pair both, const coracle_tensor *inputs, size_t count, double tolerance)
{
    REQUIRE(coracle_session_run(both.cpu, inputs, count, &error) == CORACLE_OK, "%s", error.message);
    REQUIRE(coracle_session_run(both.device, inputs, count, &error) == CORACLE_OK, "%s", error.message);
    for (size_t i = 0; coracle_session_output(both.cpu, i); i++) {
        const char *difference =
            tensor_difference(coracle_session_output(both.device, i), coracle_session_output(both.cpu, i), tolerance);
        REQUIRE(!difference, "output %zu: %s", i, difference);
    }
}

static void assert_agree_on_image(pair both, coracle_tensor image, double tolerance)
{
    assert_agree(both, &image, 1, tolerance);
    free((void *)image.data);
}

static void assert_has_run(coracle_session *session, const char *kernel)
{
    const coracle_step_profile *entry;
    for (size_t i = 0; (entry = coracle_session_profile(session, i)); i++)
        if (strstr(entry->description, text(": %s in ", kernel)))
            return;
    stop_test("no %s was launched", kernel);
}

/* One program, since building is what takes the time. */
static pair open_random_branches(int count, coracle_precision precision)
{
    program p;
    program_begin(&p);
    const map x = same_conv(&p, (map){program_input(&p, "x", "f32", map_dims(3)), 3}, 8, 3, 1);
    for (int branch = 0; branch < count; branch++) {
        int growths = 1;
        const map y = activate(&p, same_conv(&p, x, some_channels(), 1, 1));
        program_fetch(&p, same_conv(&p, random_block(&p, y, &growths), PICK(3, 8), 1, 1).value);
    }
    program_fetch(&p, same_conv(&p, same_conv(&p, x, 90, 1, 1), 83, 3, 1).value); /* with weights enough for halves */
    return open_pair(&p, precision);
}

TEST(random_layers_agree_with_the_cpu)
{
    need_device();
    const pair both = open_random_branches(24, CORACLE_PRECISION_FLOAT32);
    assert_agree_on_image(both, random_image(1, 3, 1, 2), 5e-5);
    assert_agree_on_image(both, random_image(2, 3, 5, 7), 5e-5);
    assert_has_run(both.device, "gemv");
    assert_has_run(both.device, "add_splits");
    assert_has_run(both.device, "depthwise");
    close_pair(both);
}

TEST(random_layers_agree_in_half_precision)
{
    need_device();
    wide_enough_for_integers = true;
    const pair both = open_random_branches(12, CORACLE_PRECISION_REDUCED);
    assert_string_equal(coracle_model_precision(both.device->model), "reduced");
    assert_agree_on_image(both, random_image(2, 3, 5, 7), 3e-3);
    const cr_cl_program *compiled = both.device->model->compilation.programs->compiled;
    int halves = 0;
    for (size_t i = 0; i < compiled->compiler.program->shown.argument_count; i++)
        halves += compiled->in_halves[i];
    assert_true(halves >= 12);
    assert_false(compiled->overflowed);
    close_pair(both);
}

TEST(every_tile_and_large_means_agree_with_the_cpu)
{
    cr_cl_device *device = need_device();
    program p;
    program_begin(&p);
    const map x = same_conv(&p, (map){program_input(&p, "x", "f32", map_dims(4)), 4}, 20, 1, 1);
    for (int i = 0; i < 3; i++)
        program_fetch(&p, excite(&p, same_conv(&p, x, (int[]){12, 30, 124}[i], 3, 1)).value);
    const pair both = open_pair(&p, CORACLE_PRECISION_FLOAT32);
    const int own_units = device->compute_units;
    for (device->compute_units = 1; device->compute_units <= 512; device->compute_units *= 8)
        assert_agree_on_image(both, random_image(1, 4, 33, 35), 5e-5);
    device->compute_units = own_units;
    const char *const tiles[] = {"gemm of large tiles", "gemm of tall tiles", "gemm of small tiles",
                                 "gemm of narrow tiles", "gemm of short tiles"};
    for (size_t i = 0; i < CR_COUNT(tiles); i++)
        assert_has_run(both.device, tiles[i]);
    close_pair(both);
}

TEST(a_value_too_large_for_half_precision_is_computed_again_in_float32)
{
    need_device();
    program p;
    program_begin(&p);
    float large[32], small[32];
    for (size_t i = 0; i < CR_COUNT(large); i++) {
        large[i] = 1e6f;
        small[i] = 1e-9f;
    }
    const int x = program_input(&p, "x", "f32", "-1,1");
    const int widening = program_stored(&p, "f32", 5, "1,32", large, sizeof large);
    const int narrowing = program_stored(&p, "f32", 5, "32,1", small, sizeof small);
    const int between = program_op(&p, "matmul", OPERANDS(x, widening), "-1,32", "");
    program_fetch(&p, program_op(&p, "matmul", OPERANDS(between, narrowing), "-1,1", ""));
    const pair both = open_pair(&p, CORACLE_PRECISION_REDUCED);
    const cr_cl_program *compiled = both.device->model->compilation.programs->compiled;
    const float inputs[] = {0.01f, 3000, 0.01f};
    for (size_t i = 0; i < CR_COUNT(inputs); i++) {
        assert_agree(both, &(coracle_tensor){NULL, CORACLE_FLOAT32, 2, {1, 1}, &inputs[i], .size = 4}, 1, 2e-3);
        assert_int_equal(compiled->overflowed, i > 0);
    }
    close_pair(both);
}

TEST(long_rows_with_ties_are_ranked_and_reduced_as_on_the_cpu)
{
    enum { LENGTH = 700 };
    need_device();
    program p;
    program_begin(&p);
    const int x = program_op(&p, "scale", OPERANDS(program_input(&p, "x", "f32", "-1,-1")), "-1,-1", "scale=8.0");
    const int tied = program_op(&p, "floor", OPERANDS(x), "-1,-1", "");
    for (int i = 0; i < 3; i++) {
        const int k = program_ints(&p, i == 2 ? "2" : "150");
        const int values = program_typed_op(&p, "topk", OPERANDS(i == 0 ? x : tied, k), "f32 i64", "-1,-1",
                                            text("axis=%d largest=%s", i == 2 ? 0 : 1, i == 1 ? "false" : "true"));
        program_fetch(&p, values);
        program_fetch(&p, values + 1);
    }
    program_fetch(&p, program_typed_op(&p, "argmax", OPERANDS(tied, program_ints(&p, "1")), "i64", "-1", ""));
    program_fetch(&p, program_op(&p, "sum", OPERANDS(x, program_ints(&p, "0,1")), "", ""));
    program_fetch(&p, program_op(&p, "softmax", OPERANDS(x), "-1,-1", ""));
    const int turned = program_op(&p, "transpose", OPERANDS(x), "-1,-1", "perm=[1,0]");
    program_fetch(&p, turned);
    program_fetch(&p, program_op(&p, "max", OPERANDS(x, program_ints(&p, "0")), "-1", ""));
    const pair both = open_pair(&p, CORACLE_PRECISION_FLOAT32);
    float *numbers = random_floats(9 * LENGTH);
    assert_agree(both, &(coracle_tensor){NULL, CORACLE_FLOAT32, 2, {9, LENGTH}, numbers, .size = 4 * 9 * LENGTH}, 1,
                 1e-4);
    assert_has_run(both.device, "transpose");
    free(numbers);
    close_pair(both);
}

/* As a map is from which a detector's priors are made. */
TEST(a_value_wanted_only_for_its_shape_overwrites_nothing)
{
    need_device();
    program p;
    program_begin(&p);
    const int x = program_input(&p, "x", "f32", "-1,-1,-1,-1");
    const char *dims = "-1,-1,-1,-1";
    int chain = program_op(&p, "tanh", OPERANDS(x), dims, "");
    const int unread = program_op(&p, "transpose", OPERANDS(chain), dims, "perm=[0,1,3,2]");
    const int priors = program_typed_op(&p, "prior_box", OPERANDS(unread, x), "f32 f32", dims,
                                        "min_sizes=[2.0] aspect_ratios=[1.0] variances=[0.1,0.1,0.2,0.2]");
    for (int i = 0; i < 8; i++)
        chain = program_op(&p, "softmax", OPERANDS(chain), dims, "");
    program_fetch(&p, program_op(&p, "kron", OPERANDS(priors, chain), dims, ""));
    program_end(&p);
    const pair both = {session_of(&p, (coracle_options){sizeof(coracle_options), .backend = "opencl"}),
                       session_of(&p, (coracle_options){sizeof(coracle_options), .backend = "cpu"})};
    program_free(&p);
    float *numbers = random_floats(64);
    assert_agree(both, &(coracle_tensor){NULL, CORACLE_FLOAT32, 4, {1, 4, 4, 4}, numbers, .size = 4 * 64}, 1, 1e-4);
    free(numbers);
    close_pair(both);
}

TEST(the_top_class_is_the_cpus)
{
    need_device();
    program p;
    program_begin(&p);
    const int x = program_input(&p, "x", "f32", "-1,-1,7");
    const int scores = program_op(&p, "matmul", OPERANDS(x, program_weight(&p, 2, "7,601")), "-1,-1,601", "");
    program_fetch(&p, program_op(&p, "softmax", OPERANDS(scores), "-1,-1,601", ""));
    program_end(&p);
    coracle_session *sessions[2];
    for (int i = 0; i < 2; i++) {
        const coracle_options options = {sizeof options, .backend = i == 0 ? "opencl" : "cpu"};
        const cr_model_location location = {.files = p.files, .file_count = 2};
        coracle_model *model;
        assert_int_equal(cr_model_open_checked(&location, &options, CR_PASS_TOP_CLASS, &model, NULL), CORACLE_OK);
        sessions[i] = coracle_session_create(model, NULL);
        coracle_model_close(model);
    }
    program_free(&p);
    const pair both = {sessions[0], sessions[1]};
    coracle_session_set_profiling(both.device, true);
    float *numbers = random_floats(2 * 3 * 7);
    assert_agree(both, &(coracle_tensor){NULL, CORACLE_FLOAT32, 3, {2, 3, 7}, numbers, .size = 4 * 2 * 3 * 7}, 1, 1e-7);
    assert_has_run(both.device, "top_class");
    free(numbers);
    close_pair(both);
}

/* The program is table[a // b] and table[a]. The first has an index that the device makes. */
TEST(bad_integers_get_the_cpus_messages)
{
    need_device();
    program p;
    program_begin(&p);
    const int a = program_input(&p, "a", "i64", "-1"), b = program_input(&p, "b", "i64", "-1");
    const int table = program_op(&p, "abs", OPERANDS(program_input(&p, "table", "f32", "3")), "3", "");
    const int quotient = program_typed_op(&p, "floor_divide", OPERANDS(a, b), "i64", "-1", "");
    program_fetch(&p, program_op(&p, "gather", OPERANDS(table, quotient), "-1", ""));
    program_fetch(&p, program_op(&p, "gather", OPERANDS(table, b), "-1", ""));
    const pair both = open_pair(&p, CORACLE_PRECISION_FLOAT32);
    const struct {
        int64_t a, b;
        const char *message;
    } cases[] = {{-5, 2, NULL},
                 {-(1LL << 40), 2, "index -549755813888 is outside a dimension of 3"},
                 {4, 0, "integer division by zero"},
                 {4, 2, NULL},
                 {4, 3, "index 3 is outside a dimension of 3"},
                 {1, 1, NULL}};
    for (size_t i = 0; i < CR_COUNT(cases); i++) {
        const coracle_tensor inputs[] = {{"a", CORACLE_INT64, 1, {1}, &cases[i].a, .size = 8},
                                         {"b", CORACLE_INT64, 1, {1}, &cases[i].b, .size = 8},
                                         {"table", CORACLE_FLOAT32, 1, {3}, (float[]){7, 8, 9}, .size = 12}};
        if (!cases[i].message)
            assert_agree(both, inputs, 3, 0);
        for (int side = 0; cases[i].message && side < 2; side++) {
            assert_int_equal(coracle_session_run(side ? both.cpu : both.device, inputs, 3, &error), CORACLE_BAD_INPUT);
            assert_contains(error.message, cases[i].message);
        }
    }
    close_pair(both);
}

/* ---- What the host works out for the kernels ---- */

TEST(a_divisor_is_exact_below_two_to_the_31)
{
    for (int round = 0; round < 100000; round++) {
        const int64_t value = round < 1000 ? round + 1 : random_int(1, 1 << random_int(1, 30));
        const cl_divisor divisor = cr_cl_divisor(value);
        const int64_t last_multiple = INT32_MAX / value * value;
        const int64_t dividends[] = {0, value - 1, value, last_multiple - 1, last_multiple, INT32_MAX};
        for (size_t i = 0; i < CR_COUNT(dividends); i++) {
            const uint32_t n = (uint32_t)dividends[i], high = (uint32_t)((uint64_t)n * divisor.multiplier >> 32);
            assert_int_equal((high + n) >> divisor.shift, n / value);
        }
    }
}

TEST(a_float_is_narrowed_to_the_nearest_half)
{
    for (uint16_t bits = 0; bits < 0x7bff; bits++) {
        const float own = cr_widen_float16(bits), tie = (own + cr_widen_float16(bits + 1)) / 2;
        assert_int_equal(cr_narrow_to_float16(-own), bits | 0x8000);
        assert_int_equal(cr_narrow_to_float16(nextafterf(tie, 0)), bits);
        assert_int_equal(cr_narrow_to_float16(tie), bits + bits % 2);
    }
    assert_int_equal(cr_narrow_to_float16(65519), 0x7bff);
    assert_int_equal(cr_narrow_to_float16(65520), 0x7c00);
    assert_true(isnan(cr_widen_float16(cr_narrow_to_float16(NAN))));
}

RUN_TESTS_AFTER(set_up_opencl, T(the_device_gives_paddles_answers), T(random_layers_agree_with_the_cpu),
                T(random_layers_agree_in_half_precision), T(every_tile_and_large_means_agree_with_the_cpu),
                T(a_value_too_large_for_half_precision_is_computed_again_in_float32),
                T(long_rows_with_ties_are_ranked_and_reduced_as_on_the_cpu), T(the_top_class_is_the_cpus),
                T(a_value_wanted_only_for_its_shape_overwrites_nothing), T(bad_integers_get_the_cpus_messages),
                T(a_divisor_is_exact_below_two_to_the_31), T(a_float_is_narrowed_to_the_nearest_half))
