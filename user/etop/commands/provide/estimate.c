// SPDX-License-Identifier: GPL-2.0-only
/* The model: power rises in a line from idle to full load. */
#include <errno.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "source.h"
#include "base/util.h"

#define INTERVAL_MS 100

/* Times are running totals, summed over the CPUs. */
struct usage {
	double time_s;
	double busy_s;
	double stolen_s;
	int cpus; /* 0 if there is no reading */
};

struct model {
	struct source source;
	struct etop *etop;
	double full_watts;
	struct usage last;
	double carried_s; /* of busy time, from rounding */
	double total_joules;
};

static bool read_stolen(struct usage *usage)
{
	FILE *file = fopen("/proc/stat", "re");
	char line[256];
	double stolen;
	bool read;

	if (!file)
		return false;
	read = fgets(line, sizeof(line), file) &&
	       sscanf(line, "cpu %*f %*f %*f %*f %*f %*f %*f %lf", &stolen) ==
		       1;
	if (read)
		usage->stolen_s = stolen / (double)sysconf(_SC_CLK_TCK);
	while (fgets(line, sizeof(line), file) && !strncmp(line, "cpu", 3))
		usage->cpus++;
	fclose(file);
	errno = ENODATA;
	return read && usage->cpus;
}

/*
 * The kernel only samples busy time at its ticks, which short tasks slip between.
 * In 7.3 its idle time is no better. The module times every run.
 */
static bool read_busy(struct model *model, struct usage *usage)
{
	struct etop_totals totals;

	if (!model->etop)
		model->etop = etop_open();
	if (!model->etop ||
	    etop_get_totals(model->etop, &totals, sizeof(totals)))
		return false;
	usage->time_s = (double)totals.now_ns / 1e9;
	usage->busy_s = (double)totals.busy_ns / 1e9;
	errno = EOPNOTSUPP;
	return totals.busy_ns != ETOP_ABSENT;
}

static enum read_result read_model(struct source *source,
				   struct reading *reading)
{
	struct model *model = (struct model *)source;
	const struct usage *last = &model->last;
	double seconds, busy_s = 0;
	struct usage now = {};

	if (!read_stolen(&now) || !read_busy(model, &now)) {
		if (errno != ENODEV && errno != ESTALE)
			return READ_FAILED;
		/* The next module counts from zero. */
		etop_close(model->etop);
		model->etop = NULL;
		model->last.cpus = 0;
		return READ_PAUSED;
	}
	seconds = last->cpus ? now.time_s - last->time_s : 0;
	if (now.cpus == last->cpus) {
		model->carried_s += now.busy_s - last->busy_s -
				    (now.stolen_s - last->stolen_s);
		busy_s = fmin(fmax(model->carried_s, 0), seconds * now.cpus);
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
