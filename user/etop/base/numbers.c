// SPDX-License-Identifier: GPL-2.0-only
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "numbers.h"

#define BLANKS " \t"

double number_in(const char *text, const char *symbol)
{
	char *end;
	double number = strtod(text, &end);

	if (end == text || !isfinite(number))
		return NAN;
	end += strspn(end, BLANKS);
	return !*end || !strcmp(end, symbol) ? number : NAN;
}

double integer_in(const char *text)
{
	double number = number_in(text, "");

	return !text[strspn(text, BLANKS "-0123456789")] &&
			       fabs(number) <= 0x1p64 ?
		       number :
		       NAN;
}
