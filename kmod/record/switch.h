/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef _ETOP_SWITCH_H
#define _ETOP_SWITCH_H

#include "base/worker.h"
#include "runs.h"
#include "tick.h"

/*
 * All that a context switch does to the log and the tick. Each sleep ends in a
 * wake-up, which has no need of a hook if this counts it.
 */
static __always_inline void etop_record_switch(struct etop_cpu *cpu,
					       const struct task_struct *next,
					       bool sleeps)
{
	raw_spin_lock(&cpu->lock);
	if (likely(cpu->recording)) {
		if (sleeps && likely(cpu->payer))
			WRITE_ONCE(cpu->payer->sleeps, cpu->payer->sleeps + 1);
		if (is_idle_task(next)) {
			etop_runs_switch(cpu, NULL);
			etop_tick_idle(cpu);
		} else {
			etop_runs_switch(cpu, next);
			/* Our own worker must not end a package's idleness. */
			if (unlikely(!cpu->checked_in) && next != etop_worker)
				etop_tick_wake(cpu);
		}
	}
	raw_spin_unlock(&cpu->lock);
}

#endif /* _ETOP_SWITCH_H */
