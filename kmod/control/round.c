// SPDX-License-Identifier: GPL-2.0-only
/*
 * A round of accounting: attributes each package's new samples to its runs, then closes
 * the accounts that are paid up. The worker does this regularly, and readers do it
 * for themselves when they ask.
 */
#include "accounts/accounts.h"
#include "accounts/cgroups.h"
#include "base/lock.h"
#include "base/worker.h"
#include "record/tick.h"
#include "sources/probes.h"
#include "sources/source.h"
#include "round.h"

/* However often readers ask, the CPUs' locks are left alone for this long. */
#define MIN_GAP_NS (250 * NSEC_PER_USEC)

/* Whatever the rate, a reader sees all packages as of one time. */
#define READERS_MAX_AGE_NS NSEC_PER_MSEC

u64 etop_accounted_until;
u64 etop_metered_until;

/* Under etop_mutex. */
static u64 last_round, next_poll;

/* Packages whose last reading is older than @max_age get a new one. */
static void do_round(u64 max_age)
{
	struct etop_source *source;
	u64 accounted = etop_now(), metered = accounted;

	lockdep_assert_held(&etop_mutex);

	last_round = accounted;
	etop_accounts_collect();
	etop_cgroups_collect();
	etop_probes_check(accounted);
	for_each_source(source) {
		etop_package_poll(&source->package, max_age);
		accounted = min(accounted, etop_source_attribute(source));
		metered = min_t(u64, metered, source->attrib.interval.start);
	}
	etop_accounts_note_exits();
	etop_accounts_close_paid(&etop_shared_silicon);
	etop_metered_until = max(etop_metered_until, metered);
	etop_accounted_until = max(etop_accounted_until, accounted);
	etop_cgroups_post(etop_accounted_until);
}

void etop_round_now(void)
{
	do_round(READERS_MAX_AGE_NS);
}

/* Brings the accounts up to the newest samples, for a reader. */
void etop_round_catch_up(void)
{
	if (etop_now() >= last_round + MIN_GAP_NS) {
		etop_round_now();
	} else {
		etop_accounts_collect();
		etop_accounts_note_exits();
		etop_cgroups_collect();
	}
}

/* Whether logs may be filling up with no tick, or a slow one, to say so. */
static bool needs_watching(void)
{
	struct etop_package *package;

	for_each_package(package)
		if (!cpumask_equal(&package->online, &package->housekeeping) ||
		    (etop_tick_is_slow() &&
		     !cpumask_empty(&package->checked_in)))
			return true;
	return false;
}

/* How often an idle package is read. At first there is none to ask. */
static u64 poll_period(void)
{
	struct etop_source *source;

	for_each_source(source)
		if (!source->package.paused &&
		    !cpumask_empty(&source->package.housekeeping) &&
		    etop_attrib_wants_readings(&source->attrib))
			return ETOP_SLOW_TICK_NS;
	return list_empty(&etop_packages) ? ETOP_SLOW_TICK_NS :
					    ETOP_IDLE_PERIOD_NS;
}

/* As etop_worker_init() asks. */
u64 etop_round_for_worker(u64 now, bool stands_in)
{
	u64 next;

	etop_tasks_replenish();
	if (stands_in)
		rt_mutex_lock(&etop_mutex);
	else
		etop_lock_for_worker();

	if (stands_in) {
		do_round(ETOP_IDLE_PERIOD_NS);
	} else if (now >= next_poll) {
		do_round(min_t(u64, etop_tick_ns, ETOP_IDLE_PERIOD_NS / 2));
		next_poll = now + poll_period();
	} else {
		do_round(2 * ETOP_IDLE_PERIOD_NS);
	}
	next = needs_watching() ? now + ETOP_SLOW_TICK_NS : next_poll;
	rt_mutex_unlock(&etop_mutex);
	return next;
}
