/* A layer's weights on the device. kernels/parameters.h draws their layout. */
#ifndef CR_BACKENDS_OPENCL_WEIGHTS_H
#define CR_BACKENDS_OPENCL_WEIGHTS_H

#include "backends/opencl/compiler.h"
#include "fused/layer.h"

bool cr_cl_weights_fit_ints(const cr_layer *layer);
/* For a layer whose weights do. */
cl_weight_layout cr_cl_weight_layout(const cr_cl_compiler *compiler, const cr_layer *layer);
cr_status cr_cl_send_weights(cr_cl_compiler *compiler, const cr_layer *layer, coracle_buffer *on_device);

#endif
