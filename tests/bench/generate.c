// SPDX-License-Identifier: GPL-2.0-only
/* Makes up a schedule: a scene's groups, under a round-robin scheduler. */
#include "schedule.h"

#define DEFAULT_SECONDS 20
#define SLICE (3 * MS)
#define LOCKSTEP_TURN (50 * US)

/* One of a group's tasks, and the processes that succeed it. */
struct worker {
	const struct group *group;
	int load, partner;
	int cpu; /* where it runs, or last did */
	enum {
		ASLEEP,
		WAITING,
		RUNNING
	} state;
	int64_t since; /* it has been running or waiting */
	int64_t left; /* of its burst, at @since */
	int64_t exit;
};

struct scheduler {
	const struct scene *scene;
	struct schedule *schedule;
	struct dice *dice;
	int64_t now;
	int nr_cpus, nr_workers, nr_waiting;
	bool busy[MAX_CPUS];
	struct worker workers[MAX_CPUS];
	int64_t due[MAX_CPUS]; /* each worker's next event */
};

static int64_t draw_time(struct scheduler *s, const struct group *group,
			 int64_t mean)
{
	if (group->periodic)
		return (int64_t)((double)mean * about_one(s->dice, 0.1));
	return wait_for(s->dice, mean);
}

static int idle_cpu(struct scheduler *s, int last)
{
	int idle[MAX_CPUS], count = 0;

	if (!s->scene->migrate && !s->busy[last])
		return last;
	for (int cpu = 0; cpu < s->nr_cpus; cpu++)
		if (!s->busy[cpu])
			idle[count++] = cpu;
	return count ? idle[(int)between(s->dice, 0, count)] : -1;
}

static void run_on(struct scheduler *s, struct worker *worker, int cpu)
{
	int64_t turn = worker->group->lockstep	  ? LOCKSTEP_TURN :
		       s->nr_workers > s->nr_cpus ? SLICE :
						    NEVER;

	worker->state = RUNNING;
	worker->cpu = cpu;
	worker->since = s->now;
	s->busy[cpu] = true;
	s->due[worker - s->workers] =
		earlier(s->now + earlier(worker->left, turn), worker->exit);
	add_step(s->schedule, s->now, cpu, worker->load);
}

static void enqueue(struct scheduler *s, struct worker *worker)
{
	worker->state = WAITING;
	worker->since = s->now;
	s->due[worker - s->workers] = NEVER;
	s->nr_waiting++;
}

static void run_next(struct scheduler *s, int cpu)
{
	struct worker *next = NULL;

	for (int i = 0; s->nr_waiting && i < s->nr_workers; i++)
		if (s->workers[i].state == WAITING &&
		    (!next || s->workers[i].since < next->since))
			next = &s->workers[i];
	if (next) {
		s->nr_waiting--;
		next->exit += s->now - next->since;
		run_on(s, next, cpu);
	} else {
		s->busy[cpu] = false;
		add_step(s->schedule, s->now, cpu, NO_LOAD);
	}
}

/* A new process of the same program takes over from one whose time is up. */
static void renew(struct scheduler *s, struct worker *worker)
{
	struct load load = s->schedule->loads[worker->load];

	if (s->now < worker->exit)
		return;
	s->schedule->exits[load.task] = s->now;
	load.task = add_task(s->schedule);
	worker->load = add_load(s->schedule, load);
	worker->exit = s->now + wait_for(s->dice, worker->group->life);
}

static void wake(struct scheduler *s, struct worker *worker)
{
	int64_t until = worker->group->until;
	int cpu = idle_cpu(s, worker->cpu);

	if (until && s->now >= opening(s->scene) + until) {
		s->due[worker - s->workers] = NEVER;
		return;
	}
	worker->left = draw_time(s, worker->group, worker->group->burst);
	if (cpu < 0)
		enqueue(s, worker);
	else
		run_on(s, worker, cpu);
}

static void end_turn(struct scheduler *s, struct worker *worker)
{
	const struct group *group = worker->group;
	int load = worker->load;

	if (group->lockstep) {
		worker->load = worker->partner;
		worker->partner = load;
	}
	worker->left -= s->now - worker->since;
	if (worker->left) {
		enqueue(s, worker);
	} else {
		worker->state = ASLEEP;
		s->due[worker - s->workers] =
			s->now + draw_time(s, group, group->sleep);
	}
	run_next(s, worker->cpu);
}

static int add_program(struct scheduler *s, const struct group *group,
		       double rank)
{
	struct range watts = group->watts, dram = group->dram_watts;
	struct load load = { .task = add_task(s->schedule) };

	load.program = load.task + 1;
	load.memory_bound = group->memory_bound;
	load.watts[PACKAGE] = watts.low + (watts.high - watts.low) * rank;
	load.watts[DRAM] = between(s->dice, dram.low, dram.high);
	return add_load(s->schedule, load);
}

static void add_group(struct scheduler *s, const struct group *group)
{
	int64_t start = group->late ? opening(s->scene) + group->late : s->now;

	for (int i = 0; i < group->tasks; i++, s->nr_workers++) {
		struct worker *worker = &s->workers[s->nr_workers];

		if (s->nr_workers == MAX_CPUS)
			errx(2, "a scene may have %d tasks", MAX_CPUS);
		worker->group = group;
		worker->cpu = s->nr_workers % s->nr_cpus;
		worker->exit = start + wait_for(s->dice, group->life);
		worker->load = add_program(
			s, group,
			group->lockstep ? 0 : i / fmax(group->tasks - 1, 1));
		if (group->lockstep)
			worker->partner = add_program(s, group, 1);
		s->due[s->nr_workers] = start;
		if (group->sleep)
			s->due[s->nr_workers] +=
				draw_time(s, group, group->sleep);
	}
}

/* Moves on to the next event before @end, and returns whose it is, or NULL. */
static struct worker *next_worker(struct scheduler *s, int64_t end)
{
	struct worker *first = NULL;

	for (int i = 0; i < s->nr_workers; i++) {
		if (s->due[i] < end) {
			end = s->due[i];
			first = &s->workers[i];
		}
	}
	s->now = end;
	return first;
}

void generate_schedule(struct schedule *schedule, const struct scene *scene,
		       struct dice *dice)
{
	int64_t end = scored_from(scene) +
		      (scene->seconds ?: DEFAULT_SECONDS) * SECOND;
	struct scheduler s = {
		.scene = scene,
		.schedule = schedule,
		.dice = dice,
		.now = work_begins(scene),
		.nr_cpus = nr_cpus(&scene->hardware.topology),
	};
	struct worker *worker;

	for (int i = 0; i < MAX_GROUPS; i++)
		add_group(&s, &scene->groups[i]);

	while ((worker = next_worker(&s, end))) {
		renew(&s, worker);
		if (worker->state == ASLEEP)
			wake(&s, worker);
		else
			end_turn(&s, worker);
	}
	for (int cpu = 0; cpu < s.nr_cpus; cpu++)
		if (s.busy[cpu])
			add_step(schedule, end, cpu, NO_LOAD);
}
