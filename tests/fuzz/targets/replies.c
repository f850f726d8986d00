// SPDX-License-Identifier: GPL-2.0-only
/* Every call of the library that reads a reply. */
#include <errno.h>

#include <etop.h>

#include "../fuzz.h"

#define ENDS(array) memchr(array, '\0', sizeof(array))
#define INTO(result) &(result), sizeof(result)
#define FOR_EACH(next, row, ...)                \
	for (struct etop_cursor cursor = { 0 }; \
	     got(next(etop, ##__VA_ARGS__, &cursor, INTO(row))) > 0;)

static int got(int result)
{
	CHECK(result >= 0 || (errno == -result && *etop_strerror(result)));
	return result;
}

static void ask_about_accounts(struct etop *etop)
{
	struct etop_program program;
	struct etop_cgroup cgroup;
	struct etop_task task;

	CHECK(got(etop_get_process(etop, 1, 0, INTO(task))) || ENDS(task.comm));
	CHECK(got(etop_get_thread(etop, 1, INTO(task))) || ENDS(task.comm));
	CHECK(got(etop_get_cgroup(etop, "/", 0, INTO(cgroup))) ||
	      ENDS(cgroup.path));
	FOR_EACH(etop_next_process, task)
		CHECK(ENDS(task.comm));
	FOR_EACH(etop_next_thread, task)
		CHECK(ENDS(task.comm));
	FOR_EACH(etop_next_exit, task)
		CHECK(ENDS(task.comm));
	FOR_EACH(etop_next_program, program)
		CHECK(ENDS(program.comm));
	FOR_EACH(etop_next_cgroup, cgroup)
		CHECK(ENDS(cgroup.path));
	FOR_EACH(etop_next_removal, cgroup)
		CHECK(ENDS(cgroup.path));
}

static void ask_about_counters(struct etop *etop)
{
	struct etop_package package;
	struct etop_core_type type;
	struct etop_domain domain;
	struct etop_sample sample;
	struct etop_totals totals;
	struct etop_info info;

	got(etop_get_info(etop, INTO(info)));
	got(etop_get_totals(etop, INTO(totals)));
	got(etop_settle(etop));
	FOR_EACH(etop_next_package, package)
		CHECK(package.stale == !!package.stale);
	FOR_EACH(etop_next_domain, domain)
		CHECK(ENDS(domain.name));
	FOR_EACH(etop_next_core_type, type)
		CHECK(type.cores > 0);
	FOR_EACH(etop_next_sample, sample, 0)
		continue;
}

static void ask_about_devices(struct etop *etop)
{
	struct etop_probe_options options = { .devices = "system" };
	struct etop_device device;
	struct etop_probe probe;
	int depth = -1;

	got(etop_probe_create(etop, "probe", INTO(options)));
	FOR_EACH(etop_next_probe, probe)
		CHECK(ENDS(probe.name) && ENDS(probe.devices));
	FOR_EACH(etop_next_device, device, ETOP_EXTRAPOLATE) {
		CHECK(*device.name && ENDS(device.name) && ENDS(device.source));
		CHECK(device.depth <= depth + 1 &&
		      !device.depth == (depth < 0));
		CHECK(!device.depth ||
		      (unsigned int)device.energy_class < ETOP_CLASSES);
		depth = device.depth;
	}
}

static void measure(struct etop *etop, struct etop_window_options options)
{
	struct etop_result result;
	struct etop_part part;

	if (got(etop_window_begin(etop, "window", INTO(options))) ||
	    got(etop_window_end(etop, "window", INTO(result))))
		return;
	FOR_EACH(etop_next_part, part)
		CHECK(ENDS(part.name));
}

void fuzz_replies(char *input, size_t size)
{
	static const struct etop_window_options windows[] = {
		{ .scope = ETOP_SCOPE_PROCESS },
		{ .scope = ETOP_SCOPE_MACHINE },
		{ ETOP_SCOPE_CGROUP, ETOP_NO_WAIT, .cgroup = "/" },
		{ ETOP_SCOPE_MACHINE, ETOP_NO_WAIT, .devices = "cpu-0,other" },
	};
	struct etop *etop;

	module_load(input, size);
	etop = etop_open();
	if (!etop)
		return;
	/* Enough for a window, and soon over if the values stand still. */
	etop_set_timeout(etop, 12);
	ask_about_accounts(etop);
	ask_about_counters(etop);
	ask_about_devices(etop);
	for (size_t i = 0; i < ARRAY_SIZE(windows); i++)
		measure(etop, windows[i]);
	etop_close(etop);
}
