/* The C API of Paddle 2.1 to 3.x, on Coracle. Link with -lpaddle_inference_c.
 *
 * Nothing here ends the process. A call that fails writes one line to stderr and returns NULL or 0, and
 * PD_PredictorGetLastError tells why. Every function accepts NULL handles. Paths are UTF-8. */
#ifndef PD_INFERENCE_API_H
#define PD_INFERENCE_API_H

#include "pd_common.h"
#include "pd_config.h"
#include "pd_predictor.h"
#include "pd_tensor.h"
#include "pd_types.h"
#include "pd_utils.h"

#endif
