/* Models in the places where people keep them. */
#include "support/program.h"

#include <sys/stat.h>
#include <unistd.h>

#define FOLDER "a folder \xe6\xa8\xa1\xe5\x9e\x8b \xf0\x9f\x9b\xb6"

static void write_file(const char *path, const void *bytes, size_t size)
{
    FILE *file = fopen(path, "wb");
    REQUIRE(file, "cannot create %s", path);
    assert_int_equal(fwrite(bytes, 1, size, file), size);
    assert_int_equal(fclose(file), 0);
}

static coracle_session *open_session(coracle_model *model, const coracle_error *error)
{
    REQUIRE(model, "%s", error->message);
    coracle_session *session = coracle_session_create(model, NULL);
    coracle_model_close(model);
    return session;
}

/* As the Hugging Face cache has it: a snapshot of links to files that are named by their hashes. */
TEST(links_in_a_read_only_folder_with_any_name_and_then_no_files_at_all)
{
    program p;
    program_begin(&p);
    const int x = program_input(&p, "x", "f32", "-1,100"), packed = program_weight(&p, 1, "100,100");
    program_fetch(&p, program_op(&p, "maximum",
                                 OPERANDS(program_op(&p, "matmul", OPERANDS(x, packed), "-1,100", ""),
                                          program_weight(&p, 1, "100,100")),
                                 "100,100", ""));
    program_end(&p);
    char root[] = "files-XXXXXX";
    assert_non_null(mkdtemp(root));
    assert_int_equal(chdir(root), 0);
    assert_int_equal(mkdir(FOLDER, 0700), 0);
    assert_int_equal(symlink(FOLDER, "latest"), 0);
    write_file("1f3a", p.text, p.text_size);
    write_file("9c0e", p.stored, p.stored_size);
    assert_int_equal(symlink("../1f3a", FOLDER "/inference.json"), 0);
    assert_int_equal(symlink("../9c0e", FOLDER "/inference.pdiparams"), 0);
    assert_int_equal(chmod("1f3a", 0400), 0);
    assert_int_equal(chmod("9c0e", 0400), 0);
    assert_int_equal(chmod(FOLDER, 0500), 0);

    coracle_error error;
    const coracle_options plain = {sizeof plain, .optimization = CORACLE_OPTIMIZE_NONE};
    coracle_session *sessions[] = {
        open_session(coracle_model_open_memory(p.files, 2, NULL, &error), &error),
        open_session(coracle_model_open(FOLDER, NULL, &error), &error),
        open_session(coracle_model_open("latest/", &plain, &error), &error),
        open_session(coracle_model_open(FOLDER "/inference.json", NULL, &error), &error),
    };
    assert_int_equal(chmod("9c0e", 0600), 0);
    assert_int_equal(chmod(FOLDER, 0700), 0);
    memset(p.stored, 0xff, p.stored_size);
    write_file("9c0e", p.stored, p.stored_size / 2);
    assert_int_equal(remove("1f3a"), 0);
    program_free(&p);
    assert_null(coracle_model_open(FOLDER, NULL, &error));
    assert_contains(error.message, FOLDER "/inference.json");

    const coracle_tensor input = {NULL, CORACLE_FLOAT32, 2, {1, 100}, random_floats(100), .size = 400};
    for (size_t i = 0; i < CR_COUNT(sessions); i++) {
        assert_int_equal(coracle_session_run(sessions[i], &input, 1, NULL), CORACLE_OK);
        assert_null(
            tensor_difference(coracle_session_output(sessions[i], 0), coracle_session_output(sessions[0], 0), 1e-5));
    }
    for (size_t i = 0; i < CR_COUNT(sessions); i++)
        coracle_session_destroy(sessions[i]);
    free((void *)input.data);
    const char *const left[] = {"9c0e", "latest", FOLDER "/inference.json", FOLDER "/inference.pdiparams", FOLDER};
    for (size_t i = 0; i < CR_COUNT(left); i++)
        remove(left[i]);
    assert_int_equal(chdir(".."), 0);
    assert_int_equal(rmdir(root), 0);
}

RUN_TESTS(T(links_in_a_read_only_folder_with_any_name_and_then_no_files_at_all))
