/* Programs that PaddleSlim or Paddle's passes rewrote for oneDNN. There a layer has a bias, a residual and an
 * activation of its own, and tensors between `quantize` and `dequantize` hold 8-bit levels. All that becomes ordinary
 * operators, with the levels kept in float32. Where an operator is not marked for oneDNN, Paddle ignores such
 * attributes, and so do we. */
#ifndef CR_LOAD_OLD_ONEDNN_H
#define CR_LOAD_OLD_ONEDNN_H

#include "load/old_slots.h"

#define CR_FUSED_ACTIVATION                                                                                            \
    "fuse_alpha fuse_beta "                                                                                            \
    "fuse_activation=|relu|relu6|clip|leaky_relu|swish|hard_swish|hard_sigmoid|gelu|gelu_erf|gelu_tanh|sigmoid|tanh|"  \
    "mish|abs|sqrt"

/* For any node that has its inputs. It may finish the node and leave another, which gives the operator's output. */
cr_status cr_follow_onednn(cr_loader *loader, const cr_old_operator *old, cr_node **node);

#endif
