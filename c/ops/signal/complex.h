/* Complex numbers. A tensor of them can be moved about and transformed, but its arithmetic is done on its two parts. */
#ifndef CR_OPS_SIGNAL_COMPLEX_H
#define CR_OPS_SIGNAL_COMPLEX_H

#include "ops/expansion.h"

/* For a node with a complex input that its operator does not take. */
cr_status cr_expand_complex(cr_expansion *e);

#endif
