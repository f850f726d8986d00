// SPDX-License-Identifier: GPL-2.0-only
/*
 * The floor: what a package draws doing nothing. Only idleness shows it, be that
 * natural or forced. Under load it cannot be told from the cost of being awake,
 * so until then it is estimated as all that the tasks' weights leave over.
 */
#include "split.h"

/* The floor is bare if runs, and runs with their tails, fill this little. */
#define RUN_PARTS 64
#define TAIL_PARTS 8
/* A provider's windows are too long ever to be free of wake-ups. */
#define EXACT_RUN_PARTS 16

/* What three forced pauses show of it. */
#define ENOUGH_NS (12 * ETOP_MS)

/* After 2 s of idleness, under 1% of a change is left to follow. */
#define MEMORY_NS (350 * ETOP_MS)

/* An idle Xeon's seconds deviate by 2 to 3%, and by 18% with filtering. */
#define DEVIATION ETOP_PERCENT(1)
#define FILTERED_DEVIATION ETOP_PERCENT(18)

/* Under load a chip warms up within minutes, and its floor rises unseen. */
#define AGED_DEVIATION ETOP_PERCENT(5)
#define AGEING_NS (300 * ETOP_SECOND)

/* With 0, it is to be learned. */
void etop_floor_fix(struct etop_floor *floor, u64 uw)
{
	if (uw)
		*floor = (struct etop_floor){
			.source = ETOP_FLOOR_FIXED,
			.power = etop_min(etop_power(uw, ETOP_MS),
					  ETOP_MAX_WEIGHT),
		};
	else if (floor->source == ETOP_FLOOR_FIXED)
		floor->source = ETOP_FLOOR_ESTIMATED;
}

/* Whether the open window, of @span, holds next to nothing but the floor. */
bool etop_floor_is_bare(const struct etop_split *split, s64 span)
{
	const struct etop_window *window = &split->window;
	s64 time = window->time + window->shares[ETOP_SHARE_INTERRUPTS].time;
	s64 awake = 0;
	unsigned int stage;

	if (split->setup.exact)
		return time <= span / EXACT_RUN_PARTS &&
		       split->floors[ETOP_CLASS_CPU].source != ETOP_FLOOR_FIXED;
	for_each_stage(stage)
		awake += window->awake[stage];
	return time <= span / RUN_PARTS && awake <= span / TAIL_PARTS;
}

static void measure(struct etop_floor *floor, s64 power, s64 span)
{
	/* The older the last idleness is, the less it counts against this. */
	floor->idle_time =
		etop_scale(floor->idle_time,
			   etop_ratio(AGEING_NS / 16,
				      AGEING_NS / 16 + floor->age, ETOP_ONE));
	floor->idle_time = etop_min(floor->idle_time + span, MEMORY_NS);
	etop_follow(&floor->idle_power, power, span,
		    etop_max(floor->idle_time - span, 0));
	etop_follow(&floor->age, 0, span, ENOUGH_NS);
	if (floor->idle_time >= ENOUGH_NS)
		floor->source = ETOP_FLOOR_MEASURED;
}

/*
 * The model explains all but @rest of what the open window drew in @span. Returns
 * by how much the floor has changed.
 */
s64 etop_floor_learn(struct etop_split *split, unsigned int class, s64 rest,
		     s64 span)
{
	struct etop_floor *floor = &split->floors[class];
	s64 power = etop_min(etop_power(rest, span), ETOP_MAX_WEIGHT);
	s64 before = floor->power, deviation;

	if (floor->source == ETOP_FLOOR_FIXED)
		return 0;
	if (etop_floor_is_bare(split, span))
		measure(floor, power, span);
	else
		floor->age = etop_min(floor->age + span, AGEING_NS);

	if (floor->source == ETOP_FLOOR_ESTIMATED) {
		etop_follow(&floor->power, power, span, floor->estimated_from);
		floor->estimated_from =
			etop_min(floor->estimated_from + span, MEMORY_NS);
		/* Being awake has been measured at a third to half of the sum. */
		floor->deviation = floor->power / 3;
		return floor->power - before;
	}

	deviation = split->setup.filtered ? FILTERED_DEVIATION : DEVIATION;
	deviation += AGED_DEVIATION * floor->age / AGEING_NS +
		     etop_ratio(split->cadence.period / 4, floor->idle_time + 1,
				ETOP_PERCENT(25));
	floor->power = floor->idle_power;
	floor->deviation = etop_scale(floor->power, deviation);
	return floor->power - before;
}

/* Returns the mask of the classes whose floor is more than an estimate. */
unsigned int etop_split_floor_uw(const struct etop_split *split,
				 u64 uw[ETOP_BILLED_CLASSES])
{
	unsigned int class, known = 0;

	for_each_class(class) {
		uw[class] = etop_energy(split->floors[class].power, ETOP_MS);
		if (split->floors[class].source != ETOP_FLOOR_ESTIMATED)
			known |= 1U << class;
	}
	return known;
}
