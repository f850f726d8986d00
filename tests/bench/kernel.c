// SPDX-License-Identifier: GPL-2.0-only
/* The timers of the kernel that the module's rules run on. */
#include "kernel.h"

/* A timer that is set for the past fires this much later, at the soonest. */
#define LEAST_DELAY (2 * US)

struct kernel *kernel;

/* The module's quick clock falls back on the exact one. */
unsigned int tsc_khz;

static void put(struct hrtimer *timer, int place)
{
	kernel->queue[place] = timer;
	timer->place = place;
}

/* Puts @timer into the heap, which has a hole at @place. */
static void sift(struct hrtimer *timer, int place)
{
	struct hrtimer **queue = kernel->queue;

	for (; place > 1 && queue[place / 2]->expires > timer->expires;
	     place /= 2)
		put(queue[place / 2], place);

	for (int child; (child = 2 * place) <= kernel->nr_timers;
	     place = child) {
		child += child < kernel->nr_timers &&
			 queue[child + 1]->expires < queue[child]->expires;
		if (queue[child]->expires >= timer->expires)
			break;
		put(queue[child], place);
	}
	put(timer, place);
}

void start_timer(struct hrtimer *timer, s64 time)
{
	timer->expires = later(time, kernel->now + LEAST_DELAY);
	sift(timer, timer->place ?: ++kernel->nr_timers);
}

void cancel_timer(struct hrtimer *timer)
{
	struct hrtimer *last;

	if (!timer->place)
		return;
	last = kernel->queue[kernel->nr_timers--];
	if (last != timer)
		sift(last, timer->place);
	timer->place = 0;
}

/* Runs its function, and then those of the IPIs that it has sent. */
void fire_timer(struct hrtimer *timer)
{
	struct call *call;

	cancel_timer(timer);
	if (timer->function(timer) == HRTIMER_RESTART)
		start_timer(timer, timer->expires);

	while ((call = kernel->calls)) {
		kernel->calls = call->next;
		call->function(call->data);
	}
}
