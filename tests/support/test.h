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
#define RUN_TESTS(...)                                                                                                 \
    int main(void)                                                                                                     \
    {                                                                                                                  \
        const struct CMUnitTest tests[] = {__VA_ARGS__};                                                               \
        return cmocka_run_group_tests(tests, NULL, NULL);                                                              \
    }
#define T cmocka_unit_test

/* Unlike cmocka's own, it is known not to return. */
_Noreturn void stop_test(const char *format, ...) CR_PRINTF(1, 2);
#define REQUIRE(condition, ...) ((condition) ? (void)0 : stop_test(__VA_ARGS__))
void assert_contains(const char *text, const char *part);

/* One seeded sequence for the whole test program. */
void random_seed(uint64_t seed);
int random_int(int low, int high);
float random_real(void); /* from -1 to 1 */
#define PICK(...) ((const int[]){__VA_ARGS__}[random_int(0, (int)(sizeof((int[]){__VA_ARGS__}) / sizeof(int)) - 1)])
/* From malloc and of exactly this size, so that a sanitizer sees any overrun. */
float *random_floats(int64_t count);

/* NULL if the tensors agree: integers exactly, reals within `tolerance` times the larger of 1 and the largest expected
 * magnitude. Otherwise the first difference, in a static buffer. */
const char *tensor_difference(const coracle_tensor *got, const coracle_tensor *want, double tolerance);

#endif
