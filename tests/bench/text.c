// SPDX-License-Identifier: GPL-2.0-only
/* Results for a terminal. */
#include <stdio.h>
#include <string.h>

#include "output.h"

#define NAME_WIDTH 18

static int width_of(int id)
{
	return (int)later((int64_t)strlen(methods[id].name), 5);
}

static void print_number(int width, double value)
{
	if (isnan(value))
		printf(" %*s", width, "-");
	else
		printf(" %*.1f", width, value);
}

/* The others have a share error alone. */
static bool shows_joules(int id)
{
	return id == ETOP_NO_PAUSES || id == CPU_TIME;
}

void print_heading(unsigned int chosen)
{
	puts("Simulated silicon. Under each method, its mean share error in percent. For etop,\n"
	     "also its worst seed, the errors of joules and idle power, the percent of processes\n"
	     "that have high confidence, and the percent of those that are within 10%.\n"
	     "A row with * misses a target.\n");
	printf("%-*s start", NAME_WIDTH, "scene");
	for (int id = 0; id < METHODS; id++) {
		if (!(chosen & 1U << id))
			continue;
		printf(" %*s", width_of(id), methods[id].name);
		if (id == ETOP)
			printf(" worst joules   idle marked  right");
		if (shows_joules(id))
			printf(" joules");
	}
	putchar('\n');
}

static void print_etop(const struct score *score)
{
	const struct confidence *confidence = &score->confidence;
	const struct errors *errors = &score->errors[ETOP];

	print_number(5, errors->share.worst);
	print_number(6, mean(&errors->joules));
	print_number(6, mean(&score->idle_error));
	print_number(6, 100.0 * confidence->marked / confidence->processes);
	print_number(6, 100.0 * confidence->right / confidence->marked);
}

void print_score(const struct score *score, unsigned int chosen, bool missed)
{
	printf("%-*s %-5s", NAME_WIDTH, score->scene->name,
	       start_name(score->scene->busy));
	for (int id = 0; id < METHODS; id++) {
		if (!(chosen & 1U << id))
			continue;
		print_number(width_of(id), mean(&score->errors[id].share));
		if (id == ETOP)
			print_etop(score);
		if (shows_joules(id))
			print_number(6, mean(&score->errors[id].joules));
	}
	puts(missed ? " *" : "");
}

/* The truth that is shown is the first method's. */
static void print_task(const struct trial *trial, int task)
{
	enum domain domain = trial->scene->scored;
	const struct truth *shown =
		&trial->truth[__builtin_ctz(trial->methods)][task];

	if (!shown->runtime)
		return;
	printf("  task %-4d %8.3f s %9.3f J", task, seconds(shown->runtime),
	       shown->joules[domain]);
	for (int id = 0; id < METHODS; id++) {
		const struct estimate *estimate;
		double truth;

		if (!(trial->methods & 1U << id))
			continue;
		estimate = &trial->answers[id].tasks[task];
		truth = trial->truth[id][task].joules[domain];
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

	printf("%s, %s, seed %u: top speed %.2f, E core %.2f +-%.0f%% at speed %.2f, tail %.2f ms, wake-up %.2f ms, 1 ms is %.2f us\n",
	       trial->scene->name, start_name(trial->scene->busy), trial->seed,
	       laws.top_speed, laws.efficient, 100 * laws.efficient_spread,
	       laws.efficient_speed, seconds(laws.tail) * 1e3,
	       seconds(laws.wake_up) * 1e3, seconds(laws.update) * 1e6);
	for (int task = 0; trial->methods && task < trial->nr_tasks; task++)
		print_task(trial, task);
}

void print_checks(const struct checks *checks)
{
	int missed = count_missed(checks, 0);

	putchar('\n');
	for (int i = 0; i < checks->count; i++) {
		const struct check *check = &checks->list[i];

		if (!check->met)
			printf("MISSED %-*s %s %6.2f of %5.2f  %s\n",
			       NAME_WIDTH, check->scene,
			       start_name(check->busy), check->value,
			       check->limit, check->measure);
	}
	printf("%d targets met, %d missed\n", checks->count - missed, missed);
}
