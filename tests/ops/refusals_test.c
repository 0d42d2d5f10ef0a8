/* What an operator cannot do is an error that names it, never a wrong answer or a wild read. */
#include "support/program.h"
#include "support/recording.h"

#include "passes/passes.h"

/* Runs `op` on x, which is [2, 3, 4, 4] or its first `rank` axes, and on a constant list of integers if one is given.
 */
static void assert_refused(const char *op, int rank, const char *ints, const char *attributes, coracle_status status,
                           const char *part)
{
    program p;
    program_begin(&p);
    int x = program_input(&p, "x", "f32", text("%.*s", 3 * rank - 1, "-1,-1,-1,-1")),
        list = ints ? program_ints(&p, ints) : -1;
    program_fetch(
        &p, program_op(&p, op, cr_equal(op, "embedding") ? OPERANDS(list, x) : OPERANDS(x, list), "-1", attributes));
    program_end(&p);
    static const float zeros[96];
    coracle_tensor input = {NULL,         CORACLE_FLOAT32, rank,
                            {2, 3, 4, 4}, zeros,           .size = (size_t[]){1, 2, 6, 24, 96}[rank] * sizeof(float)};
    for (int passes = 0; passes <= CR_PASSES_ALL; passes += CR_PASSES_ALL) {
        coracle_model *model = open_with(&(cr_model_location){.files = p.files, .file_count = 2}, passes, NULL, 1);
        coracle_session *session = coracle_session_create(model, NULL);
        coracle_error error = {0};
        REQUIRE(coracle_session_run(session, &input, 1, &error) == status, "%s: status %d: %s", op, error.status,
                error.message);
        assert_contains(error.message, text("(%s)", op));
        assert_contains(error.message, part);
        assert_null(coracle_session_output(session, 0));
        coracle_session_destroy(session);
        coracle_model_close(model);
    }
    program_free(&p);
}

TEST(indices_out_of_range)
{
    assert_refused("gather", 2, "0,2", "", CORACLE_BAD_INPUT, "index 2 is outside");
    assert_refused("index_select", 2, "-4", "axis=1", CORACLE_BAD_INPUT, "index -4 is outside");
    assert_refused("gather_nd", 2, "1,3", "", CORACLE_BAD_INPUT, "index 3 is outside");
    assert_refused("take_along_axis", 1, "9223372036854775807", "axis=0", CORACLE_BAD_INPUT, "is outside");
    assert_refused("embedding", 2, "-1", "", CORACLE_BAD_INPUT, "id -1 is outside a table of 2 rows");
}

TEST(shapes_that_do_not_fit)
{
    assert_refused("reshape", 2, "4,-1", "", CORACLE_BAD_INPUT, "6 elements do not fill the shape [4, -1]");
    assert_refused("expand", 1, "4611686018427387904,2", "", CORACLE_BAD_INPUT, "over the limit");
    assert_refused("softmax", 2, NULL, "axis=2", CORACLE_BAD_INPUT, "axis 2 is outside rank 2");
    assert_refused("transpose", 2, NULL, "perm=[1,1]", CORACLE_BAD_INPUT, "repeats");
    assert_refused("add", 2, "1,2", "", CORACLE_BAD_INPUT, "do not broadcast");
    assert_refused("pool2d", 4, "9,9", "", CORACLE_BAD_INPUT, "too small");
    assert_refused("pool2d", 4, "2,2", "strides=[0,1]", CORACLE_BAD_INPUT, "stride");
    assert_refused("inverse", 2, NULL, "", CORACLE_BAD_INPUT, "must be square");
    assert_refused("inverse", 4, NULL, "", CORACLE_BAD_INPUT, "matrix 0 is singular");
    assert_refused("multinomial", 2, "1", "", CORACLE_BAD_INPUT, "row 0 has only 0 weights above 0");
    assert_refused("repeat_interleave_with_tensor_index", 1, "1,-1", "", CORACLE_BAD_INPUT, "count 1 is negative");
    assert_refused("topk", 2, "4", "", CORACLE_BAD_INPUT, "k is 4");
}

/* The load names the operator and the reason, and a description gives the same reason. */
static void assert_program_refused(program *p, const char *op, const char *reason)
{
    coracle_model *model;
    coracle_error error;
    const cr_model_location location = {.files = p->files, .file_count = 2};
    assert_int_equal(cr_model_open(&location, &(coracle_options){0}, CR_PASSES_ALL, &model, &error),
                     CORACLE_UNSUPPORTED);
    assert_contains(error.message, text("%s (%s", op, reason));
    assert_int_equal(cr_model_open(&location, &(coracle_options){.describe_only = true}, 0, &model, &error),
                     CORACLE_OK);
    size_t last = 0;
    while (coracle_model_operator(model, last + 1))
        last++;
    assert_false(coracle_model_operator(model, last)->supported);
    assert_contains(coracle_model_operator_refusal(model, last), reason);
    assert_true(last == 0 || !coracle_model_operator_refusal(model, 0));
    coracle_model_close(model);
    program_free(p);
}

/* `op` reads the same input `inputs` times. */
static void assert_refused_at_load(const char *op, const char *type, const char *dims, int inputs,
                                   const char *attributes, const char *reason)
{
    program p;
    program_begin(&p);
    const int x = program_input(&p, "x", type, dims);
    program_fetch(&p, program_op(&p, op, OPERANDS(x, inputs > 1 ? x : -1), "-1", attributes));
    program_end(&p);
    assert_program_refused(&p, op, reason);
}

TEST(what_attributes_and_declarations_show_is_refused_at_load)
{
    assert_refused_at_load("relu", "f32", "4", 1, "sharpness=2", "attribute sharpness is not implemented");
    assert_refused_at_load("pool2d", "f32", "1,1,4,4", 1, "kernel_size=[2,2] pooling_type=\"lp\"",
                           "attribute pooling_type is \"lp\", and only max or avg");
    assert_refused_at_load("rrelu", "f32", "4", 1, "is_test=false", "attribute is_test is \"0\"");
    assert_refused_at_load("cast", "f32", "4", 1, "dtype=\"int16\"", "element type int16");
    assert_refused_at_load("softmax", "i64", "4", 1, "", "input x is int64");
    assert_refused_at_load("conv2d", "f32", "1,1,4", 2, "", "input input has rank 3");
    assert_refused_at_load("multiclass_nms3", "f32", "1,5,5", 2, "", "boxes of 5 coordinates");
    assert_refused_at_load("einsum", "f32", "1,1,1,1,1", 2, "equation=\"abcde,fghij->a\"", "more than 9 indices");
}

TEST(complex_numbers_go_only_where_they_are_understood)
{
    program p;
    program_begin(&p);
    const int z = program_typed_op(&p, "as_complex", OPERANDS(program_input(&p, "x", "f32", "3,2")), "c64", "3", "");
    program_fetch(&p, program_op(&p, "tanh", OPERANDS(z), "3", ""));
    program_end(&p);
    assert_program_refused(&p, "tanh", "it is not implemented for complex numbers");
}

TEST(bookkeeping_and_defaults_are_no_reason_to_refuse)
{
    program p;
    program_begin(&p);
    const char *harmless = "op_role=1 out_threshold=0.5 with_quant_attr=true sharpness=0 flavour=\"\" taps=[]";
    program_fetch(&p, program_op(&p, "relu", OPERANDS(program_input(&p, "x", "f32", "4")), "4", harmless));
    program_end(&p);
    coracle_model *model = open_with(&(cr_model_location){.files = p.files, .file_count = 2}, 0, NULL, 1);
    assert_true(coracle_model_operator(model, 0)->supported);
    coracle_model_close(model);
    program_free(&p);
}

RUN_TESTS(T(indices_out_of_range), T(shapes_that_do_not_fit),
          T(what_attributes_and_declarations_show_is_refused_at_load),
          T(complex_numbers_go_only_where_they_are_understood), T(bookkeeping_and_defaults_are_no_reason_to_refuse))
