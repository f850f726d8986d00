/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef _ETOP_ROUND_H
#define _ETOP_ROUND_H

#include "base/lock.h"

/* The time between the worker's rounds, with a tick and without. */
#define ETOP_BUSY_INTERVAL_NS (125 * NSEC_PER_MSEC)
#define ETOP_REST_INTERVAL_NS NSEC_PER_SEC

/* Billing must not wait long for memory, and can try again in the next round. */
#define ETOP_BILLING_GFP (GFP_KERNEL | __GFP_NORETRY | __GFP_NOWARN)

/* Under etop_mutex. Whatever ran before this time has been billed in full. */
extern u64 etop_billed_until;

/* Under etop_mutex. The books hold what was drawn until about this time. */
extern u64 etop_metered_until;

/* Under etop_mutex. What has been learned, for all packages. */
extern struct etop_silicon etop_shared_silicon;

extern struct task_struct *etop_worker;

/* Constant while the module is loaded. */
extern bool etop_learning;

struct etop_package;

int etop_billing_init(void);
void etop_billing_exit(void);
void etop_billing_set_up(struct etop_package *package);
void etop_billing_now(void);
void etop_billing_catch_up(void);
void etop_billing_hurry(void);
bool etop_billing_is_hurried(void);
void etop_billing_tick(u64 now);

#endif /* _ETOP_ROUND_H */
