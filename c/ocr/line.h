/* Reading one line of a page: its crop, which way up it is, and its text. */
#ifndef CR_OCR_LINE_H
#define CR_OCR_LINE_H

#include "ocr/recognize.h"

typedef struct {
    cr_rectangle box;
    cr_recognition text; /* its reader is NULL until the line is read */
    int quarters;        /* the turns counter-clockwise that its crop was given */
    double lean;         /* how much better it reads half a turn from the usual way; negative if worse */
} cr_line;

typedef struct {
    bool classifies;   /* the line classifier says which way up it is */
    bool probes;       /* its `lean` is measured unless it reads very well */
    bool stands_alone; /* no page says which way up it is */
} cr_line_method;

/* The usual way to read a tall box, which is a column or lies on its side, is a quarter turn counter-clockwise. */
cr_status cr_read_line(cr_reader *reader, const cr_image *page, cr_line_method method, cr_line *line);
/* Reads what is in a box, without turning it. */
cr_status cr_read_as_it_lies(cr_reader *reader, const cr_image *page, const cr_rectangle *box, cr_recognition *text);
/* The part of a line's box that has one of its words. */
cr_rectangle cr_word_box(const cr_line *line, const cr_line_word *word);

#endif
