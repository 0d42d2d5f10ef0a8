/* Borders and rectangles, on maps whose answers can be worked out by hand. */
#include "ocr/boxes.h"
#include "support/test.h"

enum { SIDE = 100 };
static float map[SIDE][SIDE];
static cr_box_finder finder;

static void paint(int left, int top, int right, int bottom, float probability)
{
    for (int y = top; y <= bottom; y++)
        for (int x = left; x <= right; x++)
            map[y][x] = probability;
}

static int64_t find(cr_box_settings settings)
{
    settings.pixel_threshold = 0.3f;
    settings.unclip_ratio = 1.5f;
    cr_box_finder_release(&finder);
    assert_int_equal(cr_find_boxes(&finder, &(cr_text_map){*map, SIDE, SIDE}, &settings, NULL), CORACLE_OK);
    memset(map, 0, sizeof map);
    return finder.boxes.count;
}

static void assert_box(int index, double left, double top, double right, double bottom)
{
    const cr_point *c = ((const cr_rectangle *)finder.boxes.items.data)[index].corners,
                   want[] = {{left, top}, {right, top}, {right, bottom}, {left, bottom}};
    for (int i = 0; i < 4; i++) {
        REQUIRE(c[i].x == want[i].x, "corner %d has x %g", i, c[i].x);
        REQUIRE(c[i].y == want[i].y, "corner %d has y %g", i, c[i].y);
    }
}

TEST(a_box_grows_by_its_area_over_its_perimeter)
{
    paint(20, 20, 60, 30, 0.9f); /* 40 x 10 between pixel centres, so by 6 */
    paint(5, 70, 90, 71, 0.9f);  /* too thin */
    paint(20, 50, 60, 60, 0.5f); /* too faint */
    paint(95, 95, 95, 95, 1);
    assert_int_equal(find((cr_box_settings){.box_threshold = 0.6f}), 1);
    assert_box(0, 14, 14, 66, 36);
}

TEST(dilation_adds_a_row_and_a_column_and_edges_are_no_trouble)
{
    paint(20, 20, 59, 29, 0.9f);
    assert_int_equal(find((cr_box_settings){.dilate = true}), 1);
    assert_box(0, 14, 14, 66, 36);
    paint(0, 0, SIDE - 1, SIDE - 1, 1);
    assert_int_equal(find((cr_box_settings){.dilate = true}), 1);
    assert_box(0, -37, -37, 136, 136);
}

TEST(holes_and_what_lies_in_them_are_candidates)
{
    paint(10, 10, 90, 90, 1);
    paint(20, 20, 80, 80, 0);
    paint(40, 40, 60, 50, 1);
    assert_int_equal(find((cr_box_settings){0}), 3);
}

TEST(a_contour_scores_without_its_bay)
{
    for (int in_contours = 0; in_contours < 2; in_contours++) {
        paint(10, 10, 90, 40, 1);
        paint(15, 10, 85, 35, 0);
        assert_int_equal(find((cr_box_settings){.box_threshold = 0.99f, .score_in_contours = in_contours}),
                         in_contours);
    }
}

TEST(noise_is_traced_to_its_end)
{
    for (int round = 0; round < 20; round++) {
        for (int i = 0; i < SIDE * SIDE; i++)
            map[i / SIDE][i % SIDE] = random_int(0, 30) < round + 8 ? 1 : 0;
        assert_true(find((cr_box_settings){.score_in_contours = round % 2}) > 0);
    }
    cr_box_finder_release(&finder);
}

TEST(the_least_rectangle_may_be_slanted)
{
    cr_point points[] = {{3, 0}, {11, 6}, {8, 10}, {0, 4}, {5, 5}, {7, 3}, {3, 0}}, spare[14];
    const cr_rectangle box = cr_min_area_rectangle(points, 7, spare);
    const cr_point want[] = {{3, 0}, {11, 6}, {8, 10}, {0, 4}};
    for (int i = 0; i < 4; i++)
        assert_true(hypot(box.corners[i].x - want[i].x, box.corners[i].y - want[i].y) < 1e-6);
    assert_true(box.shorter_side == 5);
}

RUN_TESTS(T(a_box_grows_by_its_area_over_its_perimeter), T(dilation_adds_a_row_and_a_column_and_edges_are_no_trouble),
          T(holes_and_what_lies_in_them_are_candidates), T(a_contour_scores_without_its_bay),
          T(noise_is_traced_to_its_end), T(the_least_rectangle_may_be_slanted))
