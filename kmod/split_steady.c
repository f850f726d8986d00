// SPDX-License-Identifier: GPL-2.0-only
/*
 * While the same tasks run and draw what they are expected to, each update of
 * the counter would be divided alike and teach nothing new. So the window is
 * held open, and a sample costs little more than counting its updates.
 */
#include "split.h"

#define MAX_HELD_NS (160 * ETOP_MS)
#define MAX_HELD_SAMPLES 256
#define MAX_STEP_UJ (1ULL << 32)

/*
 * The surprise may add up to this part of a typical task's update, and for the
 * noise this part of a whole one. It must never hide an update.
 */
#define TASK_PARTS 4
#define NOISE_PARTS 16
#define FEWEST_PARTS 4

/* Longer would hide a stall of DRAM's counter in the window. */
#define MAX_DRAM_STILL_NS (8 * ETOP_MS)

static bool may_begin(const struct etop_split *split)
{
	const struct etop_ledger *dram = &split->ledgers[ETOP_CLASS_DRAM];
	const struct etop_window *window = &split->window;

	if (split->every_update || window->changed || !window->time ||
	    etop_window_is_waking(window))
		return false;
	if (split->cadence.suspect || split->cadence.changed ||
	    !split->models[ETOP_CLASS_CPU].typical)
		return false;
	return !split->setup.has_dram || (dram->read_uj != dram->total_uj &&
					  dram->still <= MAX_DRAM_STILL_NS);
}

/* The window could close at @now, with @span. Returns whether it is held. */
bool etop_steady_begin(struct etop_split *split, s64 now, s64 span)
{
	struct etop_steady *steady = &split->steady;
	s64 energy = etop_unbooked_nj(&split->ledgers[ETOP_CLASS_CPU]);
	s64 period = split->cadence.period, power, task;

	if (!may_begin(split))
		return false;
	steady->until = etop_window_next_change(
		&split->window, split->window.start + MAX_HELD_NS);
	if (steady->until < now + period)
		return false;

	/* Where nothing is learned, the model may stay wrong for good. */
	steady->throttled = split->throttled_until > split->window.start;
	steady->learning = split->setup.learn && !etop_split_is_capped(split);
	power = steady->learning ? etop_split_expected_power(split) :
				   etop_power(energy, span);

	task = etop_energy(split->models[ETOP_CLASS_CPU].typical, period);
	steady->per_update = etop_energy(power, period);
	steady->leeway =
		etop_min(task / TASK_PARTS + steady->per_update / NOISE_PARTS,
			 steady->per_update / FEWEST_PARTS);
	steady->surprise = energy - etop_energy(power, span);
	if (etop_abs(steady->surprise) >= steady->leeway)
		return false;

	steady->first_span = span;
	steady->later = etop_cadence_tally(&split->cadence);
	steady->samples = 1;
	steady->dram_moved = now;
	return true;
}

static bool add_updates(struct etop_split *split, s64 now, s64 energy)
{
	struct etop_cadence *cadence = &split->cadence;
	struct etop_steady *steady = &split->steady;
	s64 updates = 1 + (energy > steady->per_update * 3 / 2);
	s64 surprise = energy - updates * steady->per_update;
	s64 late = now - cadence->edge - updates * cadence->period;

	if (steady->learning)
		surprise += steady->surprise;
	if (etop_abs(surprise) >= steady->leeway ||
	    late < -cadence->period / 2 || late > cadence->period * 3 / 2)
		return false;

	steady->surprise = surprise;
	etop_cadence_count(cadence, &steady->later, now, updates);
	if (++steady->samples == MAX_HELD_SAMPLES)
		steady->until = 0;
	return true;
}

/* Takes a sample into the held window, if it is more of the same. */
bool etop_steady_add(struct etop_split *split, s64 now,
		     const u64 uj[ETOP_BILLED_CLASSES], bool throttled)
{
	struct etop_ledger *cpu = &split->ledgers[ETOP_CLASS_CPU];
	struct etop_ledger *dram = &split->ledgers[ETOP_CLASS_DRAM];
	u64 cpu_step = uj[ETOP_CLASS_CPU] - cpu->read_uj;
	u64 dram_step = uj[ETOP_CLASS_DRAM] - dram->read_uj;
	struct etop_steady *steady = &split->steady;

	if (now > steady->until || throttled != steady->throttled ||
	    (cpu_step | dram_step) >= MAX_STEP_UJ)
		return false;

	if (dram_step)
		steady->dram_moved = now;
	else if (split->setup.has_dram &&
		 now - steady->dram_moved > MAX_DRAM_STILL_NS)
		return false;

	if (!cpu_step) {
		split->cadence.read = now;
		return now - split->cadence.moved < split->cadence.period;
	}
	if (!add_updates(split, now, (s64)cpu_step * ETOP_NJ_PER_UJ))
		return false;
	cpu->read_uj = uj[ETOP_CLASS_CPU];
	dram->read_uj = uj[ETOP_CLASS_DRAM];
	return true;
}
