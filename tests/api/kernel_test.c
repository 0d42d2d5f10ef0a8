/* pd_kernel.h as a user links it. */
#include "coracle_buffer.h"
#include "pd_kernel.h"
#include "support/program.h"

#include <pthread.h>

#define KINDS(...)                                                                                                     \
    sizeof((PD_KernelArgumentType[]){__VA_ARGS__}) / sizeof(PD_KernelArgumentType), (PD_KernelArgumentType[])          \
    {                                                                                                                  \
        __VA_ARGS__                                                                                                    \
    }
#define ONE_TENSOR KINDS(PD_ARG_TYPE_TENSOR)

static coracle_error error;
static coracle_session *session;
static const float numbers[] = {1, -2, 3, -4, 5, -6};

/* Ends the program with a value, and runs it on `numbers` with two levels of LoD. NULL after a failure. */
static const coracle_tensor *run(program *p, int value)
{
    static const size_t outer[] = {0, 2}, inner[] = {0, 1, 2};
    program_fetch(p, value);
    program_end(p);
    coracle_model *model = coracle_model_open_memory(p->files, 2, NULL, &error);
    program_free(p);
    coracle_session_destroy(session);
    session = model ? coracle_session_create(model, &error) : NULL;
    coracle_model_close(model);
    const coracle_tensor x = {
        NULL, CORACLE_FLOAT32, 2, {2, 3}, numbers, sizeof numbers, (coracle_lod_level[]){{outer, 2}, {inner, 3}}, 2};
    return session && coracle_session_run(session, &x, 1, &error) == CORACLE_OK ? coracle_session_output(session, 0)
                                                                                : NULL;
}

static const coracle_tensor *run_one(const char *name, const char *dims, const char *attributes)
{
    program p;
    program_begin(&p);
    const int x = program_input(&p, "x", "f32", "-1,3");
    return run(&p, program_op(&p, name, OPERANDS(x), dims, attributes));
}

static void assert_floats(const coracle_tensor *got, const float *want, size_t count)
{
    REQUIRE(got, "%s", error.message);
    assert_int_equal(got->size, count * sizeof *want);
    assert_memory_equal(got->data, want, got->size);
}

static void assert_list(PD_List list, const void *want, size_t count, size_t item_size)
{
    assert_int_equal(list.size, count);
    assert_memory_equal(list.data, want, count * item_size);
}

#define EITHER(of_kernel, of_shapes, index) (inferring ? of_shapes(context, index) : of_kernel(context, index))

static void check_attributes(void *context, bool inferring)
{
    assert_true(EITHER(PD_KernelContextBoolAttrAt, PD_InferMetaContextBoolAttrAt, 0));
    assert_true(EITHER(PD_KernelContextInt32AttrAt, PD_InferMetaContextInt32AttrAt, 1) == -3);
    assert_true(EITHER(PD_KernelContextInt64AttrAt, PD_InferMetaContextInt64AttrAt, 2) == 9007199254740993);
    assert_true(EITHER(PD_KernelContextFloatAttrAt, PD_InferMetaContextFloatAttrAt, 3) == 2.5f);
    assert_true(EITHER(PD_KernelContextDoubleAttrAt, PD_InferMetaContextDoubleAttrAt, 4) == 2.5);
    assert_string_equal(EITHER(PD_KernelContextStringAttrAt, PD_InferMetaContextStringAttrAt, 5), "NHWC");
    assert_true(EITHER(PD_KernelContextDataLayoutAttrAt, PD_InferMetaContextDataLayoutAttrAt, 6) == NHWC);
    assert_true(EITHER(PD_KernelContextDataTypeAttrAt, PD_InferMetaContextDataTypeAttrAt, 7) == INT64);
    PD_Place *place = EITHER(PD_KernelContextPlaceAttrAt, PD_InferMetaContextPlaceAttrAt, 8);
    assert_true(PD_PlaceIsHost(place));
    assert_int_equal(PD_PlaceGetDeviceId(place), 0);
    PD_Scalar *s = EITHER(PD_KernelContextScalarAttrAt, PD_InferMetaContextScalarAttrAt, 9);
    assert_int_equal(PD_ScalarGetDataType(s), INT64);
    assert_true(PD_ScalarGetBoolData(s));
    assert_int_equal(PD_ScalarGetInt8Data(s), -3);
    assert_int_equal(PD_ScalarGetInt16Data(s), -3);
    assert_int_equal(PD_ScalarGetInt32Data(s), -3);
    assert_int_equal(PD_ScalarGetInt64Data(s), -3);
    assert_int_equal(PD_ScalarGetUInt8Data(s), 253);
    assert_int_equal(PD_ScalarGetUInt16Data(s), 65533);
    assert_int_equal(PD_ScalarGetUInt32Data(s), -3u);
    assert_int_equal(PD_ScalarGetUInt64Data(s), UINT64_MAX - 2);
    assert_true(PD_ScalarGetFloat32Data(s) == -3);
    PD_IntArray *array = EITHER(PD_KernelContextIntArrayAttrAt, PD_InferMetaContextIntArrayAttrAt, 10);
    assert_list(PD_IntArrayGetDataPointer(array), (int64_t[]){0, 7}, PD_IntArrayGetElementCount(array), 8);
    assert_list(EITHER(PD_KernelContextListInt32AttrAt, PD_InferMetaContextListInt32AttrAt, 11), (int32_t[]){0, 7}, 2,
                4);
    assert_list(EITHER(PD_KernelContextListInt64AttrAt, PD_InferMetaContextListInt64AttrAt, 12), (int64_t[]){0, 7}, 2,
                8);
    assert_list(EITHER(PD_KernelContextListFloatAttrAt, PD_InferMetaContextListFloatAttrAt, 13), (float[]){0, 7}, 2, 4);
    assert_list(EITHER(PD_KernelContextListDoubleAttrAt, PD_InferMetaContextListDoubleAttrAt, 14), (double[]){0, 7}, 2,
                8);
    PD_List list = EITHER(PD_KernelContextListBoolAttrAt, PD_InferMetaContextListBoolAttrAt, 15);
    assert_list(list, (uint8_t[]){0, 1}, 2, 1);
    PD_DeleteUInt8List(list);
    list = EITHER(PD_KernelContextListScalarAttrAt, PD_InferMetaContextListScalarAttrAt, 16);
    assert_int_equal(list.size, 2);
    assert_true(PD_ScalarGetFloat64Data(((PD_Scalar **)list.data)[1]) == 7);
    PD_DeletePointerList(list);
    list = EITHER(PD_KernelContextListStringAttrAt, PD_InferMetaContextListStringAttrAt, 17);
    assert_int_equal(list.size, 1);
    assert_string_equal(*(char **)list.data, "word");
    PD_DeletePointerList(list);
}

static void infer_everything(PD_InferMetaContext *context)
{
    check_attributes(context, true);
    const PD_List inputs = PD_InferMetaContextMultiInputAt(context, 0),
                  outputs = PD_InferMetaContextMultiOutputAt(context, 0);
    PD_MetaTensor *x = *(PD_MetaTensor **)inputs.data, *out = *(PD_MetaTensor **)outputs.data;
    assert_int_equal(inputs.size, 1);
    assert_int_equal(outputs.size, 1);
    assert_null(PD_InferMetaContextInputAt(context, 1));
    assert_int_equal(PD_MetaTensorGetNumDims(x, NULL), 2);
    assert_int_equal(PD_MetaTensorGetNumStrides(x, NULL), 2);
    assert_int_equal(PD_MetaTensorGetStride(x, 0, NULL), 3);
    assert_int_equal(PD_MetaTensorGetDim(x, 1, NULL), 3);
    assert_false(PD_MetaTensorIsValid(out, NULL));
    PD_MetaTensorSetDims(out, 1, (int64_t[]){PD_MetaTensorGetElementCount(x, NULL)}, NULL);
    PD_MetaTensorSetStrides(out, 1, (int64_t[]){1}, NULL);
    PD_MetaTensorSetDataType(out, PD_MetaTensorGetPDDataType(x, NULL), NULL);
    PD_MetaTensorSetDataLayout(out, PD_MetaTensorGetDataLayout(x, NULL), NULL);
    PD_DeletePointerList(inputs);
    PD_DeletePointerList(outputs);
}

static void take_everything(PD_KernelContext *context)
{
    check_attributes(context, false);
    const PD_List inputs = PD_KernelContextMultiInputAt(context, 0),
                  outputs = PD_KernelContextMultiOutputAt(context, 0);
    const PD_DeviceContext *device = PD_KernelContextGetDeviceContext(context);
    PD_DeviceContextSetSeed(device, 5, NULL);
    const uint64_t first = PD_DeviceContextGetRandom(device, NULL);
    assert_int_equal(PD_DeviceContextGetSeed(device, NULL), 5);
    assert_int_not_equal(PD_DeviceContextGetRandom(device, NULL), first);
    assert_int_equal(coracle_set_seed(5), 5);
    assert_int_equal(PD_DeviceContextGetRandom(device, NULL), first);
    assert_null(PD_DeviceContextGetStream(device, NULL));
    memcpy(PD_DeviceContextAllocateTensor(device, *(PD_Tensor **)outputs.data, 0, FLOAT32, NULL),
           PD_TensorGetDataPointer(*(PD_Tensor **)inputs.data, NULL), sizeof numbers);
    PD_DeletePointerList(inputs);
    PD_DeletePointerList(outputs);
}

static void define(const PD_KernelKey *key, PD_Kernel *kernel)
{
    PD_KernelArgsDef *definitions = PD_KernelGetArgsDef(kernel, NULL);
    const PD_List inputs = PD_KernelArgsDefGetInputArgDefs(definitions, NULL),
                  outputs = PD_KernelArgsDefGetOutputArgDefs(definitions, NULL);
    PD_Status status[2];
    PD_TensorArgDefSetDataType(*(void **)inputs.data, PD_KernelKeyGetDataType((PD_KernelKey *)key, NULL), status);
    PD_TensorArgDefSetDataLayout(NULL, PD_KernelKeyGetLayout((PD_KernelKey *)key, NULL), status + 1);
    assert_int_equal(inputs.size, 2);
    assert_int_equal(outputs.size, 1);
    assert_int_equal(status[0], C_SUCCESS);
    assert_int_equal(status[1], C_FAILED);
    PD_DeletePointerList(inputs);
    PD_DeletePointerList(outputs);
}

TEST(every_kind_of_argument_reaches_the_kernel_and_its_shape_function)
{
#define SIGNATURE                                                                                                      \
    KINDS(PD_ARG_TYPE_LIST_TENSOR, PD_ARG_TYPE_OPTIONAL_TENSOR),                                                       \
        KINDS(PD_ARG_TYPE_BOOL, PD_ARG_TYPE_INT32, PD_ARG_TYPE_INT64, PD_ARG_TYPE_FLOAT32, PD_ARG_TYPE_FLOAT64,        \
              PD_ARG_TYPE_STRING, PD_ARG_TYPE_DATA_LAYOUT, PD_ARG_TYPE_DATA_TYPE, PD_ARG_TYPE_PLACE,                   \
              PD_ARG_TYPE_SCALAR, PD_ARG_TYPE_INT_ARRAY, PD_ARG_TYPE_LIST_INT32, PD_ARG_TYPE_LIST_INT64,               \
              PD_ARG_TYPE_LIST_FLOAT32, PD_ARG_TYPE_LIST_FLOAT64, PD_ARG_TYPE_LIST_BOOL, PD_ARG_TYPE_LIST_SCALAR,      \
              PD_ARG_TYPE_LIST_STRING),                                                                                \
        KINDS(PD_ARG_TYPE_LIST_TENSOR)
    PD_RegisterOperator("everything", SIGNATURE, infer_everything);
    PD_RegisterPhiKernel("everything", "custom_cpu", FLOAT32, ANY, SIGNATURE, define, take_everything, NULL);
    coracle_kernel_set_order("everything", NULL, "b,i,l,f,f,s,s,t,place,i, v,v,v,v,v,v,v,w", NULL, NULL);
    program p;
    program_begin(&p);
    const int x = program_input(&p, "x", "f32", "-1,3");
    assert_floats(run(&p, program_op(&p, "everything", OPERANDS(x, 0), "-1",
                                     "b=true i=-3 l=9007199254740993 f=2.5 s=\"NHWC\" t=\"int64\" v=[0,7] "
                                     "w=[{\"#\":\"0.a_str\",\"D\":\"word\"}]")),
                  numbers, 6);
    coracle_set_seed(0);
}

static enum { TRANSPOSE, OVERWRITE, NO_MEMORY, TOO_LITTLE, GROWN, WRONG_SHAPE, WRONG_TYPE, WRONG_GETTER, REFUSE } deed;

static void transpose_by_strides(PD_Tensor *out, const PD_Tensor *x)
{
    PD_Tensor *view = PD_NewTensor();
    assert_int_equal(PD_TensorGetPDDataType(view, NULL), FLOAT32);
    assert_int_equal(PD_TensorGetDataLayout(view, NULL), NCHW);
    assert_false(PD_TensorIsInitialized(view, NULL));
    PD_TensorShareDataWith(view, x, NULL);
    PD_TensorSetOffset(view, 4, NULL);
    PD_TensorSetDims(view, 2, (int64_t[]){2, 2}, NULL);
    PD_TensorSetStrides(view, 2, (int64_t[]){1, PD_TensorGetStride(x, 0, NULL)}, NULL);
    PD_TensorSetDataLayout(view, NCHW, NULL);
    PD_Status status;
    assert_ptr_equal(PD_TensorGetHolder(view, NULL), PD_TensorGetHolder(x, NULL));
    assert_int_equal(PD_TensorGetByteSize(view, NULL), 24);
    assert_int_equal(PD_TensorGetOffset(view, NULL), 4);
    assert_int_equal(PD_TensorGetElementCount(view, NULL), 4);
    assert_true(PD_TensorIsValid(view, NULL));
    assert_int_equal(PD_TensorGetNumStrides(view, NULL), 2);
    assert_int_equal(PD_TensorGetDim(view, (size_t)PD_TensorGetNumDims(view, NULL), &status), 0);
    assert_int_equal(status, C_FAILED);
    PD_TensorShareDataWith(out, view, NULL);

    PD_List data, offsets;
    PD_TensorGetLoD(x, &data, &offsets, NULL);
    assert_list(offsets, (size_t[]){0, 2, 5}, 3, sizeof(size_t));
    PD_TensorResetLoD(view, data, (PD_List){3, (size_t[]){0, 9, 5}}, &status);
    assert_true(status == C_FAILED);
    PD_TensorResetLoD(view, data, (PD_List){3, (size_t[]){0, 2, 3}}, NULL); /* lengths, as Paddle's wrapper sends */
    PD_TensorShareLoDWith(out, view, NULL);
    PD_DeleteInt64List(data);
    PD_DeleteInt64List(offsets);
    PD_DeleteTensor(view);
}

static void do_deed(PD_KernelContext *context)
{
    PD_Tensor *x = PD_KernelContextInputAt(context, 0), *out = PD_KernelContextOutputAt(context, 0);
    if (deed == TRANSPOSE)
        transpose_by_strides(out, x);
    if (deed == OVERWRITE)
        PD_TensorShareDataWith(out, x, NULL);
    if (deed == WRONG_SHAPE)
        PD_TensorSetDims(out, 2, (int64_t[]){2, 4}, NULL);
    float *memory = deed == TRANSPOSE || deed == NO_MEMORY
                        ? NULL
                        : PD_DeviceContextAllocateTensor(NULL, out, deed == TOO_LITTLE, FLOAT32, NULL);
    if (memory)
        *memory = 9;
    if (deed == GROWN)
        PD_TensorSetDims(out, 2, (int64_t[]){200, 3}, NULL);
    if (deed == WRONG_TYPE)
        PD_TensorSetDataType(out, INT32, NULL);
    if (deed == WRONG_GETTER)
        PD_KernelContextFloatAttrAt(context, 0);
    if (deed == REFUSE)
        coracle_kernel_fail(context, "100%s no");
}

CORACLE_BUILD_KERNEL(deed, do_deed, (PD_ARG_TYPE_TENSOR), (), (PD_ARG_TYPE_TENSOR), FLOAT64, FLOAT32)

TEST(outputs_may_share_memory_and_inputs_are_never_written)
{
    deed = TRANSPOSE;
    const coracle_tensor *out = run_one("deed", "-1,2", "");
    assert_floats(out, (float[]){-2, 5, 3, -6}, 4);
    assert_int_equal(out->lod_levels, 2);
    assert_int_equal(out->lod[1].count, 3);
    assert_int_equal(out->lod[1].offsets[2], 2);
    deed = OVERWRITE;
    assert_floats(run_one("deed", "-1,3", ""), (float[]){9, -2, 3, -4, 5, -6}, 6);
}

static void refuse_shapes(PD_InferMetaContext *context)
{
    coracle_infer_fail(context, PD_InferMetaContextOutputAt(context, 0) ? "no such shape" : "");
}

TEST(a_kernels_mistakes_fail_the_run)
{
    const char *const messages[] = {
        "output 0: the kernel gave it no memory", "1 bytes were asked for", "reaches past the 24 bytes",
        "shape [2, 4], and it must have [-1, 3]", "made it int32",          "asked for attribute 0",
        "(deed) on float32[2, 3]: 100%s no"};
    for (deed = NO_MEMORY; deed <= REFUSE; deed++) {
        assert_null(run_one("deed", "-1,3", ""));
        assert_contains(error.message, messages[deed - NO_MEMORY]);
    }
    PD_RegisterOperator("deed", ONE_TENSOR, 0, NULL, ONE_TENSOR, refuse_shapes);
    assert_null(run_one("deed", "-1,3", ""));
    assert_contains(error.message, "no such shape");
}

/* out = x * first attribute + second */
static void affine(PD_KernelContext *context)
{
    const float *x = PD_TensorGetDataPointer(PD_KernelContextInputAt(context, 0), NULL);
    float *out = PD_DeviceContextAllocateTensor(NULL, PD_KernelContextOutputAt(context, 0), 0, FLOAT32, NULL);
    for (int i = 0; i < 6; i++)
        out[i] = x[i] * PD_KernelContextFloatAttrAt(context, 0) + PD_KernelContextFloatAttrAt(context, 1);
}

static void register_affine(const char *name, const char *backend, PD_DataType dtype)
{
    PD_RegisterPhiKernel(name, backend, dtype, NCHW, ONE_TENSOR, KINDS(PD_ARG_TYPE_FLOAT32, PD_ARG_TYPE_FLOAT32),
                         ONE_TENSOR, NULL, affine, NULL);
}

TEST(the_order_comes_from_names_paddle_or_the_user)
{
    const float want[] = {3, -3, 7, -7, 11, -11};
    register_affine("affine", "CPU", FLOAT32);
    assert_floats(run_one("affine", "-1,3", "Attr_0=2.0 Attr_1=1.0"), want, 6);
    const char *const misfits[][2] = {{"a=2.0 b=1.0", "attributes are: b, a. Give them in the kernel's order"},
                                      {"a=2.0", "its kernel takes 2 attributes, and the operator has 1"},
                                      {"Attr_0=2.0 Attr_1=\"x\"", "attribute \"Attr_1\" is not of the kind"}};
    for (size_t i = 0; i < CR_COUNT(misfits); i++) {
        assert_null(run_one("affine", "-1,3", misfits[i][0]));
        assert_contains(error.message, misfits[i][1]);
    }
    coracle_kernel_set_order("affine", NULL, "a,b", NULL, NULL);
    assert_floats(run_one("affine", "-1,3", "b=1.0 a=2.0"), want, 6);

    register_affine("hardsigmoid", "GPU", FLOAT32);
    register_affine("hardsigmoid", "CPU", FLOAT64);
    assert_floats(run_one("hardsigmoid", "-1,3", "offset=1.0 slope=2.0"), (float[]){1, 0, 1, 0, 1, 0}, 6);
    register_affine("hardsigmoid", "CPU", FLOAT32);
    assert_floats(run_one("hardsigmoid", "-1,3", "offset=1.0 slope=2.0"), want, 6);

    PD_RegisterPhiKernel("odd", "CPU", FLOAT32, ANY, KINDS(PD_ARG_TYPE_BOOL), 0, NULL, ONE_TENSOR, NULL, affine, NULL);
    assert_null(run_one("odd", "-1,3", ""));
    assert_contains(error.message, "was registered with an input");
    assert_int_not_equal(coracle_plugin_load("absent.so", &error), CORACLE_OK);
    assert_contains(error.message, "plug-in absent.so: ");
    coracle_session_destroy(session);
    session = NULL;
}

TEST(a_kernel_that_does_not_fit_leaves_the_builtin_operator_to_run)
{
    const float want[] = {1, 0, 3, 0, 5, 0};
    register_affine("relu", "CPU", FLOAT32);
    error = (coracle_error){0};
    assert_floats(run_one("relu", "-1,3", ""), want, 6);
    assert_int_equal(error.status, CORACLE_OK);
    PD_RegisterPhiKernel("abs", "CPU", FLOAT32, NHWC, ONE_TENSOR, 0, NULL, ONE_TENSOR, NULL, affine, NULL);
    assert_floats(run_one("abs", "-1,3", ""), (float[]){1, 2, 3, 4, 5, 6}, 6);

    register_affine("two_layouts", "CPU", FLOAT32);
    PD_RegisterPhiKernel("two_layouts", "CPU", FLOAT32, NHWC, ONE_TENSOR, 0, NULL, ONE_TENSOR, NULL, affine, NULL);
    assert_floats(run_one("two_layouts", "-1,3", "Attr_0=1.0 Attr_1=0.0"), numbers, 6);
}

TEST(a_kernel_from_before_its_operator_was_built_in_is_still_the_whole_operator)
{
    register_affine("inverse", "CPU", FLOAT32);
    assert_floats(run_one("inverse", "-1,3", "Attr_0=1.0 Attr_1=0.0"), numbers, 6);
}

static enum { NO_CALL, ON_ITS_THREAD, ON_ANOTHER_THREAD } eager_call;

static void *call_eager_helper(void *attribute)
{
    return (void *)PD_StringAttr(attribute);
}

static void copy_eagerly(PD_KernelContext *context)
{
    pthread_t thread;
    if (eager_call == ON_ITS_THREAD)
        call_eager_helper(NULL);
    if (eager_call == ON_ANOTHER_THREAD && pthread_create(&thread, NULL, call_eager_helper, NULL) == 0)
        pthread_join(thread, NULL);
    PD_TensorShareDataWith(PD_KernelContextOutputAt(context, 0), PD_KernelContextInputAt(context, 0), NULL);
}

CORACLE_BUILD_KERNEL(eager, copy_eagerly, (PD_ARG_TYPE_TENSOR), (), (PD_ARG_TYPE_TENSOR), FLOAT32)

TEST(calling_an_eager_helper_fails_that_run_alone)
{
    const char *const messages[] = {[ON_ITS_THREAD] = "the kernel called PD_StringAttr, which serves only",
                                    [ON_ANOTHER_THREAD] = "another thread called PD_StringAttr"};
    for (int call = ON_ITS_THREAD; call <= ON_ANOTHER_THREAD; call++) {
        eager_call = call;
        assert_null(run_one("eager", "-1,3", ""));
        assert_int_equal(error.status, CORACLE_UNSUPPORTED);
        assert_contains(error.message, messages[call]);
        eager_call = NO_CALL;
        assert_floats(run_one("eager", "-1,3", ""), numbers, 6);
    }
}

TEST(eager_helpers_are_empty_and_null_handles_are_accepted)
{
    const PD_List lists[] = {PD_ListBoolAttr(&error),
                             PD_ListInt32Attr(&error),
                             PD_ListInt64Attr(&error),
                             PD_ListFloatAttr(&error),
                             PD_ListDoubleAttr(&error),
                             PD_ListStringAttr(&error),
                             PD_ListScalarAttr(&error),
                             PD_TensorVectorToList(NULL),
                             PD_KernelContextMultiInputAt(NULL, 0),
                             PD_KernelContextListInt32AttrAt(NULL, 0)};
    for (size_t i = 0; i < CR_COUNT(lists); i++) {
        assert_int_equal(lists[i].size, 0);
        assert_null(lists[i].data);
    }
    assert_false(*PD_StringAttr(NULL));
    assert_false(PD_DatatTypeAttr(NULL));
    assert_false(PD_DatatLayoutAttr(NULL));
    assert_null(PD_OptionalTensorGetPointer(NULL));
    assert_null(PD_TensorGetDataPointer(NULL, NULL));
    assert_false(PD_KernelContextBoolAttrAt(NULL, 0));
    PD_DeleteInt32List((PD_List){1, malloc(4)});
    PD_DeleteFloat32List((PD_List){1, malloc(4)});
    PD_DeleteFloat64List((PD_List){1, malloc(8)});
}

RUN_TESTS(T(every_kind_of_argument_reaches_the_kernel_and_its_shape_function),
          T(outputs_may_share_memory_and_inputs_are_never_written), T(a_kernels_mistakes_fail_the_run),
          T(the_order_comes_from_names_paddle_or_the_user),
          T(a_kernel_that_does_not_fit_leaves_the_builtin_operator_to_run),
          T(a_kernel_from_before_its_operator_was_built_in_is_still_the_whole_operator),
          T(calling_an_eager_helper_fails_that_run_alone), T(eager_helpers_are_empty_and_null_handles_are_accepted))
