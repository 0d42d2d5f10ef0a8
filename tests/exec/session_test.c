/* What the passes and the planner promise beyond right answers: few steps and little memory. */
#include "exec/session.h"
#include "passes/passes.h"
#include "support/program.h"
#include "support/recording.h"

static int convolve(program *p, int x, const char *filter, const char *dims, const char *attributes)
{
    return program_op(p, "conv2d", OPERANDS(x, program_weight(p, 0.2f, filter)), dims, attributes);
}

/* A stem; a block of depthwise, 1x1, GELU, 1x1 and a residual; a concat with the stem; a one-channel head. */
static coracle_session *open_network(void)
{
    const char *dims = "-1,16,-1,-1";
    program p;
    program_begin(&p);
    int stem = convolve(&p, program_input(&p, "x", "f32", "-1,3,-1,-1"), "16,3,3,3", dims, "paddings=[1,1]");
    int mean = program_weight(&p, 1, "16"), variance = program_weight(&p, -1, "16");
    stem = program_op(&p, "relu",
                      OPERANDS(program_op(&p, "batch_norm_", OPERANDS(stem, mean, variance, variance, mean), dims, "")),
                      dims, "");
    int mixed = convolve(&p, stem, "16,1,3,3", dims, "paddings=[1,1] groups=16");
    int wide = program_op(&p, "gelu", OPERANDS(convolve(&p, mixed, "64,16,1,1", "-1,64,-1,-1", "")), "-1,64,-1,-1", "");
    int block = program_op(&p, "add", OPERANDS(mixed, convolve(&p, wide, "16,64,1,1", dims, "")), dims, "");
    int both = program_op(&p, "concat", OPERANDS(stem, block, program_ints(&p, "1")), "-1,32,-1,-1", "");
    program_fetch(&p, convolve(&p, both, "1,32,1,1", "-1,1,-1,-1", ""));
    program_end(&p);
    coracle_model *model = open_with(&(cr_model_location){.files = p.files, .file_count = 2}, CR_PASSES_ALL, NULL, 2);
    coracle_session *session = coracle_session_create(model, NULL);
    coracle_model_close(model);
    program_free(&p);
    return session;
}

static void run_at(coracle_session *session, int64_t height, int64_t width)
{
    float *pixels = random_floats(3 * height * width);
    coracle_tensor input = {
        NULL, CORACLE_FLOAT32, 4, {1, 3, height, width}, pixels, .size = (size_t)(3 * height * width) * sizeof(float)};
    assert_int_equal(coracle_session_run(session, &input, 1, NULL), CORACLE_OK);
    free(pixels);
}

TEST(a_block_is_one_step_and_a_concat_needs_no_memory_of_its_own)
{
    coracle_session *session = open_network();
    run_at(session, 64, 64);
    const char *const steps[] = {"3x3 3>16 relu", "depthwise 3x3 16 + 1x1 16>64 gelu + 1x1 64>16 residual",
                                 "concat",        "1x1 32>1",
                                 "squeeze",       "unsqueeze"};
    for (size_t i = 0; i < CR_COUNT(steps); i++)
        assert_contains(coracle_session_profile(session, i)->description, steps[i]);
    assert_null(coracle_session_profile(session, CR_COUNT(steps)));
    assert_int_equal(session->tensor_arena.size, sizeof(float) * 64 * 64 * 32);
    coracle_session_destroy(session);
}

TEST(memory_follows_the_largest_input)
{
    coracle_session *session = open_network();
    run_at(session, 96, 96);
    int64_t largest = session->tensor_arena.size;
    assert_true(coracle_session_trim(session) >= (size_t)largest);
    assert_int_equal(session->context.budget.used, 0);
    for (int i = 0; i < 100; i++)
        run_at(session, random_int(1, 96), random_int(1, 96));
    assert_in_range(session->tensor_arena.size, 1, largest + largest / 4);
    coracle_session_destroy(session);
}

static int products_inside_blocks(const char *folder, int passes)
{
    coracle_model *model = open_with(&(cr_model_location){.path = folder}, passes, NULL, 1);
    int count = 0;
    for (int i = 0; i < model->schedule.step_count; i++) {
        const cr_node *node = model->schedule.steps[i].node;
        count += cr_is(node, &cr_op_matmul) && node->parent != model->schedule.main.block;
    }
    coracle_model_close(model);
    return count;
}

/* Of the fixtures' products, two are in branches, two change with each round of a loop, and two do not. */
TEST(a_product_that_no_round_changes_leaves_its_loop)
{
    const char *const folders[] = {FIXTURES "/operators/control-json", FIXTURES "/operators/control-protobuf"};
    for (size_t i = 0; i < CR_COUNT(folders); i++) {
        assert_int_equal(products_inside_blocks(folders[i], 0), 6);
        assert_int_equal(products_inside_blocks(folders[i], CR_PASS_SIMPLIFY), 4);
    }
}

/* After a copy, a body's result would still equal the loop's output. After a move, it has an earlier round's memory. */
static void count_carried_tensors(const recording *r, void *context)
{
    int *moved = context;
    coracle_model *model = open_with(&(cr_model_location){.path = r->folder}, CR_PASSES_ALL, NULL, 1);
    coracle_session *session = coracle_session_create(model, NULL);
    assert_int_equal(coracle_session_run(session, r->inputs, (size_t)r->input_count, NULL), CORACLE_OK);
    for (int step = 0; step < model->schedule.step_count; step++) {
        const cr_call *call = &session->calls[step];
        for (int i = 0; cr_is(call->node, &cr_op_while) && i < call->out_count; i++) {
            const cr_value *result = call->node->blocks[0]->results[1 + i];
            const cr_tensor *left = &cr_tensor_of(session, result)->tensor;
            if (cr_is(result->producer, &cr_op_concat) && left->data) {
                assert_int_equal(left->count, call->out[i]->count);
                assert_memory_not_equal(left->data, call->out[i]->data, (size_t)cr_tensor_bytes(left));
                ++*moved;
            }
        }
    }
    coracle_session_destroy(session);
    coracle_model_close(model);
}

TEST(a_loop_moves_its_carried_tensors)
{
    int moved = 0;
    each_recording(count_carried_tensors, &moved);
    assert_int_equal(moved, 2); /* the growing loop, in each format */
}

RUN_TESTS(T(a_loop_moves_its_carried_tensors), T(a_block_is_one_step_and_a_concat_needs_no_memory_of_its_own),
          T(memory_follows_the_largest_input), T(a_product_that_no_round_changes_leaves_its_loop))
