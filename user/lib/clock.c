// SPDX-License-Identifier: LGPL-2.1-only
/* The time limit, which covers all the requests and waits of one call. */
#include <time.h>

#include "internal.h"

#define SHORTEST_PAUSE_NS (NS_PER_MS / 2)

int64_t libetop_now_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * NS_PER_S + now.tv_nsec;
}

void libetop_start_call(struct etop *etop)
{
	etop->call_start_ns = libetop_now_ns();
}

/* In nanoseconds. Negative once the limit has passed. */
int64_t libetop_time_left(const struct etop *etop)
{
	return etop->call_start_ns + etop->timeout_ns - libetop_now_ns();
}

/*
 * Sleeps before asking again. Pauses grow with the wait, so that a slow counter
 * costs few wake-ups and the answer is at most an eighth late.
 */
int libetop_pause_for(const struct etop *etop, int64_t least_ns)
{
	int64_t left = libetop_time_left(etop);
	int64_t ns = least_ns + (etop->timeout_ns - left) / 8;

	if (left <= 0)
		return -ETIMEDOUT;
	if (ns > left)
		ns = left;
	nanosleep(&(struct timespec){ ns / NS_PER_S, ns % NS_PER_S }, NULL);
	return 0;
}

int libetop_pause(const struct etop *etop)
{
	return libetop_pause_for(etop, SHORTEST_PAUSE_NS);
}
