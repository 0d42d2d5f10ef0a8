/* Special functions, to the precision of float32. */
#ifndef CR_OPS_MATH_SPECIAL_FUNCTIONS_H
#define CR_OPS_MATH_SPECIAL_FUNCTIONS_H

double cr_log_gamma(double x); /* of its magnitude; unlike libm's, it sets no global */
/* The derivative of order n + 1 of the logarithm of gamma, for n from 0 to 170. */
double cr_polygamma(int n, double x);
/* The regularised upper incomplete gamma function, Q(a, x). */
double cr_upper_gamma(double a, double x);
double cr_inverse_erf(double x);
/* The modified Bessel function of order 0 or 1, times exp(-|x|) if `scaled`. */
double cr_bessel_i(int order, double x, int scaled);

#endif
