/* Damaged, mismatched and unusual files. */
#include "load/json.h"
#include "support/program.h"

static coracle_error refusal(const coracle_file *files, size_t count)
{
    coracle_error error;
    REQUIRE(!coracle_model_open_memory(files, count, NULL, &error), "the model opened");
    return error;
}

static coracle_file read_fixture(const char *name)
{
    FILE *file = fopen(text("%s/models/%s", FIXTURES, name), "rb");
    char *bytes = malloc(1 << 16);
    REQUIRE(file, "cannot open %s", name);
    REQUIRE(bytes, "no memory for %s", name);
    size_t size = fread(bytes, 1, 1 << 16, file);
    fclose(file);
    return (coracle_file){strchr(name, '/') + 1, bytes, size};
}

static void assert_runs_linear(const coracle_file *files, size_t count)
{
    coracle_error error;
    coracle_model *model = coracle_model_open_memory(files, count, NULL, &error);
    REQUIRE(model, "%s", error.message);
    coracle_session *session = coracle_session_create(model, &error);
    const float x[] = {1, 1}, want[] = {15, 27, 39};
    assert_int_equal(coracle_session_run(
                         session, &(coracle_tensor){NULL, CORACLE_FLOAT32, 2, {1, 2}, x, .size = sizeof x}, 1, &error),
                     CORACLE_OK);
    assert_memory_equal(coracle_session_output(session, 0)->data, want, sizeof want);
    coracle_session_destroy(session);
    coracle_model_close(model);
}

TEST(every_cut_of_every_file_is_refused_by_name)
{
    const char *const programs[] = {"linear/inference.json", "linear-protobuf/inference.pdmodel"};
    for (int format = 0; format < 2; format++) {
        coracle_file files[] = {read_fixture(programs[format]), read_fixture("linear/inference.pdiparams")};
        assert_runs_linear(files, 2);
        for (int which = 0; which < 2; which++) {
            size_t whole = files[which].size, opened = 0;
            for (files[which].size = 0; files[which].size < whole; files[which].size++) {
                coracle_error error;
                coracle_model *model = coracle_model_open_memory(files, 2, NULL, &error);
                if (model) { /* a protobuf that lacks only the version fields at its end is still whole */
                    assert_runs_linear(files, 2);
                    opened++;
                } else {
                    assert_int_equal(error.status, CORACLE_BAD_MODEL);
                    assert_contains(error.message, files[which].name);
                }
                coracle_model_close(model);
            }
            assert_in_range(opened, 0, format == 1 && which == 0 ? 2 : 0);
        }
        free((void *)files[0].data);
        free((void *)files[1].data);
    }
}

TEST(what_a_failed_download_leaves_is_named)
{
    const char *const impostors[][2] = {{"version https://git-lfs.github.com/spec/v1\n", "Git LFS"},
                                        {"\n<!DOCTYPE html>", "web page"},
                                        {"PK\3\4", "zip"},
                                        {"\x80\x04\x95", "pickle"}};
    program p;
    program_linear(&p);
    for (size_t i = 0; i < 2 * CR_COUNT(impostors); i++) {
        coracle_file files[] = {p.files[0], p.files[1]};
        files[i % 2] = (coracle_file){NULL, impostors[i / 2][0], strlen(impostors[i / 2][0])};
        assert_contains(refusal(files, 2).message, impostors[i / 2][1]);
    }
    assert_contains(refusal(&(coracle_file){NULL, "{\"a\": 1}", 8}, 1).message, "not a Paddle program");
    assert_contains(refusal((coracle_file[]){p.files[1], p.files[0]}, 2).message, "not a Paddle program");
    program_free(&p);
}

TEST(json_as_an_editor_saves_it_reads_the_same)
{
    program p;
    program_linear(&p);
    char *saved;
    size_t size;
    FILE *out = open_memstream(&saved, &size);
    fputs("\xef\xbb\xbf\r\n", out);
    for (const char *c = p.text; *c; c++)
        fprintf(out, strchr(",:[{]}", *c) ? " %c\r\n\t" : *c == 'x' ? "\\u0078" : "%c", *c);
    fclose(out);
    assert_runs_linear((coracle_file[]){{NULL, saved, size}, p.files[1]}, 2);
    free(saved);
    program_free(&p);
}

TEST(a_folder_is_searched_for_its_model)
{
    program p;
    program_linear(&p);
    coracle_file files[] = {{"._a.json", "x", 1},
                            {"config.json", "{}", 2},
                            {"a.json", p.text, p.text_size},
                            {"a.pdiparams", p.stored, p.stored_size},
                            {"b.pdmodel", "", 0}};
    assert_runs_linear(files, 4);
    assert_contains(refusal(files, 5).message, "several models");
    assert_contains(refusal(files, 2).message, "no model");
    program_free(&p);
}

TEST(all_unsupported_operators_are_listed_at_once)
{
    program p;
    program_begin(&p);
    int x = program_op(&p, "eig", OPERANDS(program_input(&p, "x", "f32", "4")), "4", "");
    x = program_op(&p, "layers", OPERANDS(program_op(&p, "relu", OPERANDS(x), "4", "")), "4", "");
    program_fetch(&p, x);
    program_end(&p);
    coracle_error error = refusal(p.files, 2);
    assert_int_equal(error.status, CORACLE_UNSUPPORTED);
    assert_contains(error.message, "unsupported operators: eig, layers");
    program_free(&p);
}

static char *find_bytes(coracle_file file, const char *bytes, size_t size)
{
    char *found = memmem(file.data, file.size, bytes, size);
    REQUIRE(found, "%s lacks the bytes to change", file.name);
    return found;
}

static void assert_unsupported_and_free(coracle_file program, const char *reason)
{
    const coracle_error error = refusal(&program, 1);
    assert_int_equal(error.status, CORACLE_UNSUPPORTED);
    assert_contains(error.message, reason);
    free((void *)program.data);
}

TEST(what_is_newer_than_we_know_is_refused_by_name)
{
    coracle_file program = read_fixture("linear/inference.json");
    find_bytes(program, "\"version\":", 10)[10] = '5';
    assert_unsupported_and_free(program, "JSON version 5, which is newer than version 4");

    program = read_fixture("linear-protobuf/inference.pdmodel");
    find_bytes(program, "elementwise_add\x12\x02\x08", 18)[18] = 9; /* in the table of versions */
    assert_unsupported_and_free(program, "elementwise_add (its version 9 is newer than version 1");

    program = read_fixture("linear-protobuf/inference.pdmodel");
    find_bytes(program, "\x0a\x01Y\x12", 4)[2] = 'Z'; /* the name of a slot */
    assert_unsupported_and_free(program, "input Z is not implemented");
}

TEST(a_weights_name_cannot_leave_the_folder)
{
    program p;
    program_linear(&p);
    memcpy(strstr(p.text, "w000001"), "../", 3); /* NOLINT(bugprone-not-null-terminated-result) */
    assert_contains(refusal(&(coracle_file){"__model__.json", p.text, p.text_size}, 1).message,
                    "outside the model's folder");
    program_free(&p);
}

/* Programs that Paddle 3 has translated from the older format are like this. */
TEST(a_list_may_stand_for_a_tensor_of_sizes)
{
    program p;
    program_begin(&p);
    int x = program_weight(&p, 1, "6"), rows = program_ints(&p, "3"), columns = program_ints(&p, "-1"),
        list = ++p.values;
    fprintf(p.ops, ",{\"#\":\"0.combine\",\"I\":[{\"%%\":%d},{\"%%\":%d}],\"O\":[{\"%%\":%d}]}", rows, columns, list);
    program_fetch(&p, program_op(&p, "reshape", OPERANDS(x, list), "3,2", ""));
    program_end(&p);
    coracle_model *model = coracle_model_open_memory(p.files, 2, NULL, NULL);
    coracle_session *session = coracle_session_create(model, NULL);
    assert_int_equal(coracle_session_run(session, NULL, 0, NULL), CORACLE_OK);
    assert_memory_equal(coracle_session_output(session, 0)->shape, ((int64_t[]){3, 2}), 2 * sizeof(int64_t));
    coracle_session_destroy(session);
    coracle_model_close(model);
    program_free(&p);
}

TEST(sixteen_bit_weights_are_widened)
{
    const uint16_t halves[] = {0x3c00, 0xc100, 0x0001, 0x7bff, 0x7c00},
                   brains[] = {0x3f80, 0xc020, 0x3380, 0x4780, 0x7f80};
    const float want[2][5] = {{1, -2.5f, 0x1p-24f, 65504, INFINITY}, {1, -2.5f, 0x1p-24f, 65536, INFINITY}};
    program p;
    program_begin(&p);
    program_fetch(&p, program_stored(&p, "f16", 4, "5", halves, sizeof halves));
    program_fetch(&p, program_stored(&p, "bf16", 22, "5", brains, sizeof brains));
    program_end(&p);
    coracle_model *model = coracle_model_open_memory(p.files, 2, NULL, NULL);
    coracle_session *session = coracle_session_create(model, NULL);
    assert_int_equal(coracle_session_run(session, NULL, 0, NULL), CORACLE_OK);
    for (size_t i = 0; i < 2; i++)
        assert_memory_equal(coracle_session_output(session, i)->data, want[i], sizeof want[i]);
    coracle_session_destroy(session);
    coracle_model_close(model);
    program_free(&p);
}

TEST(numbers_read_as_strtod_would)
{
    for (int i = 0; i < 2000; i++) {
        double number = random_real() * pow(10, random_int(-40, 40));
        assert_true(cr_parse_real(text(i % 2 ? "%.17g" : "%.60f", number)) == number);
    }
    assert_true(cr_parse_real("-INF") == -INFINITY);
    assert_true(isnan(cr_parse_real("NaN")));
    assert_true(cr_parse_real("0.0") == 0);
    assert_true(cr_parse_int("9223372036854775807") == INT64_MAX);
}

RUN_TESTS(T(every_cut_of_every_file_is_refused_by_name), T(what_a_failed_download_leaves_is_named),
          T(json_as_an_editor_saves_it_reads_the_same), T(a_folder_is_searched_for_its_model),
          T(all_unsupported_operators_are_listed_at_once), T(what_is_newer_than_we_know_is_refused_by_name),
          T(a_weights_name_cannot_leave_the_folder), T(a_list_may_stand_for_a_tensor_of_sizes),
          T(sixteen_bit_weights_are_widened), T(numbers_read_as_strtod_would))
