/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef _ETOP_STANDBY_H
#define _ETOP_STANDBY_H

#include <linux/types.h>

/* The threads call @round when they stand in for the worker. */
int etop_standby_init(void (*round)(void));
void etop_standby_exit(void);
void etop_standby_watch(u64 now, u64 last_round);
u64 etop_standby_runtime(void);

#endif /* _ETOP_STANDBY_H */
