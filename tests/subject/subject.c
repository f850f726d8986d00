// SPDX-License-Identifier: GPL-2.0-only
/*
 * usage: subject STEP...
 *
 * A program for `etop record` to profile. It takes the steps in turn.
 */
#define _GNU_SOURCE
#include <err.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "library.h"
#include "spin.h"

#define STRETCH_US 50000L

static void say_pid(void)
{
	printf("%d\n", getpid());
	fflush(stdout);
}

static void await_input(void)
{
	getchar();
}

static void work(void)
{
	spin_us(STRETCH_US);
}

static void forever(void)
{
	for (;;)
		work();
}

static void call_library(void)
{
	for (int i = 0; i < LIBRARY_FUNCTIONS; i++)
		library_functions[i](STRETCH_US);
}

static void *in_thread(void *unused)
{
	prctl(PR_SET_NAME, "\033[2J\n<b>;\377");
	spin_us(STRETCH_US);
	return unused;
}

static void start_thread(void)
{
	pthread_t thread;

	if (pthread_create(&thread, NULL, in_thread, NULL) ||
	    pthread_join(thread, NULL))
		errx(1, "no thread");
}

/* Like any code built without frame pointers, it has another use for RBP. */
__attribute__((optimize("O1", "omit-frame-pointer"))) static void
frameless(void)
{
	__asm__ volatile("xor %%ebp, %%ebp" : : : "rbp");
	spin_us(4 * STRETCH_US);
}

/* Each path makes another stack. */
static void descend(int depth, unsigned int path) // NOLINT(misc-no-recursion)
{
	if (!depth)
		spin_us(50);
	else if (path >> (depth % 16) & 1)
		descend(depth - 1, path); // NOLINT(bugprone-branch-clone)
	else
		descend(depth - 1, path);
}

static void wander(void)
{
	for (unsigned int path = 0; path < 5000; path++)
		descend(600, path);
}

static const struct step {
	const char *name;
	void (*take)(void);
} steps[] = {
	{ "pid", say_pid },
	{ "work", work },
	{ "forever", forever },
	{ "library", call_library },
	{ "thread", start_thread },
	{ "frameless", frameless },
	{ "wander", wander },
	{ "wait", await_input },
	{ NULL, NULL },
};

int main(int argc, char **argv)
{
	for (int i = 1; i < argc; i++) {
		const struct step *step = steps;

		while (step->name && strcmp(step->name, argv[i]) != 0)
			step++;
		if (!step->name)
			errx(2, "no step '%s'", argv[i]);
		step->take();
	}
	return 0;
}
