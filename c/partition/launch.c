#include "partition/launch.h"

#include "buffer/buffer.h"

#define MISBOUND(err, ...) CR_FAIL(err, CORACLE_INVALID_ARGUMENT, __VA_ARGS__)

static const cr_argument *argument_of(const cr_binding *binding)
{
    return &binding->launch->program->arguments[binding - binding->launch->bindings];
}

static cr_status name_binding(coracle_launch *launch, cr_arena *arena, cr_binding *binding, const char *variable,
                              cr_error *err)
{
    if (binding->variable)
        return MISBOUND(err, "\"%s\" and \"%s\" both map to argument \"%s\"", binding->variable, variable,
                        argument_of(binding)->name);
    const cr_binding *other = cr_names_get(&launch->by_variable, variable);
    if (other)
        return MISBOUND(err, "\"%s\" stands for both argument \"%s\" and argument \"%s\"", variable,
                        argument_of(other)->name, argument_of(binding)->name);
    binding->variable = variable;
    cr_names_put(&launch->by_variable, arena, variable, binding);
    return CORACLE_OK;
}

cr_status cr_launch_map(coracle_launch *launch, cr_arena *arena, const cr_program *program, const cr_name_pair *pairs,
                        int count, cr_error *err)
{
    const int64_t arguments = (int64_t)program->shown.argument_count;
    *launch = (coracle_launch){.program = program,
                               .bindings = CR_NEW(arena, cr_binding, arguments),
                               .arguments = CR_NEW(arena, coracle_value, arguments)};
    cr_names by_argument = {0};
    for (int64_t i = 0; i < arguments; i++) {
        launch->bindings[i].launch = launch;
        cr_names_put(&by_argument, arena, program->arguments[i].name, &launch->bindings[i]);
    }
    for (int i = 0; i < count; i++) {
        cr_binding *binding = cr_names_get(&by_argument, pairs[i].argument);
        if (binding)
            CR_TRY(name_binding(launch, arena, binding, pairs[i].variable, err));
    }
    for (int64_t i = 0; i < arguments; i++)
        if (!launch->bindings[i].variable)
            CR_TRY(name_binding(launch, arena, &launch->bindings[i], program->arguments[i].name, err));
    return CORACLE_OK;
}

/* ---- Look-ups by name ---- */

static const cr_binding *binding_named(const coracle_launch *launch, const char *variable)
{
    return launch && variable ? cr_names_get(&launch->by_variable, variable) : NULL;
}

const char *coracle_launch_variable(const coracle_launch *launch, size_t argument)
{
    return launch && argument < launch->program->shown.argument_count ? launch->bindings[argument].variable : NULL;
}

bool coracle_launch_uses(const coracle_launch *launch, const char *variable)
{
    return binding_named(launch, variable) != NULL;
}

coracle_status coracle_launch_argument(const coracle_launch *launch, const char *variable, size_t *argument,
                                       coracle_buffer **buffer, coracle_error *error)
{
    const cr_binding *binding = binding_named(launch, variable);
    if (!binding)
        return MISBOUND(error, "the program does not use \"%s\"", variable ? variable : "");
    if (!binding->tensor)
        return MISBOUND(error, "\"%s\" has not been bound", variable);
    const size_t number = (size_t)(binding - launch->bindings);
    if (argument)
        *argument = number;
    return buffer ? coracle_value_get(launch->arguments[number], CORACLE_TAG_BUFFER, buffer, error) : CORACLE_OK;
}

size_t coracle_launch_internal_variables(const coracle_launch *launch, const char **names, size_t capacity)
{
    size_t count = 0;
    for (size_t i = 0; launch && i < launch->program->shown.argument_count; i++) {
        if (launch->program->arguments[i].role != CR_INTERNAL)
            continue;
        if (names && count < capacity)
            names[count] = launch->bindings[i].variable;
        count++;
    }
    return count;
}

/* ---- Memory ---- */

typedef struct {
    coracle_buffer memory;
    int users;
} pooled_block;

int64_t cr_block_pool_release(cr_block_pool *pool, cr_budget *budget)
{
    int64_t freed = 0;
    pooled_block *blocks = pool->list.data;
    for (int i = 0; i < pool->count; i++) {
        freed += (int64_t)blocks[i].memory.capacity;
        coracle_buffer_destroy(&blocks[i].memory);
    }
    pool->count = 0;
    cr_storage_release(&pool->list, NULL);
    cr_budget_give_back(budget, freed);
    return freed;
}

/* The smallest idle block that is large enough, or else the largest idle one. NULL if none is idle. */
static pooled_block *best_idle_block(const cr_block_pool *pool, size_t size)
{
    pooled_block *blocks = pool->list.data, *smallest_fitting = NULL, *largest = NULL;
    for (int i = 0; i < pool->count; i++) {
        const size_t capacity = blocks[i].memory.capacity;
        if (blocks[i].users > 0)
            continue;
        if (capacity >= size && (!smallest_fitting || capacity < smallest_fitting->memory.capacity))
            smallest_fitting = &blocks[i];
        if (!largest || capacity > largest->memory.capacity)
            largest = &blocks[i];
    }
    return smallest_fitting ? smallest_fitting : largest;
}

static cr_status add_empty_block(cr_block_pool *pool, const coracle_device *device, pooled_block **block, cr_error *err)
{
    CR_TRY(cr_storage_extend(&pool->list, (pool->count + 1) * (int64_t)sizeof(pooled_block), NULL, err));
    *block = (pooled_block *)pool->list.data + pool->count++;
    **block = (pooled_block){.memory = {.device = device, .type = coracle_type_of(CORACLE_UINT8)}};
    return CORACLE_OK;
}

static cr_status reserve_in_block(pooled_block *block, int64_t size, cr_budget *budget, cr_error *err)
{
    const int64_t held = (int64_t)block->memory.capacity;
    const int64_t expected = CR_MAX(held, size);
    CR_TRY(cr_budget_take(budget, expected - held, err));
    cr_status status = coracle_buffer_resize(&block->memory, 1, &size, err);
    if (status == CORACLE_OK)
        status = coracle_buffer_allocate(&block->memory, err);
    cr_budget_give_back(budget, expected - (int64_t)block->memory.capacity); /* a failure may lose the old memory */
    return status;
}

static const coracle_device *device_of(const coracle_launch *launch)
{
    return launch->own_device ? launch->own_device : cr_target_device(launch->program->target);
}

static pooled_block *block_at(const coracle_launch *launch, int number)
{
    return (pooled_block *)launch->pool->list.data + number - 1;
}

static cr_status take_block(const coracle_launch *launch, size_t size, int *number, cr_error *err)
{
    pooled_block *block = best_idle_block(launch->pool, size);
    if (!block)
        CR_TRY(add_empty_block(launch->pool, device_of(launch), &block, err));
    CR_TRY(reserve_in_block(block, (int64_t)size, &launch->context->budget, err));
    block->users = 1;
    *number = (int)(block - (pooled_block *)launch->pool->list.data) + 1;
    return CORACLE_OK;
}

static cr_status borrow_block(cr_binding *binding, size_t size, cr_error *err)
{
    CR_TRY(take_block(binding->launch, size, &binding->block, err));
    const pooled_block *block = block_at(binding->launch, binding->block);
    binding->buffer.host = block->memory.host;
    binding->buffer.handle = block->memory.handle;
    return CORACLE_OK;
}

cr_status cr_launch_borrow(coracle_launch *launch, int64_t size, void **handle, cr_error *err)
{
    assert(launch->borrowed_count < CR_MOST_BORROWED);
    int *number = &launch->borrowed[launch->borrowed_count];
    CR_TRY(take_block(launch, (size_t)size, number, err));
    launch->borrowed_count++;
    *handle = block_at(launch, *number)->memory.handle;
    return CORACLE_OK;
}

static void return_borrowed(coracle_launch *launch)
{
    while (launch->borrowed_count > 0)
        block_at(launch, launch->borrowed[--launch->borrowed_count])->users--;
}

void cr_launch_share(coracle_launch *launch, int32_t argument, int32_t source)
{
    cr_binding *binding = &launch->bindings[argument];
    const cr_binding *shared = &launch->bindings[source];
    const bool is_constant = argument_of(shared)->role == CR_CONSTANT;
    binding->block = shared->block;
    if (!is_constant)
        block_at(launch, binding->block)->users++;
    binding->buffer.handle = is_constant ? argument_of(shared)->constant.handle : shared->buffer.handle;
    binding->buffer.capacity = coracle_buffer_size(&binding->buffer);
    if (argument_of(binding)->role == CR_OUTPUT)
        binding->buffer.host = binding->tensor->data;
}

static coracle_status allocate_argument(void *owner, coracle_buffer *buffer, coracle_error *error)
{
    cr_binding *binding = owner;
    const cr_role role = argument_of(binding)->role;
    buffer->capacity = coracle_buffer_size(buffer);
    if (buffer->device || role == CR_INTERNAL)
        CR_TRY(borrow_block(binding, buffer->capacity, error));
    if (role != CR_INTERNAL)
        buffer->host = binding->tensor->data;
    buffer->on_host = role == CR_INPUT;
    return CORACLE_OK;
}

static void free_argument(void *owner, coracle_buffer *buffer)
{
    (void)buffer;
    cr_binding *binding = owner;
    if (binding->block == 0)
        return;
    block_at(binding->launch, binding->block)->users--;
    binding->block = 0;
}

/* ---- Binding ---- */

static cr_status check_binding(const cr_binding *binding, cr_error *err)
{
    const cr_argument *argument = argument_of(binding);
    const cr_tensor *tensor = binding->tensor;
    if (!tensor)
        return MISBOUND(err, "argument \"%s\" has not been bound to \"%s\"", argument->name, binding->variable);
    if (argument->dtype && tensor->dtype != argument->dtype)
        return CR_FAIL(err, CORACLE_BAD_INPUT, "\"%s\" is %s, and the program was compiled for %s", binding->variable,
                       cr_dtype_name(tensor->dtype), cr_dtype_name(argument->dtype));
    if (!cr_shape_fits(&tensor->shape, &argument->shape))
        return CR_FAIL(err, CORACLE_BAD_INPUT, "\"%s\" has shape %s, and the program was compiled for %s",
                       binding->variable, CR_SHOW(&tensor->shape), CR_SHOW(&argument->shape));
    return CORACLE_OK;
}

cr_status cr_launch_bind(coracle_launch *launch, const char *variable, cr_role role, const cr_tensor *tensor,
                         cr_error *err)
{
    cr_binding *binding = cr_names_get(&launch->by_variable, variable);
    if (!binding && (role == CR_INPUT || role == CR_SHAPE_ONLY))
        return CORACLE_OK;
    if (!binding)
        return MISBOUND(err, "the program does not use \"%s\"", variable);
    if (role == CR_SHAPE_ONLY)
        return MISBOUND(err, "\"%s\" was to give only its shape, and the program reads it", variable);
    if (!tensor)
        return MISBOUND(err, "there is no tensor for \"%s\"", variable);
    if (binding->tensor)
        return CORACLE_OK;
    binding->tensor = tensor;
    binding->buffer = (coracle_buffer){
        .device = device_of(launch), .allocate = allocate_argument, .free = free_argument, .owner = binding};
    const coracle_buffer *buffer = role == CR_CONSTANT ? &argument_of(binding)->constant : &binding->buffer;
    launch->arguments[binding - launch->bindings] = coracle_value_make(CORACLE_TAG_BUFFER, &buffer);
    return tensor->data ? check_binding(binding, err) : CORACLE_OK;
}

cr_status cr_launch_finish(coracle_launch *launch, cr_error *err)
{
    for (size_t i = 0; i < launch->program->shown.argument_count; i++) {
        cr_binding *binding = &launch->bindings[i];
        CR_TRY(check_binding(binding, err));
        binding->buffer.type = coracle_type_of(binding->tensor->dtype);
        binding->buffer.rank = binding->tensor->shape.rank;
        memcpy(binding->buffer.shape, binding->tensor->shape.dims, sizeof binding->buffer.shape);
    }
    launch->released = 0;
    return CORACLE_OK;
}

/* ---- Running ---- */

/* The operation's inputs, and then its outputs. NULL for an input that is no argument. */
static cr_binding *binding_at(const coracle_launch *launch, const coracle_operation *operation, size_t index)
{
    const size_t inputs = operation->input_count;
    const int32_t argument = index < inputs ? operation->inputs[index] : operation->outputs[index - inputs];
    return argument >= 0 ? &launch->bindings[argument] : NULL;
}

static void free_dead_arguments(const coracle_launch *launch, const coracle_operation *operation, size_t next)
{
    for (size_t i = 0; i < operation->input_count + operation->output_count; i++) {
        cr_binding *binding = binding_at(launch, operation, i);
        if (binding && argument_of(binding)->role != CR_OUTPUT && (size_t)argument_of(binding)->last_use < next)
            coracle_buffer_free(&binding->buffer);
    }
}

/* A value that one operation of the range makes for others of it alone is the back end's to keep, as in a register. */
static bool needs_memory(const cr_argument *argument, size_t first, size_t end)
{
    const bool lives_inside = (size_t)argument->first_use >= first && (size_t)argument->last_use < end;
    const bool is_read = argument->last_use > argument->first_use;
    return argument->role != CR_CONSTANT && !(argument->role == CR_INTERNAL && lives_inside && is_read);
}

static cr_status put_on_device(const coracle_launch *launch, const coracle_operation *operation, size_t first,
                               size_t end, cr_error *err)
{
    for (size_t i = 0; i < operation->input_count + operation->output_count; i++) {
        cr_binding *binding = binding_at(launch, operation, i);
        if (binding && needs_memory(argument_of(binding), first, end)) {
            CR_TRY(coracle_buffer_allocate(&binding->buffer, err));
            CR_TRY(coracle_buffer_copy_to_device(&binding->buffer, err));
        }
    }
    return CORACLE_OK;
}

coracle_status coracle_launch_prepare(coracle_launch *launch, size_t first, size_t end, coracle_error *error)
{
    if (!launch || first >= end || end > launch->program->shown.operation_count)
        return MISBOUND(error, "the program has no operations from %zu to before %zu", first, end);
    if (cr_is_cancelled(launch->context))
        return CR_FAIL(error, CORACLE_CANCELLED, "the run was cancelled");
    const coracle_operation *operations = launch->program->shown.operations;
    return_borrowed(launch);
    for (size_t i = launch->released; i < first; i++)
        free_dead_arguments(launch, &operations[i], first);
    for (size_t i = first; i < end; i++)
        CR_TRY(put_on_device(launch, &operations[i], first, end, error));
    launch->released = first;
    return CORACLE_OK;
}

static void free_all_arguments(coracle_launch *launch)
{
    return_borrowed(launch);
    for (size_t i = 0; i < launch->program->shown.argument_count; i++)
        coracle_buffer_free(&launch->bindings[i].buffer);
}

cr_status cr_launch_rewind(coracle_launch *launch, cr_error *err)
{
    free_all_arguments(launch);
    return cr_launch_finish(launch, err);
}

cr_status cr_launch_run(coracle_launch *launch)
{
    const cr_program *program = launch->program;
    const cr_target *target = program->target;
    void *context = launch->own_device ? launch->own_device->context : target->device.context;
    cr_error unheard, *err = launch->context->err ? launch->context->err : &unheard; /* a back end need not test it */
    cr_status status = cr_launch_finish(launch, err);
    if (status == CORACLE_OK)
        status =
            target->backend.run(context, program->compiled, launch, launch->arguments, coracle_deterministic(), err);
    for (size_t i = 0; status == CORACLE_OK && i < program->shown.argument_count; i++)
        if (program->arguments[i].role == CR_OUTPUT)
            status = coracle_buffer_copy_to_host(&launch->bindings[i].buffer, err);
    free_all_arguments(launch);
    if (status != CORACLE_OK && status != CORACLE_CANCELLED)
        cr_error_prefix(err, "program %s", program->shown.name);
    return status;
}
