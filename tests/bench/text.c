// SPDX-License-Identifier: GPL-2.0-only
/* Results for a terminal. */
#include <stdio.h>
#include <string.h>

#include "output.h"

static void print_number(int width, double value)
{
	if (isnan(value))
		printf(" %*s", width, "-");
	else
		printf(" %*.1f", width, value);
}

void print_heading(unsigned int chosen)
{
	puts("Simulated silicon. Mean share error in percent. For etop, also its deviation\n"
	     "and worst seed, the errors of joules and floor, the percent of processes that\n"
	     "are marked high-confidence, and the percent of those that are within 10%.\n");
	printf("%-13s", "scene");
	for (int id = 0; id < METHODS; id++) {
		if (!(chosen & 1U << id))
			continue;
		printf(" %s", methods[id].name);
		if (id == ETOP)
			printf("   dev worst joules  floor marked  right");
	}
	putchar('\n');
}

static void print_etop(const struct score *score)
{
	const struct confidence *confidence = &score->confidence;
	const struct errors *errors = &score->errors[ETOP];

	print_number(5, deviation(&errors->share));
	print_number(5, errors->share.worst);
	print_number(6, mean(&errors->joules));
	print_number(6, mean(&score->floor));
	print_number(6, 100.0 * confidence->marked / confidence->processes);
	print_number(6, 100.0 * confidence->right / confidence->marked);
}

void print_score(const struct score *score, unsigned int chosen)
{
	printf("%-13s", score->scene->name);
	for (int id = 0; id < METHODS; id++) {
		if (!(chosen & 1U << id))
			continue;
		print_number((int)strlen(methods[id].name),
			     mean(&score->errors[id].share));
		if (id == ETOP)
			print_etop(score);
	}
	putchar('\n');
}

static void print_task(const struct trial *trial, int task)
{
	enum domain domain = trial->scene->scored;
	double truth = trial->truth[task].joules[domain];

	printf("  task %-4d %8.3f s %9.3f J", task,
	       seconds(trial->truth[task].runtime), truth);
	for (int id = 0; id < METHODS; id++) {
		const struct estimate *estimate;

		if (!(trial->methods & 1U << id))
			continue;
		estimate = &trial->answers[id].tasks[task];
		printf(" | %s %9.3f %+6.1f%%", methods[id].name,
		       estimate->joules[domain],
		       100 * (estimate->joules[domain] / truth - 1));
		if (id == ETOP)
			printf(" +-%8.3f %-4s", estimate->uncertainty,
			       is_confident(estimate) ? "high" : "low");
	}
	putchar('\n');
}

void print_tasks(const struct trial *trial)
{
	struct laws laws = draw_laws(trial->seed);

	printf("%s, seed %u: speed^%.2f, top speed %.2f, SMT %.2f, E core %.2f +-%.0f%% at speed %.2f, tail %.2f ms, update %.1f us\n",
	       trial->scene->name, trial->seed, laws.exponent, laws.top_speed,
	       laws.smt, laws.efficient, 100 * laws.efficient_spread,
	       laws.efficient_speed, seconds(laws.tail) * 1e3,
	       seconds(laws.update) * 1e6);
	for (int task = 0; task < trial->nr_tasks; task++)
		if (trial->truth[task].runtime)
			print_task(trial, task);
}

void print_verdicts(const struct verdicts *verdicts)
{
	int met = 0;

	putchar('\n');
	for (int i = 0; i < verdicts->count; i++) {
		const struct verdict *verdict = &verdicts->list[i];

		printf("%-6s %-13s %6.2f of %5.2f  %s\n",
		       verdict->met ? "met" : "MISSED", verdict->scene,
		       verdict->value, verdict->limit, verdict->measure);
		met += verdict->met;
	}
	printf("%d targets met, %d missed\n", met, verdicts->count - met);
}
