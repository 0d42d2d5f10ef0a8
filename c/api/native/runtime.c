/* The parts of coracle_buffer.h and coracle_backend.h that reach into models, sessions and the process. */
#include "base/random.h"
#include "buffer/buffer.h"
#include "exec/session.h"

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

bool coracle_model_placement(const coracle_model *model, size_t index, coracle_placement *placement)
{
    if (!model || !placement || index >= (size_t)model->schedule.step_count)
        return false;
    const cr_step *step = &model->schedule.steps[index];
    const cr_program *program = step->node->program;
    *placement =
        (coracle_placement){"", program ? program->shown.name : NULL, program ? NULL : step->node->stays_because,
                            step->sources, (size_t)step->source_count};
    cr_describe_node(step->node, placement->description, sizeof placement->description);
    return true;
}
