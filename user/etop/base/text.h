/* SPDX-License-Identifier: GPL-2.0-only */
/* Names and numbers as text. A name may hold any bytes. */
#ifndef ETOP_TEXT_H
#define ETOP_TEXT_H

#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>

#define TEXT_SIZE 120

/*
 * A short string that is passed by value: a number, a name, a sentence or a
 * path in /proc or /sys. One that does not fit is cut and ends in "...".
 */
struct text {
	char chars[TEXT_SIZE];
};

struct text text_format(const char *format, ...)
	__attribute__((format(printf, 1, 2)));
struct text text_vformat(const char *format, va_list arguments)
	__attribute__((format(printf, 1, 0)));

/* Bytes that the locale's terminal would not simply show become \xNN. */
struct text text_printable(const char *bytes);

/*
 * The same at any length, and for the reserved ASCII characters too. The caller
 * frees it.
 */
char *text_escaped(const char *bytes, const char *reserved);

/* Bytes that are not UTF-8 become U+FFFD. The caller frees it. */
char *text_utf8(const char *bytes);

/*
 * Writes JSON with \uXXXX for the controls that it allows in a string, but that a
 * terminal would obey: DEL, C1, and those of direction and line breaks.
 */
void text_write_json(FILE *file, const char *json);

/* The columns that printable text takes on a terminal. */
int text_width(const char *printable);

/* Printable text, cut or padded to a width; aligned left if it is negative. */
struct text text_fitted(const char *printable, int width);

/* With up to 6 decimals, cut rather than rounded. "-" if absent. */
struct text text_joules(uint64_t uj, int decimals);

/* "-" for NaN. */
struct text text_number(double number, int decimals);

#endif
