// SPDX-License-Identifier: GPL-2.0-only
/* etop stat: what a command costs, and whether another costs less. */
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "commands/commands.h"
#include "system/diagnosis.h"
#include "system/invoker.h"
#include "system/outfile.h"
#include "setting.h"
#include "study.h"
#include "system/spawn.h"
#include "base/util.h"

#define EXIT_REGRESSION 123

#define SHELL(line) ((char *[]){ "/bin/sh", "-c", "--", line, NULL })
#define BAR "####################"
#define ERASE_LINE "\r\033[K"

struct bench {
	struct study study;
	struct runner runner;
	struct outfile files[EXPORTS];
	int turn, turns; /* a turn is one run, or one warm-up, of one command */
	bool has_bar;
	double began_s;
};

static void write_export(FILE *stream, size_t index, const void *study)
{
	static void (*const writers[EXPORTS])(FILE *, const struct study *) = {
		[EXPORT_JSON] = study_write_json,
		[EXPORT_CSV] = study_write_csv,
		[EXPORT_SVG] = study_write_chart,
	};

	writers[index](stream, study);
}

/* All that can be refused before anything runs. */
static int set_up(struct bench *bench)
{
	struct study *study = &bench->study;
	const struct plan *plan = &study->plan;
	int error;

	study->setting = jsonl_object();
	study->warnings = jsonl_array();
	for (size_t i = 0; i < plan->command_count; i++)
		study->series[i].command = plan_command_text(plan, i);
	if (invoker_identify() || tariff_configure(&study->plan.tariff))
		return EXIT_FAILURE;
	for (int i = 0; i < EXPORTS; i++)
		if (plan->exports[i] &&
		    outfile_check(&bench->files[i], plan->exports[i]))
			return EXIT_FAILURE;

	bench->runner.etop = open_or_explain();
	if (!bench->runner.etop)
		return EXIT_FAILURE;
	study->simulated = cpu_identify().simulated;
	setting_add_machine(study->setting, SYSFS);
	error = setting_add_etop(study->setting, bench->runner.etop,
				 &study->update_s);
	if (error)
		return fail("%s", etop_strerror(error));
	return plan->baseline ? study_read_baseline(study) : 0;
}

static bool can_redraw(void)
{
	const char *terminal = getenv("TERM");

	return isatty(STDERR_FILENO) && terminal &&
	       strcmp(terminal, "dumb") != 0;
}

/* Only between runs, so that drawing it costs them nothing. */
static void draw_bar(const struct bench *bench, bool warming)
{
	double spent_s = clock_s(CLOCK_MONOTONIC) - bench->began_s;
	int width = strlen(BAR);

	if (!bench->has_bar)
		return;
	fprintf(stderr, ERASE_LINE "[%-*.*s] %d/%d%s", width,
		width * bench->turn / bench->turns, BAR, bench->turn + 1,
		bench->turns, warming ? ", warm-up" : "");
	if (bench->turn)
		fprintf(stderr, ", %.0f s left",
			ceil(spent_s / bench->turn *
			     (bench->turns - bench->turn)));
	fputc(' ', stderr);
}

/* A run that fails or is cut short would spoil the others, if there are any. */
static int measure(struct bench *bench, struct series *series, char **argv)
{
	struct curve *curve = NULL;
	struct run run;

	if (bench->study.plan.exports[EXPORT_SVG])
		curve = allocated(malloc(sizeof(*curve)));
	if (runner_measure(&bench->runner, argv, &run, curve) &&
	    (bench->turns == 1 ||
	     (!run.status && !bench->runner.stop_signal))) {
		series_add(series, &run);
		free(series->curve);
		series->curve = curve;
	} else {
		free(run.domains);
		free(curve);
	}
	return run.status;
}

/* Returns the status of what failed, and names that. */
static int take_turn(struct bench *bench, const char **culprit)
{
	const struct plan *plan = &bench->study.plan;
	size_t index = bench->turn % plan->command_count;
	bool warming = bench->turn / (int)plan->command_count < plan->warmups;
	char **argv = plan->words ? plan->words : SHELL(plan->lines[index]);
	struct series *series = &bench->study.series[index];
	struct runner *runner = &bench->runner;
	int status;

	draw_bar(bench, warming);
	*culprit = plan->prepare;
	status = plan->prepare ? runner_run(runner, SHELL(plan->prepare)) : 0;
	if (status)
		return status;
	runner_pause(runner, bench->turn ? plan->pause_s : 0);
	if (runner->stop_signal)
		return 128 + runner->stop_signal;

	*culprit = series->command;
	return warming ? runner_run(runner, argv) :
			 measure(bench, series, argv);
}

/* Commands take turns, so that a drift in the machine affects them alike. */
static int take_turns(struct bench *bench)
{
	struct study *study = &bench->study;
	struct runner *runner = &bench->runner;
	const char *culprit = NULL;
	int status = 0;

	bench->turns = (study->plan.warmups + study->plan.runs) *
		       (int)study->plan.command_count;
	bench->has_bar = bench->turns > 1 && can_redraw();
	runner->signals = spawn_catch_signals();
	runner_watch_kernel(runner);
	bench->began_s = clock_s(CLOCK_MONOTONIC);
	for (; bench->turn < bench->turns && !status && !runner->stop_signal;
	     bench->turn++) {
		status = take_turn(bench, &culprit);
		runner_pause(runner, 0);
	}
	if (bench->has_bar)
		fputs(ERASE_LINE, stderr);

	study->complete = !status && !runner->stop_signal;
	if (runner->stop_signal)
		add_line(study->warnings, NULL, "stopped by SIG%s",
			 sigabbrev_np(runner->stop_signal));
	else if (status)
		add_line(study->warnings, culprit, "failed with status %d%s",
			 status,
			 bench->turns > 1 ? ", so the runs stop here" : "");
	/* A command that exits with 0 on the signal must not hide the missing runs. */
	if (!status && runner->stop_signal && bench->turns > 1)
		return 128 + runner->stop_signal;
	return status;
}

/* A job must not pass on results that are missing or cannot be trusted. */
static int apply_threshold(const struct study *study)
{
	size_t passed = 0;

	for (size_t i = 0; i < study->match_count; i++) {
		if (study->matches[i].regression)
			return EXIT_REGRESSION;
		passed += study->matches[i].passed;
	}
	if (passed == study->plan.command_count)
		return 0;
	fail("cannot apply the threshold without a verdict; the report says why there is none");
	return EXIT_OWN_FAILURE;
}

static int carry_out(struct bench *bench)
{
	struct study *study = &bench->study;
	int status = take_turns(bench), failed;

	study_analyse(study);
	study_find_warnings(study);
	/* With nothing to show, earlier files are worth more than new ones. */
	failed = study->series[0].count &&
		 outfile_write_all(bench->files, EXPORTS, write_export, study);
	study_write_report(stderr, study);
	if (failed)
		return EXIT_OWN_FAILURE;
	if (status || isnan(study->plan.threshold_percent))
		return status;
	return apply_threshold(study);
}

int stat_main(int argc, char **argv)
{
	struct bench *bench = allocated(calloc(1, sizeof(*bench)));
	int status = plan_parse(&bench->study.plan, argc, argv);

	if (!status)
		status = set_up(bench) ? EXIT_OWN_FAILURE : carry_out(bench);
	etop_close(bench->runner.etop);
	study_free(&bench->study);
	free(bench);
	return status;
}
