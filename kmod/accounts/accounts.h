/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef _ETOP_ACCOUNTS_H
#define _ETOP_ACCOUNTS_H

#include "tasks.h"

/* All of this is under etop_mutex. */

/* What has been charged to tasks, and the part of it that ended processes have. */
extern struct etop_usage etop_all_tasks;
extern u64 etop_exited_uj[ETOP_CLASSES];

void etop_accounts_charge(struct etop_thread *thread,
			  const struct etop_stint *stint,
			  const struct etop_usage *usage);
int etop_accounts_sum_family(struct etop_process *process,
			     struct etop_usage *sum);

void etop_accounts_collect(void);
void etop_accounts_note_exits(void);
void etop_accounts_close_paid(const struct etop_silicon *silicon);
void etop_accounts_free(void);

struct etop_process *etop_accounts_find_exited(const struct pid *pid, pid_t nr);
struct etop_process *etop_accounts_exit_at(u64 *seq);

#endif /* _ETOP_ACCOUNTS_H */
