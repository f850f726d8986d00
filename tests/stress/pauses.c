// SPDX-License-Identifier: GPL-2.0-only
/* Stressors for forced pauses. */
#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <string.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "../../include/uapi/linux/etop.h"
#include "../../user/calibration.h"
#include "stage.h"

#define MOST_SPINNERS 16

static pid_t spinners[MOST_SPINNERS];
static int kernel_log;

bool can_pause(void)
{
	struct utsname names;

	MUST(uname(&names));
	return !strstr(names.version, "PREEMPT_RT");
}

/* At the pausers' own priority, it has them demoted in mid-pause. */
static pid_t start_real_time_sleeper(void)
{
	pid_t pid = fork_child();

	if (pid)
		return pid;
	MUST(sched_setscheduler(0, SCHED_FIFO, &(struct sched_param){ 1 }));
	for (;;)
		sleep_ms(5 + below(20));
}

static bool is_calibrating(struct etop *own)
{
	struct etop_info now;

	return !etop_get_info(own, &now, sizeof(now)) &&
	       now.calibration_ns != ETOP_ABSENT;
}

/* A reload, a stalled counter or a low rate may all get in the way. */
static bool start_calibration(struct etop *own)
{
	const char *reason;
	int err = libetop_calibrate(own, ETOP_CALIBRATION_MIN_S * SECOND,
				    &reason);

	if (err && err != -ENODEV && err != -ESTALE && err != -EOPNOTSUPP)
		fail("cannot calibrate: %s", reason ?: etop_strerror(err));
	return !err;
}

void calibrate(void)
{
	struct etop *own = etop_open();
	pid_t sleeper;

	if (!own || !start_calibration(own)) {
		etop_close(own);
		wait_ms(500);
		return;
	}
	sleeper = start_real_time_sleeper();
	happened(CALIBRATIONS, 1);
	/* The joint pauses come first, so most are cut short. */
	if (!one_in(4))
		wait_ms(below(one_in(2) ? 50 : 1000));
	else
		while (is_calibrating(own) && wait_ms(200))
			;
	kill_and_reap(sleeper);
	etop_close(own);
}

void keep_cpus_busy(void)
{
	kernel_log = MUST(open("/dev/kmsg", O_RDONLY | O_NONBLOCK | O_CLOEXEC));
	MUST(lseek(kernel_log, 0, SEEK_END));
	for (int i = 0; i < cpu_count() && i < MOST_SPINNERS; i++) {
		spinners[i] = fork_child();
		if (!spinners[i])
			spin_ms(FOREVER);
	}
}

void let_cpus_idle(void)
{
	char line[1024];
	ssize_t length;

	for (int i = 0; i < cpu_count() && i < MOST_SPINNERS; i++)
		kill_and_reap(spinners[i]);
	while ((length = read(kernel_log, line, sizeof(line) - 1)) > 0) {
		line[length] = '\0';
		happened(FIRST_PAUSES, !!strstr(line, "etop: pausing"));
	}
	close(kernel_log);
}
