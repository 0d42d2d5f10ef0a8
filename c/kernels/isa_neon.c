/* The kernels for arm64. */
#include "kernels/kernels.h"

#ifdef __aarch64__
#include <arm_neon.h>

#include "kernels/vector_neon.h"

#define TABLE cr_kernels_neon
#define TABLE_NAME "neon"
#include "kernels/table.h"
#endif
