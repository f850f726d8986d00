// SPDX-License-Identifier: GPL-2.0-only
/* Errors, memory and time. */
#include <errno.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "util.h"

/* In one write, so that no other thread's output lands inside the line. */
static void say(const char *format, va_list arguments, const char *ending)
{
	char *message;

	if (vasprintf(&message, format, arguments) < 0)
		message = NULL;
	fprintf(stderr, "etop: %s%s", message ?: "out of memory", ending);
	free(message);
}

int fail(const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	say(format, arguments, "\n");
	va_end(arguments);
	return EXIT_FAILURE;
}

int misused(const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	say(format, arguments, "; see 'etop --help'\n");
	va_end(arguments);
	return EXIT_USAGE;
}

bool flush_progress(void)
{
	if (!fflush(stdout) && !ferror(stdout))
		return true;
	if (errno != EPIPE)
		exit(fail("cannot write the output: %s", strerror(errno)));
	clearerr(stdout);
	return false;
}

void flush_output(void)
{
	if (!flush_progress())
		exit(EXIT_SUCCESS);
}

void *allocated(void *memory)
{
	if (!memory)
		exit(fail("out of memory"));
	return memory;
}

void *make_room(void *array, size_t *capacity, size_t index, size_t item_size)
{
	if (index < *capacity)
		return array;
	*capacity = 2 * index + 16;
	return allocated(reallocarray(array, *capacity, item_size));
}

double clock_s(clockid_t clock)
{
	struct timespec now;

	clock_gettime(clock, &now);
	return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

struct timespec timespec_of(double seconds)
{
	double whole, part = modf(seconds, &whole);

	return (struct timespec){ (time_t)whole, (long)(part * 1e9) };
}

void sleep_s(double seconds)
{
	struct timespec time = timespec_of(seconds);

	nanosleep(&time, NULL);
}
