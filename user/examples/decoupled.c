// SPDX-License-Identifier: GPL-2.0-only
/*
 * Decoupled access and execute: a loop that waits for memory and computes, as
 * written and split into a phase for each.
 *
 *	decoupled [MEBIBYTES [MILLISECONDS]]
 *
 * A slice has to fit the cache, so one phase is over in microseconds, long before
 * the counter moves. Each phase is therefore also run alone, in its own window.
 *
 * This changes no setting. To see what a slower clock saves in each phase, run it
 * again under a lower limit, and then put back the one that the first line showed:
 *
 *	cpupower frequency-info --policy
 *	sudo cpupower frequency-set --max 1.2GHz
 */
#include <stdint.h>

#include "example.h"

#define SLICE 1024 /* cache lines: 64 KiB */
#define MIXES 16 /* how much there is to compute for each */

static struct line {
	uint64_t value;
	uint64_t padding[7];
} * table;
static uint32_t *order; /* at random, which no prefetcher can guess */
static size_t lines;

static void prefetch(size_t first)
{
	for (size_t i = first; i < first + SLICE; i++) {
		__builtin_prefetch(&table[order[i]]);
		/* Or gcc takes this for a function without effect, and drops it. */
		__asm__ volatile("");
	}
}

static uint64_t compute(size_t first, uint64_t hash)
{
	for (size_t i = first; i < first + SLICE; i++) {
		hash ^= table[order[i]].value;
		for (int mix = 0; mix < MIXES; mix++)
			hash = (hash ^ hash >> 29) * 6364136223846793005;
	}
	return hash;
}

static uint64_t both_phases(size_t first, uint64_t hash)
{
	prefetch(first);
	return compute(first, hash);
}

static uint64_t access_alone(size_t first, uint64_t hash)
{
	prefetch(first);
	return hash;
}

/* One slice stays in the cache, where the access phase would have put each. */
static uint64_t execute_alone(size_t first, uint64_t hash)
{
	(void)first;
	return compute(0, hash);
}

/* Takes @step through all slices, again and again, and returns the hash. */
static uint64_t study(struct etop *etop, const char *name,
		      uint64_t (*step)(size_t, uint64_t), long least_ms)
{
	struct etop_result result;
	long rounds = 0, end_ms;
	volatile uint64_t hash;

	check(etop_window_begin(etop, name, NULL, 0));
	end_ms = now_ms() + least_ms;
	do {
		hash = 0;
		for (size_t first = 0; first < lines; first += SLICE)
			hash = step(first, hash);
		rounds++;
	} while (now_ms() < end_ms);
	check(etop_window_end(etop, name, &result, sizeof(result)));

	printf("%-9s %8ld", name, rounds);
	print_round(&result, rounds);
	if (result.frequency_hz == ETOP_ABSENT)
		printf(" %6s\n", "n/a");
	else
		printf(" %6.0f\n", (double)result.frequency_hz / 1e6);
	return hash;
}

int main(int argc, char **argv)
{
	size_t mebibytes = argument(argc, argv, 1, "MEBIBYTES", 256, 65536);
	long least_ms = argument(argc, argv, 2, "MILLISECONDS", 1000, 60000);
	struct etop *etop = open_etop();
	uint64_t hash;

	lines = (mebibytes << 20) / sizeof(*table);
	table = allocate(lines, sizeof(*table));
	order = allocate(lines, sizeof(*order));
	for (size_t i = 0; i < lines; i++) {
		table[i].value = i;
		order[i] = random() % lines;
	}

	printf("%-9s %8s %10s %10s %7s %6s\n", "loop", "rounds", "seconds",
	       "joules", "watts", "MHz");
	hash = study(etop, "coupled", compute, least_ms);
	if (study(etop, "decoupled", both_phases, least_ms) != hash)
		errx(1, "splitting the loop changed its answer");
	study(etop, "access", access_alone, least_ms);
	study(etop, "execute", execute_alone, least_ms);
	etop_close(etop);
	return 0;
}
