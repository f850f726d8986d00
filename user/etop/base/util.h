/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef ETOP_UTIL_H
#define ETOP_UTIL_H

#include <stdbool.h>
#include <stddef.h>
#include <time.h>

#ifndef ARRAY_SIZE
#define ARRAY_SIZE(array) (sizeof(array) / sizeof((array)[0]))
#endif

/* -1, 0 or 1, as qsort() wants it. */
#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

#define EXIT_USAGE 2
#define EXIT_INCONCLUSIVE 3

/* Prints "etop: ..." on stderr. Returns EXIT_FAILURE. */
int fail(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* The same for a wrong command line. Returns EXIT_USAGE. */
int misused(const char *format, ...) __attribute__((format(printf, 1, 2)));

/*
 * Both end the program with a failure if standard output cannot be written,
 * unless its reader has merely left. Then the first ends it with success, so it
 * is only for where nothing but output remains to be done. The second
 * returns false.
 */
void flush_output(void);
bool flush_progress(void);

/* Ends the program if an allocation failed. */
void *allocated(void *memory);

/* Returns the array, moved if need be, with room for an item at this index. */
void *make_room(void *array, size_t *capacity, size_t index, size_t item_size);

double clock_s(clockid_t clock);
struct timespec timespec_of(double seconds);
void sleep_s(double seconds);

#endif
