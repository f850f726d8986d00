// SPDX-License-Identifier: GPL-2.0-only
/*
 * A package is settled at each event: what it drew since the last one is added
 * to its counters and to the truth, and its power is worked out anew.
 */
#include "silicon.h"
#include "activity.h"

#define PACKAGE_SHIFT 14
#define DRAM_SHIFT 16

#define UPDATE_JITTER (10 * US)
#define POWER_JITTER 0.1
#define PHASE_SPREAD 0.5
#define HEAT_SECONDS 10

/* What the cores' own counters show of the floor. */
#define FLOOR_IN_CORES 0.05

/* The governor follows utilisation, much as schedutil does. */
#define GOVERNOR_PERIOD MS
#define UTILISATION_SECONDS 0.046
#define HEADROOM 1.25
#define MIN_SPEED 0.3

struct counter {
	double joules;
	uint64_t measured, shown; /* in counts */
};

/* A load's power, against what the schedule says. */
struct mood {
	double phase, efficient;
	int64_t phase_ends;
};

struct cpu {
	const struct load *load;
	struct mood *mood;
	double jitter, utilisation;
	double governed, governed_power; /* speed, and what it does to power */
	double speed;
	double watts; /* in the core */
	struct cycles cycles;
	struct events events, rates;
	double ipc_left;
	struct counter counter; /* of the core that has its number */
};

struct package {
	struct cpu *cpus;
	int first_cpu, busy;
	bool throttled;
	double heat;
	int last_task;
	int64_t settled, tail_ends, wake_ends;
	int64_t grid, measure_at, show_at, govern_at;
	struct counter counters[DOMAINS];
};

struct silicon {
	const struct scene *scene;
	const struct hardware *hardware;
	const struct topology *topology;
	const struct load *loads;
	struct mood *moods;
	struct activity *activity; /* NULL without a PMU */
	struct truth *truth;
	struct laws laws;
	struct dice dice;
	int64_t period;
	struct package packages[MAX_PACKAGES];
	struct cpu cpus[MAX_CPUS];
};

static const int shifts[DOMAINS] = { PACKAGE_SHIFT, DRAM_SHIFT };

struct laws draw_laws(unsigned int seed)
{
	struct dice dice = dice_for(seed, FOR_LAWS);
	struct laws laws;

	laws.exponent = between(&dice, 1.6, 2.7);
	laws.top_speed = between(&dice, 1, 1.7);
	laws.smt = between(&dice, 0.55, 0.7);
	laws.efficient = between(&dice, 0.3, 0.55);
	laws.efficient_spread = between(&dice, 0.05, 0.15);
	laws.efficient_speed = between(&dice, 0.7, 0.85);
	laws.tail = (int64_t)between(&dice, 500 * US, 3 * MS);
	laws.update = (int64_t)between(&dice, 970 * US, 1010 * US);
	laws.wake_up = (int64_t)between(&dice, 100 * US, 300 * US);
	return laws;
}

static struct events events_after(const struct cpu *cpu, double time)
{
	struct events events = cpu->events;

	events.time += cpu->rates.time * time;
	events.cycles += cpu->rates.cycles * cpu->speed * time;
	events.instructions +=
		cpu->rates.instructions * cpu->ipc_left * cpu->speed * time;
	events.misses += cpu->rates.misses * time;
	return events;
}

static void settle(struct silicon *s, struct package *package, int64_t now)
{
	const struct hardware *hardware = s->hardware;
	int64_t time = now - package->settled;
	int64_t from = later(package->settled, package->tail_ends);
	double span = seconds(time), above = 0, dram = 0;

	for (int i = 0; package->busy && i < s->topology->cpus; i++) {
		struct cpu *cpu = &package->cpus[i];
		int core = core_of(s->topology, package->first_cpu + i);
		struct truth *truth;
		double watts;

		if (!cpu->load)
			continue;
		watts = cpu->watts * (1 + hardware->outside) +
			hardware->awake / package->busy;
		truth = &s->truth[cpu->load->task];
		truth->joules[PACKAGE] += watts * span;
		truth->joules[DRAM] += cpu->load->watts[DRAM] * span;
		truth->runtime += time;
		above += watts * span;
		dram += cpu->load->watts[DRAM] * span;
		s->cpus[core].counter.joules += cpu->watts * span;
		cpu->cycles.actual += cpu->speed * (double)time;
		cpu->cycles.reference += (double)time;
		cpu->events = events_after(cpu, (double)time);
	}
	if (!package->busy && package->tail_ends > package->settled) {
		above = hardware->awake *
			seconds(earlier(now, package->tail_ends) -
				package->settled);
		s->truth[package->last_task].joules[PACKAGE] += above;
	}

	if (!package->busy && package->wake_ends > from && now > from)
		above += hardware->awake *
			 seconds(earlier(now, package->wake_ends) - from);

	package->heat += (above - package->heat * span) / HEAT_SECONDS;
	package->counters[PACKAGE].joules +=
		above +
		(hardware->floor[PACKAGE] + hardware->leakage * package->heat) *
			span;
	package->counters[DRAM].joules += dram + hardware->floor[DRAM] * span;
	package->settled = now;
}

/* Turbo and the cap slow all cores alike. Returns what is left of @watts. */
static double limit(struct silicon *s, struct package *package, double watts)
{
	const struct hardware *hardware = s->hardware;
	double left = 1;

	if (hardware->droop && package->busy)
		left -= hardware->droop * (package->busy - 1) /
			(s->topology->cpus - 1);
	package->throttled = hardware->cap && watts * left > hardware->cap;
	return package->throttled ? hardware->cap / watts : left;
}

static void set_power(struct silicon *s, struct package *package)
{
	double watts = 0, left, slowed;

	for (int i = 0; i < s->topology->cpus; i++) {
		struct cpu *cpu = &package->cpus[i];
		int sibling = sibling_of(s->topology, i);
		bool shared = sibling != i && package->cpus[sibling].load;

		if (!cpu->load)
			continue;
		cpu->watts = cpu->load->watts[PACKAGE] * cpu->mood->phase *
			     cpu->jitter * cpu->governed_power;
		if (shared)
			cpu->watts *= s->laws.smt;
		if (is_efficient(s->topology, i))
			cpu->watts *= cpu->mood->efficient;
		if (s->activity)
			cpu->ipc_left = ipc_left(s->activity, i, shared);
		watts += cpu->watts;
	}

	left = limit(s, package, watts);
	slowed = left < 1 ? pow(left, 1 / s->laws.exponent) : 1;
	for (int i = 0; i < s->topology->cpus; i++) {
		struct cpu *cpu = &package->cpus[i];

		cpu->watts *= left;
		cpu->speed = s->laws.top_speed * cpu->governed * slowed;
	}
}

static void set_speed(struct silicon *s, int id, double speed)
{
	if (is_efficient(s->topology, id))
		speed *= s->laws.efficient_speed;
	s->cpus[id].governed = speed;
	s->cpus[id].governed_power = pow(speed, s->laws.exponent);
}

static void govern(struct silicon *s, struct package *package)
{
	double most = 0;

	for (int i = 0; i < s->topology->cpus; i++) {
		struct cpu *cpu = &package->cpus[i];

		cpu->utilisation += (!!cpu->load - cpu->utilisation) *
				    seconds(GOVERNOR_PERIOD) /
				    UTILISATION_SECONDS;
		most = fmax(most, cpu->utilisation);
	}
	for (int i = 0; i < s->topology->cpus; i++) {
		if (s->hardware->dvfs == CORE_DVFS)
			most = fmax(package->cpus[i].utilisation,
				    package->cpus[sibling_of(s->topology, i)]
					    .utilisation);
		set_speed(s, package->first_cpu + i,
			  fmin(fmax(HEADROOM * most, MIN_SPEED), 1));
	}
	package->govern_at += GOVERNOR_PERIOD;
}

/* No task draws quite the same from one update to the next. */
static void vary(struct silicon *s, struct cpu *cpu, int64_t now)
{
	cpu->jitter = about_one(&s->dice, POWER_JITTER);
	if (s->activity)
		cpu->rates = draw_activity(s->activity,
					   (int)(cpu->load - s->loads),
					   (int)(cpu - s->cpus), now);
	if (now < cpu->mood->phase_ends)
		return;
	cpu->mood->phase = about_one(&s->dice, PHASE_SPREAD);
	cpu->mood->phase_ends = now + wait_for(&s->dice, s->scene->phase);
}

/* What noise adds to one update, or withholds, the next one puts right. */
static void measure_counter(struct silicon *s, struct counter *counter,
			    int shift)
{
	double due = counter->joules * (1 << shift) - (double)counter->measured;

	due *= about_one(&s->dice, s->hardware->noise);
	if (due > 0)
		counter->measured += (uint64_t)due;
}

static void measure(struct silicon *s, struct package *package, int64_t now)
{
	const struct topology *topology = s->topology;
	double core_floor = FLOOR_IN_CORES * s->hardware->floor[PACKAGE] *
			    seconds(s->period) / topology->cpus;

	for (int domain = 0; domain < DOMAINS; domain++)
		measure_counter(s, &package->counters[domain], shifts[domain]);
	for (int i = 0; i < topology->cpus; i++) {
		struct cpu *cpu = &package->cpus[i];

		if (topology->core_counters) {
			package->cpus[core_of(topology, i)].counter.joules +=
				core_floor;
			measure_counter(s, &cpu->counter, CORE_SHIFT);
		}
		if (cpu->load)
			vary(s, cpu, now);
	}
	package->show_at = now + s->hardware->lag;
	package->grid += s->period;
	package->measure_at = package->grid +
			      (int64_t)between(&s->dice, 0, 2 * UPDATE_JITTER);
}

static void show(struct silicon *s, struct package *package)
{
	for (int domain = 0; domain < DOMAINS; domain++)
		package->counters[domain].shown =
			package->counters[domain].measured;
	for (int i = 0; s->topology->core_counters && i < s->topology->cpus;
	     i++)
		package->cpus[i].counter.shown =
			package->cpus[i].counter.measured;
	package->show_at = NEVER;
}

static int64_t next_event(const struct package *package)
{
	return earlier(earlier(package->measure_at, package->show_at),
		       package->govern_at);
}

int64_t silicon_next_event(const struct silicon *s)
{
	int64_t next = NEVER;

	for (int i = 0; i < s->topology->packages; i++)
		next = earlier(next, next_event(&s->packages[i]));
	return next;
}

void silicon_event(struct silicon *s, int64_t now)
{
	for (int i = 0; i < s->topology->packages; i++) {
		struct package *package = &s->packages[i];

		if (now < next_event(package))
			continue;
		settle(s, package, now);
		if (now == package->measure_at)
			measure(s, package, now);
		if (now == package->show_at)
			show(s, package);
		if (now == package->govern_at)
			govern(s, package);
		set_power(s, package);
	}
}

void silicon_switch(struct silicon *s, const struct step *step)
{
	struct package *package =
		&s->packages[package_of(s->topology, step->cpu)];
	struct cpu *cpu = &s->cpus[step->cpu];

	settle(s, package, step->time);
	if (cpu->load) {
		package->busy--;
		package->last_task = cpu->load->task;
		package->tail_ends = step->time + s->laws.tail;
		cpu->load = NULL;
	}
	if (step->load != NO_LOAD) {
		package->busy++;
		cpu->load = &s->loads[step->load];
		cpu->mood = &s->moods[step->load];
		vary(s, cpu, step->time);
	}
	set_power(s, package);
}

void take_timer(struct silicon *s, int cpu, int64_t now)
{
	struct package *package = &s->packages[package_of(s->topology, cpu)];

	if (package->busy || now < package->settled)
		return;
	settle(s, package, now);
	package->wake_ends = now + s->laws.wake_up;
}

static void draw_moods(struct silicon *s, const struct schedule *schedule,
		       unsigned int seed)
{
	s->moods = new_array(struct mood, schedule->nr_loads);
	for (int i = 0; i < schedule->nr_loads; i++) {
		struct dice dice =
			dice_for(seed << 16 ^ s->loads[i].program, FOR_POWER);

		s->moods[i] = (struct mood){
			.phase = 1,
			.phase_ends = s->scene->phase ? 0 : NEVER,
			.efficient = s->laws.efficient *
				     about_one(&dice, s->laws.efficient_spread),
		};
	}
}

struct silicon *new_silicon(const struct scene *scene,
			    const struct schedule *schedule, unsigned int seed,
			    struct truth *truth)
{
	struct silicon *s = new_array(struct silicon, 1);

	s->scene = scene;
	s->hardware = &scene->hardware;
	s->topology = &scene->hardware.topology;
	s->loads = schedule->loads;
	s->truth = truth;
	s->laws = draw_laws(seed);
	s->dice = dice_for(seed, FOR_POWER);
	s->period = s->laws.update * (s->hardware->update_ms ?: 1);
	draw_moods(s, schedule, seed);
	if (s->hardware->pmu)
		s->activity = new_activity(scene, schedule, seed);

	for (int cpu = 0; cpu < nr_cpus(s->topology); cpu++)
		set_speed(s, cpu, 1);
	for (int i = 0; i < s->topology->packages; i++) {
		struct package *package = &s->packages[i];

		package->first_cpu = i * s->topology->cpus;
		package->cpus = &s->cpus[package->first_cpu];
		package->grid =
			(int64_t)between(&s->dice, 0, (double)s->period);
		package->measure_at = package->grid;
		package->show_at = NEVER;
		package->govern_at = s->hardware->dvfs ? 0 : NEVER;

		/* The first update holds a whole period, like any other. */
		package->settled = package->grid - s->period;
		package->tail_ends = package->settled;
	}
	return s;
}

void free_silicon(struct silicon *s)
{
	free_activity(s->activity);
	free(s->moods);
	free(s);
}

uint64_t read_uj(const struct silicon *s, int package, enum domain domain)
{
	return s->packages[package].counters[domain].shown * 1000000 >>
	       shifts[domain];
}

/* Each starts 10 J short of wrapping. */
uint32_t read_core_counter(const struct silicon *s, int cpu)
{
	return s->cpus[core_of(s->topology, cpu)].counter.shown -
	       (10 << CORE_SHIFT);
}

struct cycles read_cycles(const struct silicon *s, int id, int64_t now)
{
	const struct package *package =
		&s->packages[package_of(s->topology, id)];
	const struct cpu *cpu = &s->cpus[id];
	double time = cpu->load ? (double)(now - package->settled) : 0;

	return (struct cycles){ cpu->cycles.actual + cpu->speed * time,
				cpu->cycles.reference + time };
}

struct events read_events(const struct silicon *s, int id, int64_t now)
{
	const struct package *package =
		&s->packages[package_of(s->topology, id)];
	const struct cpu *cpu = &s->cpus[id];

	return events_after(cpu,
			    cpu->load ? (double)(now - package->settled) : 0);
}

bool read_throttled(const struct silicon *s, int package)
{
	return s->packages[package].throttled;
}
