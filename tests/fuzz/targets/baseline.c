// SPDX-License-Identifier: GPL-2.0-only
/* A file for etop stat --baseline, and the comparison that follows from it. */
#include <math.h>

#include "../fuzz.h"
#include "commands/stat/study.h"

#define RUNS 4

static void report(struct study *study)
{
	char *json;
	size_t size;
	FILE *file = allocated(open_memstream(&json, &size));

	for (int i = 0; i < RUNS; i++) {
		struct run run = run_blank();

		run.values[JOULES] = 10 + i;
		run.values[JOULES_WITH_FLOOR] = 20 + i;
		run.values[SECONDS] = 2;
		run.values[FLOOR_WATTS] = 5;
		run.confidence = ETOP_CONFIDENCE_HIGH;
		series_add(&study->series[0], &run);
	}
	study_analyse(study);
	study_find_warnings(study);
	study_write_report(stdout, study);
	study_write_json(file, study);
	fclose(file);
	check_json(json);

	/* A ratio that is no number needs a reason. */
	CHECK(study->match_count == 1);
	CHECK(!isnan(study->matches[0].on[0].ratio) ||
	      json_object_array_length(study->matches[0].reasons));
	CHECK(isfinite(study->baselines[0].summaries[JOULES].mean));
	CHECK(!isinf(study->baselines[0].summaries[JOULES].deviation));
}

void fuzz_baseline(char *input, size_t size)
{
	struct study study = {
		.plan = { .command_count = 1,
			  .runs = RUNS,
			  .baseline = "baseline.json",
			  .threshold_percent = size % 2 ? 5 : NAN },
		.setting = jsonl_object(),
		.warnings = jsonl_array(),
		.series[0].command = allocated(strdup("make")),
	};

	jsonl_add(study.setting, "cpu", jsonl_string("Abacus"));
	jsonl_add(study.setting, "hz", jsonl_count(1000));
	give_file(study.plan.baseline, input, size);
	if (study_read_baseline(&study))
		CHECK(ftell(stderr));
	else
		report(&study);
	study_free(&study);
}
