// SPDX-License-Identifier: GPL-2.0-only
#include <signal.h>

#include "interrupt.h"

static volatile sig_atomic_t caught;

static void note(int number)
{
	caught = number;
}

void catch_interrupts(void)
{
	signal(SIGINT, note);
	signal(SIGTERM, note);
}

bool interrupted(void)
{
	return caught;
}
