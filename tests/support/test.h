/* cmocka, and helpers for the numbers that tests make and compare. */
#ifndef TESTS_SUPPORT_TEST_H
#define TESTS_SUPPORT_TEST_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "base/common.h"
#include "coracle.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#define TEST(name) static void name(void **state __attribute__((unused)))
#define T(name) cmocka_unit_test_setup(name, begin_case)

/* A program runs all of its cases, or the one that its argument names, or prints their names for --list. ctest runs
 * each in a process of its own, so none may rely on another. */
#define RUN_TESTS(...) RUN_TESTS_AFTER(NULL, __VA_ARGS__)
#define RUN_TESTS_AFTER(setup, ...)                                                                                    \
    int main(int count, char **arguments)                                                                              \
    {                                                                                                                  \
        const struct CMUnitTest cases[] = {__VA_ARGS__};                                                               \
        choose_cases(cases, CR_COUNT(cases), count > 1 ? arguments[1] : NULL);                                         \
        return exit_status(cmocka_run_group_tests(cases, setup, NULL));                                                \
    }
void choose_cases(const struct CMUnitTest *cases, size_t count, const char *argument);
int begin_case(void **state);
void note_skip(const char *reason);
int exit_status(int failures);

/* Takes the place of cmocka's skip, which ctest would show as a pass. */
static inline void skip_test(const char *reason)
{
    note_skip(reason);
    skip();
}
#undef skip

/* Unlike cmocka's own, it is known not to return. */
_Noreturn void stop_test(const char *format, ...) CR_PRINTF(1, 2);
#define REQUIRE(condition, ...)                                                                                        \
    ((condition) ? (void)0 : (print_error("%s:%d: ", __FILE__, __LINE__), stop_test(__VA_ARGS__)))
void assert_contains(const char *text, const char *part);

/* One seeded sequence, which starts afresh for each case. */
void random_seed(uint64_t seed);
int random_int(int low, int high);
float random_real(void); /* from -1 to 1 */
#define PICK(...) ((const int[]){__VA_ARGS__}[random_int(0, (int)(sizeof((int[]){__VA_ARGS__}) / sizeof(int)) - 1)])
/* From malloc and of exactly this size, so that a sanitizer sees any overrun. */
float *random_floats(int64_t count);

/* NULL if the tensors agree: LoD and integers exactly, reals within `tolerance` times the larger of 1 and the largest
 * expected magnitude. Otherwise the first difference, in a static buffer. */
const char *tensor_difference(const coracle_tensor *got, const coracle_tensor *want, double tolerance);

#endif
