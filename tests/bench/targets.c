// SPDX-License-Identifier: GPL-2.0-only
#include "targets.h"

/* In percent. */
#define MAX_ABSORBED 10
#define MAX_WRONG 10
#define MAX_UNMARKED 50

static void at_most(struct verdicts *verdicts, const char *scene,
		    const char *measure, double value, double limit)
{
	if (isnan(limit))
		return;
	append(verdicts->list, verdicts->count) =
		(struct verdict){ scene, measure, value, limit,
				  value <= limit };
}

void judge_scene(struct verdicts *verdicts, const struct score *score)
{
	const struct errors *etop = &score->errors[ETOP];
	const struct goal *goal = &score->scene->goal;
	const char *name = score->scene->name;
	double share = mean(&etop->share);

	if (!etop->share.count)
		return;
	if (goal->share > 0)
		at_most(verdicts, name, "share error", share, goal->share);
	if (goal->tenth_of_formulas)
		at_most(verdicts, name,
			"share error, to a tenth of the best formula's", share,
			best_formula(score) / 10);
	if (goal->joules > 0)
		at_most(verdicts, name, "joule error", mean(&etop->joules),
			goal->joules);
	if (goal->behind_cpu_time > 0)
		at_most(verdicts, name,
			"share error, to CPU time's and a margin", share,
			mean(&score->errors[CPU_TIME].share) +
				goal->behind_cpu_time);
	if (goal->part_of_no_bpf > 0)
		at_most(verdicts, name,
			"share error, to a part of that without the policy",
			share,
			mean(&score->errors[ETOP_NO_BPF].share) *
				goal->part_of_no_bpf);
	if (goal->waker_first) {
		at_most(verdicts, name, "worst rank of the waking task",
			score->waker_rank.worst, 1);
		at_most(verdicts, name, "percent of its power taken for floor",
			mean(&score->waker_absorbed), MAX_ABSORBED);
	}
}

static double percent_short(int part, int whole)
{
	return whole ? 100.0 * (whole - part) / whole : 0;
}

/*
 * Scenes have from 2 processes to thousands, so each target is judged twice:
 * with every process counting the same, and with every scene doing so.
 */
void judge_confidence(struct verdicts *verdicts, const struct score *scores,
		      int nr_scores)
{
	struct confidence all = {}, solvable = {};
	double wrong = 0, unmarked = 0;
	int nr_marking = 0, nr_solvable = 0;

	for (int i = 0; i < nr_scores; i++) {
		const struct confidence *scene = &scores[i].confidence;

		all.marked += scene->marked;
		all.right += scene->right;
		wrong += percent_short(scene->right, scene->marked);
		nr_marking += scene->marked > 0;
		if (scores[i].scene->unsolvable || !scene->processes)
			continue;
		solvable.processes += scene->processes;
		solvable.marked += scene->marked;
		unmarked += percent_short(scene->marked, scene->processes);
		nr_solvable++;
	}
	if (nr_marking) {
		at_most(verdicts, "all", "percent of confident processes wrong",
			percent_short(all.right, all.marked), MAX_WRONG);
		at_most(verdicts, "all",
			"percent of confident processes wrong, by scene",
			wrong / nr_marking, MAX_WRONG);
	}
	if (nr_solvable) {
		at_most(verdicts, "solvable",
			"percent of processes not confident",
			percent_short(solvable.marked, solvable.processes),
			MAX_UNMARKED);
		at_most(verdicts, "solvable",
			"percent of processes not confident, by scene",
			unmarked / nr_solvable, MAX_UNMARKED);
	}
}
