/* The order of lines on a page, and of characters in a line. */
#include "ocr/order.h"
#include "support/test.h"

enum { ROWS = 12, COLUMNS = 5, COUNT = ROWS * COLUMNS };

/* A table with one long cell in each row. `fan` turns each row a little more than the one above. */
static void assert_table_is_ordered(double scale, double degrees, double fan, cr_writing writing)
{
    cr_line lines[COUNT];
    for (int i = 0; i < COUNT; i++) {
        const int number = i * 7 % COUNT, row = number / COLUMNS, column = number % COLUMNS;
        const double left = column ? 200 + 150 * column : 0, right = left + (column ? 40 : 300);
        const double top = 26 * row + random_int(-2, 2), angle = (degrees + fan * row) * 3.14159265 / 180;
        const cr_point flat[] = {{left, 0}, {right, 0}, {right, 20}, {left, 20}};
        lines[i] = (cr_line){.quarters = number};
        for (int c = 0; c < 4; c++) {
            const double x = scale * (flat[c].x * cos(angle) - flat[c].y * sin(angle) - top * sin(degrees * 0.01745));
            const double y = scale * (flat[c].x * sin(angle) + flat[c].y * cos(angle) + top * cos(degrees * 0.01745));
            if (writing == CR_COLUMNS_FROM_RIGHT)
                lines[i].box.corners[(c + 1) % 4] = (cr_point){-y, x};
            else if (writing == CR_ROWS_FROM_RIGHT)
                lines[i].box.corners[c ^ 1] = (cr_point){-x, y};
            else
                lines[i].box.corners[c] = (cr_point){x, y};
        }
    }
    assert_int_equal(cr_sort_for_reading(lines, COUNT, writing, NULL, NULL), CORACLE_OK);
    for (int i = 0; i < COUNT; i++)
        REQUIRE(lines[i].quarters == i, "at %g degrees, place %d has line %d", degrees, i, lines[i].quarters);
}

TEST(rows_hold_at_any_scale_and_slant_in_any_writing)
{
    for (cr_writing writing = CR_ROWS_FROM_LEFT; writing <= CR_COLUMNS_FROM_RIGHT; writing++) {
        for (int degrees = -10; degrees <= 10; degrees += 5) {
            assert_table_is_ordered(0.4, degrees, 0, writing);
            assert_table_is_ordered(6, degrees, 0, writing);
            assert_table_is_ordered(1, degrees, 0.25, writing);
        }
    }
}

/* Capitals stand for Hebrew letters. */
static void assert_logical(const char *seen, bool right_to_left, const char *wanted)
{
    char texts[64][3] = {0}, read[64] = "";
    cr_character characters[64];
    const int count = (int)strlen(seen);
    for (int i = 0; i < count; i++) {
        const bool is_hebrew = seen[i] >= 'A' && seen[i] <= 'Z';
        texts[i][0] = (char)(is_hebrew ? 0xd7 : seen[i]);
        texts[i][1] = (char)(is_hebrew ? 0x90 + seen[i] - 'A' : 0);
        characters[i].text = texts[i];
    }
    cr_order_logically(characters, count, right_to_left);
    for (int i = 0; i < count; i++)
        read[i] = (char)(characters[i].text[1] ? (uint8_t)characters[i].text[1] - 0x90 + 'A' : characters[i].text[0]);
    assert_string_equal(read, wanted);
}

TEST(right_to_left_text_keeps_its_numbers_and_latin_words)
{
    assert_logical(".FED CBA", true, "ABC DEF.");
    assert_logical("DC 3,708.84 BA", true, "AB 3,708.84 CD");
    assert_logical("34 12 BA", true, "AB 12 34");
    assert_logical("DC go 1.24 BA", true, "AB go 1.24 CD");
    assert_logical("(DC) BA", true, "AB (CD)");
    assert_logical("it says DC 12 BA, twice", false, "it says AB 12 CD, twice");
}

RUN_TESTS(T(rows_hold_at_any_scale_and_slant_in_any_writing), T(right_to_left_text_keeps_its_numbers_and_latin_words))
