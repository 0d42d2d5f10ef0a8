#include "exec/model.h"

#include "backends/backends.h"
#include "backends/cpu/cpu.h"
#include "base/cpu.h"
#include "base/options.h"
#include "fused/top_class.h"
#include "partition/partition.h"
#include "passes/passes.h"

#include <stdlib.h>

/* Everything that a load holds, so that it can be released after a jump. */
typedef struct {
    jmp_buf exhausted;
    cr_loader loader;
    cr_context context;
    bool has_team;
} opening;

static cr_status optimize_and_compile(coracle_model *model, cr_context *context, int passes)
{
    const cr_target *target = model->target.backend.name ? &model->target : NULL;
    if (target && target->built_in) { /* these arrange work for a CPU's caches */
        passes &= ~(CR_PASS_JOIN | CR_PASS_DEFER);
    } else if (target) {
        CR_TRY(cr_optimize(&model->graph, passes & CR_PASS_SIMPLIFY, &model->instruction_set, context));
        cr_reserve_for(target, &model->graph);
    }
    CR_TRY(cr_optimize(&model->graph, passes, &model->instruction_set, context));
    model->compilation.graph = &model->graph;
    cr_partition(&model->compilation, target, passes & CR_PASS_ELEMENTWISE ? &cr_elementwise_target : NULL);
    for (cr_program *program = model->compilation.programs; program; program = program->next)
        CR_TRY(cr_program_compile(program, context->err));
    return CORACLE_OK;
}

/* A thread has to be started, so it is worth having only for some megabytes. */
static cr_status settle_weights(coracle_model *model, opening *o)
{
    enum { BYTES_PER_THREAD = 1 << 20 };
    o->context.team = cr_team_borrow((int)cr_clamp(o->loader.weights.size / BYTES_PER_THREAD, 1, model->threads));
    o->has_team = true;
    return cr_settle_weights(&model->graph, &model->instruction_set, &o->context);
}

static cr_status build_model(coracle_model *model, opening *o, const cr_model_location *location, int passes)
{
    CR_TRY(cr_load(&o->loader, location, !model->runnable));
    model->description = o->loader.description;
    for (int i = 0; i < model->description.input_count; i++) {
        coracle_tensor *input = &model->description.inputs[i];
        cr_names_put(&model->inputs_by_name, &model->graph.arena, input->name, input);
    }
    for (int i = 0; i < model->description.output_count; i++) {
        coracle_tensor *output = &model->description.outputs[i];
        cr_names_put(&model->outputs_by_name, &model->graph.arena, output->name, output);
    }
    if (!model->runnable)
        return CORACLE_OK;
    CR_TRY(optimize_and_compile(model, &o->context, passes));
    CR_TRY(settle_weights(model, o));
    cr_schedule_build(&model->schedule, &model->graph, !model->reference_only);
    return CORACLE_OK;
}

static cr_status build_or_run_out(coracle_model *model, opening *o, const cr_model_location *location, int passes)
{
    if (setjmp(o->exhausted))
        return CR_FAIL(o->context.err, CORACLE_OUT_OF_MEMORY, "the system refused memory while the model was loading");
    return build_model(model, o, location, passes);
}

static cr_status wants_reduced_precision(coracle_precision precision, bool *reduced, cr_error *err)
{
    if ((size_t)precision > CORACLE_PRECISION_REDUCED)
        return CR_FAIL(err, CORACLE_INVALID_ARGUMENT, "there is no precision %d", (int)precision);
    const char *name = precision == CORACLE_PRECISION_UNSET ? getenv("CORACLE_PRECISION") : NULL;
    *reduced = name ? cr_equal(name, "reduced") : precision == CORACLE_PRECISION_REDUCED;
    if (name && *name && !*reduced && !cr_equal(name, "float32"))
        return CR_FAIL(err, CORACLE_INVALID_ARGUMENT, "CORACLE_PRECISION is \"%s\"; choose from float32, reduced",
                       name);
    return CORACLE_OK;
}

/* Takes away the integer GEMMs where they are not to be used, and says what is left. */
static const char *settle_precision(cr_instruction_set *set, cr_target *target, bool reduced, int passes)
{
    const char *in_float32 = NULL;
    target->reduced = reduced && target->built_in && passes & CR_PASS_LOWER;
    if (target->reduced) { /* what stays on the CPU is little, and in float32 */
        set->int16 = set->int8 = NULL;
        return "reduced";
    }
    if (!reduced)
        in_float32 = "float32";
    else if (!(passes & CR_PASS_LOWER))
        in_float32 = "float32: reduced precision needs optimization";
    else if (target->backend.name)
        in_float32 = "float32: this back end has no reduced precision";
    else if (!set->int8)
        in_float32 = "float32: this instruction set has no kernels for reduced precision";
    if (in_float32) {
        set->int16 = set->int8 = NULL;
        return in_float32;
    }
    return set->int16 ? "reduced" : "float32, but for quantised layers: this instruction set has no 16-bit kernels";
}

cr_status cr_model_open(const cr_model_location *location, const coracle_options *options, int passes,
                        coracle_model **opened, cr_error *err)
{
    const cr_instruction_set *set;
    bool reduced;
    cr_error unheard;
    err = err ? err : &unheard; /* a back end need not test it */
    *opened = NULL;
    CR_TRY(wants_reduced_precision(options->precision, &reduced, err));
    CR_TRY(cr_instruction_set_choose(options->instruction_set, reduced, &set, err));
    coracle_model *model = malloc(sizeof *model);
    if (!model)
        return CR_FAIL(err, CORACLE_OUT_OF_MEMORY, "the system refused memory for a model");
    opening o = {
        .loader = {&model->graph, err, .temporary = {.exhausted = &o.exhausted, .budget = &model->graph.budget}},
        .context = {set->kernels, .err = err}};
    *model = (coracle_model){.references = 1,
                             .graph = {.arena = o.loader.temporary, .budget.limit = CR_LOAD_ALLOWANCE},
                             .kernels = set->kernels,
                             .instruction_set = *set,
                             .reference_only = passes == 0,
                             .runnable = !options->describe_only,
                             .memory_limit = (int64_t)CR_MIN(options->memory_limit, (uint64_t)CR_TOO_LARGE)};
    if (model->memory_limit == 0) /* past what there is, the system would grant the memory and then end the process */
        model->memory_limit = cr_usable_memory() / 4 * 3;
    model->threads = options->threads > 0 ? options->threads : cr_usable_cores();
    model->threads = CR_MIN(model->threads, CR_MAX_THREADS);
    cr_pool_retain();
    cr_status status = cr_target_open(model->runnable ? options->backend : NULL, &model->target, err);
    model->precision = settle_precision(&model->instruction_set, &model->target, reduced, passes);
    uint64_t mode = cr_float_mode_enter();
    if (status == CORACLE_OK)
        status = build_or_run_out(model, &o, location, passes);
    cr_float_mode_restore(mode);
    if (o.has_team)
        cr_team_return(o.context.team);
    if (status == CORACLE_OUT_OF_MEMORY && model->graph.budget.refusals > 0)
        status = CR_FAIL(err, CORACLE_UNSUPPORTED,
                         "%s: loading it would pass the limit of %d MiB and %d times the size of its files",
                         o.loader.program.name, CR_LOAD_ALLOWANCE >> 20, CR_LOAD_GROWTH);
    model->graph.arena.exhausted = NULL;
    cr_storage_release(&o.context.scratch, NULL);
    cr_loader_close(&o.loader);
    if (status == CORACLE_OK)
        *opened = model;
    else
        cr_model_release(model);
    return status;
}

/* Each GPU is tried in turn. A failure that is the model's own comes again on the CPU, which reports it. */
static cr_status open_on_best_device(const cr_model_location *location, coracle_options options, int passes,
                                     coracle_model **model, cr_error *err)
{
    coracle_device_info device;
    for (int index = 0; !options.describe_only && cr_opencl_describe(index, &device); index++) {
        options.backend = device.backend;
        if (device.is_gpu && cr_model_open(location, &options, passes, model, NULL) == CORACLE_OK)
            return CORACLE_OK;
    }
    options.backend = "cpu";
    return cr_model_open(location, &options, passes, model, err);
}

cr_status cr_model_open_checked(const cr_model_location *location, const coracle_options *given, int more_passes,
                                coracle_model **model, cr_error *err)
{
    static const int passes[] = {[CORACLE_OPTIMIZE_FULL] = CR_PASSES_ALL,
                                 [CORACLE_OPTIMIZE_UNFUSED] = CR_PASSES_UNFUSED,
                                 [CORACLE_OPTIMIZE_NONE] = 0};
    coracle_options options = {0};
    if (given)
        CR_TRY(CR_READ_OPTIONS(coracle_options, &options, given, err));
    if (options.reserved != 0)
        return CR_FAIL(err, CORACLE_INVALID_ARGUMENT, "the reserved field of coracle_options is not zero");
    if (options.threads < 0)
        return CR_FAIL(err, CORACLE_INVALID_ARGUMENT, "the number of threads is negative");
    if ((size_t)options.optimization >= CR_COUNT(passes))
        return CR_FAIL(err, CORACLE_INVALID_ARGUMENT, "there is no optimization level %d", (int)options.optimization);
    if (location->files ? location->file_count == 0 : !location->path || !*location->path)
        return CR_FAIL(err, CORACLE_INVALID_ARGUMENT, "no model was given");
    for (size_t i = 0; location->files && i < location->file_count; i++)
        if (!location->files[i].data && location->files[i].size > 0)
            return CR_FAIL(err, CORACLE_INVALID_ARGUMENT, "the data of file %zu is NULL", i);
    const int all_passes = passes[options.optimization] ? passes[options.optimization] | more_passes : 0;
    if (cr_backend_is_automatic(options.backend))
        return open_on_best_device(location, options, all_passes, model, err);
    return cr_model_open(location, &options, all_passes, model, err);
}

void cr_model_retain(coracle_model *model)
{
    atomic_fetch_add(&model->references, 1);
}

void cr_model_release(coracle_model *model)
{
    if (atomic_fetch_sub(&model->references, 1) > 1)
        return;
    for (cr_program *program = model->compilation.programs; program; program = program->next)
        cr_program_discard(program);
    coracle_device_release(&model->target.device);
    cr_graph_free(&model->graph);
    free(model);
    cr_pool_release();
}

bool cr_model_gives_top_class(const coracle_model *model)
{
    return cr_is(model->graph.main.results[0]->producer, &cr_op_top_class);
}

cr_status cr_find_input(const coracle_model *model, const char *name, int *index, cr_error *err)
{
    const coracle_tensor *input = cr_names_get(&model->inputs_by_name, name);
    if (input) {
        *index = (int)(input - model->description.inputs);
        return CORACLE_OK;
    }
    char names[400] = "";
    for (int i = 0; i < model->description.input_count; i++)
        cr_append(names, sizeof names, "%s\"%s\"", i ? ", " : "", model->description.inputs[i].name);
    return CR_FAIL(err, CORACLE_BAD_INPUT, "the model has no input \"%s\"; it has %s", name, *names ? names : "none");
}
