// SPDX-License-Identifier: GPL-2.0-only
#include <string.h>

#include "attribute/pause_plan.h"
#include "stage.h"

/* Idleness after the work, for the counters to show all of it. */
#define AFTERMATH (20 * MS)
#define AFTERMATH_UPDATES 2

/* What happens beside the schedule. At one time, it does so in this order. */
enum act {
	LOAD_METERS,
	END_GRACE,
	MARK,
	PAUSE,
	RESUME,
	END_INTERRUPT,
	BEGIN_INTERRUPT
};

struct cue {
	int64_t time;
	enum act act;
	int cpu;
};

struct seat {
	int scheduled, running; /* loads, which differ in a pause */
	int pauses;
	bool interrupted;
};

struct stage {
	struct trial *trial;
	const struct topology *topology;
	const struct schedule *schedule;
	unsigned int cast;
	struct silicon *silicon;
	struct truth *truth;
	struct meter *meters[METHODS]; /* etop's is the first */
	int nr_meters;
	struct cue *cues; /* in order from @next_cue on */
	int nr_cues, next_cue;
	struct seat seats[MAX_CPUS];
};

static void add_cue(struct stage *stage, int64_t time, enum act act, int cpu)
{
	append(stage->cues, stage->nr_cues) = (struct cue){ time, act, cpu };
}

static int compare_cues(const void *first, const void *second)
{
	const struct cue *a = first, *b = second;

	if (a->time != b->time)
		return a->time < b->time ? -1 : 1;
	return a->act != b->act ? (int)a->act - (int)b->act : a->cpu - b->cpu;
}

static void sort_cues(struct stage *stage)
{
	qsort(stage->cues + stage->next_cue, stage->nr_cues - stage->next_cue,
	      sizeof(*stage->cues), compare_cues);
}

/* Plans the first measurement, or else a @calibration of that length. */
static void cue_pauses(struct stage *stage, int cpu, int64_t start,
		       int64_t calibration)
{
	int cpus = stage->topology->cpus, rank = cpu % cpus;

	for (int step = 0;; step++) {
		struct etop_pause pause =
			calibration ?
				etop_calibration_pause(rank, cpus, calibration,
						       step) :
				etop_first_pause(rank, step);

		if (!pause.length)
			return;
		add_cue(stage, start + pause.start, PAUSE, cpu);
		add_cue(stage, start + pause.start + pause.length, RESUME, cpu);
	}
}

static void cue_interrupts(struct stage *stage)
{
	const struct trial *trial = stage->trial;
	const struct interrupts *irq = &trial->scene->interrupts;
	struct dice dice = dice_for(trial->seed, FOR_INTERRUPTS);

	for (int i = 1; i <= irq->cpus; i++) {
		int64_t time = work_begins(trial->scene);
		int cpu = nr_cpus(stage->topology) - i;

		while ((time += wait_for(&dice, irq->gap)) < trial->end) {
			add_cue(stage, time, BEGIN_INTERRUPT, cpu);
			time += wait_for(&dice, irq->length);
			add_cue(stage, time, END_INTERRUPT, cpu);
		}
	}
}

static void write_cues(struct stage *stage)
{
	int64_t calibration = stage->trial->scene->calibration;
	int64_t start = stage->trial->start;

	add_cue(stage, LOADED, LOAD_METERS, 0);
	if (calibration)
		add_cue(stage, start, MARK, 0);
	if (methods[__builtin_ctz(stage->cast)].pauses) {
		add_cue(stage, LOADED + ETOP_PAUSE_GRACE_NS, END_GRACE, 0);
		for (int cpu = 0; calibration && cpu < nr_cpus(stage->topology);
		     cpu++)
			cue_pauses(stage, cpu, start - calibration,
				   calibration);
	}
	cue_interrupts(stage);
	sort_cues(stage);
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

static void tell_switch(struct stage *stage, int cpu, int64_t now)
{
	struct load load = { .task = NO_TASK };

	if (stage->seats[cpu].running != NO_LOAD)
		load = stage->schedule->loads[stage->seats[cpu].running];
	for (int i = 0; i < stage->nr_meters; i++)
		stage->meters[i]->method->ops->switched(
			stage->meters[i], now, cpu, load.task, load.program);
}

static void tell_interrupt(struct stage *stage, int cpu, int64_t now)
{
	for (int i = 0; i < stage->nr_meters; i++) {
		struct meter *meter = stage->meters[i];

		if (meter->method->ops->interrupted)
			meter->method->ops->interrupted(
				meter, now, cpu, stage->seats[cpu].interrupted);
	}
}

/* On a busy CPU, an interrupt is part of the task's work. */
static void interrupt(struct stage *stage, int cpu, int64_t now, bool begins)
{
	struct seat *seat = &stage->seats[cpu];

	if (seat->running != NO_LOAD || seat->interrupted == begins)
		return;
	seat->interrupted = begins;
	silicon_interrupt(stage->silicon, cpu, now, begins);
	tell_interrupt(stage, cpu, now);
}

/* Has the CPU run what the schedule says, unless it is paused. */
static void reschedule(struct stage *stage, int cpu, int64_t now)
{
	struct seat *seat = &stage->seats[cpu];
	struct step step = { now, cpu,
			     seat->pauses ? NO_LOAD : seat->scheduled };

	if (step.load == NO_LOAD && seat->running == NO_LOAD)
		return;
	interrupt(stage, cpu, now, false);
	seat->running = step.load;
	silicon_switch(stage->silicon, &step);
	tell_switch(stage, cpu, now);
}

static void add_meter(struct stage *stage, int id)
{
	struct trial *trial = stage->trial;
	const struct hardware *hardware = &trial->scene->hardware;
	const struct method *method = &methods[id];
	struct meter *meter = allocated(calloc(1, method->ops->size));

	meter->method = method;
	meter->told = (struct briefing){
		.silicon = stage->silicon,
		.loaded = LOADED,
		.topology = stage->topology,
		.has_dram = hardware->idle_power[DRAM] > 0,
		.provided = hardware->provided,
		.has_pmu = hardware->pmu && method->uses_pmu,
		.nr_tasks = trial->nr_tasks,
		.exits = stage->schedule->exits,
	};
	meter->answer = &trial->answers[id];
	meter->answer->tasks = new_array(struct estimate, trial->nr_tasks);
	meter->answer->idle_power = NAN;
	method->ops->start(meter);
	stage->meters[stage->nr_meters++] = meter;
}

static void forget_truth(struct stage *stage, int64_t now)
{
	silicon_settle(stage->silicon, now);
	memset(stage->truth, 0, stage->trial->nr_tasks * sizeof(*stage->truth));
}

static void load_meters(struct stage *stage)
{
	silicon_load(stage->silicon);
	forget_truth(stage, LOADED);
	for (int id = 0; id < METHODS; id++)
		if (stage->cast & 1U << id)
			add_meter(stage, id);
	for (int cpu = 0; cpu < nr_cpus(stage->topology); cpu++) {
		if (stage->seats[cpu].running != NO_LOAD)
			tell_switch(stage, cpu, LOADED);
		if (stage->seats[cpu].interrupted)
			tell_interrupt(stage, cpu, LOADED);
	}
}

static void end_grace(struct stage *stage, int64_t now)
{
	struct meter *meter = stage->meters[0];
	const struct meter_ops *ops = meter->method->ops;
	int cpus = stage->topology->cpus;

	/* A round that is due at this very moment still counts. */
	wake_meters(stage, now + 1);
	for (int package = 0; package < stage->topology->packages; package++)
		if (ops->wants_pauses && ops->wants_pauses(meter, package))
			for (int rank = 0; rank < cpus; rank++)
				cue_pauses(stage, package * cpus + rank, now,
					   0);
	sort_cues(stage);
}

static void mark(struct stage *stage, int64_t now)
{
	forget_truth(stage, now);
	for (int i = 0; i < stage->nr_meters; i++) {
		struct meter *meter = stage->meters[i];

		if (meter->method->ops->mark)
			meter->method->ops->mark(meter, now);
	}
}

static void take_cue(struct stage *stage, struct cue cue)
{
	switch (cue.act) {
	case LOAD_METERS:
		load_meters(stage);
		break;
	case END_GRACE:
		end_grace(stage, cue.time);
		break;
	case MARK:
		mark(stage, cue.time);
		break;
	case PAUSE:
	case RESUME:
		stage->seats[cue.cpu].pauses += cue.act == PAUSE ? 1 : -1;
		reschedule(stage, cue.cpu, cue.time);
		break;
	case END_INTERRUPT:
	case BEGIN_INTERRUPT:
		interrupt(stage, cue.cpu, cue.time, cue.act == BEGIN_INTERRUPT);
		break;
	}
}

static void play_until(struct stage *stage, int64_t until)
{
	while (stage->next_cue < stage->nr_cues &&
	       stage->cues[stage->next_cue].time <= until) {
		struct cue cue = stage->cues[stage->next_cue++];

		advance(stage, cue.time);
		take_cue(stage, cue);
	}
	advance(stage, until);
}

static void finish(struct stage *stage, int64_t now)
{
	struct trial *trial = stage->trial;
	size_t size = trial->nr_tasks * sizeof(*stage->truth);

	for (int i = 0; i < stage->nr_meters; i++) {
		struct meter *meter = stage->meters[i];

		trial->truth[meter->method - methods] =
			memcpy(allocated(malloc(size)), stage->truth, size);
		meter->method->ops->finish(meter, now);
		free(meter);
	}
	free_silicon(stage->silicon);
	free(stage->truth);
	free(stage->cues);
}

void perform(struct trial *trial, const struct schedule *schedule,
	     unsigned int cast)
{
	const struct scene *scene = trial->scene;
	int64_t last = trial->end + AFTERMATH +
		       MS * AFTERMATH_UPDATES * scene->hardware.update_ms;
	struct stage stage = {
		.trial = trial,
		.topology = &scene->hardware.topology,
		.schedule = schedule,
		.cast = cast,
		.truth = new_array(struct truth, trial->nr_tasks),
	};

	stage.silicon = new_silicon(scene, schedule, trial->seed, stage.truth);
	for (int cpu = 0; cpu < MAX_CPUS; cpu++)
		stage.seats[cpu] = (struct seat){ .scheduled = NO_LOAD,
						  .running = NO_LOAD };
	write_cues(&stage);

	for (int i = 0; i < schedule->nr_steps; i++) {
		const struct step *step = &schedule->steps[i];

		play_until(&stage, step->time);
		stage.seats[step->cpu].scheduled = step->load;
		reschedule(&stage, step->cpu, step->time);
	}
	play_until(&stage, last);
	finish(&stage, last);
}
