// SPDX-License-Identifier: GPL-2.0-only
/*
 * Takes the library's place under `etop stat`, so that all but the measuring can
 * be tested without a guest. A command dictates its own values, by leaving
 * "JOULES SECONDS OTHERS_JOULES KERNEL_JOULES" in the file "cost", where the last is
 * a part of the one before. A negative cost is a counter that stood still.
 * Idle power is 5 W and there is no DRAM, unless the environment says otherwise.
 */
#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include <etop.h>

#include "base/sysfs.h"
#include "system/machine.h"
#include "base/util.h"

static uint64_t package_uj, lost_runs;
static double kernel_joules;

static double setting(const char *name, double usual)
{
	const char *text = getenv(name);

	return text ? strtod(text, NULL) : usual;
}

static struct etop_energy of_cpu(double joules)
{
	uint64_t uj = isnan(joules) ? ETOP_ABSENT :
				      (uint64_t)llround(joules * 1e6);

	return (struct etop_energy){ uj,
				     { uj, getenv("DRAM") ? 0 : ETOP_ABSENT,
				       ETOP_ABSENT, ETOP_ABSENT } };
}

// NOLINTBEGIN(misc-unused-parameters)
struct etop *etop_open(void)
{
	return (struct etop *)&package_uj;
}

void etop_close(struct etop *etop)
{
}

int etop_get_info(struct etop *etop, struct etop_info *info, size_t size)
{
	*info = (struct etop_info){ .hz = 1000,
				    .learning = 1,
				    .lost_runs = lost_runs };
	return 0;
}

int etop_next_package(struct etop *etop, struct etop_cursor *cursor,
		      struct etop_package *package, size_t size)
{
	*package = (struct etop_package){
		.cpus = 1,
		.update_ns = 1000000,
		.floor_uw = { of_cpu(getenv("IDLE_UNKNOWN") ?
					     NAN :
					     setting("IDLE_WATTS", 5))
				      .uj },
	};
	return !cursor->next++;
}

int etop_window_begin(struct etop *etop, const char *label,
		      const struct etop_window_options *options, size_t size)
{
	return 0;
}

int etop_window_end(struct etop *etop, const char *label,
		    struct etop_result *result, size_t size)
{
	struct text cost = sysfs_read("cost");
	char *rest;
	double joules = strtod(cost.chars, &rest);
	double seconds = strtod(rest, &rest), others = strtod(rest, &rest);
	double idle_watts = setting("IDLE_WATTS", 5);

	if (joules < 0)
		return -ETIME;
	if (!seconds)
		seconds = 1;
	kernel_joules += strtod(rest, NULL);
	lost_runs += getenv("LOST") != NULL;
	*result = (struct etop_result){
		.elapsed_ns = llround(seconds * 1e9),
		.runtime_ns = llround(seconds * 1e9 / 2),
		.frequency_hz = ETOP_ABSENT,
		.confidence =
			(int)setting("CONFIDENCE", ETOP_CONFIDENCE_MEDIUM),
		.origin = (getenv("MODELLED") ? ETOP_MODELLED : ETOP_DERIVED) |
			  (getenv("ESTIMATED") ? ETOP_FLOOR_ESTIMATED : 0),
		.energy = of_cpu(joules),
		.total = of_cpu(joules + others + idle_watts * seconds),
		.tasks = of_cpu(joules + others),
		.idle = of_cpu(idle_watts * seconds),
	};
	package_uj = result->total.uj;
	return 0;
}

int etop_next_part(struct etop *etop, struct etop_cursor *cursor,
		   struct etop_part *part, size_t size)
{
	*part = (struct etop_part){ "package-0", ETOP_PART_DOMAIN,
				    ETOP_MEASURED, package_uj };
	return !cursor->next++;
}

/* While a command runs, it draws 10 W of the machine's 20 W. */
static double now_s;

int etop_get_totals(struct etop *etop, struct etop_totals *totals, size_t size)
{
	now_s = clock_s(CLOCK_MONOTONIC);
	*totals = (struct etop_totals){ .billed_ns = llround(now_s * 1e9),
					.total = of_cpu(20 * now_s) };
	return 0;
}

int etop_get_process(struct etop *etop, pid_t pid, unsigned int flags,
		     struct etop_task *process, size_t size)
{
	*process = (struct etop_task){ .energy = of_cpu(10 * now_s) };
	if (pid == 2 && !getenv("IN_NAMESPACE"))
		*process = (struct etop_task){
			.comm = "kthreadd",
			.ppid = -1,
			.energy = of_cpu(kernel_joules +
					 setting("KERNEL_WATTS", 0) *
						 clock_s(CLOCK_MONOTONIC)),
		};
	return 0;
}
// NOLINTEND(misc-unused-parameters)
