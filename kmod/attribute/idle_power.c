// SPDX-License-Identifier: GPL-2.0-only
/*
 * Idle power: what a package draws doing nothing. Only idleness shows it, be that
 * natural or forced. Under load it cannot be told from base active power,
 * so until then it is estimated as all that the model leaves over.
 */
#include "attribution.h"

/* An interval is bare if its runs, and what they may have drawn, are this little. */
#define RUN_PARTS 64
#define ACTIVE_PARTS 16

/* A shorter idle stretch is only seen if no update was skipped, which would bias it. */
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

/* Under load a chip warms up within minutes, and its idle power rises unseen. */
#define AGED_DEVIATION ETOP_PERCENT(5)
#define AGEING_NS (300 * ETOP_SECOND)

/* Leakage, for one, adds about this part to what the model expects. */
#define UNMODELLED_PARTS 10

/* With 0, it is to be learned. */
void etop_idle_power_fix(struct etop_idle_power *idle, u64 uw)
{
	if (uw)
		*idle = (struct etop_idle_power){
			.source = ETOP_IDLE_FIXED,
			.power = etop_min(etop_power(uw, ETOP_MS),
					  ETOP_MAX_WEIGHT),
		};
	else if (idle->source == ETOP_IDLE_FIXED)
		idle->source = ETOP_IDLE_ESTIMATED;
}

/* The first update that was seen held a whole @period, however soon it came. */
void etop_idle_power_stretch(struct etop_idle_power *idle, s64 period)
{
	if (idle->source != ETOP_IDLE_MEASURED || idle->seen >= period)
		return;
	idle->mean = etop_power(etop_energy(idle->mean, idle->seen), period);
	idle->power = idle->leftover = idle->mean;
	idle->seen = period;
}

/* Whether the open interval holds next to nothing but idle power. */
static bool is_bare(const struct etop_attribution *attrib, unsigned int class,
		    s64 active, s64 span)
{
	const struct etop_interval *interval = &attrib->interval;
	const struct etop_idle_power *idle = &attrib->idle_power[class];
	s64 time = interval->time, excess;

	if (attrib->setup.exact)
		return time <= span / ACTIVE_PARTS &&
		       idle->source != ETOP_IDLE_FIXED;

	/* No pause stops interrupts, and the model of them beats an estimate. */
	if (idle->source != ETOP_IDLE_ESTIMATED)
		time += interval->shares[ETOP_SHARE_INTERRUPTS].time;
	if (time > span / RUN_PARTS ||
	    (interval->idle_for < 2 * attrib->began.deviation &&
	     interval->idle_for > 0))
		return false;
	if (interval->active[ETOP_ACTIVE_STAGES - 1] <= span / ACTIVE_PARTS)
		return true;

	/* Tails may be many, where they are seen to add little to a high idle power. */
	excess = etop_max(
		etop_model_level(&attrib->models[class]) - idle->power, 0);
	return idle->source != ETOP_IDLE_ESTIMATED &&
	       active + etop_energy(excess, span) <=
		       etop_energy(idle->power, span) / ACTIVE_PARTS;
}

static void measure(struct etop_idle_power *idle, s64 power, s64 error,
		    s64 span, s64 memory)
{
	/* The older the last idleness is, the less it counts against this. */
	s64 fresh = etop_ratio(AGEING_NS, AGEING_NS + 16 * idle->age, ETOP_ONE);
	s64 kept =
		etop_ratio(etop_max(memory - span, 0), idle->seen + 1, fresh);

	idle->seen = etop_scale(idle->seen, kept);
	idle->edge_variance =
		etop_scale(idle->edge_variance, etop_times(kept, kept));
	etop_follow(&idle->mean, power, span, idle->seen);
	etop_follow(&idle->mean_error, error, span, idle->seen);
	idle->seen += span;
	etop_follow(&idle->age, 0, span, ENOUGH_NS);
	if (idle->seen >= ENOUGH_NS)
		idle->source = ETOP_IDLE_MEASURED;
}

/* A light load leaves less to the model, so it counts for more than a heavy one. */
static void follow_leftover(struct etop_idle_power *idle, s64 power, s64 error,
			    s64 span, s64 memory)
{
	s64 noise = power / ACTIVE_PARTS + 1, part;

	if (idle->source == ETOP_IDLE_ESTIMATED &&
	    idle->leftover_time >= ENOUGH_NS)
		span = etop_scale(span, etop_squared(etop_ratio(
						idle->leftover_error + noise,
						error + noise, ETOP_ONE)));
	part = etop_ratio(span, span + idle->leftover_time, ETOP_ONE);
	idle->leftover += etop_times(power - idle->leftover, part);
	idle->leftover_error += etop_times(error - idle->leftover_error, part);
	idle->leftover_time = etop_min(idle->leftover_time + span, memory);
}

/* The package has drawn @total for @span, and its idle power has not been seen. */
static void estimate(struct etop_idle_power *idle, s64 total, s64 span)
{
	etop_follow(&idle->recent, total, span, idle->recent_time);
	if (idle->recent_time < RECENT_NS || idle->recent < idle->least)
		idle->least = idle->recent;
	idle->recent_time = etop_min(idle->recent_time + span, RECENT_NS);
	idle->power = etop_min(idle->leftover, idle->least);
	/* Base active power has been measured at a third to half of the sum. */
	idle->deviation = etop_max(idle->power, idle->least / 3) / 3;
}

/* Where idleness comes in snatches with noisy ends, the model may know better. */
static void combine(struct etop_idle_power *idle, bool filtered)
{
	s64 noise = etop_sqrt(idle->edge_variance) >> ETOP_RATIO_SHIFT / 2;
	s64 deviation = DEVIATION, part;

	noise = etop_power(noise * ETOP_NJ_PER_UJ, idle->seen);
	part = etop_ratio(etop_squared(noise),
			  etop_squared(noise) +
				  etop_squared(idle->leftover_error) + 1,
			  ETOP_ONE);
	idle->power = idle->mean +
		      etop_clamp(etop_times(idle->leftover - idle->mean, part),
				 -3 * noise, 3 * noise);

	if (filtered)
		deviation = etop_times(FILTERED_DEVIATION,
				       etop_sqrt(etop_ratio(ETOP_SECOND,
							    idle->seen + 1,
							    4 * ETOP_ONE)));
	deviation += AGED_DEVIATION * idle->age / AGEING_NS;
	idle->deviation = etop_times(idle->power, deviation) +
			  idle->mean_error +
			  etop_times(noise, ETOP_ONE - part / 2);
}

/*
 * The open interval drew @energy in @span. The model puts @expected of that above
 * idle power, give or take @error.
 */
void etop_idle_power_learn(struct etop_attribution *attrib, unsigned int class,
			   s64 energy, s64 expected, s64 error, s64 span)
{
	s64 memory = attrib->setup.filtered ? FILTERED_MEMORY_NS : MEMORY_NS;
	s64 power =
		etop_min(etop_power(energy - expected, span), ETOP_MAX_WEIGHT);
	s64 noise = etop_min(attrib->models[class].filter.edge_noise /
				     ETOP_NJ_PER_UJ,
			     ETOP_ONE);
	struct etop_idle_power *idle = &attrib->idle_power[class];
	bool was_bare = idle->bare, measuring;

	idle->bare = is_bare(attrib, class, expected + error, span);
	if (idle->source == ETOP_IDLE_FIXED)
		return;

	/*
	 * The noise of the edges within an idle stretch cancels. A provider's meter
	 * may lag, so its first sample of idleness may still hold work.
	 */
	measuring = idle->bare &&
		    (was_bare || (span >= SHORTEST_NS && !attrib->setup.exact));
	if (measuring != idle->measuring)
		idle->edge_variance = etop_min(
			idle->edge_variance + noise * noise, 1LL << 54);
	idle->measuring = measuring;
	if (measuring)
		measure(idle, power, etop_power(expected / 3, span), span,
			memory);
	else
		idle->age = etop_min(idle->age + span, AGEING_NS);

	/* At the cap nothing shows the scale of the model, so this must hold it. */
	if (!etop_attrib_is_capped(attrib) || idle->leftover_time < ENOUGH_NS)
		follow_leftover(idle, power,
				etop_power(error + expected / UNMODELLED_PARTS,
					   span),
				span, memory);

	if (idle->source == ETOP_IDLE_MEASURED)
		combine(idle, attrib->setup.filtered);
	else
		estimate(idle, etop_power(energy, span), span);
}

/* Returns the mask of the classes whose idle power is more than an estimate. */
unsigned int etop_attrib_idle_uw(const struct etop_attribution *attrib,
				 u64 uw[ETOP_ATTRIB_CLASSES])
{
	unsigned int class, known = 0;

	for_each_class(class) {
		uw[class] =
			etop_energy(attrib->idle_power[class].power, ETOP_MS);
		if (attrib->idle_power[class].source != ETOP_IDLE_ESTIMATED)
			known |= 1U << class;
	}
	return known;
}
