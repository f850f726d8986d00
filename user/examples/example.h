/* SPDX-License-Identifier: GPL-2.0-only */
/* What the larger examples share: arguments, errors and a clock. */
#ifndef EXAMPLE_H
#define EXAMPLE_H

#include <err.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#include <etop.h>

/* The number in argv[@index], or @fallback if there is none. */
static inline long argument(int argc, char **argv, int index, const char *name,
			    long fallback, long most)
{
	char *end;
	long value;

	if (index >= argc)
		return fallback;
	value = strtol(argv[index], &end, 10);
	if (*end || value < 1 || value > most)
		errx(2, "%s must be from 1 to %ld", name, most);
	return value;
}

static inline void *allocate(size_t count, size_t size)
{
	void *memory = calloc(count, size);

	if (!memory)
		errx(1, "out of memory: choose a smaller size");
	return memory;
}

/* Ends the program if a call of libetop failed. */
static inline void check(int status)
{
	if (status < 0)
		errx(1, "%s", etop_strerror(status));
}

static inline struct etop *open_etop(void)
{
	struct etop *etop = etop_open();

	if (!etop)
		errx(1, "%s", etop_strerror(errno));
	return etop;
}

static inline long now_ms(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

/*
 * Columns for one of so many @rounds. The seconds are those on a CPU, because
 * those on the clock include the wait of a checkpoint's previous sample.
 */
static inline void print_round(const struct etop_result *result, long rounds)
{
	double seconds = (double)result->runtime_ns / 1e9;
	double joules = etop_joules(result->energy.uj);

	printf(" %10.3e %10.3e %7.2f", seconds / (double)rounds,
	       joules / (double)rounds, joules / seconds);
}

#endif
