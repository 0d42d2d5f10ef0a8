/* The OpenCL back end, with each of the engine's allocations refused in turn. The driver's own are out of reach. */
#include "reliability/starvation.h"
#include "support/opencl.h"

static bool loads_and_runs(const void *context)
{
    const program *p = context;
    const coracle_options options = {sizeof options, .threads = 1, .backend = "opencl"};
    const coracle_tensor input = {NULL, CORACLE_FLOAT32, 2, {1, 2}, (float[]){1, 1}, .size = 8};
    coracle_error error;
    coracle_model *model = coracle_model_open_memory(p->files, 2, &options, &error);
    coracle_session *session = model ? coracle_session_create(model, &error) : NULL;
    const bool ran = session && coracle_session_run(session, &input, 1, &error) == CORACLE_OK;
    stop_refusing();
    if (!ran)
        assert_out_of_memory(&error);
    if (session) {
        assert_int_equal(ran ? CORACLE_OK : coracle_session_run(session, &input, 1, NULL), CORACLE_OK);
        assert_true(*(const float *)coracle_session_output(session, 0)->data == 10);
    }
    coracle_session_destroy(session);
    coracle_model_close(model);
    return ran;
}

TEST(a_product_and_an_expression)
{
    need_device();
    program p;
    program_begin(&p);
    const int x = program_input(&p, "x", "f32", "-1,2");
    const int weights = program_stored(&p, "f32", 5, "2,1", (float[]){2, 3}, 8);
    const int product = program_op(&p, "matmul", OPERANDS(x, weights), "-1,1", "");
    const int magnitude = program_op(&p, "abs", OPERANDS(product), "-1,1", "");
    program_fetch(&p, program_op(&p, "add", OPERANDS(magnitude, product), "-1,1", ""));
    program_end(&p);
    starve("OpenCL", loads_and_runs, &p, 20);
    program_free(&p);
}

RUN_TESTS_AFTER(set_up_opencl, T(a_product_and_an_expression))
