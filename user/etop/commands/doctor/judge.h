/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * From what the loads drew alone and together to a verdict on attribution. This
 * neither measures nor prints. Shares and errors are in percent.
 */
#ifndef ETOP_JUDGE_H
#define ETOP_JUDGE_H

#include "base/spread.h"
#include "loads.h"

#define REPEATS 5

#define MOST_SHARE_ERROR 5.0
#define MOST_CHARGED_ERROR 20.0
#define MOST_OTHER_CPUS 0.1
#define SLOWEST_UPDATE_S 0.01

struct repeat {
	struct {
		double joules; /* by the counters, above idle */
		struct effort effort;
	} alone[LOADS];
	struct {
		double charged_joules;
		struct effort effort;
	} together[LOADS];
	double together_joules; /* by the counters, above idle */
};

struct experiment {
	struct repeat repeats[REPEATS];
	double other_cpus; /* how many the rest of the machine kept busy */
	double update_s; /* of the counter */
};

/* From best to worst. */
enum outcome {
	OUTCOME_PASSED,
	OUTCOME_INCONCLUSIVE,
	OUTCOME_FAILED,
};

enum share_source {
	SHARE_EXPECTED,
	SHARE_ETOP,
	SHARE_CPU_TIME,
	SHARE_SOURCES
};

/* Each spread is over the repeats. */
struct judgement {
	struct {
		struct spread alone_watts; /* while it runs */
		struct spread speed; /* together, in percent of alone */
		struct spread shares[SHARE_SOURCES];
	} loads[LOADS];
	struct spread etop_error, cpu_time_error;
	struct spread charged; /* in percent of together_joules */
	double uncertainty; /* the share error of the expected shares */
	enum outcome outcome;
	const char *reason;
};

struct judgement judge(const struct experiment *experiment);

#endif
