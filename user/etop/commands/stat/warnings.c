// SPDX-License-Identifier: GPL-2.0-only
/* What makes a study's results unreliable, and what to try about it. */
#include <math.h>
#include <stdarg.h>
#include <stdlib.h>

#include "study.h"
#include "base/text.h"
#include "base/util.h"

/* Of the machine's energy. */
#define BUSY_PART 0.1

void add_line(json_object *lines, const char *subject, const char *format, ...)
{
	char *line = NULL, *printable;
	size_t size;
	FILE *stream = allocated(open_memstream(&line, &size));
	va_list arguments;

	if (subject)
		fprintf(stream, "%s: ", subject);
	va_start(arguments, format);
	vfprintf(stream, format, arguments);
	va_end(arguments);
	fclose(stream);
	printable = text_escaped(allocated(line), "");
	jsonl_append(lines, jsonl_string(printable));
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
		add_line(
			study->warnings, subject,
			"the first run cost far more than the rest, as with cold caches; try --warmup, or --prepare to start each run alike");
	if (count > first_is_high)
		add_line(
			study->warnings, subject,
			"outliers in %zu of %zu runs, which are kept; go by the median, or try a quieter machine",
			count, sample.count);
	free(sample.values);
}

static void check_others(struct study *study, const struct series *series,
			 const char *subject)
{
	const struct summary *of = series->summaries;
	double rise = of[KERNEL_RISE_JOULES].mean;
	double others = (of[OTHERS_JOULES].mean - fmax(rise, 0)) /
			of[MACHINE_JOULES].mean;

	if (series_drives_kernel(series))
		add_line(
			study->warnings, subject,
			"kernel threads used %.3g J above their level before the command, probably on its behalf, as for encryption or writeback; with that, it cost %.3g J",
			rise, of[JOULES].mean + rise);
	if (!(others > BUSY_PART))
		return;
	if (isnan(rise))
		add_line(
			study->warnings, subject,
			"other processes or kernel threads used %.0f%% of the machine's energy, which is not counted; outside a PID namespace, etop can tell whether they work for the command",
			100 * others);
	else
		add_line(
			study->warnings, subject,
			"the machine was busy: other processes used %.0f%% of its energy; that is not counted, but they may have slowed the command",
			100 * others);
}

static void check_values(struct study *study, const struct series *series,
			 const char *subject)
{
	const struct summary *of = series->summaries;

	if (!of[JOULES].count) {
		add_line(
			study->warnings, subject,
			"nothing measures energy here; 'etop doctor' tells why");
		return;
	}
	if (series->floor_estimated)
		add_line(
			study->warnings, subject,
			"idle power is an estimate that errs high, so these joules err low; leave the machine idle for a few seconds, or run 'sudo etop calibrate'");
	else if (of[IDLE_JOULES].count < of[JOULES].count)
		add_line(
			study->warnings, subject,
			"idle power is not known yet, so processes are charged for it; leave the machine idle for a few seconds");
	if (study_finds_brief(study, of[SECONDS].min))
		add_line(
			study->warnings, subject,
			"a run of %.3g ms is too short for a counter that moves every %.4g ms; repeat the work inside the command",
			1000 * of[SECONDS].min, 1000 * study->update_s);
	/* Around so brief a run, etop itself would pass for the others. */
	else
		check_others(study, series, subject);
}

static void check_missing(struct study *study, const struct series *series,
			  const char *subject)
{
	if (series->left_processes)
		add_line(
			study->warnings, subject,
			OUTLIVED
			", and count only until it ended; have it wait for them");
	if (series->has_losses && series->summaries[JOULES].count)
		add_line(
			study->warnings, subject,
			"the module could not account for all that ran, so these joules may be too low; see 'etop doctor'");
}

void study_find_warnings(struct study *study)
{
	bool several = study->plan.command_count > 1;

	for (size_t i = 0; i < study->plan.command_count; i++) {
		const struct series *series = &study->series[i];
		const char *subject = several ? series->command : NULL;

		if (!series->count)
			continue;
		check_outliers(study, series, subject);
		check_values(study, series, subject);
		check_missing(study, series, subject);
	}
}
