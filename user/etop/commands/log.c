// SPDX-License-Identifier: GPL-2.0-only
/* etop log: samples every ten seconds, and writes the history once a minute. */
#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/signalfd.h>
#include <sys/timerfd.h>
#include <unistd.h>

#include "base/sysfs.h"
#include "commands/commands.h"
#include "history/database.h"
#include "snapshot/sampler.h"
#include "system/diagnosis.h"
#include "system/invoker.h"

#define SAMPLE_S 10
#define WRITE_S 60
#define LATENESS_S 1 /* of a sample, which must not put off the next */

struct settings {
	const char *database;
};

struct logger {
	struct sampler sampler;
	struct diary diary;
	struct database database;
	struct text boot_id;
	bool simulated;
	int timer, signals;
	int error; /* of the last sample */
	double written_s;
};

static struct moment moment_of(const struct logger *logger)
{
	const struct snapshot *now = &logger->sampler.now;
	struct moment moment = {
		.instance = now->info.instance,
		.now_ns = now->totals.now_ns,
		.time = clock_s(CLOCK_REALTIME),
		.asleep_s = clock_s(CLOCK_BOOTTIME) - clock_s(CLOCK_MONOTONIC),
		.battery = now->battery,
	};

	memcpy(moment.boot_id, logger->boot_id.chars, BOOT_ID_SIZE - 1);
	return moment;
}

/* What the module counted while no logger ran is caught up on from the marks. */
static bool resume(struct logger *logger)
{
	struct sampler *sampler = &logger->sampler;
	struct etop_info info;
	int err = etop_get_info(sampler->etop, &info, sizeof(info));

	if (err)
		exit(fail("%s", etop_strerror(err)));
	return database_resume(&logger->database, info.instance,
			       &logger->diary.bookmark, &sampler->now);
}

static void take_sample(struct logger *logger, bool last)
{
	struct sampler *sampler = &logger->sampler;
	int error = last ? sampler_take_last(sampler) : sampler_take(sampler);
	struct moment moment = moment_of(logger);

	if (error != logger->error)
		fail("%s", error ? etop_strerror(error) : "the module is back");
	logger->error = error;
	if (error)
		return;
	if (!sampler->before.processes.taken)
		sampler_count_from_load(sampler);
	diary_add(&logger->diary, &sampler->now, &sampler->before, &moment,
		  logger->simulated);
}

/* What cannot be written stays in the diary, and is tried again the next time. */
static bool write_history(struct logger *logger)
{
	struct database *database = &logger->database;
	bool failed_before = database->error;

	if (!logger->diary.changed)
		return true;
	database_begin(database);
	database_write(database, &logger->diary, &logger->sampler.now);
	if (database_end(database)) {
		diary_written(&logger->diary);
		if (failed_before)
			fail("the history is up to date again");
	} else if (!failed_before || !database->passing) {
		fail("%s", database->error);
	}
	return !database->error;
}

/*
 * Samples fall on the clock's round seconds, so that slots are whole minutes. The
 * timer counts sleep too, without ending it, and so fires on waking. Returns false
 * when it is time to stop.
 */
static bool await_sample(const struct logger *logger)
{
	double left_s = SAMPLE_S - fmod(clock_s(CLOCK_REALTIME), SAMPLE_S);
	const struct sampler *sampler = &logger->sampler;
	struct pollfd events[] = {
		{ logger->signals, POLLIN, 0 },
		{ logger->timer, POLLIN, 0 },
		{ sampler->watching ? sampler->unload_fd : -1, POLLIN, 0 },
	};

	if (left_s < SAMPLE_S - LATENESS_S)
		left_s += SAMPLE_S;
	timerfd_settime(logger->timer, 0,
			&(struct itimerspec){ .it_value = timespec_of(left_s) },
			NULL);
	while (poll(events, ARRAY_SIZE(events), -1) < 0)
		continue;
	return !events[0].revents;
}

static int keep_history(struct logger *logger)
{
	logger->written_s = -INFINITY;
	do {
		double now_s = clock_s(CLOCK_BOOTTIME);

		take_sample(logger, false);
		if (now_s < logger->written_s + WRITE_S - LATENESS_S)
			continue;
		logger->written_s = now_s;
		if (!write_history(logger) && !logger->database.passing)
			return EXIT_FAILURE;
	} while (await_sample(logger));

	take_sample(logger, true);
	return write_history(logger) ?
		       0 :
		       fail("the last of the history is not written. It can be "
			    "caught up on until the module is unloaded");
}

static int open_events(struct logger *logger)
{
	sigset_t stop;

	sigemptyset(&stop);
	sigaddset(&stop, SIGINT);
	sigaddset(&stop, SIGTERM);
	sigprocmask(SIG_BLOCK, &stop, NULL);
	/* A limit on the size of files is just another full disk. */
	signal(SIGXFSZ, SIG_IGN);
	logger->signals = signalfd(-1, &stop, SFD_CLOEXEC);
	logger->timer = timerfd_create(CLOCK_BOOTTIME, TFD_CLOEXEC);
	return logger->signals < 0 || logger->timer < 0 ?
		       fail("cannot set a timer: %s", strerror(errno)) :
		       0;
}

/* clang-format off */
static const struct flag flags[] = {
	{ "database", 0, "FILE", "where to keep it (default " HISTORY_FILE ")",
	  FIELD(settings, database) },
	{ 0 }
};
/* clang-format on */

const struct syntax log_syntax = {
	.name = "log",
	.about =
		"Keep a history of energy and of the battery for 'etop report', "
		"until stopped.",
	.flags = flags,
};

int log_main(int argc, char **argv)
{
	struct logger logger = { .sampler.wanted =
					 SAMPLE_CGROUPS | SAMPLE_NAMES |
					 SAMPLE_BATTERY | SAMPLE_TO_THE_END };
	struct settings settings = { 0 };
	int status = flags_parse(&log_syntax, &settings, argc, argv);

	if (status)
		return status;
	if (invoker_identify() || open_events(&logger))
		return EXIT_FAILURE;
	logger.sampler.etop = open_or_explain();
	if (!logger.sampler.etop)
		return EXIT_FAILURE;
	logger.simulated = cpu_identify().simulated;
	logger.boot_id = sysfs_read("/proc/sys/kernel/random/boot_id");

	if (database_open_or_create(&logger.database, settings.database) &&
	    resume(&logger))
		status = keep_history(&logger);
	else
		status = fail("%s", logger.database.error);
	database_close(&logger.database);
	diary_free(&logger.diary);
	sampler_close(&logger.sampler);
	return status;
}
