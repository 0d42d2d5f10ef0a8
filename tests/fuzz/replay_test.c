/* Inputs that crash without some check of ours, each in a file whose name begins with its target's. */
#include "base/system.h"
#include "fuzz/targets.h"
#include "support/program.h"

TEST(every_kept_input_is_survived)
{
    cr_listing listing = {0};
    assert_true(cr_list_folder(FIXTURES "/../fuzz/found", &listing));
    int replayed = 0;
    for (const char *name = listing.names; name < listing.names + listing.size; name += strlen(name) + 1) {
        if (*name == '.')
            continue;
        char path[1024];
        snprintf(path, sizeof path, FIXTURES "/../fuzz/found/%s", name);
        int64_t size = 0;
        FILE *file = cr_file_open(path, &size);
        uint8_t *bytes = malloc((size_t)size);
        fuzz_target *target = find_fuzz_target(name);
        REQUIRE(file, "cannot open %s", name);
        REQUIRE(target, "%s names no target", name);
        REQUIRE(cr_file_read_at(file, 0, bytes, (size_t)size), "cannot read %s", name);
        fclose(file);
        print_message("%s\n", name);
        target(bytes, (size_t)size);
        free(bytes);
        replayed++;
    }
    free(listing.names);
    assert_true(replayed > 0);
}

TEST(a_sound_input_gets_all_the_way_through)
{
    program p;
    program_linear(&p);
    char input[2048];
    const int size = snprintf(input, sizeof input, "# 4 2 ; ; 1 2 3\n%s", p.text);
    assert_true(load_and_run((const uint8_t *)input, (size_t)size));
    assert_true(find_fuzz_target("json")(p.files[0].data, p.files[0].size));
    assert_true(find_fuzz_target("weights")(p.files[1].data, p.files[1].size));
    program_free(&p);
}

RUN_TESTS(T(every_kept_input_is_survived), T(a_sound_input_gets_all_the_way_through))
