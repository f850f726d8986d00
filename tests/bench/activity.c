// SPDX-License-Identifier: GPL-2.0-only
/* docs/accuracy.md states these laws. All of them are assumptions. */
#include "activity.h"

#define BASE_GHZ 3
#define LEAST_IPC 0.2
#define MOST_IPC 4
#define IPC_SCATTER 0.3 /* between programs of one power */
#define LEAST_SEEN 0.5 /* of a program's DRAM traffic, by the count of misses */
#define JITTER 0.25 /* from one update to the next */

/* A multiplexed group has one turn in three. */
#define TURN (4 * MS)
#define TURNS 3

struct habit {
	double ipc;
	double misses; /* a nanosecond */
};

struct activity {
	const struct hardware *hardware;
	struct habit *habits; /* of each load */
	double smt, efficient; /* what is left of IPC */
	struct dice dice;
};

static double mean_watts(const struct schedule *schedule)
{
	double sum = 0;

	for (int i = 0; i < schedule->nr_loads; i++)
		sum += schedule->loads[i].watts[PACKAGE];
	return sum / schedule->nr_loads;
}

struct activity *new_activity(const struct scene *scene,
			      const struct schedule *schedule,
			      unsigned int seed)
{
	struct activity *a = new_array(struct activity, 1);
	struct dice laws = dice_for(seed, FOR_ACTIVITY);
	double usual_ipc = between(&laws, 0.9, 2);
	double exponent = between(&laws, 0.6, 1.6);
	double miss_nj = between(&laws, 10, 40);
	double usual_watts = mean_watts(schedule);

	/* As when vector code stands beside a spin loop. */
	if (scene->hardware.pmu == MISLEADING_PMU)
		exponent = -exponent;

	a->hardware = &scene->hardware;
	a->smt = between(&laws, 0.55, 0.75);
	a->efficient = between(&laws, 0.6, 0.85);
	a->dice = laws;
	a->habits = new_array(struct habit, schedule->nr_loads);
	for (int i = 0; i < schedule->nr_loads; i++) {
		const struct load *load = &schedule->loads[i];
		struct dice dice =
			dice_for(seed << 16 ^ load->program, FOR_ACTIVITY);
		double ipc = usual_ipc * about_one(&dice, IPC_SCATTER) *
			     pow(load->watts[PACKAGE] / usual_watts, exponent);

		a->habits[i].ipc = fmin(fmax(ipc, LEAST_IPC), MOST_IPC);
		a->habits[i].misses = between(&dice, LEAST_SEEN, 1) *
				      load->watts[DRAM] / miss_nj;
	}
	return a;
}

void free_activity(struct activity *activity)
{
	if (activity)
		free(activity->habits);
	free(activity);
}

struct events draw_activity(struct activity *a, int load, int cpu, int64_t now)
{
	struct events events = { .time = 1, .cycles = BASE_GHZ };

	if (a->hardware->multiplexed && (now / TURN + cpu) % TURNS)
		return (struct events){};
	events.instructions =
		BASE_GHZ * a->habits[load].ipc * about_one(&a->dice, JITTER);
	events.misses = a->habits[load].misses * about_one(&a->dice, JITTER);
	return events;
}

double ipc_left(const struct activity *a, int cpu, bool sibling_is_busy)
{
	if (is_efficient(&a->hardware->topology, cpu))
		return a->efficient;
	return sibling_is_busy ? a->smt : 1;
}
