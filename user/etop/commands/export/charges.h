/* SPDX-License-Identifier: GPL-2.0-only */
/* etop's own metrics: what each round of the sampler adds to them, and their page. */
#ifndef ETOP_EXPORT_CHARGES_H
#define ETOP_EXPORT_CHARGES_H

#include <stdio.h>

#include "snapshot/health.h"
#include "family.h"
#include "snapshot/model.h"
#include "pods.h"

#define NODE_BOOKS (BOOK_UNATTRIBUTED + 1)

/* All count from when the exporter started, through reloads of the module. */
struct bills {
	uint64_t books[NODE_BOOKS][MEASURES];
	uint64_t health[HEALTH_COUNTS];
	uint64_t lost_exits, lost_removals;
	uint64_t floorless_ns;
	struct ledger devices, cgroups, programs, processes;
	bool per_pid;
};

/* Each ledger gets up to @most rows. */
void bills_init(struct bills *bills, size_t most, bool per_pid);
void bills_free(struct bills *bills);

/* @before is the snapshot that @now was finished with. */
void bills_add(struct bills *bills, struct pods *pods,
	       const struct snapshot *now, const struct snapshot *before);
void bills_retire(struct bills *bills);

void bills_write(FILE *file, const struct bills *bills,
		 const struct snapshot *now);

/* What a cgroup gained, without those below it. */
void cgroup_own_gain(const struct account *cgroup, uint64_t gain[MEASURES]);

/* Whether it is only a memory of one that was removed in an earlier round. */
static inline bool cgroup_is_spent(const struct account *cgroup)
{
	return cgroup->cgroup.removed && !or_zero(cgroup->use.gain[MEASURE_UJ]);
}

#endif
