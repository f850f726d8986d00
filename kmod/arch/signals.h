/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef _ETOP_SIGNALS_H
#define _ETOP_SIGNALS_H

#include <linux/etop.h>

#include "attribute/lane.h"

/* The signals that only a CPU itself can read. */
#define ETOP_LOCAL_SIGNALS (ETOP_SIGNAL_SPEED | ETOP_SIGNAL_CORE_ENERGY)

/* A package's registers that tell of its power cap. Under its lock. */
struct etop_throttle {
	bool has_time;
	bool has_status;
	u32 time;
};

/* A CPU's registers, when it last read them. */
struct etop_cpu_signals {
	u64 actual_cycles;
	u64 base_cycles;
	u32 core_counts;
};

/* The frequency that a speed of ETOP_SPEED_ONE stands for. */
u32 etop_signals_base_khz(void);

/* All the rest read the CPU that calls them, or its package. */

/* Returns the mask of enum etop_signal that the package has. */
unsigned int etop_signals_probe(struct etop_throttle *throttle);

/* Returns an enum etop_hybrid_type, or -1 if all cores are alike. */
int etop_signals_core_type(void);

bool etop_signals_filtered(void);
bool etop_signals_throttled(struct etop_throttle *throttle);
void etop_signals_read(unsigned int signals, struct etop_cpu_signals *last,
		       struct etop_reading *reading);

#endif /* _ETOP_SIGNALS_H */
