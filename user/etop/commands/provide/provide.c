// SPDX-License-Identifier: GPL-2.0-only
/* etop provide: runs the bundled providers until it is stopped. */
#include <errno.h>
#include <math.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "commands/commands.h"
#include "system/diagnosis.h"
#include "base/flags.h"
#include "meter.h"
#include "base/numbers.h"
#include "source.h"
#include "base/util.h"

#define SEARCH_S 3
#define SHORTEST_INTERVAL_S 0.001
#define LONGEST_INTERVAL_S 3600

static struct provider {
	const char *name;
	void (*find)(void);
	bool chosen;
} providers[] = {
	{ "powercap", powercap_find, false },
	{ "hwmon", hwmon_find, false },
	{ "igpu", igpu_find, false },
	{ "battery", battery_find, false },
	{ "nvml", nvml_find, false },
};

struct provision {
	struct meter_request meter;
	const char *meter_flag; /* one that was given, and needs --meter */
	double idle_watts, full_watts; /* the second is 0 without a model */
	const char *sensors[MOST_SENSORS];
	size_t sensor_count;
	bool dry;
};

static int wrong(const char *flag, const char *wanted, const char *given)
{
	return misused("--%s takes %s, not '%s'", flag, wanted,
		       text_printable(given).chars);
}

static int parse_model(struct provision *wish, const char *text)
{
	int end = 0;

	if (sscanf(text, "%lf,%lf%n", &wish->idle_watts, &wish->full_watts,
		   &end) == 2 &&
	    !text[end] && wish->idle_watts >= 0 &&
	    wish->full_watts > wish->idle_watts &&
	    wish->full_watts <= ETOP_PROBE_WATTS_MAX)
		return 0;
	return wrong(
		"model",
		"the watts when idle and the higher watts at full load, up to 100000, such as 10,65",
		text);
}

static int parse_meter_flag(struct meter_request *meter, int letter,
			    const char *flag, const char *value)
{
	switch (letter) {
	case 'D':
		meter->devices = value;
		return strlen(value) < ETOP_NAME_MAX ?
			       0 :
			       wrong(flag, "up to 127 bytes", value);
	case 'c':
		meter->column = value;
		return 0;
	case '.':
		meter->decimal_mark = strcmp(value, "comma") ? '.' : ',';
		return meter->decimal_mark == ',' || !strcmp(value, "point") ?
			       0 :
			       wrong(flag, "point or comma", value);
	default:
		meter->interval_s = number_in(value, "");
		return is_between(meter->interval_s, SHORTEST_INTERVAL_S,
				  LONGEST_INTERVAL_S) ?
			       0 :
			       wrong(flag, "seconds from 0.001 to 3600", value);
	}
}

static int parse_flag(struct provision *wish, int letter, const char *flag,
		      const char *value)
{
	switch (letter) {
	case 'n':
		wish->dry = wish->meter.hurry = true;
		return 0;
	case 'M':
		return parse_model(wish, value);
	case 's':
		if (!hwmon_choose(value))
			return wrong(
				flag,
				"CHIP/powerN or CHIP/energyN, then perhaps =DEVICES, up to 32 times",
				value);
		wish->sensors[wish->sensor_count++] = value;
		return 0;
	case 'm':
		wish->meter.kind = !strcmp(value, "watts")  ? METER_WATTS :
				   !strcmp(value, "joules") ? METER_JOULES :
				   !strcmp(value, "total")  ? METER_TOTAL :
							      METER_NONE;
		return wish->meter.kind ?
			       0 :
			       wrong(flag, "watts, joules or total", value);
	default:
		wish->meter_flag = flag;
		return parse_meter_flag(&wish->meter, letter, flag, value);
	}
}

static int choose(const char *name)
{
	for (size_t i = 0; i < ARRAY_SIZE(providers); i++) {
		if (!strcmp(providers[i].name, name)) {
			providers[i].chosen = true;
			return 0;
		}
	}
	return misused(
		"provide takes powercap, hwmon, igpu, battery, nvml, --meter=KIND or --model=IDLE,FULL, not '%s'",
		text_printable(name).chars);
}

static int parse(struct provision *wish, int argc, char **argv)
{
	static const struct option options[] = {
		{ "model", required_argument, NULL, 'M' },
		{ "sensor", required_argument, NULL, 's' },
		{ "meter", required_argument, NULL, 'm' },
		{ "devices", required_argument, NULL, 'D' },
		{ "column", required_argument, NULL, 'c' },
		{ "decimal", required_argument, NULL, '.' },
		{ "interval", required_argument, NULL, 'i' },
		{ "dry-run", no_argument, NULL, 'n' },
		{ 0 }
	};
	int letter, index, status = 0;

	optind = 0;
	while (!status &&
	       (letter = next_flag(argc, argv, ":", options, &index)) != -1) {
		if (letter == FLAG_REFUSED)
			return EXIT_USAGE;
		status = parse_flag(wish, letter, options[index].name, optarg);
	}
	if (!status && wish->meter_flag && !wish->meter.kind)
		return misused("--%s needs --meter", wish->meter_flag);
	for (int i = optind; !status && i < argc; i++)
		status = choose(argv[i]);

	if (optind == argc && !wish->meter.kind && !wish->full_watts)
		for (size_t i = 0; i < ARRAY_SIZE(providers); i++)
			providers[i].chosen = true;
	return !status && wish->sensor_count ? choose("hwmon") : status;
}

/* The module is the judge of names and of permission, so each list is tried. */
static int check_devices(struct etop *etop, const char *devices)
{
	struct etop_probe_options options = { .devices = devices };
	int probe = etop_probe_create(etop, "check", &options, sizeof(options));

	if (probe == -EINVAL)
		return misused(
			"'%s' is no list of devices, such as system, cpu-0,dram-0 or other-fan",
			text_printable(devices).chars);
	if (probe < 0)
		return fail("%s", etop_strerror(probe));
	etop_probe_delete(etop, probe);
	return 0;
}

static int check_module(const struct provision *wish)
{
	struct etop *etop = open_or_explain();
	int status;

	if (!etop)
		return EXIT_FAILURE;
	status = check_devices(etop, wish->meter.devices);
	for (size_t i = 0; !status && i < wish->sensor_count; i++) {
		const char *equals = strchr(wish->sensors[i], '=');

		if (equals)
			status = check_devices(etop, equals + 1);
	}
	etop_close(etop);
	return status;
}

/* Searching can hang as reading can, so each provider has its own thread. */
static void *keep_searching(void *argument)
{
	const struct provider *provider = argument;

	for (;;) {
		provider->find();
		sleep_s(SEARCH_S);
	}
	return NULL;
}

int provide_main(int argc, char **argv)
{
	struct provision wish = { .meter = { .devices = "system",
					     .interval_s = 1 } };
	int status = parse(&wish, argc, argv);
	pthread_t thread;

	if (!status && (!wish.dry || wish.full_watts))
		status = check_module(&wish);
	if (status)
		return status;
	if (wish.dry)
		sources_run_dry();

	if (wish.full_watts)
		model_start(wish.idle_watts, wish.full_watts);
	if (wish.meter.kind)
		meter_start(&wish.meter);
	for (size_t i = 0; i < ARRAY_SIZE(providers); i++) {
		int error = providers[i].chosen ?
				    pthread_create(&thread, NULL,
						   keep_searching,
						   &providers[i]) :
				    0;

		if (error)
			return fail("cannot start a thread: %s",
				    strerror(error));
	}

	sleep_s(SEARCH_S);
	if (!sources_running())
		tell("no source found; waiting for one. For an estimate instead, give --model=IDLE,FULL in watts");
	for (;;)
		pause();
}
