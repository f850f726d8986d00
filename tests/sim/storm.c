// SPDX-License-Identifier: GPL-2.0-only
/* A steady load of interrupt work on one CPU, as from a busy network card. */
#include <linux/hrtimer.h>
#include <linux/moduleparam.h>
#include <linux/smp.h>
#include <linux/string.h>
#include <linux/version.h>

#include "storm.h"

/* The module's parameter lock guards these. The timer only reads them. */
static struct hrtimer timer;
static enum hrtimer_mode mode;
static unsigned int work_us, period_us;
static bool raging;

static enum hrtimer_restart work(struct hrtimer *unused)
{
	ktime_t end = ktime_add_us(ktime_get(), work_us);

	while (ktime_before(ktime_get(), end))
		cpu_relax();
	hrtimer_forward_now(&timer, (u64)period_us * NSEC_PER_USEC);
	return HRTIMER_RESTART;
}

static void start_here(void *unused)
{
#if LINUX_VERSION_CODE < KERNEL_VERSION(6, 13, 0)
	hrtimer_init(&timer, CLOCK_MONOTONIC, mode);
	timer.function = work;
#else
	hrtimer_setup(&timer, work, CLOCK_MONOTONIC, mode);
#endif
	hrtimer_start(&timer, (u64)period_us * NSEC_PER_USEC, mode);
	raging = true;
}

void storm_stop(void)
{
	if (raging)
		hrtimer_cancel(&timer);
	raging = false;
}

static int set_storm(const char *text, const struct kernel_param *parameter)
{
	unsigned int cpu;
	char context[8];

	storm_stop();
	if (sysfs_streq(text, "off"))
		return 0;
	if (sscanf(text, "%7s %u %u %u", context, &cpu, &work_us, &period_us) !=
		    4 ||
	    work_us >= period_us)
		return -EINVAL;

	if (!strcmp(context, "hard"))
		mode = HRTIMER_MODE_REL_PINNED_HARD;
	else if (!strcmp(context, "soft"))
		mode = HRTIMER_MODE_REL_PINNED_SOFT;
	else
		return -EINVAL;
	return smp_call_function_single(cpu, start_here, NULL, true);
}

module_param_call(storm, set_storm, NULL, NULL, 0200);
