// SPDX-License-Identifier: GPL-2.0-only
/*
 * A package is settled at each event: what it drew since the last one is added
 * to its counters and to the truth, and its power is worked out anew.
 */
#include "silicon.h"
#include "activity.h"
#include "updates.h"

#define PACKAGE_SHIFT 14
#define DRAM_SHIFT 16

#define POWER_JITTER 0.1
#define PHASE_SPREAD 0.5
#define HEAT_SECONDS 10

/* An error in idle power that lasts for random spells: 18% in a second's mean. */
#define FILTER_SPREAD 0.735
#define FILTER_SPELL (100 * MS)

/* The cap holds to within this part of it. */
#define CAP_TOLERANCE 1e-3

/* The part of idle power that the cores' own counters show. */
#define IDLE_IN_CORES 0.05

/* The governor follows utilisation, much as schedutil does. */
#define GOVERNOR_PERIOD MS
#define UTILISATION_SECONDS 0.046
#define HEADROOM 1.25
#define MIN_SPEED 0.3

struct counter {
	double joules;
	uint64_t measured, shown, at_loading; /* in counts */
};

/* A load's power, against what the schedule says. */
struct mood {
	struct nature nature;
	double phase;
	int64_t phase_ends;
};

struct cpu {
	const struct load *load;
	struct mood *mood;
	double jitter, utilisation;
	double governed; /* the logarithm of its speed, against the top one */
	double scaled_for; /* the one that @speed and @scale were worked out for */
	double speed, scale;
	double unscaled, watts; /* in the core */
	struct cycles cycles;
	struct events events, rates;
	double ipc_left;
	struct counter counter; /* of the core that has its number */
};

struct package {
	struct cpu *cpus;
	int first_cpu;
	int busy, active; /* CPUs with a task; and with any work */
	int memory_bound; /* of those tasks */
	bool throttled;
	double heat;
	int last_task;
	int64_t settled, tail_ends, wake_ends;
	double filter; /* the watts that it adds for now */
	int64_t filter_ends;
	struct updates updates;
	int64_t measure_at, show_at, govern_at;
	struct counter counters[DOMAINS];
};

struct silicon {
	const struct scene *scene;
	const struct hardware *hardware;
	const struct topology *topology;
	const struct load *loads;
	struct mood *moods;
	struct load interrupt;
	struct mood interrupt_mood;
	struct activity *activity; /* NULL without a PMU */
	struct truth *truth;
	struct laws laws;
	struct dice dice;
	struct package packages[MAX_PACKAGES];
	struct cpu cpus[MAX_CPUS];
};

static const int shifts[DOMAINS] = { PACKAGE_SHIFT, DRAM_SHIFT };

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

/* Returns the package's joules, less base active energy while no task runs. */
static double settle_cpus(struct silicon *s, struct package *package,
			  int64_t time)
{
	double base = package->busy ? s->hardware->base_active / package->busy :
				      0;
	double span = seconds(time), outside = 1 + s->hardware->outside;
	double all = base * package->busy * span, dram = 0;

	for (int i = 0; i < s->topology->cpus; i++) {
		struct cpu *cpu = &package->cpus[i];
		double joules = cpu->watts * span;
		struct truth *truth;

		if (!cpu->load)
			continue;
		all += joules * outside;
		cpu->cycles.actual += cpu->speed * (double)time;
		cpu->cycles.reference += (double)time;
		if (s->topology->core_counters)
			package->cpus[core_of(s->topology, i)].counter.joules +=
				joules;
		if (s->activity)
			cpu->events = events_after(cpu, (double)time);
		if (cpu->load == &s->interrupt)
			continue;
		truth = &s->truth[cpu->load->task];
		truth->joules[PACKAGE] += joules * outside + base * span;
		truth->joules[DRAM] += cpu->load->watts[DRAM] * span;
		truth->runtime += time;
		dram += cpu->load->watts[DRAM] * span;
	}
	package->counters[DRAM].joules += dram;
	return all;
}

static double base_active_until(const struct silicon *s,
				const struct package *package, int64_t until)
{
	return s->hardware->base_active *
	       seconds(later(until - package->settled, 0));
}

/* With no task running, only a task's tail belongs to anyone. */
static double settle_shallow(struct silicon *s, struct package *package,
			     int64_t now)
{
	int64_t sleeps = later(package->tail_ends, package->wake_ends);

	s->truth[package->last_task].joules[PACKAGE] +=
		base_active_until(s, package, earlier(now, package->tail_ends));
	return base_active_until(s, package,
				 package->active ? now : earlier(now, sleeps));
}

static void settle(struct silicon *s, struct package *package, int64_t now)
{
	double span = seconds(now - package->settled), above = 0;

	if (now == package->settled)
		return;
	if (package->active)
		above += settle_cpus(s, package, now - package->settled);
	if (!package->busy)
		above += settle_shallow(s, package, now);

	package->heat += (above - package->heat * span) / HEAT_SECONDS;
	package->counters[PACKAGE].joules +=
		above +
		(s->hardware->leakage * package->heat + package->filter) * span;
	for (int domain = 0; domain < DOMAINS; domain++)
		package->counters[domain].joules +=
			idle_joules(s->scene, domain, package->settled, now);
	package->settled = now;
}

/*
 * Slows all cores alike, by the logarithm @slowed. Returns their watts, and gives
 * the derivative of those by @slowed.
 */
static double slow_down(struct silicon *s, struct package *package,
			double slowed, double *slope)
{
	double watts = 0, sum = 0;

	for (int i = 0; i < s->topology->cpus; i++) {
		struct cpu *cpu = &package->cpus[i];
		double speed = cpu->governed + slowed, exponent;

		if (!cpu->load)
			continue;
		exponent = cpu->mood->nature.exponent;
		if (speed != cpu->scaled_for) {
			cpu->scaled_for = speed;
			cpu->speed = s->laws.top_speed * exp(speed);
			cpu->scale = exp(speed * exponent);
		}
		cpu->watts = cpu->unscaled * cpu->scale;
		watts += cpu->watts;
		sum += cpu->watts * exponent;
	}
	*slope = sum;
	return watts;
}

/* Turbo gives way as more cores work. Newton's method finds the cap's speed. */
static void limit(struct silicon *s, struct package *package)
{
	double cap = s->hardware->cap, slowed = 0, watts, slope;

	if (s->hardware->droop && package->active)
		slowed = log(1 - s->hardware->droop * (package->active - 1) /
					 (s->topology->cpus - 1)) /
			 USUAL_EXPONENT;
	watts = slow_down(s, package, slowed, &slope);
	package->throttled = cap && watts > cap;
	while (package->throttled && watts > cap * (1 + CAP_TOLERANCE)) {
		slowed += log(cap / watts) * watts / slope;
		watts = slow_down(s, package, slowed, &slope);
	}
}

static void set_power(struct silicon *s, struct package *package)
{
	double crowded = crowding(package->memory_bound);

	for (int i = 0; package->active && i < s->topology->cpus; i++) {
		struct cpu *cpu = &package->cpus[i];
		int sibling;
		bool shared;

		if (!cpu->load)
			continue;
		sibling = sibling_of(s->topology, i);
		shared = sibling != i && package->cpus[sibling].load;
		cpu->unscaled = cpu->load->watts[PACKAGE] * cpu->mood->phase *
				cpu->jitter;
		if (shared)
			cpu->unscaled *= cpu->mood->nature.smt;
		if (is_efficient(s->topology, i))
			cpu->unscaled *= cpu->mood->nature.efficient;
		if (cpu->load->memory_bound)
			cpu->unscaled *= crowded;
		if (s->activity)
			cpu->ipc_left = ipc_left(s->activity, i, shared);
	}
	limit(s, package);
}

static void set_speed(struct silicon *s, int id, double speed)
{
	if (is_efficient(s->topology, id))
		speed *= s->laws.efficient_speed;
	s->cpus[id].governed = log(speed);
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
	if (cpu->load == &s->interrupt)
		cpu->rates = (struct events){};
	else if (s->activity)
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

static void filter(struct silicon *s, struct package *package, int64_t now)
{
	if (!s->hardware->filtered || now < package->filter_ends)
		return;
	package->filter = s->hardware->idle_power[PACKAGE] *
			  between(&s->dice, -FILTER_SPREAD, FILTER_SPREAD);
	package->filter_ends = now + wait_for(&s->dice, FILTER_SPELL);
}

/* A late update holds the extra time's energy, and so does one after a skip. */
static void measure(struct silicon *s, struct package *package, int64_t now)
{
	const struct topology *topology = s->topology;
	double core_idle = IDLE_IN_CORES * s->hardware->idle_power[PACKAGE] *
			   seconds(package->updates.period) / topology->cpus;

	for (int domain = 0; domain < DOMAINS; domain++)
		measure_counter(s, &package->counters[domain], shifts[domain]);
	for (int i = 0; i < topology->cpus; i++) {
		struct cpu *cpu = &package->cpus[i];

		if (topology->core_counters) {
			package->cpus[core_of(topology, i)].counter.joules +=
				core_idle;
			measure_counter(s, &cpu->counter, CORE_SHIFT);
		}
		if (cpu->load)
			vary(s, cpu, now);
	}
	filter(s, package, now);
	if (!skips_update(&package->updates, !package->active))
		package->show_at = now + s->hardware->lag;
	package->measure_at = next_update(&package->updates);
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

static struct package *package_with(struct silicon *s, int cpu)
{
	return &s->packages[package_of(s->topology, cpu)];
}

static void count_work(struct package *package, const struct load *load,
		       int change)
{
	package->active += change;
	if (load->task != NO_TASK)
		package->busy += change;
	if (load->memory_bound)
		package->memory_bound += change;
}

/* With no @load, the CPU goes idle. */
static void run(struct silicon *s, int id, int64_t now, const struct load *load,
		struct mood *mood)
{
	struct package *package = package_with(s, id);
	struct cpu *cpu = &s->cpus[id];

	settle(s, package, now);
	if (cpu->load == &s->interrupt) {
		package->wake_ends = now + s->laws.wake_up;
	} else if (cpu->load) {
		package->last_task = cpu->load->task;
		package->tail_ends = now + s->laws.tail;
	}
	if (cpu->load)
		count_work(package, cpu->load, -1);
	cpu->load = load;
	cpu->mood = mood;
	cpu->scaled_for = NAN;
	if (load) {
		count_work(package, load, 1);
		vary(s, cpu, now);
	}
	set_power(s, package);
}

void silicon_switch(struct silicon *s, const struct step *step)
{
	if (step->load == NO_LOAD)
		run(s, step->cpu, step->time, NULL, NULL);
	else
		run(s, step->cpu, step->time, &s->loads[step->load],
		    &s->moods[step->load]);
}

void silicon_interrupt(struct silicon *s, int cpu, int64_t now, bool begins)
{
	run(s, cpu, now, begins ? &s->interrupt : NULL, &s->interrupt_mood);
}

void take_timer(struct silicon *s, int cpu, int64_t now)
{
	struct package *package = package_with(s, cpu);

	/* A task's tail outlasts a wake-up. */
	if (package->busy)
		return;
	settle(s, package, now);
	package->wake_ends = now + s->laws.wake_up;
}

void silicon_settle(struct silicon *s, int64_t now)
{
	for (int i = 0; i < s->topology->packages; i++)
		settle(s, &s->packages[i], now);
}

void silicon_load(struct silicon *s)
{
	for (int i = 0; i < s->topology->packages; i++) {
		struct counter *counters = s->packages[i].counters;

		for (int domain = 0; domain < DOMAINS; domain++)
			counters[domain].at_loading = counters[domain].shown;
	}
}

static struct mood first_mood(const struct silicon *s, const struct load *load,
			      unsigned int seed)
{
	return (struct mood){
		.nature = draw_nature(s->scene, load, seed),
		.phase = 1,
		.phase_ends = s->scene->phase ? 0 : NEVER,
	};
}

static void power_on(struct silicon *s, int id, unsigned int seed)
{
	struct package *package = &s->packages[id];

	package->first_cpu = id * s->topology->cpus;
	package->cpus = &s->cpus[package->first_cpu];
	package->updates = plan_updates(s->hardware, s->laws.update,
					dice_for(seed, FOR_UPDATES + id));

	/* The first update holds a whole period, like any other. */
	package->settled = package->updates.grid - package->updates.period;
	package->measure_at = next_update(&package->updates);
	package->show_at = NEVER;
	package->govern_at = s->hardware->dvfs ? POWER_ON : NEVER;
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
	s->moods = new_array(struct mood, schedule->nr_loads);
	for (int i = 0; i < schedule->nr_loads; i++)
		s->moods[i] = first_mood(s, &s->loads[i], seed);
	s->interrupt.task = NO_TASK;
	s->interrupt.watts[PACKAGE] = scene->interrupts.watts;
	s->interrupt_mood = first_mood(s, &s->interrupt, seed);
	if (s->hardware->pmu)
		s->activity = new_activity(scene, schedule, seed);

	for (int cpu = 0; cpu < nr_cpus(s->topology); cpu++)
		set_speed(s, cpu, 1);
	for (int id = 0; id < s->topology->packages; id++)
		power_on(s, id, seed);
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
	const struct counter *counter = &s->packages[package].counters[domain];

	return (counter->shown - counter->at_loading) * 1000000 >>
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

double read_idle_joules(const struct silicon *s, enum domain domain,
			int64_t from, int64_t until)
{
	return idle_joules(s->scene, domain, from, until);
}

bool read_filtered(const struct silicon *s)
{
	return s->hardware->filtered;
}

bool read_throttled(const struct silicon *s, int package)
{
	return s->packages[package].throttled;
}
