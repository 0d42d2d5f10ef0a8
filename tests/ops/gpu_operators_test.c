/* The operators that only Paddle's build for GPUs has, against the same sums made of operators with recorded cases. */
#include "passes/passes.h"
#include "support/program.h"
#include "support/recording.h"

/* The program's outputs come in pairs that must agree. */
static void assert_pairs_agree(program *p, coracle_tensor input)
{
    program_end(p);
    int64_t count = 1;
    for (int i = 0; i < input.rank; i++)
        count *= input.shape[i];
    input.data = random_floats(count);
    input.size = (size_t)count * sizeof(float);
    for (int passes = 0; passes <= CR_PASSES_ALL; passes += CR_PASSES_ALL) {
        coracle_model *model = open_with(&(cr_model_location){.files = p->files, .file_count = 2}, passes, NULL, 1);
        coracle_session *session = coracle_session_create(model, NULL);
        coracle_error error;
        REQUIRE(coracle_session_run(session, &input, 1, &error) == CORACLE_OK, "%s", error.message);
        for (size_t i = 0; i < coracle_model_output_count(model); i += 2) {
            const char *difference =
                tensor_difference(coracle_session_output(session, i), coracle_session_output(session, i + 1), 1e-5);
            REQUIRE(!difference, "output %zu: %s", i, difference);
        }
        coracle_session_destroy(session);
        coracle_model_close(model);
    }
    free((void *)input.data);
    program_free(p);
}

TEST(rms_norm_divides_by_the_root_of_the_mean_square)
{
    program p;
    program_begin(&p);
    const int x = program_input(&p, "x", "f32", "2,3,4"), gain = program_weight(&p, 1, "3,4");
    program_fetch(&p, program_op(&p, "rms_norm", OPERANDS(x, gain), "2,3,4", "normalized_shape=[3,4] epsilon=0"));
    const int length = program_op(&p, "p_norm", OPERANDS(x), "2,1,1", "axis=[1,2] keepdim=true");
    const int root = program_op(&p, "scale", OPERANDS(length), "2,1,1", text("scale=%.9f", 1 / sqrt(12)));
    program_fetch(&p,
                  program_op(&p, "multiply", OPERANDS(program_op(&p, "divide", OPERANDS(x, root), "2,3,4", ""), gain),
                             "2,3,4", ""));
    assert_pairs_agree(&p, (coracle_tensor){.dtype = CORACLE_FLOAT32, .rank = 3, .shape = {2, 3, 4}});
}

TEST(an_extreme_with_its_index_is_the_top_one)
{
    for (int largest = 0; largest < 2; largest++) {
        program p;
        program_begin(&p);
        const int x = program_input(&p, "x", "f32", "5,3");
        const int found = program_typed_op(&p, largest ? "max_with_index" : "min_with_index", OPERANDS(x), "f32 i64",
                                           "1,3", "dim=0 keepdim=true");
        const int top =
            program_typed_op(&p, "topk", OPERANDS(x), "f32 i64", "1,3", text("k=1 axis=0 largest=%d", largest));
        for (int i = 0; i < 2; i++) {
            program_fetch(&p, found + i);
            program_fetch(&p, top + i);
        }
        assert_pairs_agree(&p, (coracle_tensor){.dtype = CORACLE_FLOAT32, .rank = 2, .shape = {5, 3}});
    }
}

TEST(a_depthwise_convolution_adds_its_bias)
{
    for (int rank = 4; rank <= 5; rank++) {
        const bool flat = rank == 4;
        const char *dims = flat ? "1,3,4,4" : "1,3,4,4,4",
                   *window = flat ? "groups=3 paddings=[1,1]" : "groups=3 paddings=[1,1,1]";
        program p;
        program_begin(&p);
        const int x = program_input(&p, "x", "f32", dims);
        const int filter = program_weight(&p, 1, flat ? "3,1,3,3" : "3,1,3,3,3"), bias = program_weight(&p, 1, "3");
        program_fetch(
            &p, program_op(&p, text("depthwise_conv%dd_bias", rank - 2), OPERANDS(x, filter, bias), dims, window));
        const char *column = flat ? "3,1,1" : "3,1,1,1";
        const int by_channel = program_op(&p, "reshape", OPERANDS(bias, program_ints(&p, column)), column, "");
        const int sums = program_op(&p, text("conv%dd", rank - 2), OPERANDS(x, filter), dims, window);
        program_fetch(&p, program_op(&p, "add", OPERANDS(sums, by_channel), dims, ""));
        assert_pairs_agree(&p, (coracle_tensor){.dtype = CORACLE_FLOAT32, .rank = rank, .shape = {1, 3, 4, 4, 4}});
    }
}

RUN_TESTS(T(rms_norm_divides_by_the_root_of_the_mean_square), T(an_extreme_with_its_index_is_the_top_one),
          T(a_depthwise_convolution_adds_its_bias))
