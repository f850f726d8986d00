// SPDX-License-Identifier: GPL-2.0-only
/* What makes a study's figures doubtful, and what to try about it. */
#include <math.h>
#include <stdarg.h>
#include <stdlib.h>

#include "study.h"
#include "text.h"
#include "util.h"

/* Of the machine's energy. */
#define BUSY_PART 0.1
#define LEAST_UPDATES 10

void study_warn(struct study *study, const char *subject, const char *format,
		...)
{
	char *line = NULL, *printable;
	va_list arguments;
	size_t size;
	FILE *stream = allocated(open_memstream(&line, &size));

	if (subject)
		fprintf(stream, "%s: ", subject);
	va_start(arguments, format);
	vfprintf(stream, format, arguments);
	va_end(arguments);
	fclose(stream);
	printable = text_escaped(allocated(line), "");
	jsonl_append(study->warnings, jsonl_string(printable));
	free(printable);
	free(line);
}

static void check_outliers(struct study *study, const struct series *series,
			   const char *subject)
{
	struct sample sample = series_sample(series, JOULES);
	bool first_is_high;
	size_t count = count_outliers(&sample, &first_is_high);

	if (first_is_high)
		study_warn(
			study, subject,
			"the first run cost far more than the rest, as with cold caches; try --warmup, or --prepare to start each run alike");
	if (count > first_is_high)
		study_warn(
			study, subject,
			"outliers in %zu of %zu runs, which are kept; go by the median, or try a quieter machine",
			count, sample.count);
	free(sample.values);
}

static bool rests_on_estimate(const struct series *series)
{
	for (size_t i = 0; i < series->count; i++)
		if (series->runs[i].floor_estimated)
			return true;
	return false;
}

static void check_figures(struct study *study, const struct series *series,
			  const char *subject)
{
	const struct summary *of = series->summaries;
	double others = of[OTHERS_JOULES].mean / of[MACHINE_JOULES].mean;

	if (!of[JOULES].count) {
		study_warn(
			study, subject,
			"nothing measures energy here; 'etop doctor' tells why");
		return;
	}
	if (rests_on_estimate(series))
		study_warn(
			study, subject,
			"the idle floor is an estimate that errs high, so these joules err low; let the machine rest, or run 'sudo etop calibrate'");
	else if (of[IDLE_JOULES].count < of[JOULES].count)
		study_warn(
			study, subject,
			"the idle floor is not known yet, so processes are billed for it; let the machine rest for a few seconds");
	if (of[SECONDS].min < LEAST_UPDATES * study->update_s)
		study_warn(
			study, subject,
			"a run of %.3g ms is too short for a counter that moves every %.4g ms; repeat the work inside the command",
			1000 * of[SECONDS].min, 1000 * study->update_s);
	/* Around so brief a run, etop itself would pass for the others. */
	else if (others > BUSY_PART)
		study_warn(
			study, subject,
			"the machine was busy: other processes used %.0f%% of its energy; that is not counted, but they may have slowed the command",
			100 * others);
}

static void check_leftovers(struct study *study, const struct series *series,
			    const char *subject)
{
	bool left = false;

	for (size_t i = 0; i < series->count; i++)
		left |= series->runs[i].left_processes;
	if (left)
		study_warn(
			study, subject,
			"processes outlived the command, and count only until it ended; have it wait for them");
}

static void check_classes(struct study *study, const struct match *match,
			  const char *subject)
{
	for (int figure = CLASS_JOULES; figure < CLASS_JOULES + ETOP_CLASSES;
	     figure++)
		if (!match->series->summaries[figure].count !=
		    !match->reference->summaries[figure].count)
			study_warn(
				study, subject,
				"only one side of the comparison has %s; measure both with the same sources",
				figures[figure].key);
}

/* A command of this study has a warning of its own. */
static void check_saved_floor(struct study *study, const struct match *match,
			      const char *subject)
{
	if (match->to_baseline && rests_on_estimate(match->reference))
		study_warn(
			study, subject,
			"the baseline's idle floor was an estimate that errs high, so its joules err low; measure it again");
}

void study_find_doubts(struct study *study)
{
	bool several = study->plan.command_count > 1;

	for (size_t i = 0; i < study->plan.command_count; i++) {
		const struct series *series = &study->series[i];
		const char *subject = several ? series->command : NULL;

		if (!series->count)
			continue;
		check_outliers(study, series, subject);
		check_figures(study, series, subject);
		check_leftovers(study, series, subject);
	}
	for (size_t i = 0; i < study->match_count; i++) {
		const struct match *match = &study->matches[i];
		const char *subject = several ? match->series->command : NULL;

		check_classes(study, match, subject);
		check_saved_floor(study, match, subject);
	}
}
