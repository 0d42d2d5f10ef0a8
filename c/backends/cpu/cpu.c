#include "backends/cpu/cpu.h"

#include "fused/attention.h"
#include "fused/fused_conv.h"
#include "fused/top_class.h"

cr_op_function *cr_cpu_version(const cr_op *op)
{
    if (op == &cr_op_fused_conv)
        return cr_run_fused_conv;
    if (op == &cr_op_attention)
        return cr_run_attention;
    if (op == &cr_op_top_class)
        return cr_run_top_class;
    return op->optimized;
}
