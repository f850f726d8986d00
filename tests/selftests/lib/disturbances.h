/* SPDX-License-Identifier: GPL-2.0-only */
/* What interrupts a CPU, by the kernel's own counts. */
#ifndef SELFTESTS_DISTURBANCES_H
#define SELFTESTS_DISTURBANCES_H

/* Starts counting the hits of a tracepoint on @cpu that pass @filter. */
int count_events(const char *tracepoint, const char *filter, int cpu);

/* The same for timers whose function is in a module. The simulator has none. */
int count_module_timers(int cpu);

long count_of(int counter);

/* Since boot, from any sender. */
long ipis_of(int cpu);

#endif /* SELFTESTS_DISTURBANCES_H */
