// SPDX-License-Identifier: GPL-2.0-only
/*
 * The floor: what a package draws doing nothing. Only idleness shows it, be that
 * natural or forced. Under load it cannot be told from the cost of being awake,
 * so until then it is estimated as all that the model leaves over.
 */
#include "attribution.h"

/* The floor is bare if runs, and what they may have drawn, are this little. */
#define RUN_PARTS 64
#define ACTIVE_PARTS 16

/* A shorter rest is only seen if no update was skipped, which would bias it. */
#define SHORTEST_NS (3 * ETOP_MS)

/* What three forced pauses show of it. */
#define ENOUGH_NS (12 * ETOP_MS)

/* After 2 s of idleness, under 1% of a change is left to follow. */
#define MEMORY_NS (350 * ETOP_MS)

/* Total power is taken over this long, so that no odd reading sets the least. */
#define RECENT_NS (50 * ETOP_MS)

/* An idle i7's seconds deviate by 0.9%, and a Xeon's by 18% with filtering. */
#define DEVIATION ETOP_PERCENT(1)
#define FILTERED_DEVIATION ETOP_PERCENT(18)
#define FILTERED_MEMORY_NS (8 * ETOP_SECOND)

/* Under load a chip warms up within minutes, and its floor rises unseen. */
#define AGED_DEVIATION ETOP_PERCENT(5)
#define AGEING_NS (300 * ETOP_SECOND)

/* Leakage, for one, adds about this part to what the model expects. */
#define UNMODELLED_PARTS 10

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

/* The first update that was seen held a whole @period, however soon it came. */
void etop_floor_stretch(struct etop_floor *floor, s64 period)
{
	if (floor->source != ETOP_FLOOR_MEASURED || floor->idle_time >= period)
		return;
	floor->idle_power = etop_power(
		etop_energy(floor->idle_power, floor->idle_time), period);
	floor->power = floor->leftover = floor->idle_power;
	floor->idle_time = period;
}

/* Whether the open window holds next to nothing but the floor. */
static bool is_bare(const struct etop_split *split, unsigned int class,
		    s64 active, s64 span)
{
	const struct etop_window *window = &split->window;
	const struct etop_floor *floor = &split->floors[class];
	s64 time = window->time, excess;

	if (split->setup.exact)
		return time <= span / ACTIVE_PARTS &&
		       floor->source != ETOP_FLOOR_FIXED;

	/* No pause stops interrupts, and the model of them beats an estimate. */
	if (floor->source != ETOP_FLOOR_ESTIMATED)
		time += window->shares[ETOP_SHARE_INTERRUPTS].time;
	if (time > span / RUN_PARTS ||
	    (window->rested < 2 * split->began.doubt && window->rested > 0))
		return false;
	if (window->awake[ETOP_AWAKE_STAGES - 1] <= span / ACTIVE_PARTS)
		return true;

	/* Tails may be many, where they are seen to add little to a tall floor. */
	excess = etop_max(
		etop_model_level(&split->models[class]) - floor->power, 0);
	return floor->source != ETOP_FLOOR_ESTIMATED &&
	       active + etop_energy(excess, span) <=
		       etop_energy(floor->power, span) / ACTIVE_PARTS;
}

static void measure(struct etop_floor *floor, s64 power, s64 error, s64 span,
		    s64 memory)
{
	/* The older the last idleness is, the less it counts against this. */
	s64 fresh =
		etop_ratio(AGEING_NS, AGEING_NS + 16 * floor->age, ETOP_ONE);
	s64 kept = etop_ratio(etop_max(memory - span, 0), floor->idle_time + 1,
			      fresh);

	floor->idle_time = etop_scale(floor->idle_time, kept);
	floor->edge_variance =
		etop_scale(floor->edge_variance, etop_times(kept, kept));
	etop_follow(&floor->idle_power, power, span, floor->idle_time);
	etop_follow(&floor->idle_error, error, span, floor->idle_time);
	floor->idle_time += span;
	etop_follow(&floor->age, 0, span, ENOUGH_NS);
	if (floor->idle_time >= ENOUGH_NS)
		floor->source = ETOP_FLOOR_MEASURED;
}

/* A light load leaves less to the model, so it counts for more than a heavy one. */
static void follow_leftover(struct etop_floor *floor, s64 power, s64 error,
			    s64 span, s64 memory)
{
	s64 noise = power / ACTIVE_PARTS + 1, part;

	if (floor->source == ETOP_FLOOR_ESTIMATED &&
	    floor->leftover_time >= ENOUGH_NS)
		span = etop_scale(span, etop_squared(etop_ratio(
						floor->leftover_error + noise,
						error + noise, ETOP_ONE)));
	part = etop_ratio(span, span + floor->leftover_time, ETOP_ONE);
	floor->leftover += etop_times(power - floor->leftover, part);
	floor->leftover_error +=
		etop_times(error - floor->leftover_error, part);
	floor->leftover_time = etop_min(floor->leftover_time + span, memory);
}

/* The package has drawn @total for @span, and its floor has not been seen. */
static void estimate(struct etop_floor *floor, s64 total, s64 span)
{
	etop_follow(&floor->recent, total, span, floor->recent_time);
	if (floor->recent_time < RECENT_NS || floor->recent < floor->least)
		floor->least = floor->recent;
	floor->recent_time = etop_min(floor->recent_time + span, RECENT_NS);
	floor->power = etop_min(floor->leftover, floor->least);
	/* Being awake has been measured at a third to half of the sum. */
	floor->deviation = etop_max(floor->power, floor->least / 3) / 3;
}

/* Where idleness comes in snatches with noisy ends, the model may know better. */
static void combine(struct etop_floor *floor, bool filtered)
{
	s64 noise = etop_sqrt(floor->edge_variance) >> ETOP_RATIO_SHIFT / 2;
	s64 deviation = DEVIATION, part;

	noise = etop_power(noise * ETOP_NJ_PER_UJ, floor->idle_time);
	part = etop_ratio(etop_squared(noise),
			  etop_squared(noise) +
				  etop_squared(floor->leftover_error) + 1,
			  ETOP_ONE);
	floor->power =
		floor->idle_power +
		etop_clamp(etop_times(floor->leftover - floor->idle_power,
				      part),
			   -3 * noise, 3 * noise);

	if (filtered)
		deviation = etop_times(
			FILTERED_DEVIATION,
			etop_sqrt(etop_ratio(ETOP_SECOND, floor->idle_time + 1,
					     4 * ETOP_ONE)));
	deviation += AGED_DEVIATION * floor->age / AGEING_NS;
	floor->deviation = etop_times(floor->power, deviation) +
			   floor->idle_error +
			   etop_times(noise, ETOP_ONE - part / 2);
}

/*
 * The open window drew @energy in @span. The model puts @expected of that above the
 * floor, give or take @error.
 */
void etop_floor_learn(struct etop_split *split, unsigned int class, s64 energy,
		      s64 expected, s64 error, s64 span)
{
	s64 memory = split->setup.filtered ? FILTERED_MEMORY_NS : MEMORY_NS;
	s64 power =
		etop_min(etop_power(energy - expected, span), ETOP_MAX_WEIGHT);
	s64 noise = etop_min(split->models[class].filter.edge_noise /
				     ETOP_NJ_PER_UJ,
			     ETOP_ONE);
	struct etop_floor *floor = &split->floors[class];
	bool was_bare = floor->bare, measuring;

	floor->bare = is_bare(split, class, expected + error, span);
	if (floor->source == ETOP_FLOOR_FIXED)
		return;

	/* The noise of the edges within a rest cancels. */
	measuring = floor->bare && (was_bare || span >= SHORTEST_NS);
	if (measuring != floor->measuring)
		floor->edge_variance = etop_min(
			floor->edge_variance + noise * noise, 1LL << 54);
	floor->measuring = measuring;
	if (measuring)
		measure(floor, power, etop_power(expected / 3, span), span,
			memory);
	else
		floor->age = etop_min(floor->age + span, AGEING_NS);

	/* At the cap nothing shows the scale of the model, so this must hold it. */
	if (!etop_split_is_capped(split) || floor->leftover_time < ENOUGH_NS)
		follow_leftover(floor, power,
				etop_power(error + expected / UNMODELLED_PARTS,
					   span),
				span, memory);

	if (floor->source == ETOP_FLOOR_MEASURED)
		combine(floor, split->setup.filtered);
	else
		estimate(floor, etop_power(energy, span), span);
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
