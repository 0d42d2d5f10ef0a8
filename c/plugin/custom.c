/* Calls a user's kernel. It may give its outputs any size, so the operator has no shape rule, and no pass looks at it.
 */
#include "plugin/custom.h"

#include "base/cpu.h"

#include <stdlib.h>

void cr_kernel_failed(PD_KernelContext *context, const cr_error *failure)
{
    if (context && context->failure.status == CORACLE_OK)
        context->failure = *failure;
}

static _Thread_local PD_KernelContext *running_kernel;

/* The calls of cr_fail_running_kernel on threads that were running none. */
static struct {
    atomic_uint count;
    const char *_Atomic latest;
} stray_calls;

static void fail_for_calling(PD_KernelContext *context, const char *caller, const char *called)
{
    cr_error failure;
    cr_error_set(&failure, CORACLE_UNSUPPORTED, "%s called %s", caller, called);
    cr_kernel_failed(context, &failure);
}

void cr_fail_running_kernel(const char *called)
{
    if (running_kernel) {
        fail_for_calling(running_kernel, "the kernel", called);
    } else {
        atomic_store(&stray_calls.latest, called);
        atomic_fetch_add(&stray_calls.count, 1);
    }
}

PD_Tensor *cr_kernel_tensor(PD_KernelContext *context, cr_argument_group group, size_t index, int item)
{
    const cr_call *call = context->call;
    const cr_argument_source source = context->binding->sources[group][index];
    const bool in_node = item < source.count;
    if (group == CR_OUTPUTS) {
        PD_Tensor *outputs = context->tensors + call->in_count, *spares = outputs + call->out_count;
        return in_node ? &outputs[source.first + item] : &spares[index];
    }
    return in_node && call->in[source.first + item] ? &context->tensors[source.first + item] : NULL;
}

static cr_dtype element_type_of_kind(int kind)
{
    if (kind == PD_ARG_TYPE_LIST_INT32)
        return CORACLE_INT32;
    if (kind == PD_ARG_TYPE_LIST_FLOAT32)
        return CORACLE_FLOAT32;
    if (kind == PD_ARG_TYPE_LIST_FLOAT64)
        return CORACLE_FLOAT64;
    return kind == PD_ARG_TYPE_LIST_BOOL ? CORACLE_BOOL : CORACLE_INT64;
}

static cr_status prepare_attribute(PD_KernelContext *context, int index)
{
    const cr_argument_source source = context->binding->sources[CR_ATTRIBUTES][index];
    const cr_attribute *a = source.attribute;
    cr_tensor numbers = {0};
    if (source.count > 0)
        numbers = *context->call->in[source.first];
    else if (a)
        numbers = (cr_tensor){a->is_real ? CORACLE_FLOAT64 : CORACLE_INT64, .count = a->texts ? 0 : a->count,
                              .data = a->is_real ? (void *)a->reals : a->ints};
    PD_IntArray *prepared = &context->attributes[index];
    *prepared = (PD_IntArray){.count = numbers.count, .attribute = a};
    prepared->scalars = calloc((size_t)numbers.count + 1, sizeof(PD_Scalar) + sizeof(int64_t)); /* and the elements */
    if (!prepared->scalars)
        return CR_FAIL(context->call->context->err, CORACLE_OUT_OF_MEMORY,
                       "the system refused memory for an attribute");
    prepared->elements = prepared->scalars + numbers.count + 1;
    const int kind = context->binding->kernel->kinds[CR_ATTRIBUTES][index];
    const cr_tensor elements = {.dtype = element_type_of_kind(kind), .data = prepared->elements};
    for (int64_t i = 0; i < numbers.count; i++) {
        prepared->scalars[i] = (PD_Scalar){a && a->is_bool ? BOOL : cr_pd_dtype(numbers.dtype), cr_get_int(&numbers, i),
                                           cr_get_real(&numbers, i)};
        cr_convert_element(&elements, i, &numbers, i);
    }
    return CORACLE_OK;
}

/* A custom operator's output is as the model declares it, with what that leaves open taken from the first input. */
static void guess_output(const cr_call *call, const cr_value *output, PD_Tensor *tensor)
{
    const cr_tensor *x = call->in_count > 0 ? call->in[0] : NULL;
    cr_shape shape = output->shape;
    if (x && (shape.rank < 0 || cr_shape_equal(&shape, &call->node->inputs[0]->shape)))
        shape = x->shape;
    for (int axis = 0; x && axis < shape.rank && shape.rank == x->shape.rank; axis++)
        shape.dims[axis] = shape.dims[axis] < 0 ? x->shape.dims[axis] : shape.dims[axis];
    const bool type_is_open = output->dtype == CORACLE_UNKNOWN_DTYPE;
    tensor->dtype = cr_pd_dtype(type_is_open && x ? x->dtype : output->dtype);
    cr_pd_tensor_reshape(tensor, shape.rank < 0 ? &CR_SHAPE(-1) : &shape);
}

static bool has_shape_rule(const cr_kernel_binding *binding)
{
    return binding->replaced && binding->replaced->op->infer;
}

static cr_status describe_as(const cr_call *call, const cr_tensor *known, PD_Tensor *tensor)
{
    CR_REQUIRE(call, known->dtype < CR_COMPLEX, "a kernel cannot take a %s", cr_dtype_name(known->dtype));
    tensor->dtype = cr_pd_dtype(known->dtype);
    cr_pd_tensor_reshape(tensor, &known->shape);
    return cr_owned_set_lod(&tensor->sequences, known->lod, NULL, call->context->err);
}

static cr_status prepare_arguments(PD_KernelContext *context, int tensor_count)
{
    cr_call *call = context->call;
    const cr_kernel_binding *binding = context->binding;
    if (has_shape_rule(binding)) {
        cr_call builtin = *call;
        builtin.node = binding->replaced;
        CR_TRY(cr_call_infer(&builtin));
    }
    for (int i = 0; i < tensor_count; i++)
        context->tensors[i] = (PD_Tensor){.dtype = FLOAT32, .layout = NCHW, .shape = CR_SHAPE(0), .context = context};

    PD_Tensor *inputs = context->tensors, *outputs = inputs + call->in_count, *spares = outputs + call->out_count;
    for (int i = 0; i < call->in_count; i++) {
        const cr_tensor *in = call->in[i];
        if (!in)
            continue;
        CR_TRY(describe_as(call, in, &inputs[i]));
        CR_TRY(cr_pd_tensor_lend(&inputs[i], in->data, cr_tensor_bytes(in), true, call->context->err));
    }
    for (int i = 0; i < call->out_count; i++) {
        outputs[i].output = (cr_owned *)call->out[i];
        if (has_shape_rule(binding))
            CR_TRY(describe_as(call, call->out[i], &outputs[i]));
        else
            guess_output(call, call->node->outputs[i], &outputs[i]);
    }
    /* These are statistics for training, which a kernel may write without sizing them. */
    for (int i = 0; i < binding->kernel->counts[CR_OUTPUTS]; i++)
        spares[i].least_size = call->out_count > 0 ? 8 * call->out[0]->count : 0;
    for (int i = 0; i < binding->kernel->counts[CR_ATTRIBUTES]; i++)
        CR_TRY(prepare_attribute(context, i));
    return CORACLE_OK;
}

/* The declared shape binds only while the inputs keep to theirs. */
static cr_status check_output(const PD_KernelContext *context, int index, PD_Tensor *tensor)
{
    const cr_call *call = context->call;
    const bool inferred = has_shape_rule(context->binding);
    const cr_value *declared = call->node->outputs[index];
    const cr_dtype dtype = cr_dtype_from_pd(tensor->dtype),
                   wanted = inferred ? call->out[index]->dtype : declared->dtype;
    const cr_shape *shape = inferred ? &call->out[index]->shape : &declared->shape;
    bool binds = true;
    for (int i = 0; !inferred && i < call->in_count; i++)
        binds &= !call->in[i] || cr_shape_fits(&call->in[i]->shape, &call->node->inputs[i]->shape);
    CR_TRY(cr_pd_tensor_settle(tensor, call->context->err));
    CR_REQUIRE(call, dtype && (dtype == wanted || !wanted), "the kernel made it %s, and it must be %s",
               cr_dtype_name(dtype), wanted ? cr_dtype_name(wanted) : "of a type that models use");
    CR_REQUIRE(call, !binds || cr_shape_fits(&tensor->shape, shape), "the kernel gave it shape %s, and it must have %s",
               CR_SHOW(&tensor->shape), CR_SHOW(shape));
    return CORACLE_OK;
}

static void run_users_code(PD_KernelContext *context)
{
    const cr_kernel_binding *binding = context->binding;
    const unsigned earlier_strays = atomic_load(&stray_calls.count);
    PD_KernelContext *outer = running_kernel; /* a kernel may itself run a model */
    running_kernel = context;
    if (binding->shape_function)
        binding->shape_function->infer((PD_InferMetaContext *)context);
    if (context->failure.status == CORACLE_OK)
        binding->kernel->kernel(context);
    running_kernel = outer;
    cr_float_mode_enter(); /* in case the kernel changed it */
    if (atomic_load(&stray_calls.count) != earlier_strays)
        fail_for_calling(context, "while the kernel ran, another thread", atomic_load(&stray_calls.latest));
}

static cr_status call_kernel(PD_KernelContext *context)
{
    cr_call *call = context->call;
    run_users_code(context);
    if (context->failure.status != CORACLE_OK)
        return CR_FAIL(call->context->err, context->failure.status, "%s", context->failure.message);

    PD_Tensor *outputs = context->tensors + call->in_count;
    for (int i = 0; i < call->out_count; i++) { /* all before any is stored, since they may share memory */
        const cr_status status = check_output(context, i, &outputs[i]);
        if (status != CORACLE_OK) {
            cr_error_prefix(call->context->err, "output %d", i);
            return status;
        }
    }
    for (int i = 0; i < call->out_count; i++) {
        const cr_holder *holder = outputs[i].holder;
        CR_TRY(cr_allocate_output(call, i, cr_dtype_from_pd(outputs[i].dtype), &outputs[i].shape));
        if (call->out[i]->count > 0 && holder != outputs[i].lent)
            memcpy(call->out[i]->data, holder->data, (size_t)cr_tensor_bytes(call->out[i]));
        CR_TRY(cr_set_output_lod(call, i, outputs[i].sequences.tensor.lod));
    }
    return CORACLE_OK;
}

static cr_status custom_reference(cr_call *call)
{
    const cr_kernel_binding *binding = call->node->fused;
    const int tensor_count = call->in_count + call->out_count + binding->kernel->counts[CR_OUTPUTS];
    PD_KernelContext context = {call, binding, .tensors = calloc((size_t)tensor_count, sizeof(PD_Tensor))};
    if (!context.tensors)
        return CR_FAIL(call->context->err, CORACLE_OUT_OF_MEMORY, "the system refused memory for a kernel's arguments");
    cr_status status = prepare_arguments(&context, tensor_count);
    if (status == CORACLE_OK)
        status = call_kernel(&context);
    for (int i = 0; i < tensor_count; i++)
        cr_pd_tensor_clear(&context.tensors[i]);
    for (int i = 0; i < binding->kernel->counts[CR_ATTRIBUTES]; i++)
        free(context.attributes[i].scalars);
    free(context.tensors);
    return status;
}

const cr_op cr_op_custom = {
    .name = "custom",
    .inputs = {{"inputs", .type = CR_TENSOR_OR_ARRAY, .optional = true, .list = true}},
    .outputs = CR_ANY_OUTPUTS,
    .internal = true,
    .reference = custom_reference,
};
