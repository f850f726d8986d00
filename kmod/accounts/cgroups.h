/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef _ETOP_CGROUPS_H
#define _ETOP_CGROUPS_H

#include <linux/etop.h>
#include <linux/list.h>

#include "cgroup_watch.h"
#include "usage.h"

/* The account of a cgroup. It points neither to that nor to another account. */
struct etop_cgroup {
	u64 id;
	u64 parent_id; /* 0 for the root */
	enum etop_task_phase phase;
	bool path_is_cut;
	u64 end_time;
	u64 exit_seq;
	struct etop_usage own;
	struct etop_usage all; /* with all that is or was below it */

	/* In neither of those until the round ends. */
	struct etop_usage unposted;
	struct list_head unposted_node;
	struct list_head ending_node;
	char path[]; /* in the initial namespace; empty for the root */
};

int etop_cgroups_init(void);
void etop_cgroups_free(void);

/* The rest is under etop_mutex. First, what cgroup_watch.c has to tell. */
struct etop_cgroup *etop_cgroup_open(u64 id, u64 parent_id, const char *path);
void etop_cgroup_removed(struct etop_cgroup *account);
bool etop_cgroups_begin_survey(void);
void etop_cgroup_seen(u64 id);
void etop_cgroups_end_survey(void);

void etop_cgroups_charge(u64 id, const struct etop_usage *usage);
void etop_cgroups_post(u64 accounted_until);

struct etop_cgroup *etop_cgroup_find(u64 id);
struct etop_cgroup *etop_cgroup_from(u64 id);
struct etop_cgroup *etop_cgroup_exit_at(u64 *seq);
bool etop_cgroup_is_within(const struct etop_cgroup *account,
			   const struct etop_cgroup *top);

#endif /* _ETOP_CGROUPS_H */
