/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef _ETOP_SOURCE_H
#define _ETOP_SOURCE_H

#include "attribute/attribution.h"
#include "record/package.h"

struct etop_entry;
struct etop_probe;

/* A package, and the attribution of its energy. It lives until the module unloads. */
struct etop_source {
	struct etop_package package;

	/* The rest is under etop_mutex. */
	unsigned int classes; /* mask of enum etop_class that it measures */
	u64 next_sample; /* the first not yet fed to attribution */
	struct etop_sample last_fed; /* the last one that was */
	u64 cpu_uj;
	struct etop_probe *probes[ETOP_CLASSES];
	struct etop_attribution attrib;
};

/* Without counters, the tick only reads the speed, and wakes the worker. */
#define ETOP_PROVIDED_HZ 100

/* Where the energy of the CPUs comes from: their counters, or providers. */
struct etop_source_ops {
	/* A sample holds all that was drawn until it came, and needs a round at once. */
	bool exact;
	unsigned int useful_hz;
	const char *pause_obstacle; /* why no pause would show, or NULL */

	/* These are called under etop_mutex, and the first two on the CPU. */
	struct etop_place (*place)(unsigned int cpu);
	int (*set_up)(struct etop_source *source,
		      struct etop_attrib_setup *setup);

	/* Gives attribution the samples before number @end, or before @now. */
	void (*feed)(struct etop_source *source, u64 end, u64 now);

	/* If set, is called once the round has attributed those. */
	void (*finish)(struct etop_source *source);

	/* Returns whether @entry, which @probe has counted, is for attribution. */
	bool (*take)(struct etop_probe *probe, const struct etop_entry *entry);
};

extern const struct etop_source_ops etop_builtin_ops, etop_external_ops;

/* Constant while the module is loaded. */
extern const struct etop_source_ops *etop_source_ops;
extern bool etop_learning;

/* Under etop_mutex. What has been learned, for all packages. */
extern struct etop_silicon etop_shared_silicon;

#define for_each_source(source) \
	list_for_each_entry(source, &etop_packages, package.node)

int etop_sources_init(void);
void etop_sources_free(void);

/* Under etop_mutex. */
struct etop_package *etop_package_of_this_cpu(void);
u64 etop_source_attribute(struct etop_source *source);

#endif /* _ETOP_SOURCE_H */
