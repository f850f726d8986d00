/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A small package for attribution's tests, driven step by step: tasks are put on
 * its CPUs, time passes, and attribution gets what the module would give it.
 */
#ifndef BOARD_H
#define BOARD_H

#include <math.h>
#include <stdlib.h>

#include "attribute/attribution.h"

#define MS ETOP_MS
#define SECOND ETOP_SECOND
#define CPUS 4
#define MAX_ROUND 125

struct task {
	struct etop_payer payer; /* first, so that a payer is its task */
	double watts;
	u32 dram_factor;
	bool no_account;
	double true_uj;
	u64 uj[ETOP_ATTRIB_CLASSES];
	s64 error[ETOP_ERRORS];
	u64 runtime;
	int bills;
};

/* The harness runs each test in a process of its own, so these start fresh. */
static struct etop_silicon silicon;
static struct etop_attribution attrib;
static struct etop_attrib_setup setup = { .silicon = &silicon,
					  .learn = true,
					  .has_dram = true };
static struct {
	double idle_watts;
	double tail_watts; /* drawn for 2 ms after the last CPU falls idle */
	double noise; /* each update is off by up to this fraction */
	s64 update, tick;
	bool stalled, dram_stalled, throttled;
	int round; /* samples; a task that stays has one run in each */

	s64 now, next_update, next_tick, read_at, idle_since;
	bool ticking;
	struct task *running[CPUS], *last;
	u32 programs, ticks;
	double drawn_uj, due_uj, shown_uj;
	u64 counter_uj, dram_uj, charged_uj[ETOP_ATTRIB_CLASSES],
		accounted_until;
	struct {
		s64 time;
		u64 uj[ETOP_ATTRIB_CLASSES];
		bool throttled;
	} samples[MAX_ROUND];
	int nr_samples;
	u32 sealed[CPUS];
	struct etop_lane lanes[CPUS];
	struct etop_core cores[CPUS];
	struct etop_run runs[CPUS][ETOP_LANE_RUNS];
	struct etop_reading readings[CPUS][ETOP_LANE_READINGS];
} board = { .idle_watts = 10,
	    .update = 1000300,
	    .tick = MS,
	    .now = SECOND,
	    .round = MAX_ROUND };

void etop_charge_payer(struct etop_payer *payer,
		       const struct etop_interval_charge *charge)
{
	struct task *task = (struct task *)payer;
	unsigned int i;

	task->runtime += charge->time;
	task->bills++;
	for_each_class(i) {
		task->uj[i] += charge->uj[i];
		board.charged_uj[i] += charge->uj[i];
	}
	for (i = 0; i < ETOP_ERRORS; i++)
		task->error[i] += charge->error[i];
}

static inline void log_run(int cpu, struct task *task, s64 start, s64 end,
			   s64 time)
{
	struct etop_lane *lane = &board.lanes[cpu];
	struct etop_run *last = etop_run_at(lane, lane->end - 1);

	if (lane->end != board.sealed[cpu] && last->payer == &task->payer &&
	    last->end == start) {
		last->end = end;
		last->time += time;
		return;
	}
	if (lane->end - lane->next == ETOP_LANE_RUNS)
		abort();
	if (!task->payer.program)
		task->payer.program = ++board.programs;
	task->payer.logged += !task->no_account;
	lane->runs[lane->end++ % ETOP_LANE_RUNS] = (struct etop_run){
		.payer = task->no_account ? NULL : &task->payer,
		.start = start,
		.end = end,
		.time = time,
		.factor[ETOP_CLASS_DRAM] =
			etop_log2(task->dram_factor ?: ETOP_ONE),
	};
}

static inline void charge(void)
{
	for (int cpu = 0; cpu < CPUS; cpu++) {
		board.sealed[cpu] = board.lanes[cpu].end;
		etop_attrib_offer(&attrib, &board.lanes[cpu]);
	}
	for (int i = 0; i < board.nr_samples; i++)
		etop_attrib_sample(&attrib, board.samples[i].time,
				   board.samples[i].uj,
				   board.samples[i].throttled);
	board.nr_samples = 0;
	board.accounted_until = etop_attrib_finish(&attrib, board.now);
}

static inline void sample(u64 cpu_uj, u64 dram_uj)
{
	board.samples[board.nr_samples++] = (typeof(board.samples[0])){
		board.now, { cpu_uj, dram_uj }, board.throttled
	};
	if (board.nr_samples >= board.round)
		charge();
}

static inline void draw(s64 time)
{
	double micros = (double)time / ETOP_US;
	bool busy = false;

	board.drawn_uj += board.idle_watts * micros;
	for (int cpu = 0; cpu < CPUS; cpu++) {
		struct task *task = board.running[cpu];

		if (!task)
			continue;
		log_run(cpu, task, board.now, board.now + time, time);
		task->true_uj += task->watts * micros;
		board.drawn_uj += task->watts * micros;
		board.last = task;
		busy = true;
	}
	if (!busy && board.last) {
		s64 left = board.idle_since + 2 * MS - board.now;

		micros = (double)etop_clamp(left, 0, time) / ETOP_US;
		board.last->true_uj += board.tail_watts * micros;
		board.drawn_uj += board.tail_watts * micros;
	}
	board.now += time;
	if (busy)
		board.idle_since = board.now;
}

static inline void update_counter(void)
{
	double error = board.noise * (2 * drand48() - 1);

	board.shown_uj += (board.drawn_uj - board.due_uj) * (1 + error);
	board.due_uj = board.drawn_uj;
	if (!board.stalled)
		board.counter_uj = (u64)(board.shown_uj / 61) * 61;
	if (!board.dram_stalled)
		board.dram_uj = board.counter_uj / 8;
	board.next_update += board.update;
}

/* At the full rate the module's tick sweeps, ten gaps at a time. */
static inline s64 next_gap(void)
{
	if (board.tick != MS)
		return board.tick;
	return board.ticks++ / 10 % 2 ? 1100 * ETOP_US : 900 * ETOP_US;
}

/* A tick that has stopped takes one reading after the tail, and starts with one. */
static inline void set_tick(bool busy)
{
	if (busy && !board.ticking && board.now >= board.read_at + MS) {
		board.next_tick = board.now;
		board.ticks = 0;
	} else if (busy && !board.ticking) {
		board.next_tick = board.read_at + MS;
	} else if (!busy && board.ticking) {
		board.next_tick =
			board.now + (s64)etop_attrib_hold_off(&attrib);
	}
	board.ticking = busy;
}

/* DRAM draws an eighth of what the CPU does. */
static inline void pass(s64 time)
{
	s64 end = board.now + time;
	bool busy = false;

	for (int cpu = 0; cpu < CPUS; cpu++)
		busy |= !!board.running[cpu];
	if (time)
		set_tick(busy);

	while (board.now < end) {
		s64 next = etop_min(board.next_update, board.next_tick);

		if (next > board.now)
			draw(etop_min(next, end) - board.now);
		if (board.now == board.next_update)
			update_counter();
		if (board.now == board.next_tick) {
			sample(board.counter_uj, board.dram_uj);
			board.read_at = board.now;
			board.next_tick += busy ? next_gap() : SECOND;
		}
	}
	/* So that a test sees what was drawn before idleness. */
	if (!busy && time >= 8 * MS)
		charge();
}

static inline void power_on(void)
{
	for (int cpu = 0; cpu < CPUS; cpu++)
		board.lanes[cpu] = (struct etop_lane){
			.runs = board.runs[cpu],
			.readings = board.readings[cpu],
			.core = &board.cores[cpu],
		};
	board.next_update = board.now + board.update / 3;
	board.next_tick = board.now + SECOND;
	etop_silicon_init(&silicon);
	etop_attrib_init(&attrib, &setup);
	etop_attrib_restart(&attrib, board.now);
	board.read_at = board.now;
}

static inline void run(struct task *task, s64 time)
{
	board.running[0] = task;
	pass(time);
	board.running[0] = NULL;
}

/* Rests of uneven length keep the bursts out of step with the counter. */
static inline void run_bursts(struct task *task, int count, s64 time)
{
	while (count--) {
		run(task, time);
		pass(8 * MS + lrand48() % (8 * MS));
	}
}

/* From nothing to 2^@bits, with every magnitude as likely as any other. */
static inline s64 any_size(int bits)
{
	u64 value = (u64)lrand48() << 31 | (u64)lrand48();

	return (s64)(value & ((1ULL << lrand48() % (bits + 1)) - 1));
}

static inline bool accounts_balance(void)
{
	unsigned int class;

	for_each_class(class) {
		const struct etop_class_account *account =
			&attrib.accounts[class];

		if (account->total_uj != account->idle_uj +
						 account->unattributed_uj +
						 board.charged_uj[class])
			return false;
	}
	return true;
}

#define EXPECT_NEAR(expected, seen, percent)                                 \
	EXPECT_TRUE(fabs((double)(seen) / (expected)-1) <= (percent) / 100.) \
	TH_LOG("expected %.0f, saw %.0f", (double)(expected), (double)(seen))

#define EXPECT_TRUE_JOULES(task, percent) \
	EXPECT_NEAR((task).true_uj, (task).uj[ETOP_CLASS_CPU], percent)

#endif /* BOARD_H */
