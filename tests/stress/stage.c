// SPDX-License-Identifier: GPL-2.0-only
#include <errno.h>
#include <unistd.h>

#include "stage.h"

#define MAKE_IT_FAIL "/proc/self/make-it-fail"

struct stage *stage;
unsigned int reconnections;

static bool starved;

void set_up_stage(void)
{
	stage = shared_memory(sizeof(*stage));
	stage->hushed = true;
}

bool wait_ms(unsigned int ms)
{
	uint64_t end = now_ns() + ms * MILLISECOND;

	while (!stage->hushed && now_ns() < end)
		sleep_ms(ms < 50 ? ms : 50);
	return !stage->hushed;
}

bool can_starve(void)
{
	return !access(MAKE_IT_FAIL, F_OK);
}

void starve_self(void)
{
	struct etop_info ignored;

	if (starved || !can_starve())
		return;
	/* The first call after a fork opens a socket, which must not fail. */
	etop_get_info(etop, &ignored, sizeof(ignored));
	write_file(MAKE_IT_FAIL, "1");
	starved = true;
}

bool was_served(int result, const char *call)
{
	bool reloaded = result == -ESTALE;

	if (result >= 0)
		return true;
	if (reloaded) {
		result = etop_reconnect(etop);
		reconnections++;
	}
	if (result == -ENODEV && !stage->settled_in)
		sleep_ms(10);
	else if (result &&
		 !(starved && (result == -ENOMEM || result == -ENOBUFS)))
		fail("%s: %s", call, etop_strerror(result));
	return false;
}
