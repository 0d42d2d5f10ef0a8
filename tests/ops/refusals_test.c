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
    assert_refused("topk", 2, "4", "", CORACLE_BAD_INPUT, "k is 4");
}

TEST(attribute_values_that_are_not_implemented)
{
    assert_refused("pool2d", 4, "2,2", "pooling_type=\"lp\"", CORACLE_UNSUPPORTED, "pooling_type \"lp\"");
    assert_refused("cast", 1, NULL, "dtype=\"complex64\"", CORACLE_UNSUPPORTED, "element type");
}

RUN_TESTS(T(indices_out_of_range), T(shapes_that_do_not_fit), T(attribute_values_that_are_not_implemented))
