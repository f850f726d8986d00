// SPDX-License-Identifier: GPL-2.0-only
#include <fcntl.h>
#include <math.h>
#include <string.h>

#include "base/numbers.h"
#include "runtime_pm.h"
#include "base/sysfs.h"

#define GRACE_S 3 /* enough to find a new client, and to see it work */
#define MARGIN_S 2 /* the kernel rounds long timers up to whole seconds */

int pci_dir(const char *address)
{
	return open(text_format("/sys/bus/pci/devices/%s", address).chars,
		    O_PATH | O_DIRECTORY | O_CLOEXEC);
}

/* Unlike "status", these two files do not probe the connector. */
static void visit_connector(int dir, void *lit)
{
	*(bool *)lit |= sysfs_is(dir, "enabled", "enabled") &&
			sysfs_is(dir, "dpms", "On");
}

static void visit_node(int dir, void *lit)
{
	sysfs_each_in(dir, ".", visit_connector, lit);
}

/* How long it must go untouched to suspend. 0 if readings cannot delay that. */
static double autosuspend_s(const struct runtime_pm *pm)
{
	double ms = integer_in(
		sysfs_text(pm->dir, "power/autosuspend_delay_ms").chars);
	double delay_s = isnan(ms) ? pm->own_delay_s : ms / 1e3;
	bool lit = false;

	if (delay_s <= 0 || !sysfs_is(pm->dir, "power/control", "auto"))
		return 0;
	/* A card that drives a display stays awake anyway. */
	sysfs_each_in(pm->dir, "drm", visit_node, &lit);
	return lit ? 0 : delay_s;
}

enum read_result runtime_pm_admit(struct runtime_pm *pm, double now_s)
{
	struct text status = sysfs_text(pm->dir, "power/runtime_status");

	if (!strncmp(status.chars, "suspend", strlen("suspend"))) {
		pm->awake = false;
		return READ_PAUSED;
	}
	/* Whatever woke it is probably about to use it. */
	if (!pm->awake)
		pm->worked_s = now_s;
	pm->awake = true;

	if (now_s - pm->worked_s > GRACE_S && !strcmp(status.chars, "active")) {
		double delay_s = autosuspend_s(pm);

		if (delay_s && now_s - pm->read_s < delay_s + MARGIN_S)
			return READ_SKIPPED;
	}
	pm->read_s = now_s;
	return READ_DONE;
}

void runtime_pm_note_work(struct runtime_pm *pm, double now_s)
{
	pm->worked_s = pm->read_s = now_s;
}
