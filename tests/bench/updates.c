// SPDX-License-Identifier: GPL-2.0-only
#include "updates.h"

/* Of the updates that fall due on an idle package. */
#define SKIPPED 0.195

struct updates plan_updates(const struct hardware *hardware,
			    int64_t millisecond, struct dice dice)
{
	struct updates u = { .hardware = hardware, .dice = dice };

	u.period = hardware->period ?: millisecond * (hardware->update_ms ?: 1);
	u.grid = POWER_ON + (int64_t)between(&u.dice, 0, (double)u.period);
	if (hardware->locked) {
		u.period = MS;
		u.grid = POWER_ON + MS - 50 * US;
	}
	return u;
}

/* Fitted to Ice Lake: two or three intervals of 0.8 ms, and then one of 1.4. */
static double saw(struct updates *u)
{
	u->tooth -= between(&u->dice, 110 * US, 270 * US);
	if (u->tooth < 0)
		u->tooth += between(&u->dice, 350 * US, 830 * US);
	return u->tooth + between(&u->dice, 0, 140 * US);
}

/* Fitted to Broadwell: most updates are close to the mean, and a few are far. */
static double scatter(struct updates *u)
{
	int64_t off = earlier(wait_for(&u->dice, 21 * US), 150 * US);

	return (double)(150 * US + (chance(&u->dice, 0.5) ? off : -off));
}

static double lateness(struct updates *u)
{
	switch (u->hardware->lateness) {
	case PUNCTUAL:
		return between(&u->dice, 0, US);
	case UP_TO_100_US:
		return between(&u->dice, 0, 100 * US);
	case BROADWELL:
		return scatter(u);
	case ICE_LAKE:
		return saw(u);
	default:
		return between(&u->dice, 0, 20 * US);
	}
}

int64_t next_update(struct updates *u)
{
	int64_t time = u->grid + (int64_t)lateness(u);

	u->grid += u->period;
	return time;
}

/* No two in a row are skipped, so the chance for the others is higher. */
bool skips_update(struct updates *u, bool idle)
{
	u->skipped = u->hardware->skips && idle && !u->skipped &&
		     chance(&u->dice, SKIPPED / (1 - SKIPPED));
	return u->skipped;
}
