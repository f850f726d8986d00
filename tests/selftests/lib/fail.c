// SPDX-License-Identifier: GPL-2.0-only
#include <stdarg.h>
#include <stdio.h>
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

long must_succeed(long result, const char *call, const char *file, int line)
{
	if (result < 0)
		fail("%s:%d: %s: %m", file, line, call);
	return result;
}
