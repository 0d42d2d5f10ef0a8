/* Registering kernels, shape functions and orders, and opening the libraries that do so. */
#include "api/plugin/plugin.h"
#include "base/system.h"

struct PD_KernelKey {
    PD_DataType dtype;
    PD_DataLayout layout;
};

struct PD_TensorArgDef {
    PD_KernelKey key;
};

struct PD_KernelArgsDef {
    const int *counts;
    PD_TensorArgDef tensors[CR_ARGUMENT_GROUPS][CR_MAX_KERNEL_ARGUMENTS];
};

struct PD_Kernel {
    PD_KernelArgsDef definitions;
};

#define KIND(name) (1u << PD_ARG_TYPE_##name)

static void copy_kinds(cr_registration *entry, cr_argument_group group, size_t count,
                       const PD_KernelArgumentType *kinds)
{
    const unsigned outputs = KIND(TENSOR) | KIND(LIST_TENSOR),
                   inputs = outputs | KIND(OPTIONAL_TENSOR) | KIND(OPTIONAL_MULTI_TENSOR);
    const unsigned halves = KIND(BFLOAT16) | KIND(FLOAT16) | KIND(LIST_BFLOAT16) | KIND(LIST_FLOAT16);
    const unsigned allowed[] = {inputs, ~(inputs | halves | KIND(CONTEXT)), outputs};
    if (count > CR_MAX_KERNEL_ARGUMENTS || (count > 0 && !kinds))
        entry->flaw = "a list of arguments that is NULL or longer than 64";
    for (size_t i = 0; !entry->flaw && kinds && i < count; i++) {
        if (group == CR_INPUTS && kinds[i] == PD_ARG_TYPE_CONTEXT)
            continue;
        if ((unsigned)kinds[i] > PD_ARG_TYPE_OPTIONAL_MULTI_TENSOR || !(allowed[group] >> kinds[i] & 1))
            entry->flaw = group == CR_ATTRIBUTES ? "a kind that no attribute has"
                                                 : "an input or output of a kind that none can have";
        else
            entry->kinds[group][entry->counts[group]++] = (uint8_t)kinds[i];
    }
}

static bool is_for_accelerator(const char *backend)
{
    static const char *const accelerators[] = {"GPU", "GPUDNN", "XPU", "KPS", "IPU", "ONEDNN", "OneDNN"};
    for (size_t i = 0; backend && i < CR_COUNT(accelerators); i++)
        if (cr_equal(backend, accelerators[i]))
            return true;
    return false;
}

void PD_RegisterPhiKernel(const char *name, const char *backend, PD_DataType dtype, PD_DataLayout layout,
                          size_t input_count, PD_KernelArgumentType *inputs, size_t attribute_count,
                          PD_KernelArgumentType *attributes, size_t output_count, PD_KernelArgumentType *outputs,
                          void (*define)(const PD_KernelKey *, PD_Kernel *), void (*kernel)(PD_KernelContext *),
                          void *variadic)
{
    (void)variadic;
    if (!name || is_for_accelerator(backend))
        return;
    cr_registration entry = {CR_KERNEL, name, dtype, .kernel = kernel};
    copy_kinds(&entry, CR_INPUTS, input_count, inputs);
    copy_kinds(&entry, CR_ATTRIBUTES, attribute_count, attributes);
    copy_kinds(&entry, CR_OUTPUTS, output_count, outputs);
    const bool other_layout = layout == NHWC || layout == NDHWC || layout >= STRIDED;
    if (other_layout && cr_find_registration(CR_KERNEL, name, dtype))
        return; /* in Paddle it would stand beside that kernel, and not replace it */
    if (!kernel || output_count == 0)
        entry.flaw = "no function or no outputs";
    else if (other_layout)
        entry.flaw = "a layout other than NCHW or any";
    if (define && !entry.flaw)
        define(&(PD_KernelKey){dtype, layout}, &(PD_Kernel){{.counts = entry.counts}});
    cr_register(&entry, NULL);
}

/* The kinds are those of the operator's kernel, which has them too. */
void PD_RegisterOperator(const char *name, size_t input_count, PD_KernelArgumentType *inputs, size_t attribute_count,
                         PD_KernelArgumentType *attributes, size_t output_count, PD_KernelArgumentType *outputs,
                         void (*infer_shape)(PD_InferMetaContext *))
{
    (void)input_count, (void)inputs, (void)attribute_count, (void)attributes, (void)output_count, (void)outputs;
    if (name && infer_shape && !cr_find_registration(CR_SHAPE_FUNCTION, name, UNDEFINED))
        cr_register(&(cr_registration){CR_SHAPE_FUNCTION, name, .infer = infer_shape}, NULL);
}

coracle_status coracle_kernel_set_order(const char *name, const char *inputs, const char *attributes,
                                        const char *outputs, coracle_error *error)
{
    if (!name || !*name)
        return CR_FAIL(error, CORACLE_INVALID_ARGUMENT, "the operator has no name");
    return cr_register(&(cr_registration){CR_ARGUMENT_ORDER, name, .names = {inputs, attributes, outputs}}, error);
}

PD_DataType PD_KernelKeyGetDataType(PD_KernelKey *key, PD_Status *status)
{
    return cr_pd_check(status, key) ? key->dtype : UNDEFINED;
}

PD_DataLayout PD_KernelKeyGetLayout(PD_KernelKey *key, PD_Status *status)
{
    return cr_pd_check(status, key) ? key->layout : ANY;
}

PD_KernelArgsDef *PD_KernelGetArgsDef(PD_Kernel *kernel, PD_Status *status)
{
    return cr_pd_check(status, kernel) ? &kernel->definitions : NULL;
}

static PD_List list_definitions(PD_KernelArgsDef *definitions, cr_argument_group group, PD_Status *status)
{
    const PD_List list = definitions ? cr_pd_list((size_t)definitions->counts[group], sizeof(void *)) : (PD_List){0};
    for (size_t i = 0; i < list.size; i++)
        ((PD_TensorArgDef **)list.data)[i] = &definitions->tensors[group][i];
    cr_pd_check(status, list.data);
    return list;
}

/* Paddle's wrapper edits input i when asked for output i, so the list must be readable that far. */
PD_List PD_KernelArgsDefGetInputArgDefs(PD_KernelArgsDef *definitions, PD_Status *status)
{
    const bool longer = definitions && definitions->counts[CR_OUTPUTS] > definitions->counts[CR_INPUTS];
    PD_List list = list_definitions(definitions, longer ? CR_OUTPUTS : CR_INPUTS, status);
    list.size = definitions && list.data ? (size_t)definitions->counts[CR_INPUTS] : 0;
    return list;
}

PD_List PD_KernelArgsDefGetOutputArgDefs(PD_KernelArgsDef *definitions, PD_Status *status)
{
    return list_definitions(definitions, CR_OUTPUTS, status);
}

void PD_TensorArgDefSetDataType(PD_TensorArgDef *definition, PD_DataType dtype, PD_Status *status)
{
    if (cr_pd_check(status, definition))
        definition->key.dtype = dtype;
}

void PD_TensorArgDefSetDataLayout(PD_TensorArgDef *definition, PD_DataLayout layout, PD_Status *status)
{
    if (cr_pd_check(status, definition))
        definition->key.layout = layout;
}

/* A library registers only when it is first opened, so its handle is noted under a name that no operator has. */
static cr_status load_plugin(const char *path, cr_error *err)
{
    const cr_registration *before = cr_latest_registration();
    void *library;
    CR_TRY(cr_library_open(path, true, &library, err));
    char note[32];
    snprintf(note, sizeof note, "library %p", library);
    bool registered = cr_find_registration(CR_ARGUMENT_ORDER, note, UNDEFINED);
    const cr_registration *useless = NULL;
    for (const cr_registration *entry = cr_latest_registration(); entry != before; entry = entry->earlier) {
        if (entry->flaw && !cr_op_find(entry->name))
            useless = entry;
        else
            registered |= entry->what == CR_KERNEL;
    }
    /* Beside other kernels, a flaw is reported only to a model that has the operator. */
    if (!registered && useless)
        return CR_FAIL(err, CORACLE_UNSUPPORTED, "its kernel \"%s\" was registered with %s", useless->name,
                       useless->flaw);
    if (!registered)
        return CR_FAIL(err, CORACLE_UNSUPPORTED, "it registers no kernel for the CPU with PD_RegisterPhiKernel");
    return coracle_kernel_set_order(note, NULL, NULL, NULL, err);
}

coracle_status coracle_plugin_load(const char *path, coracle_error *error)
{
    static pthread_mutex_t one_at_a_time = PTHREAD_MUTEX_INITIALIZER;
    char local[4096];
    if (!path || !*path ||
        snprintf(local, sizeof local, "%s%s", strchr(path, '/') ? "" : "./", path) >= (int)sizeof local)
        return CR_FAIL(error, CORACLE_INVALID_ARGUMENT, "the plug-in's path is empty or too long");
    pthread_mutex_lock(&one_at_a_time);
    const cr_status status = load_plugin(local, error);
    pthread_mutex_unlock(&one_at_a_time);
    if (status != CORACLE_OK)
        cr_error_prefix(error, "plug-in %s", path);
    return status;
}
