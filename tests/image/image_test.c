/* The picture kernels on every instruction set, and the best class against the softmax that it replaces. */
#include "exec/session.h"
#include "image/image.h"
#include "passes/passes.h"
#include "support/program.h"

static cr_image random_picture(int width, int height)
{
    static const int steps[] = {3, 3, 4, 4, 1};
    const int format = random_int(0, 4), size = width * height * steps[format];
    uint8_t *pixels = malloc((size_t)size);
    for (int i = 0; i < size; i++)
        pixels[i] = (uint8_t)random_int(0, 255);
    cr_image picture;
    REQUIRE(cr_image_of(&(coracle_image){pixels, width, height, 0, format}, &picture, NULL) == CORACLE_OK, "refused");
    return picture;
}

static double level(const cr_image *p, int64_t x, int64_t y, int channel)
{
    return p->pixels[cr_clamp(y, 0, p->height - 1) * p->stride + cr_clamp(x, 0, p->width - 1) * p->pixel_bytes +
                     p->rgb[channel]];
}

static double triangle(double x)
{
    return fmax(1 - fabs(x), 0);
}

static double sample(const cr_image *p, double x, double y, int channel, bool cubic)
{
    double total = 0;
    for (int i = 0; i < 16; i++) {
        const int64_t column = (int64_t)floor(x) - 1 + i % 4, row = (int64_t)floor(y) - 1 + i / 4;
        const double across = (double)column - x, down = (double)row - y;
        total += level(p, column, row, channel) *
                 (cubic ? cr_cubic(across, -0.75) * cr_cubic(down, -0.75) : triangle(across) * triangle(down));
    }
    return total;
}

TEST(planes_follow_the_definition)
{
    const cr_kernels *kernels;
    for (int round = 0; (kernels = cr_kernels_available(round / 40)); round++) {
        const cr_image p = random_picture(random_int(1, 40), random_int(1, 40));
        const int width = random_int(2, 40), height = random_int(1, 40);
        const cr_preprocessing recipe = {{width, 1, width - 1, width + 2},
                                         {height, 0, height, height + 1},
                                         round % 2 ? CR_FILTER_CUBIC : CR_FILTER_LINEAR,
                                         true,
                                         true,
                                         {1, 2, 3},
                                         {4, 5, 6},
                                         {7, 8, 9}};
        float *planes = random_floats(3 * (width + 2) * (height + 1)), *got = planes;
        cr_storage scratch = {0};
        assert_int_equal(cr_image_to_planes(&(cr_image_context){.kernels = kernels}, &p, &recipe, planes, &scratch),
                         CORACLE_OK);
        for (int c = 0; c < 3; c++)
            for (int y = 0; y <= height; y++)
                for (int x = 0; x < width + 2; x++, got++) {
                    const double pixel = sample(&p, (x + 1.5) * (double)p.width / width - 0.5,
                                                (y + 0.5) * (double)p.height / height - 0.5, 2 - c, round % 2);
                    const double want = y < height && x < width - 1 ? pixel * (c + 1) + 4 + c : 7 + c;
                    REQUIRE(fabs(*got - want) < 1e-2, "%s: %g for %g", kernels->name, *got, want);
                }
        cr_storage_release(&scratch, NULL);
        free(planes);
        free((void *)p.pixels);
    }
}

TEST(crops_and_rotations_follow_the_definition)
{
    const cr_kernels *kernels;
    for (int round = 0; (kernels = cr_kernels_available(round / 20)); round++) {
        const cr_image p = random_picture(random_int(1, 30), random_int(1, 30));
        const cr_point corners[] = {{3, -2}, {19, 10}, {13, 18}, {-3, 6}}; /* 20 x 10 */
        cr_storage memory[2] = {0};
        const cr_image_context context = {.kernels = kernels};
        cr_image cut, turned;
        REQUIRE(cr_image_crop(&context, &p, corners, memory, &cut) == CORACLE_OK, "no cut");
        REQUIRE(cr_image_rotate(&context, &cut, 1, memory + 1, &turned) == CORACLE_OK, "no turn");
        assert_int_equal(turned.width, 10);
        assert_int_equal(turned.height, 20);
        for (int i = 0; i < 600; i++) {
            const int x = i % 20, y = i / 20 % 10, c = i / 200;
            const double want =
                sample(&p, rint((3 + 0.8 * x - 0.6 * y) * 32) / 32, rint((-2 + 0.6 * x + 0.8 * y) * 32) / 32, c, true);
            assert_true(fabs(level(&turned, y, 19 - x, c) - fmin(fmax(want, 0), 255)) < 0.51);
        }
        cr_storage_release(memory, NULL);
        cr_storage_release(memory + 1, NULL);
        free((void *)p.pixels);
    }
}

TEST(the_top_class_is_that_of_the_softmax)
{
    const cr_kernels *kernels;
    for (int round = 0; (kernels = cr_kernels_available(round / 6)); round++) {
        const int classes = PICK(32, 255, 513, 1031, 2100), rows = PICK(1, 7, 97, 200);
        program p;
        program_begin(&p);
        const int x = program_input(&p, "x", "f32", "-1,-1,9"),
                  w = program_weight(&p, round % 2 ? 30 : 1, text("9,%d", classes));
        const int bias = program_weight(&p, 1, text("%d", classes)),
                  product = program_op(&p, "matmul", OPERANDS(x, w), "-1,-1,-1", "");
        const int scores = program_op(&p, "add", OPERANDS(product, bias), "-1,-1,-1", "");
        program_fetch(&p, program_op(&p, "softmax", OPERANDS(scores), "-1,-1,-1", "axis=2"));
        program_end(&p);
        float *numbers = random_floats(rows * 9);
        coracle_session *sessions[2];
        for (int i = 0; i < 2; i++) {
            coracle_model *model;
            assert_int_equal(cr_model_open(&(cr_model_location){.files = p.files, .file_count = 2},
                                           &(coracle_options){.instruction_set = kernels->name, .threads = 2},
                                           CR_PASSES_ALL | i * CR_PASS_TOP_CLASS, &model, NULL),
                             CORACLE_OK);
            sessions[i] = coracle_session_create(model, NULL);
            coracle_model_close(model);
            const coracle_tensor input = {NULL, CORACLE_FLOAT32, 3, {1, rows, 9}, numbers, .size = (size_t)rows * 36};
            assert_int_equal(coracle_session_run(sessions[i], &input, 1, NULL), CORACLE_OK);
        }
        assert_int_equal(sessions[1]->outputs->shape[2], 2);
        const float *all = sessions[0]->outputs->data, *best = sessions[1]->outputs->data;
        for (int row = 0; row < rows; row++, all += classes, best += 2) {
            assert_true(fabsf(all[(int)best[0]] - best[1]) < 1e-5f);
            for (int i = 0; i < classes; i++)
                assert_true(all[i] <= all[(int)best[0]]);
        }
        coracle_session_destroy(sessions[0]);
        coracle_session_destroy(sessions[1]);
        free(numbers);
        program_free(&p);
    }
}

RUN_TESTS(T(planes_follow_the_definition), T(crops_and_rotations_follow_the_definition),
          T(the_top_class_is_that_of_the_softmax))
