// SPDX-License-Identifier: GPL-2.0-only
/* Gathers what another tool would read in each period, for its formula. */
#include "formulas.h"
#include "method.h"

#define PROC_TICK (10 * MS)

struct usage {
	int64_t runtime, scanned; /* now, and at the last scan */
	double work;
};

/* The CPUs whose energy is divided together. */
struct pool {
	struct usage *tasks;
	struct usage busy, all;
	uint64_t uj[DOMAINS];
};

struct piece {
	int task;
	int64_t since;
	struct cycles cycles;
};

struct scanner {
	struct meter meter;
	int nr_pools;
	int64_t scanned;
	struct pool pools[MAX_PACKAGES];
	struct piece pieces[MAX_CPUS];
	struct process *processes;
};

static int pool_of(const struct scanner *s, int package)
{
	return s->meter.method->by_package ? package : 0;
}

static void cut_piece(struct scanner *s, int cpu, int64_t now)
{
	const struct topology *topology = s->meter.told.topology;
	struct pool *pool = &s->pools[pool_of(s, package_of(topology, cpu))];
	struct cycles cycles = read_cycles(s->meter.told.silicon, cpu, now);
	struct piece *piece = &s->pieces[cpu];
	double actual = cycles.actual - piece->cycles.actual;
	double reference = cycles.reference - piece->cycles.reference;
	int sibling = sibling_of(topology, cpu);
	bool shared = sibling != cpu && s->pieces[sibling].task != NO_TASK;

	if (piece->task != NO_TASK && reference > 0) {
		pool->busy.runtime += now - piece->since;
		pool->tasks[piece->task].runtime += now - piece->since;
		pool->tasks[piece->task].work +=
			(shared ? METRION_SMT_WEIGHT : 1) * actual * actual /
			reference;
	}
	pool->all.runtime += now - piece->since;
	piece->since = now;
	piece->cycles = cycles;
}

static void switched(struct meter *meter, int64_t now, int cpu, int task,
		     uint32_t program __attribute__((unused)))
{
	struct scanner *s = (struct scanner *)meter;
	int sibling = sibling_of(meter->told.topology, cpu);

	cut_piece(s, cpu, now);
	if (sibling != cpu)
		cut_piece(s, sibling, now);
	s->pieces[cpu].task = task;
}

static int64_t new_ticks(const struct usage *usage)
{
	return usage->runtime / PROC_TICK - usage->scanned / PROC_TICK;
}

static double new_joules(struct scanner *s, int pool, enum domain domain)
{
	uint64_t uj = 0, before = s->pools[pool].uj[domain];

	for (int i = 0; i < s->meter.told.topology->packages; i++)
		if (pool_of(s, i) == pool)
			uj += read_uj(s->meter.told.silicon, i, domain);
	s->pools[pool].uj[domain] = uj;
	return (double)(uj - before) * 1e-6;
}

static void divide(struct scanner *s, int id, enum domain domain, int64_t now)
{
	const struct briefing *told = &s->meter.told;
	const struct pool *pool = &s->pools[id];
	struct estimate *estimates = s->meter.answer->tasks;
	struct interval interval = {
		.joules = new_joules(s, id, domain),
		.all_ticks = new_ticks(&pool->all),
		.busy_ticks = new_ticks(&pool->busy),
		.processes = s->processes,
		.nr_processes = told->nr_tasks,
	};

	if (s->meter.method->told_idle_power)
		interval.idle_joules = read_idle_joules(told->silicon, domain,
							s->scanned, now);
	for (int i = 0; i < told->nr_tasks; i++) {
		const struct usage *usage = &pool->tasks[i];

		s->processes[i] = (struct process){
			.ticks = new_ticks(usage),
			.seen = usage->scanned >= PROC_TICK,
			.alive = told->exits[i] > now,
			.runtime = seconds(usage->runtime - usage->scanned),
			.work = usage->work,
		};
	}
	s->meter.method->formula(&interval);
	for (int i = 0; i < told->nr_tasks; i++) {
		estimates[i].joules[domain] += s->processes[i].joules;
		estimates[i].idle_joules[domain] += s->processes[i].idle_joules;
	}
}

static void mark_scanned(struct usage *usage)
{
	usage->scanned = usage->runtime;
	usage->work = 0;
}

static void scan(struct meter *meter, int64_t now)
{
	struct scanner *s = (struct scanner *)meter;

	for (int cpu = 0; cpu < nr_cpus(meter->told.topology); cpu++)
		cut_piece(s, cpu, now);
	for (int id = 0; id < s->nr_pools; id++) {
		struct pool *pool = &s->pools[id];

		for (int domain = 0; domain < DOMAINS; domain++)
			divide(s, id, domain, now);
		for (int i = 0; i < meter->told.nr_tasks; i++)
			mark_scanned(&pool->tasks[i]);
		mark_scanned(&pool->busy);
		mark_scanned(&pool->all);
	}
	s->scanned = now;
	meter->due = now + meter->method->period;
}

static void start(struct meter *meter)
{
	struct scanner *s = (struct scanner *)meter;

	s->nr_pools = pool_of(s, meter->told.topology->packages - 1) + 1;
	for (int id = 0; id < s->nr_pools; id++)
		s->pools[id].tasks =
			new_array(struct usage, meter->told.nr_tasks);
	s->scanned = meter->told.loaded;
	for (int cpu = 0; cpu < MAX_CPUS; cpu++)
		s->pieces[cpu] =
			(struct piece){ .task = NO_TASK, .since = s->scanned };
	s->processes = new_array(struct process, meter->told.nr_tasks);
	meter->due = s->scanned + meter->method->period;
}

static void mark(struct meter *meter, int64_t now)
{
	scan(meter, now);
	forget_estimates(meter);
}

static void finish(struct meter *meter, int64_t now)
{
	struct scanner *s = (struct scanner *)meter;

	scan(meter, now);
	for (int id = 0; id < s->nr_pools; id++)
		free(s->pools[id].tasks);
	free(s->processes);
}

const struct meter_ops scanner_ops = {
	.size = sizeof(struct scanner),
	.start = start,
	.wake = scan,
	.switched = switched,
	.finish = finish,
	.mark = mark,
};
