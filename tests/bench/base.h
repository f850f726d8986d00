/* SPDX-License-Identifier: GPL-2.0-only */
/* Time is in nanoseconds, power in watts and energy in joules. */
#ifndef BENCH_BASE_H
#define BENCH_BASE_H

#include <err.h>
#include <math.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>

#define US 1000LL
#define MS 1000000LL
#define SECOND 1000000000LL
#define NEVER (INT64_MAX / 2)

#define COUNT_OF(array) ((int)(sizeof(array) / sizeof(*(array))))

#define MAX_PACKAGES 2
#define MAX_CPUS 256
#define NO_TASK (-1)

enum domain {
	PACKAGE,
	DRAM,
	DOMAINS
};

static inline double seconds(int64_t time)
{
	return (double)time * 1e-9;
}

static inline int64_t earlier(int64_t a, int64_t b)
{
	return a < b ? a : b;
}

static inline int64_t later(int64_t a, int64_t b)
{
	return a > b ? a : b;
}

static inline void *allocated(void *memory)
{
	if (!memory)
		err(2, "cannot allocate");
	return memory;
}

#define new_array(type, count) ((type *)allocated(calloc(count, sizeof(type))))

/* Arrays double whenever their length reaches a power of two. */
static inline void *grown(void *array, int length, size_t size)
{
	if (length & (length - 1))
		return array;
	return allocated(reallocarray(array, length ? 2 * length : 1, size));
}

/* Makes room at the end of @array, and gives the new element. */
#define append(array, length)                                \
	(*((array) = grown(array, length, sizeof(*(array))), \
	   &(array)[(length)++]))

#endif /* BENCH_BASE_H */
