// SPDX-License-Identifier: GPL-2.0-only
#include "trial.h"

/* Idleness after the work, for the counters to show all of it. */
#define AFTERMATH (20 * MS)
#define AFTERMATH_UPDATES 2

struct stage {
	struct schedule schedule;
	struct silicon *silicon;
	struct meter *meters[METHODS];
	int nr_meters;
};

static void add_meter(struct stage *stage, struct trial *trial, int id)
{
	const struct hardware *hardware = &trial->scene->hardware;
	const struct method *method = &methods[id];
	struct meter *meter = allocated(calloc(1, method->ops->size));

	meter->method = method;
	meter->told = (struct briefing){
		.silicon = stage->silicon,
		.topology = &hardware->topology,
		.has_dram = hardware->floor[DRAM] > 0,
		.has_pmu = hardware->pmu && method->uses_pmu,
		.floor = method->told_floor ? hardware->floor : NULL,
		.nr_tasks = trial->nr_tasks,
		.exits = stage->schedule.exits,
	};
	meter->answer = &trial->answers[id];
	meter->answer->tasks = new_array(struct estimate, trial->nr_tasks);
	meter->answer->floor = NAN;
	method->ops->start(meter);
	stage->meters[stage->nr_meters++] = meter;
}

static void wake_meters(struct stage *stage, int64_t before)
{
	for (int i = 0; i < stage->nr_meters; i++) {
		struct meter *meter = stage->meters[i];

		while (meter->due < before)
			meter->method->ops->wake(meter, meter->due);
	}
}

static void advance(struct stage *stage, int64_t until)
{
	int64_t next;

	while ((next = silicon_next_event(stage->silicon)) < until) {
		wake_meters(stage, next);
		silicon_event(stage->silicon, next);
	}
	wake_meters(stage, until);
}

static void play(struct stage *stage, const struct step *step)
{
	struct load load = { .task = NO_TASK };

	if (step->load != NO_LOAD)
		load = stage->schedule.loads[step->load];
	advance(stage, step->time);
	silicon_switch(stage->silicon, step);
	for (int i = 0; i < stage->nr_meters; i++)
		stage->meters[i]->method->ops->switched(stage->meters[i],
							step->time, step->cpu,
							load.task,
							load.program);
}

struct trial run_trial(const struct scene *scene, unsigned int seed,
		       unsigned int chosen)
{
	struct trial trial = { .scene = scene, .seed = seed };
	struct dice dice = dice_for(seed, FOR_SCHEDULE);
	struct stage stage = {};
	struct schedule *schedule = &stage.schedule;
	int64_t last;

	/* Without a PMU, that one would repeat etop. */
	trial.methods = scene->hardware.pmu ? chosen :
					      chosen & ~(1U << ETOP_NO_BPF);
	trial.start = scene->never_idle ? 0 : SECOND;
	if (scene->recording)
		replay_schedule(schedule, scene, trial.start, &dice);
	else
		generate_schedule(schedule, scene, trial.start, &dice);
	trial.end = schedule->steps[schedule->nr_steps - 1].time;
	trial.nr_tasks = schedule->nr_tasks;
	trial.truth = new_array(struct truth, trial.nr_tasks);
	stage.silicon = new_silicon(scene, schedule, seed, trial.truth);
	for (int id = 0; id < METHODS; id++)
		if (trial.methods & 1U << id)
			add_meter(&stage, &trial, id);

	for (int i = 0; i < schedule->nr_steps; i++)
		play(&stage, &schedule->steps[i]);
	last = trial.end + AFTERMATH +
	       MS * AFTERMATH_UPDATES * scene->hardware.update_ms;
	advance(&stage, last);

	for (int i = 0; i < stage.nr_meters; i++) {
		stage.meters[i]->method->ops->finish(stage.meters[i], last);
		free(stage.meters[i]);
	}
	free_silicon(stage.silicon);
	free_schedule(schedule);
	return trial;
}

void free_trial(struct trial *trial)
{
	free(trial->truth);
	for (int id = 0; id < METHODS; id++)
		free(trial->answers[id].tasks);
}
