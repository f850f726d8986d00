// SPDX-License-Identifier: GPL-2.0-only
/* etop calibrate: has the module pause CPUs, and tells what came of it. */
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "../../../include/uapi/linux/etop.h"
#include "../../calibration.h"
#include "commands.h"
#include "system/diagnosis.h"
#include "base/numbers.h"
#include "snapshot/sampler.h"
#include "base/interrupt.h"
#include "base/util.h"

#define DEFAULT_SECONDS 60
#define POLL_S 0.25
#define BAR_WIDTH 40
#define PROGRESS_LINES 4

/* A process is busy if it drew at least one part in so many of the tasks' power. */
#define BUSY_PARTS 200

const struct syntax calibrate_syntax = {
	.name = "calibrate",
	.operands = "[SECONDS]",
	.about =
		"Measure idle power again, and tell apart tasks that never sleep. "
		"Each busy CPU is paused for at most 0.5% of SECONDS (10 to 3600; "
		"default 60). It needs root. Real-time tasks and isolated CPUs "
		"are never paused.",
};

static int begin(struct etop *etop, double seconds)
{
	const char *reason;
	int err = libetop_calibrate(etop, (uint64_t)(seconds * 1e9), &reason);

	if (err == -EACCES)
		return fail(
			"no permission to pause CPUs: run as root or with CAP_SYS_ADMIN");
	if (err)
		return fail("cannot calibrate: %s",
			    reason ?: etop_strerror(err));
	printf("Calibrating for %g s. Each CPU pauses for at most 0.5%% of that time.\n",
	       seconds);
	return 0;
}

static void draw_bar(double done, double left_s)
{
	fputs("\r[", stdout);
	for (int i = 0; i < BAR_WIDTH; i++)
		putchar(i < done * BAR_WIDTH ? '#' : '.');
	printf("] %3.0f%%, %4.0f s left", floor(100 * done), ceil(left_s));
}

/* Returns once it has ended or been interrupted: 0 or a library error. */
static int follow(struct etop *etop, double seconds)
{
	bool terminal = isatty(STDOUT_FILENO);
	struct etop_info info;
	int err, lines = 1;

	while (!(err = etop_get_info(etop, &info, sizeof(info))) &&
	       info.calibration_ns != ETOP_ABSENT && !interrupted()) {
		double left_s = billions(info.calibration_ns);
		double done = 1 - left_s / seconds;

		if (terminal)
			draw_bar(done, left_s);
		else if (done * PROGRESS_LINES >= lines)
			printf("%d%% done\n", 100 * lines++ / PROGRESS_LINES);
		flush_progress();
		sleep_s(POLL_S);
	}
	if (terminal)
		printf("\r%*s\r", 2 * BAR_WIDTH - 1, "");
	return err;
}

static struct text idle_text(const struct etop_package *package)
{
	uint64_t measured = package->floor_uw[ETOP_CLASS_CPU];
	uint64_t estimate = package->floor_estimate_uw[ETOP_CLASS_CPU];

	if (measured != ETOP_ABSENT)
		return text_format("%.2f W", etop_joules(measured));
	if (estimate != ETOP_ABSENT)
		return text_format("an estimate of %.2f W, which errs high",
				   etop_joules(estimate));
	return text_format("unknown");
}

static void print_idle_power(const struct snapshot *now,
			     const struct snapshot *before)
{
	for (size_t i = 0; i < now->package_count; i++) {
		const struct etop_package *package = &now->packages[i];

		if (!package->cpus)
			continue;
		printf("Idle power of package %d: %s", package->index,
		       idle_text(package).chars);
		if (i < before->package_count)
			printf(" (before: %s)",
			       idle_text(&before->packages[i]).chars);
		puts(package->pausable ? "" : "; it cannot be paused");
	}
	if (snapshot_unknown_idle_packages(now))
		puts("No pause showed the idle power; real-time or isolated tasks can prevent that. Try again, or load etop with floor_cpu_mw.");
}

struct grades {
	unsigned int counts[ETOP_CONFIDENCE_HIGH + 1];
	double uj, uncertainty_uj;
};

static void add_grade(struct grades *grades, const struct account *account)
{
	int grade = account ? use_confidence(&account->use) : -1;

	if (grade < 0)
		return;
	grades->counts[grade]++;
	grades->uj += (double)account->use.lifetime_uj;
	grades->uncertainty_uj += (double)account->use.uncertainty_uj;
}

static void print_grades(const char *when, const struct grades *grades)
{
	if (!grades->uj)
		return;
	printf("  %-7s %u high, %u medium, %u low; their joules may be off by %.0f%%\n",
	       when, grades->counts[ETOP_CONFIDENCE_HIGH],
	       grades->counts[ETOP_CONFIDENCE_MEDIUM],
	       grades->counts[ETOP_CONFIDENCE_LOW],
	       100 * grades->uncertainty_uj / grades->uj);
}

static void print_confidence(const struct snapshot *now,
			     const struct snapshot *before)
{
	uint64_t all_uj =
		or_zero(now->machine[ACCOUNT_TASKS].use.gain[MEASURE_UJ]);
	struct grades earlier = { 0 }, later = { 0 };

	for (size_t i = 0; i < now->processes.count; i++) {
		const struct account *account = &now->processes.rows[i];

		if (or_zero(account->use.gain[MEASURE_UJ]) <=
			    all_uj / BUSY_PARTS ||
		    account->task.pid == getpid())
			continue;
		add_grade(&earlier,
			  account_find(&before->processes, account->id));
		add_grade(&later, account);
	}
	if (!later.uj) {
		puts("No process was busy, so confidence is as it was.");
		return;
	}
	puts("Confidence in the busy processes, since each began:");
	print_grades("before:", &earlier);
	print_grades("now:", &later);
}

static int calibrate(struct sampler *sampler, double seconds)
{
	int err = sampler_take(sampler);
	double due_s = clock_s(CLOCK_MONOTONIC) + seconds;

	if (err)
		return fail("%s", etop_strerror(err));
	catch_interrupts();
	if (begin(sampler->etop, seconds))
		return EXIT_FAILURE;

	err = follow(sampler->etop, seconds) ?: sampler_take(sampler);
	if (err)
		return fail("the calibration was cut short: %s",
			    etop_strerror(err));
	print_idle_power(&sampler->now, &sampler->before);
	print_confidence(&sampler->now, &sampler->before);
	flush_progress();
	if (interrupted())
		return fail("interrupted; what was learned so far is kept");
	if (clock_s(CLOCK_MONOTONIC) < due_s)
		return fail(
			"the module ended the calibration early: see 'dmesg', and try again");
	return 0;
}

int calibrate_main(int argc, char **argv)
{
	struct sampler sampler = { 0 };
	double seconds = argc > 1 ? number_in(argv[1], "") : DEFAULT_SECONDS;
	int status;

	if (argc > 2)
		return misused("calibrate takes only SECONDS, not '%s'",
			       text_printable(argv[2]).chars);
	if (!is_between(seconds, ETOP_CALIBRATION_MIN_S,
			ETOP_CALIBRATION_MAX_S))
		return misused("calibrate takes %d to %d seconds, not '%s'",
			       ETOP_CALIBRATION_MIN_S, ETOP_CALIBRATION_MAX_S,
			       text_printable(argv[1]).chars);
	sampler.etop = open_or_explain();
	if (!sampler.etop)
		return EXIT_FAILURE;
	status = calibrate(&sampler, seconds);
	sampler_close(&sampler);
	return status;
}
