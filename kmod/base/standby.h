/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef _ETOP_STANDBY_H
#define _ETOP_STANDBY_H

#include <linux/sched.h>

/* The threads call @round when they stand in for the @usual one. */
int etop_standby_init(const struct task_struct *usual, void (*round)(void));
void etop_standby_exit(void);
void etop_standby_watch(u64 now, u64 last_round, bool alarmed);
u64 etop_standby_runtime(void);

#endif /* _ETOP_STANDBY_H */
