// SPDX-License-Identifier: GPL-2.0-only
/*
 * etop: tells which process spent the joules.
 *
 *   tick.c  -> package.c: samples -.
 *                                   +-> billing.c -> split.c -> books.c
 *   hooks.c -> runs.c: who ran ----'                              |
 *           -> accounts.c: who exists                         netlink.c
 *   providers -> probes.c -> devices.c ---------> books.c
 *   pause.c -> pause_cpus.c: idleness, where a package has none to show
 *
 * This file only starts and stops the parts.
 */
#include <linux/module.h>

#include "control/round.h"
#include "accounts/accounts.h"
#include "accounts/cgroups.h"
#include "sources/external.h"
#include "record/hooks.h"
#include "control/hotplug.h"
#include "netlink/netlink.h"
#include "record/package.h"
#include "control/pause.h"
#include "sources/probes.h"
#include "accounts/programs.h"
#include "record/runs.h"
#include "record/tick.h"
#include "accounts/tracing.h"

static void free_all(void)
{
	etop_books_free();
	etop_programs_free();
	etop_accounts_free();
	etop_cgroups_free();
	etop_probes_free();
	etop_devices_free();
	etop_runs_free();
	etop_packages_free();
}

static int __init etop_init(void)
{
	int err;

	etop_tracing_init();
	etop_runs_init();
	etop_programs_init();
	err = etop_external_init();
	if (err)
		return err;
	err = etop_tick_init();
	if (err)
		return err;

	err = etop_accounts_init();
	if (err)
		goto err_free;
	err = etop_hooks_init();
	if (err)
		goto err_free;
	etop_accounts_adopt();
	err = etop_cgroups_init();
	if (err)
		goto err_hooks;

	err = etop_billing_init();
	if (err)
		goto err_hooks;
	err = etop_hotplug_init();
	if (err)
		goto err_billing;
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
err_billing:
	etop_billing_exit();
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
	etop_billing_exit();
	etop_hooks_exit();
	free_all();
}

module_init(etop_init);
module_exit(etop_exit);

/* There is no alias for the netlink family: asking must not load the module. */
MODULE_DESCRIPTION("Per-process energy accounting from RAPL counters");
MODULE_LICENSE("GPL");
