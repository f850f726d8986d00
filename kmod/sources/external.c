// SPDX-License-Identifier: GPL-2.0-only
/*
 * A machine without usable counters. All its CPUs form one package, whose attribution
 * takes what providers report of the CPU and DRAM for a counter.
 */
#include "probes.h"
#include "source.h"

/* Without counters, the tick only tells the worker when it is needed. */
#define USEFUL_HZ 100

/* Running totals, under etop_mutex. Attribution sees only the second. */
static u64 reported_uj[ETOP_ATTRIB_CLASSES];
static u64 published_uj[ETOP_ATTRIB_CLASSES];

/* As the providers gave it. With 0, it is left to be learned. */
static u64 given_idle_uw[ETOP_ATTRIB_CLASSES];

static struct etop_place place(unsigned int cpu)
{
	return (struct etop_place){ 0, -1 };
}

static int set_up(struct etop_source *source, struct etop_attrib_setup *setup)
{
	setup->has_dram = true;
	return 0;
}

static bool counts_class(const struct etop_probe *probe, unsigned int class)
{
	return probe->state == ETOP_PROBE_ACTIVE && probe->class == class;
}

/* DRAM is charged in the CPU's intervals, so it needs a source of those. */
static bool feeds_attribution(const struct etop_probe *probe)
{
	const struct etop_probe *other;

	if (!(counts_class(probe, ETOP_CLASS_CPU) ||
	      counts_class(probe, ETOP_CLASS_DRAM)))
		return false;
	for_each_probe(other)
		if (counts_class(other, ETOP_CLASS_CPU))
			return true;
	return false;
}

/*
 * Sources on one beat report in some order. An interval that closed between two of
 * them would do so for ever, with the second a whole beat behind. So one whose
 * next report is nearer than its last is waited for, but only once.
 */
static bool is_awaited(const struct etop_probe *probe, u64 now)
{
	return !probe->reports ||
	       (probe->reports == 1 &&
		now > probe->sampled_at + probe->setup.interval / 2);
}

/* Attribution can go on once all the package's sources have reported. */
static void publish_if_complete(u64 now)
{
	u64 idle_uw[ETOP_ATTRIB_CLASSES] = {};
	struct etop_probe *probe;

	for_each_probe(probe) {
		if (!feeds_attribution(probe))
			continue;
		if (is_awaited(probe, now))
			return;
		/* A model's idle power is known, even if it is nothing. */
		idle_uw[probe->class] += probe->setup.idle_uw ?:
								probe->modelled;
	}
	for_each_probe(probe)
		probe->reports = 0;
	if (!memcmp(published_uj, reported_uj, sizeof(published_uj)))
		return;
	memcpy(published_uj, reported_uj, sizeof(published_uj));
	memcpy(given_idle_uw, idle_uw, sizeof(given_idle_uw));
}

static void feed(struct etop_source *source, u64 end, u64 now)
{
	struct etop_attribution *attrib = &source->attrib;
	unsigned int class;

	publish_if_complete(now);
	source->classes = etop_charged_classes;
	for_each_class(class)
		etop_idle_power_fix(&attrib->idle_power[class],
				    attrib->setup.idle_uw[class] ?:
					    given_idle_uw[class]);
	etop_attrib_sample(attrib, now, published_uj, false);
}

static bool take(struct etop_probe *probe, const struct etop_entry *entry)
{
	probe->reports++;
	if (entry->nr_shares || !feeds_attribution(probe))
		return false;
	reported_uj[probe->class] += entry->uj;
	etop_charged_classes |= BIT(probe->class);
	return true;
}

const struct etop_source_ops etop_external_ops = {
	.exact = true,
	.useful_hz = USEFUL_HZ,
	.pause_obstacle =
		"a provider's samples are too far apart to show a pause; give the provider the idle power",
	.place = place,
	.set_up = set_up,
	.feed = feed,
	.take = take,
};
