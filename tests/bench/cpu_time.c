// SPDX-License-Identifier: GPL-2.0-only
/*
 * The best that CPU time can do: it reads the counters each millisecond, knows
 * every run exactly, and is told the idle power.
 */
#include "method.h"

struct run {
	int task;
	int64_t time;
};

/* What ran on a package since its counter moved, or else what ran last. */
struct span {
	struct run *runs;
	int nr_runs;
	int64_t time;
	bool charged;
	uint64_t uj;
	double paid[DOMAINS];
};

struct timekeeper {
	struct meter meter;
	struct span spans[MAX_PACKAGES];
	int tasks[MAX_CPUS];
	int64_t since[MAX_CPUS];
};

static void end_run(struct timekeeper *t, int cpu, int64_t now)
{
	struct span *span = &t->spans[package_of(t->meter.told.topology, cpu)];
	struct run run = { t->tasks[cpu], now - t->since[cpu] };

	t->since[cpu] = now;
	if (run.task == NO_TASK || !run.time)
		return;
	if (span->charged) {
		span->charged = false;
		span->nr_runs = 0;
		span->time = 0;
	}
	append(span->runs, span->nr_runs) = run;
	span->time += run.time;
}

static void switched(struct meter *meter, int64_t now, int cpu, int task,
		     uint32_t program __attribute__((unused)))
{
	struct timekeeper *t = (struct timekeeper *)meter;

	end_run(t, cpu, now);
	t->tasks[cpu] = task;
}

/* Works from running totals, so that a shortfall is carried and not lost. */
static void charge(struct timekeeper *t, int package, enum domain domain,
		   int64_t now)
{
	const struct briefing *told = &t->meter.told;
	struct span *span = &t->spans[package];
	double owed =
		(double)read_uj(told->silicon, package, domain) * 1e-6 -
		read_idle_joules(told->silicon, domain, told->loaded, now) -
		span->paid[domain];

	if (owed <= 0)
		return;
	span->paid[domain] += owed;
	for (int i = 0; i < span->nr_runs; i++)
		t->meter.answer->tasks[span->runs[i].task].joules[domain] +=
			owed * (double)span->runs[i].time / (double)span->time;
}

static void tick(struct meter *meter, int64_t now)
{
	struct timekeeper *t = (struct timekeeper *)meter;
	int cpus = meter->told.topology->cpus;

	for (int package = 0; package < meter->told.topology->packages;
	     package++) {
		uint64_t uj = read_uj(meter->told.silicon, package, PACKAGE);

		if (uj == t->spans[package].uj)
			continue;
		for (int i = 0; i < cpus; i++)
			end_run(t, package * cpus + i, now);
		for (int domain = 0; domain < DOMAINS; domain++)
			charge(t, package, domain, now);
		t->spans[package].uj = uj;
		t->spans[package].charged = true;
	}
	meter->due = now + MS;
}

static void start(struct meter *meter)
{
	struct timekeeper *t = (struct timekeeper *)meter;

	for (int cpu = 0; cpu < MAX_CPUS; cpu++)
		t->tasks[cpu] = NO_TASK;
	meter->due = meter->told.loaded + MS;
}

static void mark(struct meter *meter, int64_t now)
{
	tick(meter, now);
	forget_estimates(meter);
}

static void finish(struct meter *meter, int64_t now)
{
	struct timekeeper *t = (struct timekeeper *)meter;

	tick(meter, now);
	for (int package = 0; package < MAX_PACKAGES; package++)
		free(t->spans[package].runs);
}

const struct meter_ops cpu_time_ops = {
	.size = sizeof(struct timekeeper),
	.start = start,
	.wake = tick,
	.switched = switched,
	.finish = finish,
	.mark = mark,
};
