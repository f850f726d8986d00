// SPDX-License-Identifier: GPL-2.0-only
#include <ctype.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "fail.h"

void fail(const char *format, ...)
{
	va_list args;

	fputs("# ", stderr);
	va_start(args, format);
	vfprintf(stderr, format, args);
	va_end(args);
	fputc('\n', stderr);
	_exit(1);
}

unsigned int whole_number(const char *what, const char *text)
{
	char *end;
	unsigned long number = strtoul(text, &end, 10);

	if (!isdigit(*text) || *end || number > UINT_MAX)
		fail("%s must be a whole number, not '%s'", what, text);
	return number;
}

long must_succeed(long result, const char *call, const char *file, int line)
{
	if (result < 0)
		fail("%s:%d: %s: %m", file, line, call);
	return result;
}
