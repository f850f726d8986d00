/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef _ETOP_PROGRAMS_H
#define _ETOP_PROGRAMS_H

#include "tasks.h"

/* All of this is under etop_mutex. */

/* It is hashed and compared as bytes, so it has no padding. */
struct etop_program_key {
	struct pid_namespace *ns; /* of the readers who see it; referenced */
	char comm[TASK_COMM_LEN];
	kuid_t uid; /* invalid for the remainder of all further users */
	u32 named; /* or else it is a remainder, of programs that made room */
};

/* The sum of the ended processes that had one name and user. */
struct etop_program_total {
	struct hlist_node hash_node;
	struct list_head node; /* in the order of @seq */
	struct etop_program_key key;
	u64 id;
	u64 seq; /* of its latest change */
	u64 processes;
	u64 next_exit; /* one past the place of the last of them in the history */
	struct etop_usage usage;
};

void etop_programs_init(void);
int etop_programs_add(const struct etop_process *process, u64 exit_seq);
void etop_programs_free(void);

/* These go through the totals that the caller sees. They end with NULL. */
const struct etop_program_total *etop_programs_from(u64 seq);
const struct etop_program_total *
etop_programs_after(const struct etop_program_total *total);
u64 etop_programs_end(void);

#endif /* _ETOP_PROGRAMS_H */
