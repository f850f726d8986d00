// SPDX-License-Identifier: GPL-2.0-only
/* etop trace: every reading of the counters, as CSV. */
#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

#include "commands.h"
#include "base/csv.h"
#include "system/diagnosis.h"
#include "snapshot/sampler.h"
#include "base/interrupt.h"
#include "base/util.h"

#define POLL_S 0.1
#define SAMPLES_KEPT 4096 /* by the module */
#define MISSED_REPORT_S 1
#define LONGEST_DURATION_S 1e7

static const char heading[] =
	"time,package,watts,package_joules,cores_joules,gpu_joules,dram_joules,psys_joules,lost";

/* One package's samples. */
struct stream {
	struct etop_cursor cursor;
	struct etop_sample last; /* the last at which the counter had moved */
	uint64_t update_ns;
	double watts; /* then */
};

struct trace {
	struct etop *etop;
	struct csv csv;
	struct stream *streams; /* NULL while the module is away */
	size_t count;
	uint64_t missed_ticks;
	double missed_due_s;
	double duration_s;
};

static int start_streams(struct trace *trace)
{
	struct snapshot machine = { 0 };
	struct etop_sample none;
	int err = read_machine(trace->etop, &machine);

	if (err) {
		snapshot_free(&machine);
		return err;
	}
	if (!machine.domain_count)
		exit(fail(
			"there are no counters to trace; 'etop devices' shows what providers report"));
	trace->count = machine.package_count;
	trace->missed_ticks = machine.info.missed_ticks;
	trace->streams =
		allocated(calloc(trace->count + 1, sizeof(*trace->streams)));
	for (size_t i = 0; err >= 0 && i < trace->count; i++) {
		struct stream *stream = &trace->streams[i];

		stream->cursor.next = ETOP_CURSOR_END;
		stream->last.package_uj = ETOP_ABSENT;
		stream->update_ns = machine.packages[i].update_ns;
		err = etop_next_sample(trace->etop, (int)i, &stream->cursor,
				       &none, sizeof(none));
	}
	snapshot_free(&machine);
	return err < 0 ? err : 0;
}

/* A counter that has not moved says nothing of the power. */
static double watts_until(struct stream *stream,
			  const struct etop_sample *sample)
{
	uint64_t uj = excess(sample->package_uj, stream->last.package_uj);
	uint64_t ns = sample->time_ns - stream->last.time_ns;

	if (!uj)
		return NAN;
	stream->last = *sample;
	stream->watts = step_watts(uj, ns, stream->update_ns, stream->watts);
	return stream->watts;
}

/* Has a limit, or a slow reader would keep us at one package for good. */
static int drain(struct trace *trace, int package)
{
	struct stream *stream = &trace->streams[package];
	struct csv *csv = &trace->csv;
	struct etop_sample sample;

	for (int left = SAMPLES_KEPT; left--;) {
		int got = etop_next_sample(trace->etop, package,
					   &stream->cursor, &sample,
					   sizeof(sample));

		if (got <= 0)
			return got;
		if (stream->cursor.lost)
			fail("gap: %" PRIu64
			     " samples of package %d were overwritten before they were read",
			     stream->cursor.lost, package);
		csv_time(csv, sample.time_ns);
		csv_count(csv, package);
		csv_number(csv, watts_until(stream, &sample));
		csv_joules(csv, sample.package_uj);
		csv_joules(csv, sample.cores_uj);
		csv_joules(csv, sample.gpu_uj);
		csv_joules(csv, sample.dram_uj);
		csv_joules(csv, sample.psys_uj);
		csv_count(csv, stream->cursor.lost);
		csv_end_row(csv);
		stream->cursor.lost = 0;
	}
	return 0;
}

static int report_missed(struct trace *trace)
{
	struct etop_info info;
	int err = etop_get_info(trace->etop, &info, sizeof(info));

	if (err)
		return err;
	if (info.missed_ticks != trace->missed_ticks)
		fail("gap: a late timer skipped %" PRIu64 " samples",
		     info.missed_ticks - trace->missed_ticks);
	trace->missed_ticks = info.missed_ticks;
	trace->missed_due_s = clock_s(CLOCK_MONOTONIC) + MISSED_REPORT_S;
	return 0;
}

static int poll_streams(struct trace *trace, bool last)
{
	int err = 0;

	for (size_t i = 0; !err && i < trace->count; i++)
		err = drain(trace, (int)i);
	flush_output();
	if (!err && (last || clock_s(CLOCK_MONOTONIC) >= trace->missed_due_s))
		err = report_missed(trace);
	return err;
}

/* Outlasts a reload of the module. */
static int poll_module(struct trace *trace, bool last)
{
	bool away = !trace->streams;
	int err = away ? etop_reconnect(trace->etop) :
			 poll_streams(trace, last);

	if (away && !err)
		err = start_streams(trace);
	if (away && !err)
		fail("the module is back, and its joules start again from zero");
	if (err != -ENODEV && err != -ESTALE)
		return err;
	if (!away)
		fail("gap: the module has gone; waiting for it");
	free(trace->streams);
	trace->streams = NULL;
	return last ? -ENODEV : 0;
}

static int run(struct trace *trace)
{
	int err = start_streams(trace);
	double end_s = clock_s(CLOCK_MONOTONIC) + trace->duration_s;
	bool last = false;

	if (err)
		return err;
	catch_interrupts();
	puts(heading);
	while (!err && !last) {
		flush_output();
		sleep_s(fmax(fmin(POLL_S, end_s - clock_s(CLOCK_MONOTONIC)),
			     0));
		last = interrupted() || clock_s(CLOCK_MONOTONIC) >= end_s;
		err = poll_module(trace, last);
	}
	return err;
}

/* clang-format off */
static const struct flag flags[] = {
	{ "duration", 'd', "SECONDS",
	  "stop after this long; Ctrl-C stops it too",
	  FIELD(trace, duration_s), .takes = "seconds", .least = ABOVE_ZERO,
	  .most = LONGEST_DURATION_S },
	{ 0 }
};
/* clang-format on */

const struct syntax trace_syntax = {
	.name = "trace",
	.about = "Print every reading of the counters as CSV, and report any "
		 "gap.",
	.flags = flags,
};

int trace_main(int argc, char **argv)
{
	struct trace trace = { .csv.file = stdout, .duration_s = INFINITY };
	int err;

	if (flags_parse(&trace_syntax, &trace, argc, argv))
		return EXIT_USAGE;
	trace.etop = open_or_explain();
	if (!trace.etop)
		return EXIT_FAILURE;
	err = run(&trace);
	free(trace.streams);
	etop_close(trace.etop);
	return err ? fail("%s", etop_strerror(err)) : 0;
}
