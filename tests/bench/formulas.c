// SPDX-License-Identifier: GPL-2.0-only
/* docs/accuracy.md gives each formula, and the version that it is from. */
#include "formulas.h"

#define for_each_process(p, interval)     \
	for ((p) = (interval)->processes; \
	     (p) < (interval)->processes + (interval)->nr_processes; (p)++)

static double ratio(double part, double whole)
{
	return whole > 0 ? part / whole : 0;
}

static double tick_ratio(int64_t part, int64_t whole)
{
	return ratio((double)part, (double)whole);
}

void scaphandre(const struct interval *interval)
{
	struct process *p;

	for_each_process(p, interval)
		if (p->seen && p->alive)
			p->joules = interval->joules *
				    tick_ratio(p->ticks, interval->all_ticks);
}

void kepler(const struct interval *interval)
{
	double active = interval->joules *
			tick_ratio(interval->busy_ticks, interval->all_ticks);
	int64_t ticks = 0;
	struct process *p;

	for_each_process(p, interval)
		if (p->alive)
			ticks += p->ticks;
	for_each_process(p, interval)
		if (p->alive)
			p->joules = active * tick_ratio(p->ticks, ticks);
}

void powerjoular(const struct interval *interval)
{
	struct process *p;

	for_each_process(p, interval)
		if (p->alive)
			p->joules = interval->joules *
				    tick_ratio(p->ticks, interval->busy_ticks);
}

void metrion(const struct interval *interval)
{
	double idle = fmin(interval->idle_joules, interval->joules);
	double work = 0, runtime = 0;
	struct process *p;

	for_each_process(p, interval) {
		work += p->work;
		runtime += p->runtime;
	}
	for_each_process(p, interval) {
		p->joules = (interval->joules - idle) * ratio(p->work, work);
		p->idle_joules = idle * ratio(p->runtime, runtime);
	}
}
