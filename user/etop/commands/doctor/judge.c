// SPDX-License-Identifier: GPL-2.0-only
/* docs/command.md gives the reasoning. */
#include <math.h>
#include <stddef.h>

#include "judge.h"

/* Power goes as a load's speed to some power from 1 to 3. */
#define SPEED_LAW 2

/* One value for each load. */
struct per_load {
	double of[LOADS];
};

static double sum(struct per_load values)
{
	double total = 0;

	for (int id = 0; id < LOADS; id++)
		total += values.of[id];
	return total;
}

static struct per_load shares(struct per_load values)
{
	double total = sum(values);

	for (int id = 0; id < LOADS; id++)
		values.of[id] *= 100 / total;
	return values;
}

static double share_error(struct per_load one, struct per_load other)
{
	for (int id = 0; id < LOADS; id++)
		one.of[id] = fabs(one.of[id] - other.of[id]);
	return sum(one);
}

static struct per_load alone_watts(const struct repeat *repeat)
{
	struct per_load watts;

	for (int id = 0; id < LOADS; id++)
		watts.of[id] = repeat->alone[id].joules /
			       repeat->alone[id].effort.cpu_s;
	return watts;
}

static double speed_ratio(const struct repeat *repeat, int id)
{
	struct effort alone = repeat->alone[id].effort;
	struct effort together = repeat->together[id].effort;

	return together.steps / together.cpu_s / (alone.steps / alone.cpu_s);
}

static struct per_load cpu_seconds(const struct repeat *repeat)
{
	struct per_load seconds;

	for (int id = 0; id < LOADS; id++)
		seconds.of[id] = repeat->together[id].effort.cpu_s;
	return seconds;
}

/*
 * Alone, each load drew the whole base active power. Together they draw it
 * once, and the counters tell how much that saves. They share the saving by
 * run time.
 */
static struct per_load expect(const struct repeat *repeat,
			      struct per_load watts, double speed_law)
{
	struct per_load seconds = cpu_seconds(repeat), joules;
	double saved_watts;

	for (int id = 0; id < LOADS; id++)
		joules.of[id] = watts.of[id] * seconds.of[id] *
				pow(speed_ratio(repeat, id), speed_law);
	saved_watts = (sum(joules) - repeat->together_joules) / sum(seconds);
	for (int id = 0; id < LOADS; id++)
		joules.of[id] -= saved_watts * seconds.of[id];
	return shares(joules);
}

/* The standard error of the mean watts, and that of the law of speed. */
static double uncertainty(const struct repeat *repeat, struct per_load watts)
{
	double noise =
		share_error(expect(repeat, watts, SPEED_LAW),
			    expect(repeat, alone_watts(repeat), SPEED_LAW));
	double law = share_error(expect(repeat, watts, SPEED_LAW - 1),
				 expect(repeat, watts, SPEED_LAW + 1));

	return noise / sqrt(REPEATS - 1) + law / 2;
}

static void compare(struct judgement *judgement, const struct repeat *repeat,
		    struct per_load watts)
{
	struct per_load by[SHARE_SOURCES], charged;

	for (int id = 0; id < LOADS; id++)
		charged.of[id] = repeat->together[id].charged_joules;
	by[SHARE_EXPECTED] = expect(repeat, watts, SPEED_LAW);
	by[SHARE_ETOP] = shares(charged);
	by[SHARE_CPU_TIME] = shares(cpu_seconds(repeat));

	for (int id = 0; id < LOADS; id++) {
		spread_add(&judgement->loads[id].speed,
			   100 * speed_ratio(repeat, id));
		for (int i = 0; i < SHARE_SOURCES; i++)
			spread_add(&judgement->loads[id].shares[i],
				   by[i].of[id]);
	}
	spread_add(&judgement->etop_error,
		   share_error(by[SHARE_ETOP], by[SHARE_EXPECTED]));
	spread_add(&judgement->cpu_time_error,
		   share_error(by[SHARE_CPU_TIME], by[SHARE_EXPECTED]));
	spread_add(&judgement->charged,
		   100 * sum(charged) / repeat->together_joules);
	judgement->uncertainty += uncertainty(repeat, watts) / REPEATS;
}

/* Why no verdict can be had from this experiment, or NULL. */
static const char *flaw(const struct judgement *judgement,
			const struct experiment *experiment)
{
	if (experiment->other_cpus > MOST_OTHER_CPUS)
		return "the machine is busy: stop other programs and try again";
	if (experiment->update_s > SLOWEST_UPDATE_S)
		return "the counter moves too seldom to follow the bursts";
	for (int id = 0; id < LOADS; id++) {
		struct spread watts = judgement->loads[id].alone_watts;

		if (!(watts.mean > watts.deviation))
			return "a load does not stand out from the idle machine";
	}
	return isfinite(judgement->uncertainty) ? NULL :
						  "a load did not get to run";
}

static enum outcome decide(const struct judgement *judgement,
			   const char **reason)
{
	double surely_wrong = MOST_SHARE_ERROR + 2 * judgement->uncertainty;
	struct spread charged = judgement->charged;

	if (!(fabs(charged.mean - 100) <=
	      MOST_CHARGED_ERROR + charged.deviation)) {
		*reason =
			"the loads were not charged what they drew above idle";
		return OUTCOME_FAILED;
	}
	if (!(judgement->etop_error.mean <= surely_wrong)) {
		*reason = "etop's shares are not those of the solo runs";
		return OUTCOME_FAILED;
	}
	if (judgement->uncertainty > MOST_SHARE_ERROR ||
	    judgement->etop_error.mean > MOST_SHARE_ERROR) {
		*reason = "the solo runs are too uncertain: try a longer run";
		return OUTCOME_INCONCLUSIVE;
	}
	if (judgement->cpu_time_error.mean <= surely_wrong) {
		*reason = "the loads do not differ enough in power";
		return OUTCOME_INCONCLUSIVE;
	}
	*reason = "etop's shares are those of the solo runs";
	return OUTCOME_PASSED;
}

struct judgement judge(const struct experiment *experiment)
{
	const struct repeat *repeats = experiment->repeats;
	struct judgement judgement = { .outcome = OUTCOME_INCONCLUSIVE };
	struct per_load watts;

	for (int id = 0; id < LOADS; id++) {
		struct spread *spread = &judgement.loads[id].alone_watts;

		for (int i = 0; i < REPEATS; i++)
			spread_add(spread, alone_watts(&repeats[i]).of[id]);
		watts.of[id] = spread->mean;
	}

	for (int i = 0; i < REPEATS; i++)
		compare(&judgement, &repeats[i], watts);

	judgement.reason = flaw(&judgement, experiment);
	if (!judgement.reason)
		judgement.outcome = decide(&judgement, &judgement.reason);
	return judgement;
}
