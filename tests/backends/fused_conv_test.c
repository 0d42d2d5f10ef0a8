/* Random networks at awkward sizes: optimised against plain on every instruction set, and the same bits whatever the
 * number of threads and whatever ran before. */
#include "support/agreement.h"
#include "support/networks.h"
#include "support/windows.h"

static int steps_checked_by_rows;

static void check_by_rows(const program *p, const coracle_tensor *input, int seed)
{
    coracle_model *model = coracle_model_open_memory(p->files, 2, NULL, NULL);
    coracle_session *session = coracle_session_create(model, NULL);
    assert_int_equal(coracle_session_run(session, input, 1, NULL), CORACLE_OK);
    steps_checked_by_rows += assert_windows_agree(session, seed);
    coracle_session_destroy(session);
    coracle_model_close(model);
}

static void check_network(const program *p, const coracle_tensor *input, int seed)
{
    check_by_rows(p, input, seed);
    const coracle_tensor other = random_image(1, (int)input->shape[1], 3, 5);
    assert_versions_agree(p, input, &other, seed);
    free((void *)other.data);
}

TEST(random_networks_agree_with_reference)
{
    for (int seed = 1; seed <= random_network_count(150); seed++) {
        random_seed((uint64_t)seed);
        program p;
        program_begin(&p);
        int channels = some_channels(), growths = 1;
        map x = {program_input(&p, "x", "f32", map_dims(channels)), channels};
        for (int blocks = random_int(1, 4); blocks > 0; blocks--)
            x = random_block(&p, x, &growths);
        program_fetch(&p, x.value);
        program_end(&p);
        bool wide = seed % 10 == 0; /* so that rows are cut into bands */
        coracle_tensor input = random_image(PICK(1, 1, 2), channels, random_int(1, wide ? 2 : 18),
                                            wide ? random_int(300, 900) : random_int(1, 29));
        check_network(&p, &input, seed);
        free((void *)input.data);
        program_free(&p);
    }
    assert_true(steps_checked_by_rows >= random_network_count(150));
}

TEST(random_networks_agree_in_reduced_precision)
{
    const long count = random_network_count(150) / 4;
    int integer_layers = 0;
    wide_enough_for_integers = true;
    for (int seed = 1; seed <= count; seed++) {
        random_seed((uint64_t)seed);
        program p;
        program_begin(&p);
        int channels = some_channels(), growths = 1;
        map x = {program_input(&p, "x", "f32", map_dims(channels)), channels};
        x = activate(&p, same_conv(&p, x, some_channels(), 1, 1));
        if (seed % 8 == 0) /* by Winograd's method */
            x = same_conv(&p, same_conv(&p, x, 130, 1, 1), 128, 3, 1);
        for (int blocks = random_int(1, 3); blocks > 0; blocks--)
            x = random_block(&p, x, &growths);
        program_fetch(&p, x.value);
        program_end(&p);
        const coracle_tensor input = random_image(PICK(1, 1, 2), channels, random_int(1, 12), random_int(1, 7));
        const coracle_tensor other = random_image(1, channels, 3, 5);
        integer_layers += assert_reduced_agrees(&p, &input, &other, seed, 16, 2e-3);
        free((void *)input.data);
        free((void *)other.data);
        program_free(&p);
    }
    wide_enough_for_integers = false;
    assert_true(integer_layers >= count);
}

/* Levels that are made long before they are read, with gates, upsampled sums, and a concat of all of them. */
static map pyramid(program *p, map x)
{
    const int channels = PICK(16, 24);
    const map fine = activate(p, same_conv(p, x, PICK(4, 12), 3, 1));
    const map coarse = activate(p, conv(p, fine, PICK(8, 32), 3, 3, 1, "strides=[2,2] paddings=[1,1]"));
    const map wide_coarse = excite(p, same_conv(p, coarse, channels, 1, 1));
    const map wide_fine = binary(p, "add", excite(p, same_conv(p, fine, channels, 1, 1)),
                                 resized(p, wide_coarse, "nearest_interp").value);
    const map top = excite(p, same_conv(p, wide_coarse, 16, 3, 1)), bottom = same_conv(p, wide_fine, 16, 3, 1);
    return joined(p, resized(p, top, random_int(0, 1) ? "nearest_interp" : "bilinear_interp"), bottom);
}

TEST(tall_maps_stream_to_the_same_bits)
{
    windows_that_slid = 0;
    for (int seed = 1; seed <= random_network_count(60); seed++) {
        random_seed((uint64_t)seed);
        program p;
        program_begin(&p);
        int channels = PICK(1, 3, 8), growths = 1;
        map x = {program_input(&p, "x", "f32", map_dims(channels)), channels};
        if (seed % 4 == 0)
            x = pyramid(&p, x);
        for (int blocks = random_int(2, 5); blocks > 0; blocks--) {
            x = random_block(&p, x, &growths);
            if (random_int(0, 7) == 0)
                program_fetch(&p, x.value);
        }
        program_fetch(&p, same_conv(&p, x, PICK(1, 3), 3, 1).value);
        program_end(&p);
        const coracle_tensor input = random_image(1, channels, 2 * random_int(10, 35), 2 * random_int(1, 3));
        assert_versions_agree(&p, &input, &input, seed);
        free((void *)input.data);
        program_free(&p);
    }
    assert_true(windows_that_slid >= random_network_count(60));
}

TEST(a_pyramid_of_a_large_picture_needs_less_than_its_widest_map)
{
    enum { HEIGHT = 2048, WIDTH = 128, WIDEST = 96 };
    program p;
    program_begin(&p);
    const map x = {program_input(&p, "x", "f32", map_dims(3)), 3};
    const map fine = same_conv(&p, x, 4, 1, 1), coarse = conv(&p, fine, WIDEST, 1, 1, 1, "strides=[2,2]");
    const map sum =
        binary(&p, "add", excite(&p, same_conv(&p, fine, WIDEST, 1, 1)), resized(&p, coarse, "nearest_interp").value);
    const map top = same_conv(&p, coarse, 4, 1, 1),
              bottom = same_conv(&p, same_conv(&p, sum, WIDEST, 3, WIDEST), 4, 1, 1);
    program_fetch(&p, same_conv(&p, joined(&p, resized(&p, top, "nearest_interp"), bottom), 1, 3, 1).value);
    program_end(&p);
    const size_t widest_map = sizeof(float) * HEIGHT * WIDTH * WIDEST;
    const coracle_options options = {sizeof options, .threads = 2, .memory_limit = widest_map / 2};
    coracle_model *model = coracle_model_open_memory(p.files, 2, &options, NULL);
    coracle_session *session = coracle_session_create(model, NULL);
    const coracle_tensor input = random_image(1, 3, HEIGHT, WIDTH);
    coracle_error error;
    REQUIRE(coracle_session_run(session, &input, 1, &error) == CORACLE_OK, "%s", error.message);
    free((void *)input.data);
    coracle_session_destroy(session);
    coracle_model_close(model);
    program_free(&p);
}

/* The file does not say which side of the sum is the larger, so the layer takes it in either way. */
TEST(a_layers_result_is_broadcast_to_what_it_is_added_to)
{
    static const char *const axes[] = {"0", "2", "3", "0,2", "0,3", "2,3", "0,2,3"};
    for (int seed = 0; seed < 6 * (int)CR_COUNT(axes); seed++) {
        random_seed((uint64_t)seed);
        const int channels = PICK(3, 16, 20);
        program p;
        program_begin(&p);
        const map x = {program_input(&p, "x", "f32", map_dims(channels)), channels};
        map y = {program_op(&p, "max", OPERANDS(x.value, program_ints(&p, axes[seed / 6])), map_dims(channels),
                            "keepdim=true"),
                 channels};
        y = same_conv(&p, y, channels, seed % 3 ? 3 : 1, seed % 3 == 2 ? channels : 1);
        y = seed % 2 ? y : same_conv(&p, activate(&p, y), channels, 1, 1);
        const bool enlarged = strstr(axes[seed / 6], "2,3") && random_int(0, 1);
        y = activate(&p, binary(&p, "add", y, (enlarged ? resized(&p, x, "nearest_interp") : x).value));
        program_fetch(&p, (random_int(0, 1) ? excite(&p, y) : transposed(&p, y)).value);
        program_end(&p);
        coracle_tensor input = random_image(3, channels, random_int(2, 9), random_int(2, 11));
        check_network(&p, &input, seed);
        free((void *)input.data);
        program_free(&p);
    }
}

/* Deep enough for two slices, and for three, on every instruction set. */
TEST(sliced_products_agree_with_reference)
{
    for (int seed = 0; seed < 6; seed++) {
        random_seed((uint64_t)seed);
        const int depth = seed % 2 ? 1030 : 2100, channels = seed < 4 ? 70 : 200;
        program p;
        program_begin(&p);
        const map x = {program_input(&p, "x", "f32", map_dims(depth)), depth};
        const map sum = binary(&p, "add", same_conv(&p, x, channels, 1, 1), same_conv(&p, x, channels, 1, 1).value);
        program_fetch(&p, activate(&p, sum).value);
        program_end(&p);
        coracle_tensor input = random_image(1, depth, 1, seed < 4 ? random_int(5, 20) : 1);
        check_network(&p, &input, seed);
        free((void *)input.data);
        program_free(&p);
    }
}

TEST(wide_winograd_layers_agree_with_reference)
{
    program p;
    program_begin(&p);
    map x = {program_input(&p, "x", "f32", map_dims(264)), 264};
    program_fetch(&p, same_conv(&p, same_conv(&p, x, 250, 3, 1), 100, 3, 1).value);
    program_end(&p);
    coracle_tensor input = random_image(1, 264, 5, 7);
    check_network(&p, &input, 0);
    free((void *)input.data);
    program_free(&p);
}

TEST(large_and_dilated_winograd_filters_agree_with_reference)
{
    for (int seed = 0; seed < 16; seed++) {
        random_seed((uint64_t)seed);
        const int kernel = 3 + 2 * (seed % 4), channels = PICK(16, 19), down = PICK(1, 1, 2, 3),
                  across = PICK(1, 1, 2, 8);
        program p;
        program_begin(&p);
        map x = {program_input(&p, "x", "f32", map_dims(channels)), channels};
        x = conv(&p, x, PICK(16, 21, 40), kernel, kernel, 1,
                 text("dilations=[%d,%d] paddings=[%d,%d]", down, across, kernel / 2 * down,
                      kernel / 2 * across + seed % 3));
        program_fetch(&p, activate(&p, x).value);
        program_end(&p);
        coracle_tensor input = random_image(PICK(1, 2), channels, random_int(1, 26), random_int(1, 37));
        check_network(&p, &input, seed);
        free((void *)input.data);
        program_free(&p);
    }
}

RUN_TESTS(T(random_networks_agree_with_reference), T(a_layers_result_is_broadcast_to_what_it_is_added_to),
          T(sliced_products_agree_with_reference), T(large_and_dilated_winograd_filters_agree_with_reference),
          T(wide_winograd_layers_agree_with_reference), T(tall_maps_stream_to_the_same_bits),
          T(a_pyramid_of_a_large_picture_needs_less_than_its_widest_map), T(random_networks_agree_in_reduced_precision))
