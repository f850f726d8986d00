// SPDX-License-Identifier: GPL-2.0-only
/*
 * fannkuch-redux, the subject of the script "experiment". For each order of N
 * pancakes, it flips as many as the top one says until the smallest is on top. It
 * prints the sum of the counts, with alternating signs, and the largest count.
 *
 *	fannkuch [N [THREADS]]
 */
#include <pthread.h>
#include <stdatomic.h>
#include <stdint.h>
#include <string.h>
#include <unistd.h>

#include "example.h"

#define MOST_PANCAKES 16
#define MOST_THREADS 1024
#define BLOCK 720 /* orders that a thread takes at a time */

struct order {
	uint8_t pancakes[MOST_PANCAKES];
	int turns[MOST_PANCAKES]; /* its index, with factorials as the radix */
};

struct worker {
	pthread_t thread;
	long checksum;
	int most_flips;
};

static int size;
static long orders = 1;
static atomic_long next_block;

/* Moves the top pancake down to place @last. */
static void turn(struct order *order, int last)
{
	uint8_t top = order->pancakes[0];

	memmove(order->pancakes, order->pancakes + 1, last);
	order->pancakes[last] = top;
}

static struct order order_at(long index)
{
	struct order order = { 0 };

	for (int i = 0; i < size; i++) {
		order.pancakes[i] = i;
		order.turns[i] = (int)(index % (i + 1));
		index /= i + 1;
	}
	for (int i = size - 1; i > 0; i--)
		for (int j = 0; j < order.turns[i]; j++)
			turn(&order, i);
	return order;
}

static void advance(struct order *order)
{
	for (int i = 1; i < size; i++) {
		turn(order, i);
		if (++order->turns[i] <= i)
			return;
		order->turns[i] = 0;
	}
}

static int count_flips(const struct order *order)
{
	uint8_t stack[MOST_PANCAKES];
	int flips = 0;

	memcpy(stack, order->pancakes, sizeof(stack));
	for (; stack[0]; flips++) {
		for (int i = 0, j = stack[0]; i < j; i++, j--) {
			uint8_t upper = stack[i];

			stack[i] = stack[j];
			stack[j] = upper;
		}
	}
	return flips;
}

static void *work(void *own)
{
	struct worker *worker = own;
	long first, checksum = 0;
	int most_flips = 0;

	while ((first = atomic_fetch_add(&next_block, BLOCK)) < orders) {
		struct order order = order_at(first);

		for (long i = first; i < first + BLOCK && i < orders; i++) {
			int flips = count_flips(&order);

			checksum += i % 2 ? -flips : flips;
			if (flips > most_flips)
				most_flips = flips;
			advance(&order);
		}
	}
	worker->checksum = checksum;
	worker->most_flips = most_flips;
	return NULL;
}

int main(int argc, char **argv)
{
	long threads = argument(argc, argv, 2, "THREADS",
				sysconf(_SC_NPROCESSORS_ONLN), MOST_THREADS);
	struct worker *workers = allocate(threads, sizeof(*workers));
	long checksum = 0;
	int most_flips = 0;

	size = (int)argument(argc, argv, 1, "N", 11, MOST_PANCAKES);
	for (int i = 2; i <= size; i++)
		orders *= i;

	for (long i = 0; i < threads; i++)
		if (pthread_create(&workers[i].thread, NULL, work, &workers[i]))
			errx(1, "cannot start so many threads: ask for fewer");
	for (long i = 0; i < threads; i++) {
		pthread_join(workers[i].thread, NULL);
		checksum += workers[i].checksum;
		if (workers[i].most_flips > most_flips)
			most_flips = workers[i].most_flips;
	}
	free(workers);
	printf("%ld\nPfannkuchen(%d) = %d\n", checksum, size, most_flips);
	return 0;
}
