// SPDX-License-Identifier: GPL-2.0-only
/*
 * The idle floor. It is measured only while the package is really idle, since
 * a floor learned under load swallows part of a steady task.
 */
#include "split_floor.h"

#define ENOUGH_CALM_NS (20 * ETOP_MS)

/* Long against a counter's update, short against a chip cooling down. */
#define CALM_MEMORY_NS (4 * ETOP_SECOND)
#define BUSY_MEMORY_NS (16 * ETOP_MS)

static s64 add_to_mean(struct etop_mean *mean, s64 energy, s64 time, s64 memory)
{
	s64 power;

	mean->energy += energy;
	mean->time += time;
	power = etop_power(mean->energy, mean->time);
	if (mean->time > memory || power == ETOP_MAX_POWER) {
		mean->time = etop_min(mean->time, memory);
		mean->energy = etop_energy(power, mean->time);
	}
	return power;
}

/* The floor stays as it is until new idleness has been measured. */
void etop_floor_forget(struct etop_floor *floor)
{
	floor->calm = (struct etop_mean){};
}

void etop_floor_learn_calm(struct etop_floor *floor, s64 energy, s64 span)
{
	s64 power = add_to_mean(&floor->calm, energy, span, CALM_MEMORY_NS);

	if (floor->calm.time >= ENOUGH_CALM_NS) {
		floor->power = power;
		floor->seen = true;
	}
}

void etop_floor_learn_busy(struct etop_floor *floor, s64 energy, s64 span,
			   s64 runtime)
{
	/* Until it is seen, the floor is one more task that always runs. */
	if (floor->seen)
		energy -= etop_energy(floor->power, span);
	else
		runtime += span;

	if (runtime)
		floor->task_power = add_to_mean(&floor->busy, energy, runtime,
						BUSY_MEMORY_NS);
	if (!floor->seen)
		floor->power = floor->task_power;
}
