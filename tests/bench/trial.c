// SPDX-License-Identifier: GPL-2.0-only
#include "stage.h"

/*
 * etop's timers and pauses change what the silicon draws, so each of its variants
 * has a stage to itself. The methods that only watch share the default one's.
 */
static unsigned int cast_with(int id)
{
	unsigned int watchers = 0;

	for (int other = 0; other < METHODS; other++)
		if (methods[other].ops != &module_ops)
			watchers |= 1U << other;
	watchers |= 1U << ETOP;
	return watchers & 1U << id ? watchers : 1U << id;
}

struct trial run_trial(const struct scene *scene, unsigned int seed,
		       unsigned int chosen)
{
	struct trial trial = { .scene = scene, .seed = seed };
	struct dice dice = dice_for(seed, FOR_SCHEDULE);
	struct schedule schedule = {};

	/* Without a PMU, that one would repeat etop. */
	trial.methods = scene->hardware.pmu ? chosen :
					      chosen & ~(1U << ETOP_NO_BPF);
	if (scene->recording)
		replay_schedule(&schedule, scene, &dice);
	else
		generate_schedule(&schedule, scene, &dice);
	trial.start = scored_from(scene);
	trial.end = schedule.steps[schedule.nr_steps - 1].time;
	trial.nr_tasks = schedule.nr_tasks;

	for (unsigned int left = trial.methods, cast; left; left &= ~cast) {
		cast = left & cast_with(__builtin_ctz(left));
		perform(&trial, &schedule, cast);
	}
	free_schedule(&schedule);
	return trial;
}

void free_trial(struct trial *trial)
{
	for (int id = 0; id < METHODS; id++) {
		free(trial->truth[id]);
		free(trial->answers[id].tasks);
	}
}
