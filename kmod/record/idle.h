/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef _ETOP_IDLE_H
#define _ETOP_IDLE_H

#include <linux/types.h>

struct etop_cpu;

void etop_idle_enter(struct etop_cpu *cpu);
void etop_idle_interrupt_begins(struct etop_cpu *cpu);
void etop_idle_interrupt_ends(struct etop_cpu *cpu, bool wakes);

#endif /* _ETOP_IDLE_H */
