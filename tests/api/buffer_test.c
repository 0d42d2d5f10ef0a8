/* coracle_buffer.h as a user links it. tests/numpy_test.py holds .npy and DLPack to NumPy as well. */
#include "support/program.h"
#include "support/toy_device.h"

#if __has_include(<dlpack/dlpack.h>)
#include <dlpack/dlpack.h>
#endif

#define OK(call) REQUIRE((call) == CORACLE_OK, "%s", error.message)
#define REFUSED(call, part) (assert_int_not_equal(call, CORACLE_OK), assert_contains(error.message, part))

static coracle_error error;
static float numbers[] = {1, 2, 3, 4, 5, 6};

static coracle_buffer floats(int64_t count, const coracle_device *device)
{
    coracle_buffer buffer;
    OK(coracle_buffer_init(&buffer, coracle_type_of(CORACLE_FLOAT32), 1, &count, &error));
    buffer.device = device;
    return buffer;
}

static float float_at(coracle_buffer *buffer, size_t index)
{
    coracle_value value;
    float number;
    OK(coracle_buffer_read(buffer, index, &value, &error));
    OK(coracle_value_get(value, CORACLE_TAG_FLOAT32, &number, &error));
    return number;
}

TEST(types_count_their_lanes)
{
    assert_int_equal(coracle_type_size((coracle_type){CORACLE_CODE_FLOAT, 16, 4}), 8);
    assert_int_equal(coracle_type_size((coracle_type){CORACLE_CODE_INT, 24, 1}), 0);
    assert_int_equal(coracle_type_dtype(coracle_type_of(CORACLE_BOOL)), CORACLE_BOOL);
    assert_int_equal(coracle_type_of(99).lanes, 0);
    coracle_buffer b;
    REFUSED(coracle_buffer_init(&b, (coracle_type){9, 8, 1}, 0, NULL, &error), "no element type");
    REFUSED(coracle_buffer_init(&b, coracle_type_of(CORACLE_INT8), 2, (int64_t[]){INT64_MAX, 2}, &error), "");
    REFUSED(coracle_value_get(coracle_value_make(CORACLE_TAG_STRING, &(const char *){"a"}), CORACLE_TAG_POINTER, &b,
                              &error),
            "holds string, and was read as pointer");
}

TEST(memory_is_aligned_and_kept_while_it_is_enough)
{
    coracle_buffer b = floats(100, NULL);
    b.alignment = 4096;
    REFUSED(coracle_buffer_read(&b, 0, &(coracle_value){0}, &error), "it has been given 0");
    OK(coracle_buffer_allocate(&b, &error));
    const void *first = b.host;
    coracle_buffer_free(&b);
    OK(coracle_buffer_resize(&b, 2, (int64_t[]){5, 5}, &error));
    OK(coracle_buffer_allocate(&b, &error));
    assert_ptr_equal(b.host, first);
    assert_int_equal((uintptr_t)first % 4096, 0);
    assert_true(b.on_host);
    assert_false(b.on_device);
    assert_int_equal(coracle_buffer_size(&b), 100);
    REFUSED(coracle_buffer_read(&b, 25, &(coracle_value){0}, &error), "index 25 is outside");
    b.lazy = false;
    coracle_buffer_free(&b);
    assert_null(b.host);
}

static coracle_status lend_numbers(void *owner, coracle_buffer *buffer, coracle_error *failure)
{
    (void)failure;
    ++*(int *)owner;
    buffer->host = numbers;
    buffer->capacity = sizeof numbers;
    return CORACLE_OK;
}

static void take_back(void *owner, coracle_buffer *buffer)
{
    *(int *)owner -= buffer->host == numbers;
}

TEST(elements_travel_between_an_owner_the_host_and_a_device)
{
    int lent = 0;
    coracle_buffer owned = floats(6, NULL), far = floats(0, &toy_device), farther = far, back = floats(0, NULL);
    owned.owner = &lent;
    owned.allocate = lend_numbers;
    owned.free = take_back;
    OK(coracle_buffer_allocate(&owned, &error));
    OK(coracle_buffer_copy(&far, &owned, &error));
    OK(coracle_buffer_copy(&farther, &far, &error));
    OK(coracle_buffer_sync(&farther, &error));
    assert_int_equal(lent, 1);
    assert_false(farther.on_host);
    assert_true(float_at(&farther, 5) == 6);
    assert_true(float_at(&farther, 0) == 1);
    assert_int_equal(toy.copies, 3);
    *(float *)farther.host = 9;
    farther.on_device = false;
    OK(coracle_buffer_copy_to_device(&farther, &error));
    OK(coracle_buffer_copy(&back, &farther, &error));
    OK(coracle_buffer_copy_to_host(&back, &error));
    assert_true(float_at(&back, 0) == 9);
    OK(coracle_buffer_resize(&owned, 1, (int64_t[]){7}, &error));
    REFUSED(coracle_buffer_allocate(&owned, &error), "did not give it 28 bytes");
    coracle_buffer *all[] = {&owned, &far, &farther, &back, NULL};
    for (size_t i = 0; i < CR_COUNT(all); i++)
        coracle_buffer_destroy(all[i]);
    coracle_device_release(&toy_device);
    assert_int_equal(lent, 0);
    assert_int_equal(toy.blocks, 0);
    assert_true(toy.released);
}

TEST(npy_files_come_back_and_damage_is_refused)
{
    coracle_buffer b, file;
    OK(coracle_buffer_wrap(&b, &(coracle_tensor){NULL, CORACLE_FLOAT32, 2, {2, 3}, numbers, .size = sizeof numbers},
                           &error));
    OK(coracle_buffer_to_npy(&b, &file, &error));
    for (size_t size = 0; size < coracle_buffer_size(&file); size++)
        assert_int_not_equal(coracle_buffer_from_npy(&b, file.host, size, NULL), CORACLE_OK);
    memcpy(strstr((char *)file.host + 10, "False"), "True ", 5);
    OK(coracle_buffer_from_npy(&b, file.host, coracle_buffer_size(&file), &error));
    assert_int_equal(b.rank, 2);
    assert_true(float_at(&b, 1) == 3);
    coracle_buffer_destroy(&b);
    coracle_buffer_destroy(&file);
}

static coracle_session *session_of(program *p)
{
    coracle_model *model = coracle_model_open_memory(p->files, 2, NULL, &error);
    REQUIRE(model, "%s", error.message);
    coracle_session *session = coracle_session_create(model, &error);
    coracle_model_close(model);
    program_free(p);
    return session;
}

#ifdef DLPACK_DLPACK_H_
static void count_deletion(DLManagedTensor *tensor)
{
    ++*(int *)tensor->manager_ctx;
}

TEST(dlpack_goes_through_a_model_without_a_copy)
{
    int deletions = 0;
    int64_t shape[] = {2, 2}, strides[] = {1, 2};
    DLManagedTensor given = {
        {numbers, {kDLCPU, 0}, 2, {kDLFloat, 32, 1}, shape, strides, 8}, &deletions, count_deletion};
    coracle_buffer b;
    coracle_tensor input;
    REFUSED(coracle_buffer_from_dlpack(&b, &given, &error), "stride of 1 on axis 0");
    given.dl_tensor.strides = NULL;
    OK(coracle_buffer_from_dlpack(&b, &given, &error));
    OK(coracle_buffer_view(&b, &input, &error));
    program p;
    program_linear(&p);
    coracle_session *session = session_of(&p);
    OK(coracle_session_run(session, &input, 1, &error));
    coracle_buffer_destroy(&b);
    const void *computed = coracle_session_output(session, 0)->data;
    OK(coracle_session_take_output(session, 0, &b, &error));
    REFUSED(coracle_session_take_output(session, 0, &(coracle_buffer){0}, &error), "no output 0");
    DLManagedTensor *out = coracle_buffer_to_dlpack(&b, &error);
    OK(coracle_session_run(session, &input, 1, &error));
    assert_true(coracle_session_output(session, 0)->data != computed);
    coracle_session_destroy(session);
    const DLTensor *t = &out->dl_tensor;
    assert_ptr_equal(input.data, numbers + 2);
    assert_int_equal(deletions, 1);
    assert_ptr_equal(t->data, computed);
    assert_true(*(float *)t->data == 29);
    assert_int_equal(t->strides[0], 3);
    assert_int_equal(t->device.device_type, kDLCPU);
    assert_int_equal(t->dtype.code, kDLFloat);
    assert_null(b.host);
    out->deleter(out);
}
#else
TEST(dlpack_goes_through_a_model_without_a_copy)
{
    skip_test("dlpack/dlpack.h is not installed");
}
#endif

/* As DLPack 1.x lays it out. Systems' copies of its header may be older. */
struct DLManagedTensorVersioned {
    uint32_t major, minor;
    void *manager_ctx;
    void (*deleter)(struct DLManagedTensorVersioned *self);
    uint64_t flags;
    void *data;
    int32_t device_type, device_id, ndim;
    coracle_type dtype;
    int64_t *shape, *strides;
    uint64_t byte_offset;
};

static void count_versioned_deletion(struct DLManagedTensorVersioned *tensor)
{
    ++*(int *)tensor->manager_ctx;
}

TEST(a_versioned_dlpack_tensor_stays_read_only)
{
    int deletions = 0;
    struct DLManagedTensorVersioned given = {.major = 2,
                                             .minor = 7,
                                             .manager_ctx = &deletions,
                                             .deleter = count_versioned_deletion,
                                             .flags = 1,
                                             .data = numbers,
                                             .device_type = 1,
                                             .ndim = 1,
                                             .dtype = coracle_type_of(CORACLE_FLOAT32),
                                             .shape = (int64_t[]){2}};
    coracle_buffer b, writable;
    REFUSED(coracle_buffer_from_dlpack_versioned(&b, NULL, &error), "NULL");
    REFUSED(coracle_buffer_from_dlpack_versioned(&b, &given, &error), "version 2.7");
    given.major = 1;
    OK(coracle_buffer_from_dlpack_versioned(&b, &given, &error));
    OK(coracle_buffer_init(&writable, b.type, 0, NULL, &error));
    OK(coracle_buffer_copy(&writable, &b, &error));
    REFUSED(coracle_buffer_copy(&b, &writable, &error), "read-only");
    assert_null(coracle_buffer_to_dlpack(&b, &error));
    assert_contains(error.message, "only a versioned");

    struct DLManagedTensorVersioned *again = coracle_buffer_to_dlpack_versioned(&b, &error);
    OK(coracle_buffer_copy(&b, &writable, &error)); /* it has memory of its own now */
    struct DLManagedTensorVersioned *copy = coracle_buffer_to_dlpack_versioned(&b, &error);
    assert_int_equal(again->major, 1);
    assert_ptr_equal(again->data, numbers);
    assert_int_equal(again->flags, 1);
    assert_int_equal(copy->flags, 0);
    assert_memory_equal(copy->data, numbers, 2 * sizeof(float));
    assert_int_equal(deletions, 0);
    again->deleter(again);
    copy->deleter(copy);
    coracle_buffer_destroy(&writable);
    assert_int_equal(deletions, 1);
}

TEST(the_seed_repeats_a_run_unless_the_operator_has_its_own)
{
    program p;
    program_begin(&p);
    const int shape = program_ints(&p, "4");
    program_fetch(&p, program_op(&p, "uniform", OPERANDS(shape), "4", ""));
    program_fetch(&p, program_op(&p, "gaussian", OPERANDS(shape), "4", "seed=3"));
    program_fetch(&p, program_op(&p, "randint", OPERANDS(program_ints(&p, "200")), "200", "low=-1 high=2"));
    program_end(&p);
    coracle_session *session = session_of(&p);
    float drawn[4][2];
    for (int i = 0; i < 4; i++) {
        if (i != 1)
            coracle_set_seed(i < 3 ? 42 : 0);
        OK(coracle_session_run(session, NULL, 0, &error));
        for (int j = 0; j < 2; j++)
            drawn[i][j] = *(const float *)coracle_session_output(session, (size_t)j)->data;
    }
    assert_true(drawn[0][0] == drawn[2][0]);
    assert_true(drawn[0][0] != drawn[1][0]);
    assert_true(drawn[0][1] == drawn[3][1]);
    assert_int_equal(coracle_seed(), 0);
    int seen = 0;
    for (int i = 0; i < 200; i++)
        seen |= 1 << (((const int64_t *)coracle_session_output(session, 2)->data)[i] + 2);
    assert_int_equal(seen, 14);
    coracle_session_destroy(session);
    coracle_set_deterministic(true);
    assert_true(coracle_deterministic());
}

RUN_TESTS(T(types_count_their_lanes), T(memory_is_aligned_and_kept_while_it_is_enough),
          T(elements_travel_between_an_owner_the_host_and_a_device), T(npy_files_come_back_and_damage_is_refused),
          T(dlpack_goes_through_a_model_without_a_copy), T(a_versioned_dlpack_tensor_stays_read_only),
          T(the_seed_repeats_a_run_unless_the_operator_has_its_own))
