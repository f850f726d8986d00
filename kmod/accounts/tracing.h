/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef _ETOP_TRACING_H
#define _ETOP_TRACING_H

#include "events.h"
#include "tasks.h"

void etop_tracing_init(void);
void __etop_trace_runs(struct etop_lane *lane, unsigned int cpu, u32 first);
void __etop_trace_charge(const struct etop_thread *thread,
			 const struct etop_stint *stint,
			 const struct etop_usage *usage);

/* Offers a policy the sealed runs of @cpu from @first on. */
static inline void etop_trace_runs(struct etop_lane *lane, unsigned int cpu,
				   u32 first)
{
	if (trace_etop_offer_enabled())
		__etop_trace_runs(lane, cpu, first);
}

static inline void etop_trace_charge(const struct etop_thread *thread,
				     const struct etop_stint *stint,
				     const struct etop_usage *usage)
{
	if (trace_etop_charge_enabled())
		__etop_trace_charge(thread, stint, usage);
}

#endif /* _ETOP_TRACING_H */
