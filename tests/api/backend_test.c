/* coracle_backend.h as a user links it: a whole back end, and what the partitioning does with it. */
#include "coracle_backend.h"
#include "support/program.h"
#include "support/toy_device.h"

/* ---- The back end: it adds and scales ---- */

static bool told_deterministic, broken;
static void (*inspect_launch)(const coracle_program *program, const coracle_launch *launch);

static coracle_status toy_open(coracle_device *device, coracle_error *error)
{
    (void)error;
    *device = toy_device;
    return CORACLE_OK;
}

static const char *toy_refuse(void *context, const coracle_operation *operation)
{
    (void)context;
    return cr_equal(operation->name, "add") || cr_equal(operation->name, "scale") ? NULL : "the toy cannot";
}

static coracle_status toy_compile(void *context, const coracle_program *program, void **compiled, coracle_error *error)
{
    (void)context;
    *compiled = (void *)program;
    if (broken)
        *error = (coracle_error){CORACLE_DEVICE_ERROR, "the toy is broken"};
    return broken ? error->status : CORACLE_OK;
}

static coracle_status toy_run(void *context, void *compiled, coracle_launch *launch, const coracle_value *arguments,
                              bool deterministic, coracle_error *error)
{
    (void)context;
    const coracle_program *program = compiled;
    told_deterministic = deterministic;
    if (inspect_launch)
        inspect_launch(program, launch);
    for (size_t step = 0; step < program->operation_count; step++) {
        const coracle_operation *operation = &program->operations[step];
        if (coracle_launch_prepare(launch, step, step + 1, error) != CORACLE_OK)
            return error->status;
        const int32_t numbers[] = {operation->outputs[0], operation->inputs[0], operation->inputs[1]};
        coracle_buffer *b[3] = {NULL};
        double factor = 1;
        for (int i = 0; i < 3 && numbers[i] >= 0; i++)
            coracle_value_get(arguments[numbers[i]], CORACLE_TAG_BUFFER, &b[i], NULL);
        coracle_value_get(coracle_operation_attribute(operation, "scale", 0), CORACLE_TAG_FLOAT64, &factor, NULL);
        for (size_t i = 0; b[0] && b[1] && i < coracle_buffer_size(b[0]) / sizeof(float); i++)
            ((float *)b[0]->handle)[i] =
                ((float *)b[1]->handle)[i] * (float)factor + (b[2] ? ((float *)b[2]->handle)[i] : 0);
    }
    return CORACLE_OK;
}

static const coracle_backend toy_backend = {sizeof toy_backend, "toy",         2, toy_open, toy_refuse,
                                            toy_compile,        .run = toy_run};

/* ---- Its tests ---- */

static coracle_error error;

static int twice(program *p, int x)
{
    return program_op(p, "scale", OPERANDS(x), "-1", "scale=2.0");
}

/* b is read inside its region and by abs, which the add after it needs: that add cannot join, but d can. */
static coracle_model *open_diamond(void)
{
    program p;
    program_begin(&p);
    const int b = twice(&p, twice(&p, twice(&p, twice(&p, program_input(&p, "x", "f32", "-1")))));
    const int c = program_op(&p, "abs", OPERANDS(b), "-1", ""), d = twice(&p, b);
    const int e = twice(&p, program_op(&p, "add", OPERANDS(c, d), "-1", ""));
    program_fetch(&p, twice(&p, program_op(&p, "floor", OPERANDS(e), "-1", "")));
    program_fetch(&p, e);
    program_end(&p);
    coracle_model *model =
        coracle_model_open_memory(p.files, 2, &(coracle_options){sizeof(coracle_options), .backend = "toy"}, &error);
    program_free(&p);
    return model;
}

static coracle_status run_on(coracle_session *session, int64_t count)
{
    const float x[] = {1, -1, 2};
    return coracle_session_run(
        session, &(coracle_tensor){NULL, CORACLE_FLOAT32, 1, {count}, x, .size = (size_t)count * sizeof *x}, 1, &error);
}

TEST(a_back_end_is_found_by_name)
{
    assert_null(open_diamond());
    assert_contains(error.message, "there is no back end \"toy\"");
    assert_int_not_equal(
        coracle_backend_register(
            &(coracle_backend){sizeof toy_backend, "a b", 0, NULL, toy_refuse, toy_compile, .run = toy_run}, NULL),
        CORACLE_OK);
    assert_int_equal(coracle_backend_register(&toy_backend, &error), CORACLE_OK);
    coracle_device_info info;
    assert_true(coracle_device_describe(0, &info));
    assert_string_equal(info.backend, "cpu");
    assert_false(coracle_device_describe(0, NULL));
}

TEST(regions_are_the_largest_without_a_cycle)
{
    assert_int_equal(coracle_backend_register(&toy_backend, &error), CORACLE_OK);
    coracle_model *model = open_diamond();
    REQUIRE(model, "%s", error.message);
    char map[16] = "";
    const char *first = NULL;
    coracle_placement placement;
    for (size_t i = 0; coracle_model_placement(model, i, &placement); i++) {
        first = first ? first : placement.program;
        if (placement.program)
            map[i] = (char)(cr_equal(placement.program, first) ? '1' : placement.program[0]);
        else
            map[i] = cr_equal(placement.reason, "the toy cannot") ? '-' : '?';
    }
    assert_string_equal(map, "11111-ttee"); /* a lone scale is not worth the toy, and joins a program on the CPU */

    coracle_session *session = coracle_session_create(model, &error);
    coracle_model_close(model);
    coracle_set_deterministic(true);
    for (int count = 1; count <= 3; count++) {
        toy.copies = 0;
        REQUIRE(run_on(session, count) == CORACLE_OK, "%s", error.message);
        assert_memory_equal(coracle_session_output(session, 0)->data, ((float[]){192, -64, 384}),
                            (size_t)count * sizeof(float));
        assert_int_equal(toy.copies, 6); /* x, b and d; c, d and e */
    }
    assert_true(told_deterministic);
    assert_int_equal(toy.most_blocks, 3);
    coracle_session_trim(session);
    toy.full = true;
    assert_int_equal(run_on(session, 3), CORACLE_OUT_OF_MEMORY);
    assert_contains(error.message, "the toy is full");
    toy.full = false;
    assert_int_equal(run_on(session, 3), CORACLE_OK);
    coracle_session_destroy(session);
    assert_int_equal(toy.blocks, 0);
    assert_true(toy.released);
}

/* The program is out0 = 2 (x + weight). */
static void look_up_names(const coracle_program *program, const coracle_launch *launch)
{
    const coracle_operation *add = &program->operations[0], *scale = &program->operations[1];
    assert_string_equal(coracle_launch_variable(launch, (size_t)add->inputs[0]), "x");
    assert_string_equal(coracle_launch_variable(launch, (size_t)add->inputs[1]), "w000000");
    assert_null(coracle_launch_variable(launch, program->argument_count));
    assert_true(coracle_launch_uses(launch, "out0"));
    assert_false(coracle_launch_uses(launch, "out1"));
    assert_false(coracle_launch_uses(launch, NULL));
    assert_false(coracle_launch_uses(NULL, "x"));

    size_t argument;
    coracle_buffer *buffer;
    assert_int_equal(coracle_launch_argument(launch, "out0", &argument, &buffer, &error), CORACLE_OK);
    assert_int_equal(argument, scale->outputs[0]);
    assert_int_equal(buffer->shape[0], 3);
    assert_int_equal(coracle_launch_argument(launch, "out1", NULL, NULL, &error), CORACLE_INVALID_ARGUMENT);
    assert_contains(error.message, "does not use \"out1\"");

    const char *internal[2] = {NULL};
    assert_int_equal(coracle_launch_internal_variables(launch, NULL, 0), 1);
    assert_int_equal(coracle_launch_internal_variables(launch, internal, 2), 1);
    assert_int_equal(coracle_launch_argument(launch, internal[0], &argument, NULL, &error), CORACLE_OK);
    assert_int_equal(argument, add->outputs[0]);
    inspect_launch = NULL;
}

TEST(a_launch_knows_its_arguments_by_the_models_names)
{
    assert_int_equal(coracle_backend_register(&toy_backend, &error), CORACLE_OK);
    program p;
    program_begin(&p);
    const int weight = program_weight(&p, 1, "3"), x = program_input(&p, "x", "f32", "-1");
    program_fetch(&p, twice(&p, program_op(&p, "add", OPERANDS(x, weight), "-1", "")));
    program_fetch(&p, program_op(&p, "abs", OPERANDS(x), "-1", ""));
    program_end(&p);
    broken = false;
    coracle_model *model =
        coracle_model_open_memory(p.files, 2, &(coracle_options){sizeof(coracle_options), .backend = "toy"}, &error);
    program_free(&p);
    coracle_session *session = coracle_session_create(model, &error);
    inspect_launch = look_up_names;
    REQUIRE(run_on(session, 3) == CORACLE_OK, "%s", error.message);
    assert_true(inspect_launch == NULL);
    coracle_session_destroy(session);
    coracle_model_close(model);
}

static const char *refuse_by_shapes(void *context, const coracle_operation *operation)
{
    coracle_tensor x, weight, out;
    assert_true(coracle_operation_input(operation, 0, &x));
    assert_int_equal(x.rank, 1);
    assert_int_equal(x.shape[0], -1);
    assert_true(coracle_operation_output(operation, 0, &out));
    assert_int_equal(out.dtype, CORACLE_FLOAT32);
    assert_false(coracle_operation_output(operation, 1, &out));
    assert_false(coracle_operation_input(operation, 9, &x));
    assert_int_equal(coracle_operation_constant(operation, 0, &x, NULL), CORACLE_INVALID_ARGUMENT);
    assert_int_equal(coracle_operation_constant(operation, 1, &weight, NULL), CORACLE_OK);
    assert_int_equal(weight.size, 12);
    return ((const float *)weight.data)[2] == 30 ? toy_refuse(context, operation) : "it has another weight";
}

static const coracle_program *packed_program;

static coracle_status keep_weight(void *context, const coracle_program *program, void **compiled,
                                  coracle_error *failure)
{
    const int32_t *inputs = program->operations[0].inputs;
    packed_program = program;
    assert_int_equal(coracle_program_keep_on_host(program, (size_t)inputs[0], NULL), CORACLE_INVALID_ARGUMENT);
    assert_int_equal(coracle_program_keep_on_host(program, (size_t)inputs[1], NULL), CORACLE_OK);
    return toy_compile(context, program, compiled, failure);
}

TEST(a_back_end_sees_shapes_and_weights_before_it_runs)
{
    const coracle_backend packer = {sizeof packer, "packer",      1, toy_open, refuse_by_shapes,
                                    keep_weight,   .run = toy_run};
    assert_int_equal(coracle_backend_register(&packer, &error), CORACLE_OK);
    program p;
    program_begin(&p);
    const int weight = program_stored(&p, "f32", 5, "3", (float[]){10, 20, 30}, 12);
    program_fetch(&p, program_op(&p, "add", OPERANDS(program_input(&p, "x", "f32", "-1"), weight), "-1", ""));
    program_end(&p);
    broken = false;
    toy.copies = 0;
    coracle_model *model =
        coracle_model_open_memory(p.files, 2, &(coracle_options){sizeof(coracle_options), .backend = "packer"}, &error);
    program_free(&p);
    REQUIRE(model && packed_program, "%s", error.message);
    assert_int_equal(toy.copies, 0);
    assert_int_equal(coracle_program_keep_on_host(packed_program, 1, &error), CORACLE_INVALID_ARGUMENT);
    assert_contains(error.message, "has been compiled");
    coracle_model_close(model);
}

TEST(a_failed_compilation_releases_the_device)
{
    assert_int_equal(coracle_backend_register(&toy_backend, &error), CORACLE_OK);
    broken = true;
    toy.released = false;
    assert_null(open_diamond());
    assert_int_equal(error.status, CORACLE_DEVICE_ERROR);
    assert_true(toy.released);
    assert_contains(error.message, "the toy is broken");
}

RUN_TESTS(T(a_back_end_is_found_by_name), T(regions_are_the_largest_without_a_cycle),
          T(a_launch_knows_its_arguments_by_the_models_names), T(a_back_end_sees_shapes_and_weights_before_it_runs),
          T(a_failed_compilation_releases_the_device))
