// SPDX-License-Identifier: GPL-2.0-only
/* etop export: samples once a second, and serves the sums to Prometheus. */
#include <dirent.h>
#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/utsname.h>

#include "commands/commands.h"
#include "system/diagnosis.h"
#include "base/flags.h"
#include "kepler.h"
#include "metrics.h"
#include "base/numbers.h"
#include "snapshot/sampler.h"
#include "server.h"
#include "base/util.h"

/* Energy is a side channel, so no scrape ever causes a sample. */
#define ROUND_S 1

#define USUAL_ADDRESS "127.0.0.1:9755"
#define USUAL_POD_LOGS "/var/log/pods"
#define USUAL_CONTAINER_LOGS "/var/log/containers"
#define USUAL_SERIES 1000
#define MOST_SERIES 100000

struct settings {
	const char *address, *pod_logs, *container_logs;
	const char *node_name; /* NULL without Kepler's names */
	size_t most_series;
	bool per_pid;
};

struct exporter {
	struct sampler sampler;
	struct pods pods;
	struct bills bills;
	struct kepler *kepler; /* or NULL */
	double start_s; /* in Unix time */
	bool simulated;
	int error; /* of the last round */
};

static volatile sig_atomic_t stopped;

static void stop(int number)
{
	stopped = number;
}

static void write_dropped(FILE *file, const struct exporter *exporter)
{
	const struct bills *bills = &exporter->bills;
	struct metric metric = metric_begin(
		file, "etop_dropped_series_total",
		"Times that a series found no room within --max-series, or lost it early");
	uint64_t kepler = 0;

	metric_add(&metric, "family=\"cgroup\"", "",
		   metric_count(bills->cgroups.dropped));
	metric_add(&metric, "family=\"program\"", "",
		   metric_count(bills->programs.dropped));
	if (bills->per_pid)
		metric_add(&metric, "family=\"process\"", "",
			   metric_count(bills->processes.dropped));
	if (!exporter->kepler)
		return;
	for (int kind = 0; kind < KEPLER_KINDS; kind++)
		kepler += exporter->kepler->ledgers[kind].dropped;
	metric_add(&metric, "family=\"kepler\"", "", metric_count(kepler));
}

static void write_page(FILE *file, void *data)
{
	const struct exporter *exporter = data;
	const struct snapshot *now = &exporter->sampler.now;
	struct labels build = { 0 };

	labels_add(&build, "version", etop_version());
	metric_write(file, "etop_build_info", "The exporter's release",
		     build.text, text_format("1"));
	metric_write(file, "etop_start_time_seconds",
		     "When the exporter started, and its counters with it", "",
		     text_number(exporter->start_s, 3));
	metric_write(
		file, "etop_up",
		"Whether the module answers; without it there is no energy", "",
		text_format("%d", !exporter->error));
	metric_write(file, "etop_reloads_total",
		     "Times that the module has come back", "",
		     text_format("%lu", exporter->sampler.reloads));
	metric_write(file, "etop_simulated", "Whether the CPU is simulated", "",
		     text_format("%d", exporter->simulated));

	/* Counters that merely stood still would pass for 0 W. */
	if (exporter->error)
		return;
	write_dropped(file, exporter);
	bills_write(file, &exporter->bills, now);
	if (exporter->kepler)
		kepler_write(file, exporter->kepler, &exporter->bills, now);
}

static void take_round(struct exporter *exporter)
{
	const struct snapshot *now = &exporter->sampler.now;
	const struct snapshot *before = &exporter->sampler.before;
	int error = sampler_take(&exporter->sampler);

	if (error != exporter->error)
		fail("%s", error ? etop_strerror(error) : "the module is back");
	exporter->error = error;
	pods_refresh(&exporter->pods);
	if (error)
		return;
	if (!before->processes.taken) {
		/* What came before the exporter is left out. A reload is no gap. */
		if (!exporter->sampler.reloads)
			return;
		sampler_count_from_load(&exporter->sampler);
	}
	bills_add(&exporter->bills, &exporter->pods, now, before);
	if (exporter->kepler)
		kepler_add(exporter->kepler, &exporter->pods, now, before);
}

static void serve(struct exporter *exporter, struct server *server)
{
	signal(SIGINT, stop);
	signal(SIGTERM, stop);
	take_round(exporter);
	server_announce(server);
	while (!stopped) {
		double left_s = ROUND_S,
		       due_s = clock_s(CLOCK_MONOTONIC) + left_s;

		while (!stopped && left_s > 0) {
			server_run(server, left_s);
			left_s = due_s - clock_s(CLOCK_MONOTONIC);
		}
		/* However long the scraper was away, no series goes unseen. */
		if (server_expire_page(server) && !exporter->error) {
			bills_retire(&exporter->bills);
			if (exporter->kepler)
				kepler_retire(exporter->kepler);
		}
		take_round(exporter);
	}
}

static int run(struct exporter *exporter, const struct settings *settings)
{
	struct kepler kepler;
	int status;
	struct server *server =
		server_open(settings->address, write_page, exporter, &status);

	if (!server)
		return status;
	pods_open(&exporter->pods, settings->pod_logs,
		  settings->container_logs);
	bills_init(&exporter->bills, settings->most_series, settings->per_pid);
	kepler_init(&kepler, settings->most_series, settings->node_name);
	exporter->kepler = settings->node_name ? &kepler : NULL;

	serve(exporter, server);

	server_close(server);
	exporter->kepler = NULL;
	kepler_free(&kepler);
	bills_free(&exporter->bills);
	pods_close(&exporter->pods);
	return 0;
}

static int parse_series(struct settings *settings, const char *text)
{
	double count = integer_in(text);

	if (!is_between(count, 1, MOST_SERIES))
		return misused("--max-series takes 1 to %d, not '%s'",
			       MOST_SERIES, text_printable(text).chars);
	settings->most_series = (size_t)count;
	return 0;
}

static int parse_folder(const char **setting, const char *folder)
{
	DIR *listing = opendir(folder);

	if (!listing)
		return fail(
			"%s: %s. Give a folder of the kubelet's logs that this user may list",
			text_printable(folder).chars, strerror(errno));
	closedir(listing);
	*setting = folder;
	return 0;
}

static int parse_flag(struct settings *settings, int flag)
{
	static struct utsname machine;

	switch (flag) {
	case 'l':
		settings->address = optarg;
		return 0;
	case 'p':
		settings->per_pid = true;
		return 0;
	case 'k':
		uname(&machine);
		settings->node_name = optarg ?: machine.nodename;
		return 0;
	case 'm':
		return parse_series(settings, optarg);
	case 'd':
		return parse_folder(&settings->pod_logs, optarg);
	case 'c':
		return parse_folder(&settings->container_logs, optarg);
	default:
		return EXIT_USAGE;
	}
}

static int parse(struct settings *settings, int argc, char **argv)
{
	static const struct option options[] = {
		{ "listen", required_argument, NULL, 'l' },
		{ "per-pid", no_argument, NULL, 'p' },
		{ "kepler", optional_argument, NULL, 'k' },
		{ "max-series", required_argument, NULL, 'm' },
		{ "pod-logs", required_argument, NULL, 'd' },
		{ "container-logs", required_argument, NULL, 'c' },
		{ 0 }
	};
	int flag, status = 0;

	optind = 0;
	while (!status &&
	       (flag = next_flag(argc, argv, "+:", options, NULL)) != -1)
		status = parse_flag(settings, flag);
	if (!status && optind < argc)
		return misused("export takes only flags, not '%s'",
			       text_printable(argv[optind]).chars);
	return status;
}

int export_main(int argc, char **argv)
{
	struct settings settings = { .address = USUAL_ADDRESS,
				     .pod_logs = USUAL_POD_LOGS,
				     .container_logs = USUAL_CONTAINER_LOGS,
				     .most_series = USUAL_SERIES };
	struct exporter exporter = { .sampler.wanted = SAMPLE_CGROUPS };
	int status = parse(&settings, argc, argv);

	if (status)
		return status;
	exporter.sampler.etop = open_or_explain();
	if (!exporter.sampler.etop)
		return EXIT_FAILURE;
	exporter.start_s = clock_s(CLOCK_REALTIME);
	exporter.simulated = cpu_identify().simulated;
	status = run(&exporter, &settings);
	sampler_close(&exporter.sampler);
	return status;
}
