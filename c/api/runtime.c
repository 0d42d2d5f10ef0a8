/* The parts of coracle_buffer.h that reach past buffers: sessions' outputs, and the settings of the process. */
#include "base/random.h"
#include "exec/session.h"
#include "tensor/buffer.h"

coracle_status coracle_session_take_output(coracle_session *session, size_t index, coracle_buffer *buffer,
                                           coracle_error *error)
{
    const coracle_tensor *output = coracle_session_output(session, index);
    if (!output)
        return CR_FAIL(error, CORACLE_INVALID_ARGUMENT, "the session has no output %zu", index);
    CR_TRY(coracle_buffer_init(buffer, coracle_type_of(output->dtype), output->rank, output->shape, error));
    return cr_session_give_output(session, (int)index, buffer, error);
}

uint64_t coracle_set_seed(uint64_t seed)
{
    return cr_random_restart(seed);
}

uint64_t coracle_seed(void)
{
    return cr_random_seed();
}
