/* Small programs that ask for much. Each is refused by a limit that its message names. bench/limits.py times that. */
#include "support/program.h"

#include <sys/resource.h>

static int begin(program *p)
{
    program_begin(p);
    return program_input(p, "x", "f32", "1,1");
}

static int ones(program *p, const char *dims)
{
    return program_op(p, "full", NULL, dims, text("shape=[%s] value=1", dims));
}

static void assert_refused(program *p, int output, coracle_status status, const char *part)
{
    program_fetch(p, output);
    program_end(p);
    coracle_error error = {0};
    coracle_model *model = coracle_model_open_memory(p->files, 2, NULL, &error);
    coracle_session *session = coracle_session_create(model, NULL);
    if (session)
        coracle_session_run(session, &(coracle_tensor){NULL, CORACLE_FLOAT32, 2, {1, 1}, &(float){1}, .size = 4}, 1,
                            &error);
    assert_contains(error.message, part);
    assert_int_equal(error.status, status);
    coracle_session_destroy(session);
    coracle_model_close(model);
    program_free(p);
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
#ifdef __linux__
    assert_in_range(usage.ru_maxrss, 0, 1 << 20); /* KiB */
#endif
}

TEST(rank_and_elements)
{
    program p;
    begin(&p);
    assert_refused(&p, ones(&p, "1,1,1,1,1,1,1,1,1,1"), CORACLE_UNSUPPORTED, "rank is over the limit of 9");
    begin(&p);
    assert_refused(&p, ones(&p, "2097152,1048576"), CORACLE_BAD_INPUT, "over the limit of 2^40 elements");
    begin(&p);
    assert_refused(&p, ones(&p, "1048576,1048576"), CORACLE_OUT_OF_MEMORY, "the memory limit is");
}

TEST(a_constant_that_doubles_is_not_folded_for_ever)
{
    program p;
    begin(&p);
    int value = ones(&p, "1");
    for (int i = 0; i < 40; i++)
        value = program_op(&p, "concat", OPERANDS(value, value, program_ints(&p, "0")), "-1", "");
    assert_refused(&p, value, CORACLE_OUT_OF_MEMORY, "the memory limit is");
}

TEST(one_weight_is_not_packed_without_end)
{
    program p;
    const int x = begin(&p), weight = ones(&p, "1,250000");
    for (int i = 0; i < 1000; i++)
        program_fetch(&p, program_op(&p, "matmul", OPERANDS(x, weight), "1,-1", ""));
    assert_refused(&p, x, CORACLE_UNSUPPORTED, "the limit of 256 MiB and 32 times the size of its files");
}

TEST(operators_and_nesting)
{
    program p;
    int x = begin(&p);
    for (int i = 0; i < 200000; i++)
        fputs(",{\"#\":\"0.shadow_output\"}", p.ops);
    assert_refused(&p, x, CORACLE_UNSUPPORTED, "over the limit of 200000 operators");

    x = begin(&p);
    for (int i = 0; i < 33; i++)
        fprintf(p.ops, "%s{\"#\":\"1.if\",\"I\":[{\"%%\":1}],\"regions\":[{\"blocks\":[{\"ops\":[", i ? "" : ",");
    for (int i = 0; i < 33; i++)
        fputs("]}]}]}", p.ops);
    assert_refused(&p, x, CORACLE_UNSUPPORTED, "nested more than 32 deep");

    x = begin(&p);
    for (int i = 0; i < 100000; i++)
        fputs(i ? "[" : ",[", p.ops);
    assert_refused(&p, x, CORACLE_BAD_MODEL, "nested over 256 deep");
}

TEST(a_tensor_array)
{
    program p;
    const int x = begin(&p), array = program_op(&p, "create_array", NULL, "", "");
    program_op(&p, "array_write_", OPERANDS(array, x, program_ints(&p, "1048576")), "", "");
    assert_refused(&p, x, CORACLE_BAD_INPUT, "the limit of 2^20 items");
}

RUN_TESTS(T(rank_and_elements), T(a_constant_that_doubles_is_not_folded_for_ever),
          T(one_weight_is_not_packed_without_end), T(operators_and_nesting), T(a_tensor_array))
