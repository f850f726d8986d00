/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef _ETOP_ROUND_H
#define _ETOP_ROUND_H

#include <linux/types.h>

/* Under etop_mutex. Whatever ran before this time has been charged in full. */
extern u64 etop_accounted_until;

/* Under etop_mutex. The accounts hold what was drawn until about this time. */
extern u64 etop_metered_until;

u64 etop_round_for_worker(u64 now, bool stands_in);

/* Under etop_mutex. */
void etop_round_now(void);
void etop_round_catch_up(void);

#endif /* _ETOP_ROUND_H */
