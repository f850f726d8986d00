// SPDX-License-Identifier: GPL-2.0-only
#include "targets.h"

/* In percent. */
#define MAX_ABSORBED 10
#define MAX_WRONG 10
#define MAX_UNMARKED 50

/* In points, behind CPU time, which is told the idle power. */
#define SHARE_MARGIN 2
#define JOULE_MARGIN 5

/* The scene that the next checks are about. */
struct subject {
	struct checks *checks;
	const char *scene;
	bool busy;
};

static void at_most(const struct subject *subject, const char *measure,
		    double value, double limit)
{
	if (isnan(limit))
		return;
	append(subject->checks->list, subject->checks->count) =
		(struct check){ subject->scene, subject->busy, measure,
				value,		limit,	       value <= limit };
}

static double percent_short(int part, int whole)
{
	return whole ? 100.0 * (whole - part) / whole : 0;
}

static void judge_goal(const struct subject *subject, const struct score *score)
{
	const struct errors *etop = &score->errors[ETOP];
	const struct goal *goal = &score->scene->goal;
	double share = mean(&etop->share);

	if (goal->share > 0)
		at_most(subject, "share error", share, goal->share);
	if (goal->tenth_of_formulas)
		at_most(subject,
			"share error (limit: a tenth of the best formula's)",
			share, best_formula(score) / 10);
	if (goal->joules > 0)
		at_most(subject, "joule error", mean(&etop->joules),
			goal->joules);
	if (goal->part_of_no_bpf > 0)
		at_most(subject,
			"share error (limit: a part of that without the policy)",
			share,
			mean(&score->errors[ETOP_NO_BPF].share) *
				goal->part_of_no_bpf);
	if (goal->waker_first) {
		at_most(subject, "worst rank of the waking task",
			score->waker_rank.worst, 1);
		at_most(subject, "percent of its power taken for idle power",
			mean(&score->waker_absorbed), MAX_ABSORBED);
	}
}

void judge_scene(struct checks *checks, const struct score *score)
{
	const struct subject subject = { checks, score->scene->name,
					 score->scene->busy };
	const struct errors *etop = &score->errors[ETOP];
	const struct errors *cpu_time = &score->errors[CPU_TIME];

	if (!etop->share.count)
		return;
	judge_goal(&subject, score);
	at_most(&subject, "share error (limit: CPU time's plus a margin)",
		mean(&etop->share), mean(&cpu_time->share) + SHARE_MARGIN);
	at_most(&subject, "joule error (limit: CPU time's plus a margin)",
		mean(&etop->joules), mean(&cpu_time->joules) + JOULE_MARGIN);
	at_most(&subject, "percent of confident processes wrong",
		percent_short(score->confidence.right,
			      score->confidence.marked),
		MAX_WRONG);
}

/*
 * Scenes have from 2 processes to thousands, so this is judged twice: with every
 * process counting the same, and with every scene doing so.
 */
static void judge_confidence(const struct subject *subject,
			     const struct score *scores, int nr_scores)
{
	int processes = 0, marked = 0, count = 0;
	double unmarked = 0;

	for (int i = 0; i < nr_scores; i++) {
		const struct confidence *confidence = &scores[i].confidence;

		if (!scores[i].scene->goal.confident ||
		    scores[i].scene->busy != subject->busy ||
		    !confidence->processes)
			continue;
		processes += confidence->processes;
		marked += confidence->marked;
		unmarked += percent_short(confidence->marked,
					  confidence->processes);
		count++;
	}
	if (!count)
		return;
	at_most(subject, "percent of processes not confident",
		percent_short(marked, processes), MAX_UNMARKED);
	at_most(subject, "percent of processes not confident, by scene",
		unmarked / count, MAX_UNMARKED);
}

static void judge_recordings(const struct subject *subject,
			     const struct score *scores, int nr_scores)
{
	double etop = 0, cpu_time = 0;
	int count = 0;

	for (int i = 0; i < nr_scores; i++) {
		const struct errors *errors = scores[i].errors;

		if (!scores[i].scene->goal.halves_cpu_time ||
		    scores[i].scene->busy != subject->busy ||
		    !errors[ETOP].share.count)
			continue;
		etop += mean(&errors[ETOP].share);
		cpu_time += mean(&errors[CPU_TIME].share);
		count++;
	}
	if (count > 1)
		at_most(subject, "mean share error (limit: half of CPU time's)",
			etop / count, cpu_time / count / 2);
}

void judge_together(struct checks *checks, const struct score *scores,
		    int nr_scores)
{
	for (int busy = 0; busy <= 1; busy++) {
		judge_confidence(&(struct subject){ checks, "the clear scenes",
						    busy },
				 scores, nr_scores);
		judge_recordings(&(struct subject){ checks, "the recordings",
						    busy },
				 scores, nr_scores);
	}
}
