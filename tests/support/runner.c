/* What every test program does around its cases: choosing one, and telling ctest what became of it. */
#include "support/test.h"

enum { STATUS_SKIPPED = 77 }; /* as in tests/cases.cmake.in */

static bool one_case_was_chosen, a_case_was_skipped;

void choose_cases(const struct CMUnitTest *cases, size_t count, const char *argument)
{
    if (!argument)
        return;
    if (cr_equal(argument, "--list")) {
        for (size_t i = 0; i < count; i++)
            puts(cases[i].name);
        exit(EXIT_SUCCESS);
    }
    for (size_t i = 0; i < count; i++)
        one_case_was_chosen |= cr_equal(argument, cases[i].name);
    if (!one_case_was_chosen) {
        fprintf(stderr, "There is no case %s; --list names them\n", argument);
        exit(EXIT_FAILURE);
    }
    cmocka_set_test_filter(argument);
}

int begin_case(void **state)
{
    (void)state;
    random_seed(1);
    return 0;
}

void note_skip(const char *reason)
{
    print_message("Skipped: %s\n", reason);
    a_case_was_skipped = true;
}

int exit_status(int failures)
{
    if (failures != 0)
        return EXIT_FAILURE;
    return one_case_was_chosen && a_case_was_skipped ? STATUS_SKIPPED : EXIT_SUCCESS;
}

/* The sanitizers of GCC 12 and Clang 14 guess how glibc laid out a loaded library's thread-local block. When such a
 * block happens to lie 16 bytes into a page, they read its bounds from the heap's own header, and the leak check then
 * crashes on them ("Tracer caught signal 11"). OpenCL's drivers have such blocks. This stops the guessing; the leak
 * check still scans the blocks, as it does all that the dynamic linker allocates. */
__attribute__((visibility("default"))) const char *
__asan_default_options(void) /* NOLINT(bugprone-reserved-identifier) */
{
    return "intercept_tls_get_addr=0";
}
