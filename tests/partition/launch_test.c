/* The launch context by itself: names, bindings, and each way in which they can be wrong. */
#include "partition/launch.h"
#include "support/test.h"

#define OK(call) REQUIRE((call) == CORACLE_OK, "%s", error.message)
#define REFUSED(call, part) (assert_int_not_equal(call, CORACLE_OK), assert_contains(error.message, part))
#define MAP(...)                                                                                                       \
    cr_launch_map(&launch, &arena, &program, (cr_name_pair[]){__VA_ARGS__},                                            \
                  sizeof((cr_name_pair[]){__VA_ARGS__}) / sizeof(cr_name_pair), &error)

static cr_error error;
static cr_arena arena;
static coracle_launch launch;
static cr_argument arguments[] = {{"a0", CR_INPUT, CORACLE_FLOAT32, {2, {-1, 3}}, .last_use = 0},
                                  {"a1", CR_INTERNAL, CORACLE_INT64, {-1, {0}}, .last_use = 1},
                                  {"a2", CR_OUTPUT, CORACLE_FLOAT32, {-1, {0}}, .first_use = 1, .last_use = 2}};
static const int32_t numbers[] = {0, 1, 2};
static const coracle_operation operations[] = {{"", numbers, numbers + 1, 1, .output_count = 1},
                                               {"", numbers + 1, numbers + 2, 1, .output_count = 1},
                                               {"", numbers + 2, .input_count = 1}};
static const cr_target host;
static const cr_program program = {{"p", operations, 3, 3}, &host, .arguments = arguments};

static cr_tensor tensor_of(cr_dtype dtype, cr_shape shape, void *data)
{
    cr_tensor tensor = {0};
    OK(cr_tensor_describe(&tensor, dtype, &shape, &error));
    tensor.data = data;
    return tensor;
}

TEST(names_map_one_to_one)
{
    REFUSED(MAP({"x", "a0"}, {"y", "a0"}), "\"x\" and \"y\" both map to argument \"a0\"");
    REFUSED(MAP({"a1", "a0"}), "\"a1\" stands for both argument \"a0\" and argument \"a1\"");
    OK(MAP({"x", "a0"}, {"dropped", "a9"}));
    assert_true(coracle_launch_uses(&launch, "x"));
    assert_true(coracle_launch_uses(&launch, "a1"));
    assert_false(coracle_launch_uses(&launch, "a0"));
    assert_false(coracle_launch_uses(&launch, "dropped"));
}

TEST(wrong_bindings_are_named)
{
    float data[8];
    cr_tensor x = tensor_of(CORACLE_FLOAT32, CR_SHAPE(2, 4), data);
    coracle_buffer *buffer;
    OK(MAP({"x", "a0"}));
    OK(cr_launch_bind(&launch, "unused", CR_INPUT, &x, &error));
    REFUSED(cr_launch_bind(&launch, "unused", CR_OUTPUT, &x, &error), "does not use \"unused\"");
    REFUSED(cr_launch_bind(&launch, "unused", CR_INTERNAL, &x, &error), "does not use \"unused\"");
    REFUSED(coracle_launch_argument(&launch, "unused", NULL, &buffer, &error), "does not use \"unused\"");
    REFUSED(cr_launch_bind(&launch, "x", CR_SHAPE_ONLY, &x, &error), "only its shape");
    REFUSED(cr_launch_bind(&launch, "x", CR_INPUT, NULL, &error), "no tensor for \"x\"");
    REFUSED(coracle_launch_argument(&launch, "x", NULL, &buffer, &error), "\"x\" has not been bound");
    REFUSED(cr_launch_bind(&launch, "x", CR_INPUT, &x, &error),
            "\"x\" has shape [2, 4], and the program was compiled for [-1, 3]");
    x = tensor_of(CORACLE_INT32, CR_SHAPE(2, 3), data);
    REFUSED(cr_launch_finish(&launch, &error), "\"x\" is int32, and the program was compiled for float32");
    x.dtype = CORACLE_FLOAT32;
    REFUSED(cr_launch_finish(&launch, &error), "argument \"a1\" has not been bound");
}

TEST(one_binding_serves_other_memory_and_shapes)
{
    float memory[2][2][9];
    cr_tensor tensors[3] = {0}, other = {0};
    coracle_buffer *buffers[3];
    cr_context context = {0};
    cr_block_pool pool = {0};
    OK(MAP({"a0", "a0"}));
    launch.context = &context;
    launch.pool = &pool;

    for (int i = 0; i < 3; i++) {
        OK(cr_launch_bind(&launch, arguments[i].name, arguments[i].role, &tensors[i], &error));
        OK(cr_launch_bind(&launch, arguments[i].name, arguments[i].role, &other, &error));
        OK(coracle_launch_argument(&launch, arguments[i].name, NULL, &buffers[i], &error));
    }
    for (int run = 0; run < 2; run++) {
        for (int i = 0; i < 3; i++)
            tensors[i] = tensor_of(arguments[i].dtype, CR_SHAPE(run + 2, 3), i == 1 ? NULL : memory[run][i / 2]);
        OK(cr_launch_finish(&launch, &error));
        assert_null(buffers[1]->host);
        OK(coracle_launch_prepare(&launch, 0, 1, &error));
        assert_ptr_equal(buffers[0]->host, memory[run][0]);
        assert_int_equal(buffers[1]->capacity, (size_t)(run + 2) * 24);
        assert_null(buffers[2]->host);
        OK(coracle_launch_prepare(&launch, 1, 2, &error));
        assert_non_null(buffers[1]->host);
        assert_ptr_equal(buffers[2]->host, memory[run][1]);
        OK(coracle_launch_prepare(&launch, 2, 3, &error));
        assert_null(buffers[1]->host);
        assert_int_equal(pool.count, 1);
        coracle_buffer_free(buffers[2]);
    }
    REFUSED(coracle_launch_prepare(&launch, 2, 4, &error), "no operations");
    assert_true(cr_block_pool_release(&pool, &context.budget) >= 72);
    assert_int_equal(context.budget.used, 0);
    cr_arena_free(&arena);
}

RUN_TESTS(T(names_map_one_to_one), T(wrong_bindings_are_named), T(one_binding_serves_other_memory_and_shapes))
