// SPDX-License-Identifier: GPL-2.0-only
#include "score.h"

static void record(struct statistic *statistic, double value)
{
	if (!statistic->count++ || value > statistic->worst)
		statistic->worst = value;
	statistic->sum += value;
	statistic->squares += value * value;
}

double deviation(const struct statistic *statistic)
{
	double squares = statistic->squares - statistic->sum * mean(statistic);

	if (statistic->count < 2)
		return NAN;
	return sqrt(fmax(squares, 0) / (statistic->count - 1));
}

/* The least share error of any formula that ran, at any period. */
double best_formula(const struct score *score)
{
	double best = NAN;

	for (int id = 0; id < METHODS; id++)
		if (methods[id].formula)
			best = fmin(best, mean(&score->errors[id].share));
	return best;
}

static double true_idle_joules(const struct scene *scene, enum domain domain,
			       int64_t from, int64_t until)
{
	return idle_joules(scene, domain, from, until) *
	       scene->hardware.topology.packages;
}

static void add_errors(struct errors *errors, const struct trial *trial, int id)
{
	const struct estimate *estimates = trial->answers[id].tasks;
	const struct truth *truths = trial->truth[id];
	enum domain domain = trial->scene->scored;
	double all_idle = true_idle_joules(trial->scene, domain, trial->start,
					   trial->end);
	double all_true = 0, all_estimated = 0, runtime = 0;
	double share = 0, joules = 0, with_idle = 0;

	for (int i = 0; i < trial->nr_tasks; i++) {
		all_true += truths[i].joules[domain];
		all_estimated += estimates[i].joules[domain];
		runtime += seconds(truths[i].runtime);
	}
	for (int i = 0; i < trial->nr_tasks; i++) {
		double truth = truths[i].joules[domain];
		double idle = all_idle * seconds(truths[i].runtime) / runtime;
		double estimate = estimates[i].joules[domain];

		share += fabs((estimate > 0 ? estimate / all_estimated : 0) -
			      truth / all_true);
		joules += fabs(estimate - truth);
		with_idle += fabs(estimate + estimates[i].idle_joules[domain] -
				  truth - idle);
	}
	record(&errors->share, 100 * share);
	record(&errors->joules, 100 * joules / all_true);
	record(&errors->joules_with_idle,
	       100 * with_idle / (all_true + all_idle));
}

static void add_confidence(struct confidence *confidence,
			   const struct trial *trial)
{
	for (int i = 0; i < trial->nr_tasks; i++) {
		const struct estimate *estimate =
			&trial->answers[ETOP].tasks[i];
		double truth = total(trial->truth[ETOP][i].joules);

		if (!trial->truth[ETOP][i].runtime)
			continue;
		confidence->processes++;
		if (!is_confident(estimate))
			continue;
		confidence->marked++;
		confidence->right += fabs(total(estimate->joules) - truth) <=
				     truth / 10;
	}
}

static void add_idle_error(struct score *score, const struct trial *trial)
{
	double idle = true_idle_joules(trial->scene, PACKAGE, trial->end,
				       trial->end + SECOND);
	double excess = trial->answers[ETOP].idle_power - idle;
	double waker = trial->truth[ETOP][0].joules[PACKAGE] /
		       seconds(trial->end - trial->start);

	if (isnan(excess))
		return;
	record(&score->idle_error, 100 * excess / idle);
	record(&score->waker_absorbed, 100 * excess / waker);
}

static int rank_of_first(const struct trial *trial)
{
	const struct estimate *estimates = trial->answers[ETOP].tasks;
	int rank = 1;

	for (int i = 1; i < trial->nr_tasks; i++)
		rank += estimates[i].joules[PACKAGE] >=
			estimates[0].joules[PACKAGE];
	return rank;
}

void add_trial(struct score *score, const struct trial *trial)
{
	score->scene = trial->scene;
	for (int id = 0; id < METHODS; id++)
		if (trial->methods & 1U << id)
			add_errors(&score->errors[id], trial, id);
	if (!(trial->methods & 1U << ETOP))
		return;
	add_confidence(&score->confidence, trial);
	add_idle_error(score, trial);
	record(&score->waker_rank, rank_of_first(trial));
}
