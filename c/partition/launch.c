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
    cr_names_put(&launch->by_variable, arena, binding->variable = variable, binding);
    return CORACLE_OK;
}

cr_status cr_launch_map(coracle_launch *launch, cr_arena *arena, const cr_program *program, const cr_name_pair *pairs,
                        int count, cr_error *err)
{
    const int64_t arguments = (int64_t)program->shown.argument_count;
    *launch = (coracle_launch){program, .bindings = CR_NEW(arena, cr_binding, arguments),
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

bool cr_launch_uses(const coracle_launch *launch, const char *variable)
{
    return cr_names_get(&launch->by_variable, variable) != NULL;
}

/* ---- Memory ---- */

typedef struct {
    coracle_buffer memory;
    bool lent;
} pooled_block;

int64_t cr_block_pool_release(cr_block_pool *pool, cr_budget *budget)
{
    int64_t freed = 0;
    for (pooled_block *block = pool->list.data; pool->count > 0; block++, pool->count--) {
        freed += (int64_t)block->memory.capacity;
        coracle_buffer_destroy(&block->memory);
    }
    cr_storage_release(&pool->list, NULL);
    budget->used -= freed;
    return freed;
}

/* The smallest idle block that is large enough; or else the largest idle one, grown; or else a new one. */
static cr_status borrow_block(cr_binding *binding, int64_t size, cr_error *err)
{
    cr_block_pool *pool = binding->launch->pool;
    cr_budget *budget = &binding->launch->context->budget;
    CR_TRY(cr_storage_extend(&pool->list, (pool->count + 1) * (int64_t)sizeof(pooled_block), err));
    pooled_block *blocks = pool->list.data, *best = NULL;
    for (pooled_block *block = blocks; block < blocks + pool->count; block++) {
        const int64_t own = (int64_t)block->memory.capacity, other = best ? (int64_t)best->memory.capacity : -1;
        if (!block->lent && (other < size ? own > other : own >= size && own < other))
            best = block;
    }
    if (!best)
        *(best = &blocks[pool->count++]) =
            (pooled_block){.memory = {binding->buffer.device, .type = coracle_type_of(CORACLE_UINT8)}};
    const int64_t held = (int64_t)best->memory.capacity;
    if (budget->limit > 0 && budget->used + size - held > budget->limit)
        return CR_FAIL(err, CORACLE_OUT_OF_MEMORY,
                       "the run needs more working memory than the limit of %" PRId64 " bytes", budget->limit);
    CR_TRY(coracle_buffer_resize(&best->memory, 1, &size, err));
    const cr_status status = coracle_buffer_allocate(&best->memory, err);
    budget->used += (int64_t)best->memory.capacity - held;
    CR_TRY(status);
    best->lent = true;
    binding->block = (int)(best - blocks) + 1;
    binding->buffer.host = best->memory.host;
    binding->buffer.handle = best->memory.handle;
    return CORACLE_OK;
}

static coracle_status allocate_argument(void *owner, coracle_buffer *buffer, coracle_error *error)
{
    cr_binding *binding = owner;
    const cr_role role = argument_of(binding)->role;
    buffer->capacity = coracle_buffer_size(buffer);
    if (buffer->device || role == CR_INTERNAL)
        CR_TRY(borrow_block(binding, (int64_t)buffer->capacity, error));
    if (role != CR_INTERNAL)
        buffer->host = binding->tensor->data;
    buffer->on_host = role == CR_INPUT;
    return CORACLE_OK;
}

static void free_argument(void *owner, coracle_buffer *buffer)
{
    (void)buffer;
    cr_binding *binding = owner;
    if (binding->block)
        ((pooled_block *)binding->launch->pool->list.data)[binding->block - 1].lent = false;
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
    if (!binding)
        return role == CR_INPUT || role == CR_SHAPE_ONLY ? CORACLE_OK
                                                         : MISBOUND(err, "the program does not use \"%s\"", variable);
    if (role == CR_SHAPE_ONLY)
        return MISBOUND(err, "\"%s\" was to give only its shape, and the program reads it", variable);
    if (!tensor)
        return MISBOUND(err, "there is no tensor for \"%s\"", variable);
    if (binding->tensor)
        return CORACLE_OK;
    binding->tensor = tensor;
    binding->buffer = (coracle_buffer){cr_target_device(launch->program->target), .allocate = allocate_argument,
                                       .free = free_argument, .owner = binding};
    const coracle_buffer *buffer = role == CR_CONSTANT ? &argument_of(binding)->constant : &binding->buffer;
    launch->arguments[binding - launch->bindings] = coracle_value_make(CORACLE_TAG_BUFFER, &buffer);
    return tensor->data ? check_binding(binding, err) : CORACLE_OK;
}

cr_status cr_launch_buffer(coracle_launch *launch, const char *variable, coracle_buffer **buffer, cr_error *err)
{
    const cr_binding *binding = cr_names_get(&launch->by_variable, variable);
    if (!binding || !binding->tensor)
        return MISBOUND(err, binding ? "\"%s\" has not been bound" : "the program does not use \"%s\"", variable);
    return coracle_value_get(launch->arguments[binding - launch->bindings], CORACLE_TAG_BUFFER, buffer, err);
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

static int32_t operand_at(const coracle_operation *operation, size_t index)
{
    return index < operation->input_count ? operation->inputs[index]
                                          : operation->outputs[index - operation->input_count];
}

coracle_status coracle_launch_prepare(coracle_launch *launch, size_t first, size_t end, coracle_error *error)
{
    if (!launch || first >= end || end > launch->program->shown.operation_count)
        return MISBOUND(error, "the program has no operations from %zu to before %zu", first, end);
    if (cr_is_cancelled(launch->context))
        return CR_FAIL(error, CORACLE_CANCELLED, "the run was cancelled");
    for (size_t index = CR_MIN(launch->released, first); index < end; index++) {
        const coracle_operation *operation = &launch->program->shown.operations[index];
        for (size_t i = 0; i < operation->input_count + operation->output_count; i++) {
            if (operand_at(operation, i) < 0)
                continue;
            cr_binding *binding = &launch->bindings[operand_at(operation, i)];
            const cr_argument *a = argument_of(binding);
            const bool passing = a->role == CR_INTERNAL && (size_t)a->first_use >= first && (size_t)a->last_use < end &&
                                 a->last_use > a->first_use;
            if (index < first && a->role != CR_OUTPUT && (size_t)a->last_use < first) {
                coracle_buffer_free(&binding->buffer);
            } else if (index >= first && a->role != CR_CONSTANT && !passing) {
                CR_TRY(coracle_buffer_allocate(&binding->buffer, error));
                CR_TRY(coracle_buffer_copy_to_device(&binding->buffer, error));
            }
        }
    }
    launch->released = first;
    return CORACLE_OK;
}

cr_status cr_launch_run(coracle_launch *launch)
{
    const cr_program *program = launch->program;
    const cr_target *target = program->target;
    cr_error unheard, *err = launch->context->err ? launch->context->err : &unheard; /* a back end need not test it */
    cr_status status = cr_launch_finish(launch, err);
    if (status == CORACLE_OK)
        status = target->backend.run(target->device.context, program->compiled, launch, launch->arguments,
                                     coracle_deterministic(), err);
    for (size_t i = 0; i < program->shown.argument_count; i++) {
        if (status == CORACLE_OK && program->arguments[i].role == CR_OUTPUT)
            status = coracle_buffer_copy_to_host(&launch->bindings[i].buffer, err);
        coracle_buffer_free(&launch->bindings[i].buffer);
    }
    if (status != CORACLE_OK && status != CORACLE_CANCELLED)
        cr_error_prefix(err, "program %s", program->shown.name);
    return status;
}
