/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef _ETOP_PACKAGE_H
#define _ETOP_PACKAGE_H

#include <linux/cpumask.h>
#include <linux/list.h>
#include <linux/spinlock.h>

#include "arch/clock.h"
#include "arch/counters.h"
#include "arch/signals.h"
#include "base/stopwatch.h"

/* Replies that list every package must fit in one message. */
#define ETOP_MAX_PACKAGES 32

/* One reading of a package's counters. */
struct etop_sample {
	u64 time;
	u64 uj[ETOP_COUNTERS]; /* since the module loaded */
	bool baseline; /* what was drawn since the last sample is unknown */
	bool throttled; /* the power cap was in force */
};

/* A hardware counter, widened to 64 bits. */
struct etop_domain {
	u64 counts;
	u64 changed; /* when @raw last did */
	u32 raw;
	u32 sure_step; /* any less is always plausible; 0 without a baseline */
};

struct etop_package_health {
	u64 missed_ticks;
	u64 read_errors;
	u64 jumps;
};

/* The CPUs behind one set of counters. It lives until the module unloads. */
struct etop_package {
	/* Constant. */
	unsigned int index;
	struct etop_place place;
	unsigned int counters; /* mask of enum etop_counter */
	struct etop_register regs[ETOP_COUNTERS];
	unsigned int signals; /* mask of enum etop_signal */

	/*
	 * Guards the fields down to @samples. Taken with interrupts off, by
	 * the tick and inside a CPU's lock, so under a runqueue lock too.
	 */
	raw_spinlock_t lock;
	u64 due; /* the tick's next reading, or the earliest after idleness */
	unsigned int sweep; /* how far it is through its short and long gaps */
	bool forced_idle; /* a CPU was, since the tick last started */
	bool paused; /* offline or suspended: nothing may read */
	bool has_baseline;
	u64 read_at; /* when a reading was last tried */
	u64 failing_since; /* 0 if that one worked */
	struct etop_domain domains[ETOP_COUNTERS];
	u64 uj[ETOP_COUNTERS]; /* their counts, converted */
	struct etop_throttle throttle;
	struct etop_package_health health;
	struct etop_stopwatch reads; /* anyone may read the sums */
	u64 nr_samples;
	struct etop_sample samples[ETOP_SAMPLES_KEPT];

	/*
	 * Written under @lock and read without, so kept away from it. A ticker
	 * that is not @ticking holds off. A tick without one is being handed on.
	 */
	struct etop_cpu *ticker; /* whose timer reads */
	bool ticking;

	/* Hints, which need no lock. */
	bool earned; /* the next idle stretch begins with a hold-off */
	u64 hold_off_ns; /* for how long; accounting sets it */

	u64 idle_since ____cacheline_aligned; /* the last CPU out; a hint too */

	/* The CPUs that have checked in and are not isolated. Each one's lock guards its bit. */
	struct cpumask checked_in;

	/* The rest is under etop_mutex. */
	struct list_head node;
	struct cpumask members; /* online or not */
	struct cpumask online;
	struct cpumask housekeeping; /* online and not isolated */
};

/* Under etop_mutex. */
extern struct list_head etop_packages;

#define for_each_package(package) \
	list_for_each_entry(package, &etop_packages, node)

void etop_package_read(struct etop_package *package);
void etop_package_poll(struct etop_package *package, u64 max_age);
void etop_package_pause(struct etop_package *package, bool pause);
u64 etop_package_nr_samples(struct etop_package *package);
unsigned int etop_package_samples(struct etop_package *package, u64 *seq,
				  u64 end, struct etop_sample *samples,
				  unsigned int room);

#endif /* _ETOP_PACKAGE_H */
