/* A pipeline of the fixtures' stand-in models, which read patches of colour, and a page for it. */
#ifndef TESTS_SUPPORT_TOY_OCR_H
#define TESTS_SUPPORT_TOY_OCR_H

#include "coracle_ocr.h"
#include "support/test.h"

static inline coracle_ocr_options toy_ocr_options(void)
{
    static const char *characters[38] = {"R", "G", "\xe8\x93\x9d"};
    static const coracle_ocr_stage stages[] = {{sizeof *stages, .path = FIXTURES "/models/ink_finder"},
                                               {sizeof *stages, .path = FIXTURES "/models/colour_reader"},
                                               {sizeof *stages, .path = FIXTURES "/models/never_turned"}};
    static const coracle_options engine = {sizeof engine, .threads = 2};
    for (int i = 3; i < 38; i++)
        characters[i] = "?";
    return (coracle_ocr_options){
        sizeof(coracle_ocr_options), stages, stages + 1, stages + 2, NULL, characters, 38, .engine = &engine};
}

/* Two lines, each of a red, a green and a blue patch. */
static inline coracle_image toy_ocr_page(void)
{
    static uint8_t pixels[96][128][3];
    memset(pixels, 255, sizeof pixels);
    for (int y = 16; y < 80; y++)
        for (int x = 24; x < 96 && (y < 32 || y >= 64); x++)
            for (int c = 0; c < 3; c++)
                pixels[y][x][c] = c == x / 24 - 1 ? 255 : 0;
    return (coracle_image){**pixels, 128, 96, 0, CORACLE_PIXELS_RGB};
}

#endif
