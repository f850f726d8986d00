// SPDX-License-Identifier: GPL-2.0-only
/*
 * Stands in for the module around its own split, and for the BPF programs around
 * the policy's verdict: the switch hook, the ticks and the billing worker, at the
 * times at which they would run.
 */
#include "method.h"
#include "policy_verdict.h"
#include "split.h"
#include "split_thrift.h"

/* As in kmod/tick.c and billing.c. */
#define TICK MS
#define BUSY_INTERVAL (125 * MS)
#define REST_INTERVAL SECOND

#define MAX_TIMERS (16 * MAX_CPUS)

struct account {
	struct etop_payer payer;
	u64 uj[ETOP_BILLED_CLASSES];
	s64 error[ETOP_TRIALS];
	struct policy_thread thread;
};

struct cpu {
	struct etop_lane lane;
	struct etop_core core;
	struct etop_run runs[ETOP_LANE_RUNS];
	struct etop_reading readings[ETOP_LANE_READINGS];
	u32 sealed, head, nr_readings;
	struct etop_payer *payer;
	s64 since, woke_at;
	struct etop_backlog backlog;
	s64 linger_until;
	s64 read_at, tick_at;
	s64 skips_until; /* its timer is longer than a tick */
	struct cycles cycles;
	struct policy_reader reader;
};

struct sample {
	s64 time;
	u64 uj[ETOP_BILLED_CLASSES];
	bool throttled;
};

struct package {
	struct etop_split split;
	struct sample *samples; /* since the last round */
	int nr_samples;
	int busy;
	s64 linger, linger_until, read_at, tick_at;
};

struct module {
	struct meter meter;
	const struct topology *topology;
	struct etop_silicon learned;
	struct policy_verdict usual;
	struct package packages[MAX_PACKAGES];
	struct cpu *cpus;
	struct account *accounts;
	s64 last_round, poll_at;
	bool hurry;

	/* The CPUs' timers have one period, so they expire in turn. */
	struct {
		int cpu;
		s64 due; /* it was cancelled unless this is the CPU's */
	} timers[MAX_TIMERS];
	unsigned int first_timer, end_timer;
};

void etop_split_charge(struct etop_payer *payer, const struct etop_bill *bill)
{
	struct account *account = (struct account *)payer;

	for (int i = 0; i < ETOP_BILLED_CLASSES; i++)
		account->uj[i] += bill->uj[i];
	for (int i = 0; i < ETOP_TRIALS; i++)
		account->error[i] += bill->error[i];
}

static void end_run(struct module *m, struct cpu *cpu, s64 now)
{
	struct etop_payer *payer = cpu->payer;
	s64 since = cpu->since;
	struct etop_run *run;

	cpu->since = now;
	if (!payer || now == since)
		return;

	run = &cpu->runs[payer->last_run % ETOP_LANE_RUNS];
	if (payer->last_run - cpu->sealed < cpu->head - cpu->sealed &&
	    run->payer == payer &&
	    (etop_run_is_young(run, now) ||
	     etop_run_keeps_pace(run, cpu->head - payer->last_run, since,
				 now))) {
		etop_run_extend(run, since, now);
		return;
	}

	if (cpu->head - cpu->lane.next >= ETOP_LANE_RUNS)
		errx(2, "the split left a lane's runs to overflow");
	m->hurry |= cpu->head - cpu->lane.next >= ETOP_LANE_RUNS / 2;
	payer->last_run = cpu->head;
	payer->logged++;
	cpu->runs[cpu->head++ % ETOP_LANE_RUNS] =
		etop_run_of(payer, 0, since, now);
}

static void count_events(struct module *m, int id, s64 now)
{
	struct events events = read_events(m->meter.told.silicon, id, now);
	struct cpu *cpu = &m->cpus[id];
	struct account *account = (struct account *)cpu->payer;
	struct policy_counts counts = {
		.time = (u64)events.time,
		.events[POLICY_CYCLES] = (u64)events.cycles,
		.events[POLICY_INSTRUCTIONS] = (u64)events.instructions,
		.events[POLICY_MISSES] = (u64)events.misses,
	};

	policy_count(&cpu->reader, account ? &account->thread : NULL, &counts,
		     now);
}

static void restate_runs(struct module *m, struct cpu *cpu, s64 now)
{
	static const __u32 factors[POLICY_ROLES] = { POLICY_FACTOR_ONE,
						     POLICY_FACTOR_ONE,
						     POLICY_FACTOR_ONE };

	for (u32 i = cpu->sealed; i != cpu->head; i++) {
		struct etop_run *run = etop_run_at(&cpu->lane, i);
		struct account *account = (struct account *)run->payer;
		struct policy_verdict verdict = policy_judge(
			&account->thread, &m->usual, factors, run->end, now);

		etop_run_restate(run, ETOP_CLASS_CPU,
				 policy_work(run->time, verdict.cpu));
		etop_run_restate(run, ETOP_CLASS_DRAM,
				 policy_work(run->time, verdict.dram));
	}
}

static void set_timer(struct module *m, int id, s64 now)
{
	struct cpu *cpu = &m->cpus[id];

	cpu->tick_at = cpu->payer ? now + TICK : NEVER;
	if (!cpu->payer)
		return;
	if (m->end_timer - m->first_timer == MAX_TIMERS)
		errx(2, "more timers were cancelled than there is room for");
	m->timers[m->end_timer % MAX_TIMERS].cpu = id;
	m->timers[m->end_timer++ % MAX_TIMERS].due = cpu->tick_at;
}

static void read_cpu(struct module *m, int id, s64 now)
{
	const struct silicon *silicon = m->meter.told.silicon;
	struct cycles cycles = read_cycles(silicon, id, now);
	struct etop_reading reading = { .time = now };
	struct cpu *cpu = &m->cpus[id];
	double reference = cycles.reference - cpu->cycles.reference;
	u32 unread = cpu->nr_readings - cpu->lane.next_reading;
	bool ticking = cpu->tick_at != NEVER;

	if (ticking && reference > 0)
		reading.speed = (u32)((cycles.actual - cpu->cycles.actual) /
				      reference * ETOP_SPEED_ONE);
	if (m->topology->core_counters)
		reading.counts = read_core_counter(silicon, id);
	cpu->cycles = cycles;
	if (m->meter.told.has_pmu && ticking && cpu->payer &&
	    policy_reads_timer(&cpu->reader, now))
		count_events(m, id, now);

	if (unread >= ETOP_LANE_READINGS)
		errx(2, "the split left a lane's readings to overflow");
	m->hurry |= unread >= ETOP_LANE_READINGS * 3 / 4;
	cpu->readings[cpu->nr_readings++ % ETOP_LANE_READINGS] = reading;

	cpu->skips_until = ticking && cpu->since <= cpu->read_at ?
				   now + ETOP_UNBROKEN_TICK_NS :
				   0;
	cpu->read_at = now;
	set_timer(m, id, now);
}

/* Every CPU has the longer timer here, though a package's ticker does not. */
static void tick_cpu(struct module *m, int id, s64 now)
{
	if (now < m->cpus[id].skips_until && m->cpus[id].payer)
		set_timer(m, id, now);
	else
		read_cpu(m, id, now);
}

static void read_package(struct module *m, int id, s64 now)
{
	const struct silicon *silicon = m->meter.told.silicon;
	struct package *package = &m->packages[id];

	append(package->samples, package->nr_samples) = (struct sample){
		.time = now,
		.uj[ETOP_CLASS_CPU] = read_uj(silicon, id, PACKAGE),
		.uj[ETOP_CLASS_DRAM] = read_uj(silicon, id, DRAM),
		.throttled = read_throttled(silicon, id),
	};
	package->read_at = now;
}

static void bill_package(struct module *m, int id, s64 now)
{
	struct package *package = &m->packages[id];

	for (int i = 0; i < m->topology->cpus; i++) {
		struct cpu *cpu = &m->cpus[id * m->topology->cpus + i];

		end_run(m, cpu, now);
		if (m->meter.told.has_pmu)
			restate_runs(m, cpu, now);
		cpu->sealed = cpu->head;
		cpu->lane.end = cpu->head;
		cpu->lane.end_reading = cpu->nr_readings;
		etop_split_offer(&package->split, &cpu->lane);
	}
	for (int i = 0; i < package->nr_samples; i++) {
		const struct sample *sample = &package->samples[i];

		etop_split_sample(&package->split, sample->time, sample->uj,
				  sample->throttled);
	}
	package->nr_samples = 0;
	etop_split_finish(&package->split, now);
	package->linger = (s64)etop_split_linger(&package->split);
}

static void bill(struct module *m, s64 now, bool poll)
{
	for (int id = 0; id < m->topology->packages; id++) {
		const struct package *package = &m->packages[id];

		if (poll && package->tick_at == NEVER &&
		    now >= package->read_at + TICK / 2)
			read_package(m, id, now);
		bill_package(m, id, now);
	}
	if (poll)
		m->poll_at = now + REST_INTERVAL;
	m->last_round = now;
	m->hurry = false;
}

static void tick_package(struct module *m, int id, s64 now)
{
	struct package *package = &m->packages[id];
	bool awake = package->busy || now < package->linger_until;

	read_package(m, id, now);
	package->tick_at = awake ? now + TICK : NEVER;
	if (m->hurry || now > m->last_round + BUSY_INTERVAL)
		bill(m, now, false);
}

static s64 next_cpu_tick(struct module *m)
{
	for (; m->first_timer != m->end_timer; m->first_timer++) {
		s64 due = m->timers[m->first_timer % MAX_TIMERS].due;
		int id = m->timers[m->first_timer % MAX_TIMERS].cpu;

		if (m->cpus[id].tick_at == due)
			return due;
	}
	return NEVER;
}

static void set_alarm(struct module *m)
{
	m->meter.due = earlier(m->poll_at, next_cpu_tick(m));
	for (int id = 0; id < m->topology->packages; id++)
		m->meter.due = earlier(m->meter.due, m->packages[id].tick_at);
}

static void wake(struct meter *meter, int64_t now)
{
	struct module *m = (struct module *)meter;

	while (next_cpu_tick(m) == now)
		tick_cpu(m, m->timers[m->first_timer++ % MAX_TIMERS].cpu, now);
	for (int id = 0; id < m->topology->packages; id++)
		if (m->packages[id].tick_at == now)
			tick_package(m, id, now);
	if (m->poll_at == now)
		bill(m, now, true);
	set_alarm(m);
}

static void wake_cpu(struct module *m, int id, s64 now)
{
	struct package *package = &m->packages[package_of(m->topology, id)];

	package->busy++;
	m->cpus[id].woke_at = now;
	if (m->cpus[id].tick_at == NEVER)
		read_cpu(m, id, now);
	if (package->tick_at == NEVER) {
		if (now >= package->read_at + TICK)
			read_package(m, package_of(m->topology, id), now);
		package->tick_at = package->read_at + TICK;
	}
}

static void idle_cpu(struct module *m, int id, s64 now)
{
	struct package *package = &m->packages[package_of(m->topology, id)];
	struct cpu *cpu = &m->cpus[id];

	package->busy--;
	if (etop_earns_lingering(&cpu->backlog, cpu->woke_at, now) ||
	    m->hurry) {
		cpu->linger_until = now + package->linger;
		package->linger_until = cpu->linger_until;
	}
	if (now >= cpu->linger_until)
		read_cpu(m, id, now);
	if (!package->busy && now >= package->linger_until)
		package->tick_at = NEVER;
}

static void switched(struct meter *meter, int64_t now, int id, int task,
		     uint32_t program)
{
	struct module *m = (struct module *)meter;
	struct cpu *cpu = &m->cpus[id];
	bool was_busy = cpu->payer;

	if (meter->told.has_pmu && policy_reads_switch(&cpu->reader, now))
		count_events(m, id, now);
	end_run(m, cpu, now);
	cpu->payer = task == NO_TASK ? NULL : &m->accounts[task].payer;
	if (cpu->payer)
		cpu->payer->program = program;

	if (cpu->payer && !was_busy)
		wake_cpu(m, id, now);
	else if (was_busy && !cpu->payer)
		idle_cpu(m, id, now);
	set_alarm(m);
}

static void start_cpu(struct module *m, int id)
{
	int sibling = sibling_of(m->topology, id);
	struct cpu *cpu = &m->cpus[id];

	cpu->core.efficient = is_efficient(m->topology, id);
	cpu->tick_at = NEVER;
	cpu->lane.runs = cpu->runs;
	cpu->lane.readings = cpu->readings;
	cpu->lane.core = &m->cpus[core_of(m->topology, id)].core;
	cpu->lane.sibling = sibling == id ? NULL : &m->cpus[sibling].lane;
}

static void start(struct meter *meter)
{
	struct module *m = (struct module *)meter;
	struct etop_split_setup setup = {
		.silicon = &m->learned,
		.learn = meter->method->learns,
		.has_dram = meter->told.has_dram,
		.core_shift = meter->told.topology->core_counters ? CORE_SHIFT :
								    0,
	};

	etop_silicon_init(&m->learned);
	m->usual = (struct policy_verdict){ POLICY_ONE, POLICY_ONE };
	m->topology = meter->told.topology;
	m->accounts = new_array(struct account, meter->told.nr_tasks);
	m->cpus = new_array(struct cpu, nr_cpus(m->topology));
	for (int id = 0; id < nr_cpus(m->topology); id++)
		start_cpu(m, id);
	for (int id = 0; id < m->topology->packages; id++) {
		etop_split_init(&m->packages[id].split, &setup);
		etop_split_restart(&m->packages[id].split, meter->told.loaded);
		m->packages[id].tick_at = NEVER;
		read_package(m, id, meter->told.loaded);
	}
	bill(m, meter->told.loaded, true);
	set_alarm(m);
}

static void finish(struct meter *meter, int64_t now)
{
	struct module *m = (struct module *)meter;
	struct answer *answer = meter->answer;
	u64 uw[ETOP_BILLED_CLASSES];

	bill(m, now, true);
	for (int i = 0; i < meter->told.nr_tasks; i++) {
		const struct account *account = &m->accounts[i];
		const u64 *uj = account->uj;
		u64 uncertainty = etop_uncertainty_uj(
			account->error,
			uj[ETOP_CLASS_CPU] + uj[ETOP_CLASS_DRAM]);

		answer->tasks[i] = (struct estimate){
			.joules[PACKAGE] = (double)uj[ETOP_CLASS_CPU] * 1e-6,
			.joules[DRAM] = (double)uj[ETOP_CLASS_DRAM] * 1e-6,
			.uncertainty = (double)uncertainty * 1e-6,
		};
	}
	answer->floor = 0;
	for (int id = 0; id < m->topology->packages; id++) {
		bool seen = etop_split_floor_uw(&m->packages[id].split, uw) &
			    1U << ETOP_CLASS_CPU;

		answer->floor += seen ? (double)uw[ETOP_CLASS_CPU] * 1e-6 : NAN;
		free(m->packages[id].samples);
	}
	free(m->cpus);
	free(m->accounts);
}

const struct meter_ops module_ops = {
	.size = sizeof(struct module),
	.start = start,
	.wake = wake,
	.switched = switched,
	.finish = finish,
};
