// SPDX-License-Identifier: GPL-2.0-only
/*
 * etop: tells which process spent the joules.
 *
 * Each directory includes only from those before it in this list:
 *
 *   attribute/	pure C: divides a package's energy among the tasks that ran
 *   arch/	the CPU's counters, signals and clock
 *   base/	the mutex, the worker, and small containers
 *   accounts/	tasks, programs and cgroups, and what they have been charged
 *   record/	the hooks and the tick, which log runs and samples
 *   sources/	counters and providers, which feed attribution
 *   control/	the round of accounting, hotplug and pauses
 *   netlink/	requests and replies
 *
 * This file only starts and stops the parts.
 */
#include <linux/module.h>

#include "accounts/accounts.h"
#include "accounts/cgroups.h"
#include "accounts/programs.h"
#include "accounts/tracing.h"
#include "base/worker.h"
#include "control/hotplug.h"
#include "control/pause.h"
#include "control/round.h"
#include "netlink/netlink.h"
#include "record/hooks.h"
#include "record/runs.h"
#include "record/tick.h"
#include "sources/probes.h"
#include "sources/source.h"

static void free_all(void)
{
	etop_accounts_free();
	etop_programs_free();
	etop_tasks_free();
	etop_cgroups_free();
	etop_probes_free();
	etop_devices_free();
	etop_runs_free();
	etop_sources_free();
}

static int __init etop_init(void)
{
	int err;

	etop_tracing_init();
	etop_runs_init();
	etop_programs_init();
	err = etop_sources_init();
	if (err)
		return err;
	err = etop_tick_init(etop_source_ops->useful_hz);
	if (err)
		return err;

	err = etop_tasks_init();
	if (err)
		goto err_free;
	err = etop_hooks_init();
	if (err)
		goto err_free;
	etop_tasks_adopt();
	err = etop_cgroups_init();
	if (err)
		goto err_hooks;

	err = etop_worker_init(etop_round_for_worker);
	if (err)
		goto err_hooks;
	err = etop_hotplug_init();
	if (err)
		goto err_worker;
	err = etop_pause_init();
	if (err)
		goto err_hotplug;
	err = etop_netlink_init();
	if (err)
		goto err_pause;
	return 0;

err_pause:
	etop_pause_exit();
err_hotplug:
	etop_hotplug_exit();
err_worker:
	etop_worker_exit();
err_hooks:
	etop_hooks_exit();
err_free:
	free_all();
	return err;
}

static void __exit etop_exit(void)
{
	etop_netlink_exit();
	etop_pause_exit();
	etop_hotplug_exit();
	etop_worker_exit();
	etop_hooks_exit();
	free_all();
}

module_init(etop_init);
module_exit(etop_exit);

/* There is no alias for the netlink family: asking must not load the module. */
MODULE_DESCRIPTION(
	"Per-process energy accounting from the CPU's counters and other meters");
MODULE_LICENSE("GPL");
