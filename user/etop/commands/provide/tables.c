// SPDX-License-Identifier: GPL-2.0-only
/* The CPU's energy by the tables of the kernel's Energy Model, as a last resort. */
#include <errno.h>
#include <math.h>
#include <stdatomic.h>
#include <stdlib.h>

#include "source.h"
#include "system/battery.h"
#include "system/energy_model.h"
#include "system/feed.h"
#include "base/util.h"

#define INTERVAL_MS 100

struct tables {
	struct source source;
	struct energy_model *model;
	struct etop *etop;
	uint64_t busy_ns; /* absent before the first reading */
	double total_joules;
};

static atomic_bool running;

static bool is_measuring(const struct etop_probe *probe)
{
	return probe->origin == ETOP_MEASURED && probe->state == ETOP_ACTIVE;
}

static bool is_outranked(struct etop *etop)
{
	struct etop_probe probe;

	return feed_find_probe(etop, is_measuring, &probe);
}

/* The kernel's ticks only tell which CPUs were busy. The module times every run. */
static enum read_result read_tables(struct source *source,
				    struct reading *reading)
{
	struct tables *own = (struct tables *)source;
	struct etop_totals totals;
	int err = etop_get_totals(own->etop, &totals, sizeof(totals));
	double watts;

	if (err == -ETIMEDOUT)
		return READ_FAILED;
	/* It is found anew when it is needed again. */
	if (err || is_outranked(own->etop))
		return READ_GONE;
	watts = energy_model_busy_watts(own->model);
	errno = ENODATA;
	if (isnan(watts) || totals.busy_ns == ETOP_ABSENT)
		return READ_FAILED;

	if (totals.busy_ns > own->busy_ns)
		own->total_joules +=
			watts * (double)(totals.busy_ns - own->busy_ns) / 1e9;
	own->busy_ns = totals.busy_ns;
	reading->total_joules = own->total_joules;
	return READ_DONE;
}

static void tell_end(struct source *source)
{
	fail("%s is no longer needed", source->name);
}

static void close_tables(struct source *source)
{
	struct tables *own = (struct tables *)source;

	energy_model_close(own->model);
	etop_close(own->etop);
	running = false;
}

/* One sample marks all results as modelled, so a meter's first is not awaited. */
static bool is_last_resort(void)
{
	struct cpu cpu = cpu_identify();
	struct discharge discharge = { 0 };

	return feed_find("", &cpu).kind == FEED_ENERGY_MODEL &&
	       !battery_read(&discharge).in_use;
}

void energy_model_find(void)
{
	struct tables *own;

	if (running || !feed_is_needed() || !is_last_resort())
		return;
	running = true;
	own = allocated(malloc(sizeof(*own)));
	*own = (struct tables){
		.source = { .name = "energy-model",
			    .devices = "cpu",
			    .interval_ms = INTERVAL_MS,
			    .flags = ETOP_MODELLED,
			    .read = read_tables,
			    .gone = tell_end,
			    .close = close_tables },
		.model = energy_model_open(""),
		.etop = etop_open(),
		.busy_ns = ETOP_ABSENT,
	};
	if (own->model && own->etop && !is_outranked(own->etop)) {
		source_start(&own->source);
		return;
	}
	close_tables(&own->source);
	free(own);
}
