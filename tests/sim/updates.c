// SPDX-License-Identifier: GPL-2.0-only
/* When the counters move: once a period, or late, or not at all. */
#include <linux/jhash.h>
#include <linux/minmax.h>

#include "sim.h"

/* Real counters do not move just as the kernel's own tick comes. */
#define PHASE_NS 370000

u64 sim_next_update_ns;

/* Updates are numbered from boot. */
static u64 next_update;

static u64 period_ns(void)
{
	return (u64)sim_settings.update_us * NSEC_PER_USEC;
}

/*
 * As on Ice Lake, lateness falls from update to update, and leaps back up at
 * about every fourth. That sawtooth is three quarters of it, and the rest is
 * random. It follows from the number alone, so unseen updates cost nothing.
 */
static u64 time_of(u64 update)
{
	u64 late_ns = (u64)sim_settings.late_us * NSEC_PER_USEC;

	if (late_ns) {
		u16 tooth = -update * 17749, jitter = jhash_1word(update, 0);

		late_ns = min(late_ns, period_ns()) * (3 * tooth + jitter) >>
			  18;
	}
	return update * period_ns() + late_ns - PHASE_NS;
}

static u64 last_update(u64 now_ns)
{
	u64 update = (now_ns + PHASE_NS) / period_ns();

	return time_of(update) <= now_ns ? update : update - 1;
}

void sim_plan_updates(u64 now_ns)
{
	next_update = last_update(now_ns) + 1;
	sim_next_update_ns = time_of(next_update);
}

/* None is skipped after a skipped one, so the others have a higher chance. */
static bool skips(unsigned int index, u64 update)
{
	struct sim_package *package = &sim_package_states[index];
	u32 percent = sim_settings.skip_percent;

	if (!percent || package->busy_cpus || package->skipped == update - 1 ||
	    jhash_2words(update, index, 1) % (100 - percent) >= percent)
		return false;
	package->skipped = update;
	return true;
}

static void make_update(u64 update)
{
	sim_draw_until(time_of(update));
	for (unsigned int package = 0; package < sim_packages; package++)
		if (!skips(package, update))
			sim_update_counters(package, update + 1 - next_update);
	next_update = update + 1;
}

/* Only the last one shows, or if that is skipped, the one before it. */
void sim_make_updates(u64 now_ns)
{
	u64 last = last_update(now_ns);

	if (sim_settings.skip_percent && last > next_update)
		make_update(last - 1);
	make_update(last);
	sim_next_update_ns = time_of(next_update);
}
