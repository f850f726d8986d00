// SPDX-License-Identifier: GPL-2.0-only
/*
 * Runs the module's own log, tick and split, and the policy's scale factor. This file
 * is what surrounds them: the hooks, the registers, the accounts, and a worker
 * that takes no time.
 */
#include <string.h>

#include "kernel.h"

#include "record/idle.h"
#include "method.h"
#include "attribute/pause_plan.h"
#include "policy_scale.h"
#include "record/switch.h"
#include "sources/source.h"

#define ERRORS COUNT_OF(((struct etop_interval_charge *)NULL)->error)

struct account {
	struct task_struct task;
	u64 uj[ETOP_ATTRIB_CLASSES];
	s64 error[ERRORS];
	struct policy_thread thread;
};

struct module {
	struct meter meter;
	struct kernel kernel;
	const struct topology *topology;
	struct etop_silicon learned;
	struct policy_scale usual;
	struct etop_source sources[MAX_PACKAGES];
	struct etop_cpu *cpus;
	struct cycles cycles[MAX_CPUS];
	struct policy_reader readers[MAX_CPUS];
	u64 interrupted_at[MAX_CPUS];
	struct account *accounts;
	u64 last_round;
	s64 poll_at;
	bool hurry, worker_woken;
};

/* The one that is running. */
static struct module *m;

static void enter(struct meter *meter, s64 now)
{
	m = (struct module *)meter;
	kernel = &m->kernel;
	kernel->now = now;
	etop_cpus = m->cpus;
}

static void leave(void)
{
	const struct hrtimer *timer = first_timer();

	m->meter.due = earlier(m->poll_at, timer ? timer->expires : NEVER);
}

static struct etop_source *source_of(struct etop_package *package)
{
	return container_of(package, struct etop_source, package);
}

/* What the module's files expect of the rest of it. */

struct task_struct *etop_worker;

void etop_worker_hurry(void)
{
	m->hurry = true;
}

void etop_worker_alarm(void)
{
}

bool etop_worker_is_hurried(void)
{
	return m->hurry;
}

void etop_worker_tick(u64 now)
{
	if (m->hurry || now > m->last_round + ETOP_BUSY_PERIOD_NS)
		m->worker_woken = true;
}

void etop_package_read(struct etop_package *package)
{
	const struct silicon *silicon = m->meter.told.silicon;
	int id = (int)package->index;

	if (package->nr_samples - source_of(package)->next_sample ==
	    ETOP_SAMPLES_KEPT)
		errx(2, "the tick left a package's samples to overflow");
	package->read_at = etop_now();
	if (m->meter.told.provided && kernel->now != m->poll_at)
		return;
	package->samples[package->nr_samples++ % ETOP_SAMPLES_KEPT] =
		(struct etop_sample){
			.time = package->read_at,
			.uj[ETOP_COUNTER_PACKAGE] =
				read_uj(silicon, id, PACKAGE),
			.uj[ETOP_COUNTER_DRAM] = read_uj(silicon, id, DRAM),
			.throttled = read_throttled(silicon, id),
		};
}

void etop_signals_read(unsigned int signals, struct etop_cpu_signals *last,
		       struct etop_reading *reading)
{
	const struct silicon *silicon = m->meter.told.silicon;
	int id = (int)container_of(last, struct etop_cpu, signals)->id;
	struct cycles cycles = read_cycles(silicon, id, kernel->now);
	double actual = cycles.actual - m->cycles[id].actual;
	double reference = cycles.reference - m->cycles[id].reference;

	m->cycles[id] = cycles;
	reading->speed =
		reference >= 1 ? (u32)(actual / reference * ETOP_SPEED_ONE) : 0;
	reading->counts = signals & ETOP_SIGNAL_CORE_ENERGY ?
				  read_core_counter(silicon, id) :
				  0;
}

void etop_charge_payer(struct etop_payer *payer,
		       const struct etop_interval_charge *charge)
{
	struct account *account = (struct account *)payer;

	for (int i = 0; i < ETOP_ATTRIB_CLASSES; i++)
		account->uj[i] += charge->uj[i];
	for (int i = 0; i < ERRORS; i++)
		account->error[i] += charge->error[i];
}

/* The policy's programs. */

static void count_events(int id)
{
	struct events events =
		read_events(m->meter.told.silicon, id, kernel->now);
	struct account *account = (struct account *)m->cpus[id].payer;
	struct policy_counts counts = {
		.time = (u64)events.time,
		.events[POLICY_CYCLES] = (u64)events.cycles,
		.events[POLICY_INSTRUCTIONS] = (u64)events.instructions,
		.events[POLICY_MISSES] = (u64)events.misses,
	};

	policy_count(&m->readers[id], account ? &account->thread : NULL,
		     &counts, kernel->now);
}

static void restate_runs(struct etop_lane *lane, u32 first)
{
	static const __u32 factors[POLICY_ROLES] = { POLICY_FACTOR_ONE,
						     POLICY_FACTOR_ONE,
						     POLICY_FACTOR_ONE };

	for (u32 i = first; i != lane->end; i++) {
		struct etop_run *run = etop_run_at(lane, i);
		struct account *account = (struct account *)run->payer;
		struct policy_scale scale;

		if (!account)
			continue;
		scale = policy_judge(&account->thread, &m->usual, factors,
				     run->end, kernel->now);
		etop_run_restate(run, ETOP_CLASS_CPU,
				 policy_weighted(run->time, scale.cpu));
		etop_run_restate(run, ETOP_CLASS_DRAM,
				 policy_weighted(run->time, scale.dram));
	}
}

/* The worker. */

static void attribute(struct etop_package *package)
{
	struct etop_attribution *attrib = &source_of(package)->attrib;
	unsigned int id;

	for_each_cpu(id, &package->members) {
		struct etop_cpu *cpu = &m->cpus[id];
		u32 first_new = cpu->lane.end;

		etop_runs_seal(cpu);
		if (cpu->lost_runs)
			errx(2, "the split left a lane's runs to overflow");
		if (m->meter.told.has_pmu)
			restate_runs(&cpu->lane, first_new);
		etop_attrib_offer(attrib, &cpu->lane);
	}
	for (; source_of(package)->next_sample != package->nr_samples;
	     source_of(package)->next_sample++) {
		const struct etop_sample *sample =
			&package->samples[source_of(package)->next_sample %
					  ETOP_SAMPLES_KEPT];
		const u64 uj[ETOP_ATTRIB_CLASSES] = {
			[ETOP_CLASS_CPU] = sample->uj[ETOP_COUNTER_PACKAGE],
			[ETOP_CLASS_DRAM] = sample->uj[ETOP_COUNTER_DRAM],
		};

		etop_attrib_sample(attrib, (s64)sample->time, uj,
				   sample->throttled);
	}
	etop_attrib_finish(attrib, kernel->now);
	for_each_cpu(id, &package->members)
		etop_runs_release(&m->cpus[id]);
	package->hold_off_ns = etop_attrib_hold_off(attrib);
}

/* With @poll, a package that rests is read first. */
static void charge(bool poll)
{
	for (int id = 0; id < m->topology->packages; id++) {
		struct etop_package *package = &m->sources[id].package;

		if (poll && (m->meter.told.provided ||
			     (!package->ticking &&
			      etop_now() >= package->read_at + etop_tick_ns)))
			etop_package_read(package);
		attribute(package);
	}
	m->last_round = etop_now();
	m->hurry = false;
	m->worker_woken = false;
}

static s64 poll_interval(void)
{
	if (m->meter.told.provided)
		return m->meter.told.provided;
	for (int id = 0; id < m->topology->packages; id++)
		if (etop_attrib_wants_readings(&m->sources[id].attrib))
			return ETOP_SLOW_TICK_NS;
	return ETOP_IDLE_PERIOD_NS;
}

/* What the meter is told. */

static void interrupt_by_timer(struct hrtimer *timer)
{
	struct etop_cpu *cpu = container_of(timer, struct etop_cpu, timer);
	int id = (int)cpu->id;

	take_timer(m->meter.told.silicon, id, kernel->now);
	if (m->meter.told.has_pmu && cpu->task &&
	    policy_reads_timer(&m->readers[id], kernel->now))
		count_events(id);
	fire_timer(timer);
	if (!cpu->task)
		etop_idle_enter(cpu);
}

static void wake(struct meter *meter, int64_t now)
{
	enter(meter, now);
	while (first_timer() && first_timer()->expires == now)
		interrupt_by_timer(first_timer());

	if (m->poll_at == now) {
		take_timer(meter->told.silicon, 0, now);
		charge(true);
		m->poll_at += poll_interval();
	} else if (m->worker_woken) {
		charge(false);
	}
	leave();
}

static void switched(struct meter *meter, int64_t now, int id, int task,
		     uint32_t program)
{
	struct task_struct *next = NULL;
	struct etop_cpu *cpu;

	enter(meter, now);
	cpu = &m->cpus[id];
	if (meter->told.has_pmu && policy_reads_switch(&m->readers[id], now))
		count_events(id);
	if (task != NO_TASK) {
		next = &m->accounts[task].task;
		next->payer.program = program;
	}
	if (next || cpu->task)
		etop_record_switch(cpu, next, false);
	if (!next)
		etop_idle_enter(cpu);
	cpu->interrupt_depth = 0;
	leave();
}

static void interrupted(struct meter *meter, int64_t now, int id, bool begins)
{
	struct etop_cpu *cpu;

	enter(meter, now);
	cpu = &m->cpus[id];
	if (cpu->task)
		return;
	/* Our timers wait for a real interrupt, and so cannot disown this one. */
	if (begins) {
		etop_idle_interrupt_begins(cpu);
		m->interrupted_at[id] = cpu->interrupted_at;
	} else {
		cpu->interrupted_at = m->interrupted_at[id];
		etop_idle_interrupt_ends(cpu, false);
	}
}

static bool wants_pauses(struct meter *meter, int id)
{
	const struct etop_attribution *attrib =
		&((struct module *)meter)->sources[id].attrib;

	return !attrib->setup.exact && !etop_attrib_knows_idle_power(attrib) &&
	       etop_counter_shows_pauses(attrib);
}

static void mark(struct meter *meter, int64_t now)
{
	enter(meter, now);
	charge(true);
	for (int i = 0; i < meter->told.nr_tasks; i++) {
		memset(m->accounts[i].uj, 0, sizeof(m->accounts[i].uj));
		memset(m->accounts[i].error, 0, sizeof(m->accounts[i].error));
	}
}

static void start_package(int id)
{
	struct etop_package *package = &m->sources[id].package;
	struct etop_attrib_setup setup = {
		.silicon = &m->learned,
		.learn = m->meter.method->learns,
		.has_dram = m->meter.told.has_dram,
		.exact = m->meter.told.provided,
		.filtered = read_filtered(m->meter.told.silicon),
	};

	package->index = id;
	package->signals = ETOP_SIGNAL_SPEED;
	if (m->topology->core_counters) {
		package->signals |= ETOP_SIGNAL_CORE_ENERGY;
		setup.core_shift = CORE_SHIFT;
	}
	etop_attrib_init(&source_of(package)->attrib, &setup);
	etop_attrib_restart(&source_of(package)->attrib, kernel->now);
	source_of(package)->attrib.stale = setup.exact;
	etop_package_read(package);
}

static void start_cpu(int id)
{
	int sibling = sibling_of(m->topology, id);
	struct etop_cpu *cpu = &m->cpus[id];

	cpu->package = &m->sources[package_of(m->topology, id)].package;
	cpumask_set_cpu(id, &cpu->package->members);
	cpu->core.efficient = is_efficient(m->topology, id);
	cpu->lane.core = &m->cpus[core_of(m->topology, id)].core;
	cpu->lane.sibling = sibling == id ? NULL : &m->cpus[sibling].lane;
	if (etop_runs_start(cpu))
		errx(2, "cannot allocate a lane");
}

static void start(struct meter *meter)
{
	const struct topology *topology = meter->told.topology;

	((struct module *)meter)->cpus =
		new_array(struct etop_cpu, nr_cpus(topology));
	enter(meter, meter->told.loaded);
	kernel->nr_cpus = nr_cpus(topology);
	m->topology = topology;
	m->accounts = new_array(struct account, meter->told.nr_tasks);
	m->usual = (struct policy_scale){ POLICY_ONE, POLICY_ONE };
	m->poll_at = kernel->now + (s64)ETOP_SLOW_TICK_NS;

	etop_silicon_init(&m->learned);
	etop_runs_init();
	etop_tick_init(meter->told.provided ? ETOP_PROVIDED_HZ : ETOP_MAX_HZ);
	for (int id = 0; id < topology->packages; id++)
		start_package(id);
	for (int id = 0; id < nr_cpus(topology); id++)
		start_cpu(id);
	charge(false);
	leave();
}

static void finish(struct meter *meter, int64_t now)
{
	struct answer *answer = meter->answer;
	u64 uw[ETOP_ATTRIB_CLASSES];

	enter(meter, now);
	charge(true);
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
	answer->idle_power = 0;
	for (int id = 0; id < m->topology->packages; id++) {
		bool seen = etop_attrib_idle_uw(&m->sources[id].attrib, uw) &
			    BIT(ETOP_CLASS_CPU);

		answer->idle_power += seen ? (double)uw[ETOP_CLASS_CPU] * 1e-6 :
					     NAN;
	}
	etop_runs_free();
	free(m->cpus);
	free(m->accounts);
}

const struct meter_ops module_ops = {
	.size = sizeof(struct module),
	.start = start,
	.wake = wake,
	.switched = switched,
	.finish = finish,
	.interrupted = interrupted,
	.wants_pauses = wants_pauses,
	.mark = mark,
};
