/* The getters of a kernel's arguments. A shape function's context is the same object under another type. */
#include "api/plugin/plugin.h"

struct PD_Place {
    int8_t device_id;
};

static void fail_with(PD_KernelContext *context, cr_status status, const char *message)
{
    cr_error failure;
    cr_error_set(&failure, status, "%s", message ? message : "the kernel failed");
    cr_kernel_failed(context, &failure);
}

void coracle_kernel_fail(PD_KernelContext *context, const char *message)
{
    fail_with(context, CORACLE_BAD_INPUT, message);
}

void coracle_infer_fail(PD_InferMetaContext *context, const char *message)
{
    fail_with((PD_KernelContext *)context, CORACLE_BAD_INPUT, message);
}

static bool was_registered_as(PD_KernelContext *context, cr_argument_group group, size_t index, int kind,
                              int other_kind)
{
    static const char *const titles[] = {"input", "attribute", "output"};
    if (!context)
        return false;
    const cr_registration *kernel = context->binding->kernel;
    const int found = index < (size_t)kernel->counts[group] ? kernel->kinds[group][index] : -1;
    if (found == kind || found == other_kind)
        return true;
    cr_error failure;
    cr_error_set(&failure, CORACLE_INVALID_ARGUMENT, "the kernel asked for %s %zu, and was registered with %s",
                 titles[group], index, found < 0 ? "fewer" : "another kind there");
    cr_kernel_failed(context, &failure);
    return false;
}

static PD_List list_for(PD_KernelContext *context, int64_t count, size_t item_size)
{
    const PD_List list = cr_pd_list((size_t)count, item_size);
    if (!list.data)
        fail_with(context, CORACLE_OUT_OF_MEMORY, "the system refused memory for a list");
    return list;
}

static void *one_tensor(PD_KernelContext *context, cr_argument_group group, size_t index)
{
    return was_registered_as(context, group, index, PD_ARG_TYPE_TENSOR, PD_ARG_TYPE_OPTIONAL_TENSOR)
               ? cr_kernel_tensor(context, group, index, 0)
               : NULL;
}

static PD_List tensor_list(PD_KernelContext *context, cr_argument_group group, size_t index)
{
    if (!was_registered_as(context, group, index, PD_ARG_TYPE_LIST_TENSOR, PD_ARG_TYPE_OPTIONAL_MULTI_TENSOR))
        return (PD_List){0};
    const int count = context->binding->sources[group][index].count;
    const PD_List list =
        list_for(context, count > 0 && cr_kernel_tensor(context, group, index, 0) ? count : 0, sizeof(void *));
    for (size_t i = 0; i < list.size; i++)
        ((PD_Tensor **)list.data)[i] = cr_kernel_tensor(context, group, index, (int)i);
    return list;
}

/* After a wrong call, an empty one. */
static PD_IntArray *attribute_at(PD_KernelContext *context, size_t index, int kind)
{
    static PD_Scalar zero;
    static PD_IntArray empty = {.scalars = &zero};
    return was_registered_as(context, CR_ATTRIBUTES, index, kind, kind) ? &context->attributes[index] : &empty;
}

static char *text_of_attribute(const PD_IntArray *a)
{
    return (char *)(a->attribute && a->attribute->text ? a->attribute->text : "");
}

static PD_DataType dtype_of_attribute(const PD_IntArray *a)
{
    return cr_pd_dtype(a->count > 0 ? cr_dtype_from_code(a->scalars->integer)
                                    : cr_dtype_from_name(text_of_attribute(a)));
}

static PD_DataLayout layout_of_attribute(const PD_IntArray *a)
{
    static const char *const names[] = {[NHWC] = "NHWC", [NCHW] = "NCHW", [NCDHW] = "NCDHW", [NDHWC] = "NDHWC"};
    for (int layout = NHWC; layout <= NDHWC; layout++)
        if (cr_equal(text_of_attribute(a), names[layout]))
            return (PD_DataLayout)layout;
    return ANY;
}

static PD_List copied_list(PD_KernelContext *context, size_t index, int kind)
{
    const PD_IntArray *a = attribute_at(context, index, kind);
    const bool texts = kind == PD_ARG_TYPE_LIST_STRING && a->attribute && a->attribute->texts;
    const PD_List list =
        list_for(context, texts ? a->attribute->count : a->count, kind == PD_ARG_TYPE_LIST_BOOL ? 1 : sizeof(void *));
    for (size_t i = 0; i < list.size; i++) {
        if (kind == PD_ARG_TYPE_LIST_BOOL)
            ((uint8_t *)list.data)[i] = a->scalars[i].real != 0;
        else
            ((const void **)list.data)[i] = texts ? (const void *)a->attribute->texts[i] : &a->scalars[i];
    }
    return list;
}

static PD_Place host_place;

#define ATTRIBUTE(kind) attribute_at(c, index, PD_ARG_TYPE_##kind)
#define GETTER(Context, Result, Name, expression)                                                                      \
    Result PD_##Context##Name##At(PD_##Context *context, size_t index)                                                 \
    {                                                                                                                  \
        PD_KernelContext *c = (PD_KernelContext *)context;                                                             \
        return expression;                                                                                             \
    }
#define GETTERS(Result, Name, expression)                                                                              \
    GETTER(KernelContext, Result, Name, expression) GETTER(InferMetaContext, Result, Name, expression)

GETTER(KernelContext, PD_Tensor *, Input, one_tensor(c, CR_INPUTS, index))
GETTER(KernelContext, PD_Tensor *, Output, one_tensor(c, CR_OUTPUTS, index))
GETTER(InferMetaContext, PD_MetaTensor *, Input, one_tensor(c, CR_INPUTS, index))
GETTER(InferMetaContext, PD_MetaTensor *, Output, one_tensor(c, CR_OUTPUTS, index))
GETTERS(PD_List, MultiInput, tensor_list(c, CR_INPUTS, index))
GETTERS(PD_List, MultiOutput, tensor_list(c, CR_OUTPUTS, index))
GETTERS(bool, BoolAttr, PD_ScalarGetBoolData(ATTRIBUTE(BOOL)->scalars))
GETTERS(int32_t, Int32Attr, PD_ScalarGetInt32Data(ATTRIBUTE(INT32)->scalars))
GETTERS(int64_t, Int64Attr, PD_ScalarGetInt64Data(ATTRIBUTE(INT64)->scalars))
GETTERS(float, FloatAttr, PD_ScalarGetFloat32Data(ATTRIBUTE(FLOAT32)->scalars))
GETTERS(double, DoubleAttr, PD_ScalarGetFloat64Data(ATTRIBUTE(FLOAT64)->scalars))
GETTERS(char *, StringAttr, text_of_attribute(ATTRIBUTE(STRING)))
GETTERS(PD_Scalar *, ScalarAttr, ATTRIBUTE(SCALAR)->scalars)
GETTERS(PD_IntArray *, IntArrayAttr, ATTRIBUTE(INT_ARRAY))
GETTERS(PD_Place *, PlaceAttr, (ATTRIBUTE(PLACE), &host_place))
GETTERS(PD_DataType, DataTypeAttr, dtype_of_attribute(ATTRIBUTE(DATA_TYPE)))
GETTERS(PD_DataLayout, DataLayoutAttr, layout_of_attribute(ATTRIBUTE(DATA_LAYOUT)))
GETTERS(PD_List, ListInt32Attr, PD_IntArrayGetDataPointer(ATTRIBUTE(LIST_INT32)))
GETTERS(PD_List, ListInt64Attr, PD_IntArrayGetDataPointer(ATTRIBUTE(LIST_INT64)))
GETTERS(PD_List, ListFloatAttr, PD_IntArrayGetDataPointer(ATTRIBUTE(LIST_FLOAT32)))
GETTERS(PD_List, ListDoubleAttr, PD_IntArrayGetDataPointer(ATTRIBUTE(LIST_FLOAT64)))
GETTERS(PD_List, ListBoolAttr, copied_list(c, index, PD_ARG_TYPE_LIST_BOOL))
GETTERS(PD_List, ListStringAttr, copied_list(c, index, PD_ARG_TYPE_LIST_STRING))
GETTERS(PD_List, ListScalarAttr, copied_list(c, index, PD_ARG_TYPE_LIST_SCALAR))

bool PD_PlaceIsHost(PD_Place *place)
{
    return place != NULL;
}

int8_t PD_PlaceGetDeviceId(PD_Place *place)
{
    return (place ? place : &host_place)->device_id;
}
