// SPDX-License-Identifier: GPL-2.0-only
/*
 * What six sorts cost, on the same values held in 8, 16, 32 and 64 bits. One
 * checkpoint is sampled before and after each.
 *
 *	sorting [VALUES [MILLISECONDS]]
 */
#include <stdint.h>
#include <string.h>

#include "example.h"

#define MOST_VALUES 1000000
#define SORTS 6

static const char *const sort_names[SORTS] = {
	"bubble", "insertion", "quick", "merge", "qsort", "counting"
};

struct width {
	size_t bytes;
	void (*widen)(void *values, const uint8_t *bytes, size_t count);
	void (*sorts[SORTS])(void *values, size_t count);
};

#define VALUE uint8_t
#define NAME(name) name##_8
#include "sorts.h"
#define VALUE uint16_t
#define NAME(name) name##_16
#include "sorts.h"
#define VALUE uint32_t
#define NAME(name) name##_32
#include "sorts.h"
#define VALUE uint64_t
#define NAME(name) name##_64
#include "sorts.h"

static uint8_t bytes[MOST_VALUES];
/* Each is an array of whichever width is being studied. */
static void *input, *output, *expected;

static void study(struct etop *etop, int sort, const struct width *width,
		  size_t count, long least_ms)
{
	struct etop_result result;
	long rounds = 0, end_ms;

	width->widen(input, bytes, count);
	width->widen(expected, bytes, count);
	width->sorts[SORTS - 1](expected, count);

	/* This sample takes the preparations, so that the next has only the sort. */
	check(etop_window_sample(etop, "sorting", &result, sizeof(result)));
	/* A fast sort is over before the counter moves, and so is repeated. */
	end_ms = now_ms() + least_ms;
	do {
		memcpy(output, input, count * width->bytes);
		width->sorts[sort](output, count);
		rounds++;
	} while (now_ms() < end_ms);
	check(etop_window_sample(etop, "sorting", &result, sizeof(result)));

	if (memcmp(output, expected, count * width->bytes) != 0)
		errx(1, "%s sort and counting sort disagree", sort_names[sort]);
	printf("%-9s %4zu %8ld", sort_names[sort], width->bytes * 8, rounds);
	print_round(&result, rounds);
	putchar('\n');
}

int main(int argc, char **argv)
{
	size_t count = argument(argc, argv, 1, "VALUES", 20000, MOST_VALUES);
	long least_ms = argument(argc, argv, 2, "MILLISECONDS", 200, 60000);
	const struct width widths[] = { width_8, width_16, width_32, width_64 };
	struct etop *etop = open_etop();

	input = allocate(count, sizeof(uint64_t));
	output = allocate(count, sizeof(uint64_t));
	expected = allocate(count, sizeof(uint64_t));
	for (size_t i = 0; i < count; i++)
		bytes[i] = random();

	check(etop_window_begin(etop, "sorting", NULL, 0));
	printf("%-9s %4s %8s %10s %10s %7s\n", "sort", "bits", "rounds",
	       "seconds", "joules", "watts");
	for (int sort = 0; sort < SORTS; sort++)
		for (size_t i = 0; i < sizeof(widths) / sizeof(*widths); i++)
			study(etop, sort, &widths[i], count, least_ms);
	etop_close(etop);
	return 0;
}
