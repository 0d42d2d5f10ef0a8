/* A session's launch contexts: one for each compiled program, kept with the step in whose place it runs. */
#include "exec/session.h"

/* By value id: the name of the input or output that the value is, or NULL. */
static const char **name_ports(coracle_session *session)
{
    const cr_block *main = &session->model->graph.main;
    const cr_description *description = &session->model->description;
    const char **names = CR_NEW(&session->arena, const char *, session->model->schedule.value_count);
    for (int i = description->output_count - 1; i >= 0; i--)
        names[main->results[i]->id] = description->outputs[i].name;
    for (int i = 0; i < description->input_count; i++)
        names[main->arguments[i]->id] = description->inputs[i].name;
    return names;
}

/* A file may give one name to several values, of which the first keeps it. */
static const char *variable_name(cr_arena *arena, cr_names *taken, const char *const *port_names, cr_value *value)
{
    const char *name = port_names[value->id] ? port_names[value->id] : value->name;
    if (!name)
        name = cr_arena_printf(arena, "value %d", value->id);
    while (cr_names_get(taken, name))
        name = cr_arena_printf(arena, "%s (value %d)", name, value->id);
    cr_names_put(taken, arena, name, value);
    return name;
}

static cr_status bind_program(coracle_session *session, const cr_program *program, const char *const *port_names,
                              cr_error *err)
{
    cr_arena *arena = &session->arena;
    const cr_value_info *info = session->model->schedule.values;
    const int count = (int)program->shown.argument_count;
    cr_name_pair *pairs = CR_NEW(arena, cr_name_pair, count);
    cr_names taken = {0};
    for (int i = 0; i < count; i++)
        pairs[i] = (cr_name_pair){variable_name(arena, &taken, port_names, program->arguments[i].value),
                                  program->arguments[i].name};
    coracle_launch *launch = CR_NEW(arena, coracle_launch, 1);
    session->launches[info[program->last->outputs[0]->id].step] = launch;
    CR_TRY(cr_launch_map(launch, arena, program, pairs, count, err));
    launch->own_device = program->target->open_for_session ? &session->own_device : NULL;
    for (int i = 0; i < count; i++)
        CR_TRY(cr_launch_bind(launch, pairs[i].variable, program->arguments[i].role,
                              &session->tensors[program->arguments[i].value->id].tensor, err));
    launch->context = &session->context;
    launch->pool = cr_target_device(program->target) ? &session->device_memory : &session->host_memory;
    launch->calls = CR_NEW(arena, const cr_call *, (int64_t)program->shown.operation_count);
    for (size_t i = 0; i < program->shown.operation_count; i++)
        launch->calls[i] = &session->calls[info[program->nodes[i]->outputs[0]->id].step];
    return CORACLE_OK;
}

cr_status cr_bind_programs(coracle_session *session, cr_error *err)
{
    session->launches = CR_NEW(&session->arena, coracle_launch *, session->model->schedule.step_count);
    const cr_target *target = &session->model->target;
    if (target->open_for_session)
        CR_TRY(target->open_for_session(target, &session->own_device, err));
    const char *const *port_names = name_ports(session);
    for (const cr_program *program = session->model->compilation.programs; program; program = program->next)
        CR_TRY(bind_program(session, program, port_names, err));
    return CORACLE_OK;
}
