/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The number that a whole text is, blanks aside. Anything else gives NaN, which
 * fails every test of a range: no part of a text passes for the whole, or for 0.
 */
#ifndef ETOP_NUMBERS_H
#define ETOP_NUMBERS_H

#include <stdbool.h>

/* It is finite. The symbol of a unit may follow it. */
double number_in(const char *text, const char *symbol);

/* It is in decimal, and fits in 64 bits. */
double integer_in(const char *text);

static inline bool is_between(double number, double least, double most)
{
	return number >= least && number <= most;
}

#endif
