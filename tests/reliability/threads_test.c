/* Sharing, closing and cancelling across threads. scripts/test.sh also runs this under ThreadSanitizer. */
#include "support/program.h"
#include "support/toy_ocr.h"

#include <pthread.h>
#include <stdatomic.h>

enum { CALLERS = 4, ROUNDS = 12, SIDE = 40 };

static void on_each_caller(void *(*main)(void *), void *arguments, size_t size, pthread_t threads[CALLERS])
{
    for (int i = 0; i < CALLERS; i++)
        assert_int_equal(pthread_create(&threads[i], NULL, main, (char *)arguments + (size_t)i * size), 0);
}

/* A thread gives the reason for its failure, or NULL. */
static void join_callers(const pthread_t threads[CALLERS])
{
    void *reasons[CALLERS];
    for (int i = 0; i < CALLERS; i++)
        pthread_join(threads[i], &reasons[i]);
    for (int i = 0; i < CALLERS; i++)
        REQUIRE(!reasons[i], "%s", (const char *)reasons[i]);
}

static program network;
static coracle_tensor picture;
static void *answer;

static coracle_model *open_network(int threads)
{
    return coracle_model_open_memory(network.files, 2, &(coracle_options){sizeof(coracle_options), .threads = threads},
                                     NULL);
}

static bool gives_the_answer(coracle_session *session)
{
    const coracle_tensor *output = coracle_session_output(session, 0);
    return output && memcmp(output->data, answer, output->size) == 0;
}

static int make_network(void **state)
{
    (void)state;
    program *p = &network;
    const char *dims = "-1,16,-1,-1";
    program_begin(p);
    int x = program_input(p, "x", "f32", dims);
    x = program_op(p, "conv2d", OPERANDS(x, program_weight(p, 0.2f, "16,16,3,3")), dims, "paddings=[1,1]");
    x = program_op(p, "pool2d", OPERANDS(x, program_ints(p, "2,2")), dims, "");
    program_fetch(p, program_op(p, "softmax", OPERANDS(x), dims, "axis=1"));
    program_end(p);
    const int64_t count = (int64_t)16 * SIDE * SIDE;
    picture = (coracle_tensor){
        NULL, CORACLE_FLOAT32, 4, {1, 16, SIDE, SIDE}, random_floats(count), .size = (size_t)count * sizeof(float)};
    coracle_model *model = open_network(1);
    coracle_session *session = coracle_session_create(model, NULL);
    assert_int_equal(coracle_session_run(session, &picture, 1, NULL), CORACLE_OK);
    const coracle_tensor *output = coracle_session_output(session, 0);
    answer = memcpy(malloc(output->size), output->data, output->size);
    coracle_session_destroy(session);
    coracle_model_close(model);
    return 0;
}

static void *run_and_destroy(void *argument)
{
    coracle_session *session = *(coracle_session **)argument;
    bool right = true;
    for (int round = 0; round < ROUNDS; round++)
        right &= coracle_session_run(session, &picture, 1, NULL) == CORACLE_OK && gives_the_answer(session);
    coracle_session_destroy(session);
    return right ? NULL : "a session's answer changed";
}

TEST(a_model_is_closed_while_its_sessions_run)
{
    coracle_model *model = open_network(3);
    coracle_session *sessions[CALLERS];
    pthread_t threads[CALLERS];
    for (int i = 0; i < CALLERS; i++)
        sessions[i] = coracle_session_create(model, NULL);
    on_each_caller(run_and_destroy, sessions, sizeof(coracle_session *), threads);
    coracle_model_close(model);
    join_callers(threads);
}

static void *open_run_and_close(void *argument)
{
    bool right = true;
    for (int round = 0; round < ROUNDS; round++) {
        coracle_model *model = open_network(2 + round % 3);
        coracle_session *session = coracle_session_create(model, NULL);
        coracle_model_close(model);
        right &= coracle_session_run(session, &picture, 1, NULL) == CORACLE_OK && gives_the_answer(session);
        coracle_session_destroy(session);
    }
    return right ? argument : "a model's answer changed";
}

TEST(the_workers_end_and_start_as_models_come_and_go)
{
    pthread_t threads[CALLERS];
    for (int i = 0; i < CALLERS; i++)
        assert_int_equal(pthread_create(&threads[i], NULL, open_run_and_close, NULL), 0);
    join_callers(threads);
}

static atomic_bool finished;

static void *cancel_now_and_then(void *session)
{
    for (long turn = 0; !atomic_load(&finished); turn++) {
        coracle_session_set_cancelled(session, turn % 2);
        nanosleep(&(struct timespec){0, turn % 7 * 40000}, NULL);
    }
    return NULL;
}

TEST(a_run_that_is_cancelled_midway_fails_or_is_whole)
{
    coracle_model *model = open_network(2);
    coracle_session *session = coracle_session_create(model, NULL);
    pthread_t canceller;
    assert_int_equal(pthread_create(&canceller, NULL, cancel_now_and_then, session), 0);
    bool sound = true;
    for (int whole = 0; whole < ROUNDS; whole++) {
        coracle_session_trim(session); /* so that a band which is left out does not find its last result */
        coracle_status status;
        for (int tries = 0;
             (status = coracle_session_run(session, &picture, 1, NULL)) == CORACLE_CANCELLED && tries < 200; tries++)
            sound &= !coracle_session_output(session, 0);
        sound &= status == CORACLE_CANCELLED || gives_the_answer(session);
    }
    atomic_store(&finished, true);
    pthread_join(canceller, NULL);
    coracle_session_set_cancelled(session, false);
    assert_true(sound);
    assert_null(run_and_destroy(&session));
    coracle_model_close(model);
}

static coracle_image page_image;

static void *clone_and_read(void *argument)
{
    coracle_ocr *own = *(coracle_ocr **)argument;
    bool right = true;
    for (int round = 0; round < 3; round++) {
        coracle_ocr *clone = coracle_ocr_clone(own, NULL);
        coracle_ocr_close(own);
        const coracle_ocr_page *page = coracle_ocr_read(own = clone, &page_image, NULL);
        right &= page && page->line_count == 2 && cr_equal(page->lines[0].text, "RG\xe8\x93\x9d");
    }
    coracle_ocr_close(own);
    return right ? NULL : "a clone misread the page";
}

TEST(clones_of_a_pipeline_read_at_once)
{
    const coracle_ocr_options options = toy_ocr_options();
    coracle_ocr *original = coracle_ocr_open(&options, NULL), *clones[CALLERS];
    pthread_t threads[CALLERS];
    page_image = toy_ocr_page();
    for (int i = 0; i < CALLERS; i++)
        clones[i] = coracle_ocr_clone(original, NULL);
    on_each_caller(clone_and_read, clones, sizeof(coracle_ocr *), threads);
    coracle_ocr_close(original);
    join_callers(threads);
}

RUN_TESTS_AFTER(make_network, T(a_model_is_closed_while_its_sessions_run),
                T(the_workers_end_and_start_as_models_come_and_go), T(a_run_that_is_cancelled_midway_fails_or_is_whole),
                T(clones_of_a_pipeline_read_at_once))
