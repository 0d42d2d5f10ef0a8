/* The gamma functions use their recurrences to reach an argument where an asymptotic series holds. The series are those
 * of Abramowitz and Stegun, sections 6.1, 6.3 to 6.5, 9.6 and 9.7. */
#include "ops/math/special_functions.h"

#include "base/common.h"

#include <math.h>

#define SPECIAL_PI 3.14159265358979323846
#define NEGLIGIBLE 1e-9

static const double asymptotic_from = 6;

static bool is_pole_of_gamma(double x)
{
    return x <= 0 && x == floor(x);
}

double cr_log_gamma(double x)
{
    if (is_pole_of_gamma(x) || isinf(x))
        return INFINITY;
    if (x < 0)
        return log(SPECIAL_PI / fabs(sin(SPECIAL_PI * (x - floor(x))))) - cr_log_gamma(1 - x);
    if (x == 1 || x == 2)
        return 0;
    double passed = 1;
    while (x < asymptotic_from)
        passed *= x++;
    const double r = 1 / (x * x), series = (1.0 / 12 - r * (1.0 / 360 - r * (1.0 / 1260 - r / 1680))) / x;
    return (x - 0.5) * log(x) - x + log(sqrt(2 * SPECIAL_PI) / passed) + series;
}

static double digamma(double x)
{
    if (is_pole_of_gamma(x))
        return x == 0 ? copysign(INFINITY, -x) : NAN;
    if (x < 0)
        return digamma(1 - x) - SPECIAL_PI / tan(SPECIAL_PI * (x - floor(x)));
    double passed = 0;
    while (x < asymptotic_from)
        passed += 1 / x++;
    const double r = 1 / (x * x);
    return log(x) - 0.5 / x - r * (1.0 / 12 - r * (1.0 / 120 - r * (1.0 / 252 - r / 240))) - passed;
}

static double whole_power(double x, int exponent)
{
    double result = 1;
    for (; exponent > 0; exponent /= 2, x *= x)
        result *= exponent % 2 ? x : 1;
    return result;
}

/* The sum of (x + k)^-s over k from 0, by the formula of Euler and Maclaurin. */
static double hurwitz_zeta(int s, double x)
{
    static const double bernoulli_over_factorial[] = {1.0 / 12, -1.0 / 720, 1.0 / 30240, -1.0 / 1209600,
                                                      1.0 / 47900160};
    const double farthest_pole = -64; /* the terms from there on are the rest of a period's sum */
    double sum = 0;
    if (x < farthest_pole) {
        const double nearer = x - floor(x) + farthest_pole, sign = s % 2 ? -1 : 1;
        return hurwitz_zeta(s, nearer) + sign * (hurwitz_zeta(s, 1 - nearer) - hurwitz_zeta(s, 1 - x));
    }
    while (x < asymptotic_from + s)
        sum += whole_power(1 / x++, s);
    const double power = whole_power(1 / x, s), r = 1 / (x * x);
    sum += power * (x / (s - 1) + 0.5);
    double term = power * s / x;
    for (int k = 0; k < (int)CR_COUNT(bernoulli_over_factorial); k++) {
        sum += term * bernoulli_over_factorial[k];
        term *= (s + 2 * k + 1) * (s + 2 * k + 2) * r;
    }
    return sum;
}

double cr_polygamma(int n, double x)
{
    if (n == 0)
        return digamma(x);
    double factorial = n % 2 ? 1 : -1;
    for (int k = 2; k <= n; k++)
        factorial *= k;
    return factorial * (is_pole_of_gamma(x) ? INFINITY : hurwitz_zeta(n + 1, x));
}

/* Below a + 1 by the series of its complement, and from there by a continued fraction in Lentz's way. */
double cr_upper_gamma(double a, double x)
{
    enum { MOST_TERMS = 4000 };
    if (!(a > 0 && x >= 0))
        return a == 0 && x > 0 ? 0 : NAN;
    if (isinf(a) || isinf(x))
        return isinf(a) ? 1 : 0;
    const double factor = exp(a * log(x) - x - cr_log_gamma(a));
    if (x < a + 1) {
        double term = 1 / a, sum = term;
        for (int k = 1; k < MOST_TERMS && term > sum * NEGLIGIBLE; k++) {
            term *= x / (a + k);
            sum += term;
        }
        return 1 - factor * sum;
    }
    double b = x + 1 - a, c = INFINITY, d = 1 / b, fraction = d, change = 0;
    for (int k = 1; k < MOST_TERMS && fabs(change - 1) > NEGLIGIBLE; k++) {
        const double numerator = k * (a - k);
        b += 2;
        d = 1 / (b + numerator * d);
        c = b + numerator / c;
        change = c * d;
        fraction *= change;
    }
    return factor * fraction;
}

/* The polynomials of M. Giles, "Approximating the erfinv function" (2010). */
double cr_inverse_erf(double x)
{
    static const double central[] = {2.81022636e-08, 3.43273939e-07, -3.5233877e-06, -4.39150654e-06, 0.00021858087,
                                     -0.00125372503, -0.00417768164, 0.246640727,    1.50140941};
    static const double tail[] = {-0.000200214257, 0.000100950558, 0.00134934322, -0.00367342844, 0.00573950773,
                                  -0.0076224613,   0.00943887047,  1.00167406,    2.83297682};
    if (fabs(x) == 1)
        return x * INFINITY;
    const double w = -log((1 - x) * (1 + x)), t = w < 5 ? w - 2.5 : sqrt(w) - 3, *coefficients = w < 5 ? central : tail;
    double sum = 0;
    for (size_t i = 0; i < CR_COUNT(central); i++)
        sum = sum * t + coefficients[i];
    return sum * x;
}

double cr_bessel_i(int order, double x, int scaled)
{
    const double size = fabs(x), sign = order == 1 && x < 0 ? -1 : 1, largest_for_power_series = 10;
    double term = 1, sum = 1;
    if (size <= largest_for_power_series) {
        for (int k = 1; term > sum * NEGLIGIBLE; k++) {
            term *= x * x / (4 * k * (k + order));
            sum += term;
        }
        return sum * (order == 1 ? x / 2 : 1) * (scaled ? exp(-size) : 1);
    }
    for (int k = 1; k <= 12; k++) {
        term *= ((2 * k - 1) * (2 * k - 1) - 4 * order) / (8 * k * size);
        sum += term;
    }
    return sign * sum / sqrt(2 * SPECIAL_PI * size) * (scaled ? 1 : exp(size));
}
