// SPDX-License-Identifier: GPL-2.0-only
/* The model: power rises in a line from idle to full load. */
#include <errno.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "source.h"
#include "util.h"

#define INTERVAL_MS 100

struct usage {
	double time_s;
	double unused_s; /* summed over the CPUs */
	int cpus;
};

struct model {
	struct source source;
	double full_watts;
	struct usage last;
	double carried_s; /* of busy time, from rounding */
	double total_joules;
};

/*
 * The kernel only samples busy time at its ticks, which short tasks slip between.
 * Idle time it takes from the clock, so busy time is found as the rest.
 */
static bool read_usage(struct usage *usage)
{
	FILE *file = fopen("/proc/stat", "re");
	double idle, waiting, stolen;
	char line[256];
	bool read;

	if (!file)
		return false;
	read = fgets(line, sizeof(line), file) &&
	       sscanf(line, "cpu %*f %*f %*f %lf %lf %*f %*f %lf", &idle,
		      &waiting, &stolen) == 3;
	*usage = (struct usage){ .time_s = clock_s(CLOCK_MONOTONIC) };
	if (read)
		usage->unused_s = (idle + waiting + stolen) /
				  (double)sysconf(_SC_CLK_TCK);
	while (fgets(line, sizeof(line), file) && !strncmp(line, "cpu", 3))
		usage->cpus++;
	fclose(file);
	errno = ENODATA;
	return read && usage->cpus;
}

static enum read_result read_model(struct source *source,
				   struct reading *reading)
{
	struct model *model = (struct model *)source;
	double seconds, all_s, busy_s = 0;
	struct usage now;

	if (!read_usage(&now))
		return READ_FAILED;
	seconds = model->last.cpus ? now.time_s - model->last.time_s : 0;
	all_s = seconds * now.cpus;
	if (now.cpus == model->last.cpus) {
		model->carried_s +=
			all_s - (now.unused_s - model->last.unused_s);
		busy_s = fmin(fmax(model->carried_s, 0), all_s);
		/* Stolen time can be idle time too, which must not pile up. */
		model->carried_s = fmax(model->carried_s - busy_s,
					-3 / (double)sysconf(_SC_CLK_TCK));
	}
	model->last = now;
	model->total_joules +=
		source->idle_watts * seconds +
		(model->full_watts - source->idle_watts) * busy_s / now.cpus;
	reading->total_joules = model->total_joules;
	return READ_DONE;
}

void model_start(double idle_watts, double full_watts)
{
	struct model *model = allocated(malloc(sizeof(*model)));

	*model = (struct model){
		.source = { .name = "model",
			    .devices = "cpu",
			    .interval_ms = INTERVAL_MS,
			    .flags = ETOP_MODELLED,
			    .idle_watts = idle_watts,
			    .read = read_model },
		.full_watts = full_watts,
	};
	source_start(&model->source);
}
