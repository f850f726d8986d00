// SPDX-License-Identifier: GPL-2.0-only
/*
 * CPUs coming and going, and the whole machine sleeping. Loading and unloading
 * the module take the same path, once for each CPU.
 */
#include <linux/cpuhotplug.h>
#include <linux/sched/isolation.h>
#include <linux/suspend.h>

#include "base/lock.h"
#include "record/runs.h"
#include "record/tick.h"
#include "sources/source.h"
#include "hotplug.h"

static enum cpuhp_state hotplug_state __ro_after_init;

/* Under etop_mutex. */
static bool loaded;
static bool suspended;

/* While loading, a busy CPU that does not record yet would pass for idle. */
static void update_pause(struct etop_package *package)
{
	bool meters = loaded && !suspended && !cpumask_empty(&package->online);

	etop_package_pause(package, !meters);
}

/* SMT siblings share the core of the one that came first. */
static void find_core(struct etop_cpu *cpu)
{
	unsigned int id;

	cpu->core_key = etop_core_key(cpu->id);
	cpu->type = etop_signals_core_type();
	cpu->core.efficient = cpu->type == ETOP_HYBRID_EFFICIENCY;
	cpu->lane.core = &cpu->core;
	cpu->lane.sibling = NULL;

	/* The kernel's mask of siblings leaves out those that are offline. */
	for_each_cpu(id, &cpu->package->members) {
		struct etop_cpu *other = per_cpu_ptr(&etop_cpus, id);

		if (other->core_key != cpu->core_key)
			continue;
		cpu->lane.core = other->lane.core;
		cpu->lane.sibling = &other->lane;
		other->lane.sibling = &cpu->lane;
		break;
	}
}

/* Physical hotplug can give a CPU's number to another socket. */
static void become_member(struct etop_cpu *cpu, struct etop_package *package)
{
	struct etop_lane *sibling = cpu->lane.sibling;

	if (sibling) {
		sibling->sibling = NULL;
		sibling->core = &etop_cpu_of(sibling)->core;
	}
	if (cpu->package)
		cpumask_clear_cpu(cpu->id, &cpu->package->members);
	cpu->package = package;
	find_core(cpu);
	cpumask_set_cpu(cpu->id, &package->members);
}

static int join_package(struct etop_cpu *cpu)
{
	struct etop_package *package = etop_package_of_this_cpu();
	int err;

	if (IS_ERR(package))
		return PTR_ERR(package);

	if (cpu->package != package)
		become_member(cpu, package);
	etop_core_restart(cpu->lane.core);

	rcu_read_lock();
	cpu->isolated = !housekeeping_cpu(cpu->id, HK_TYPE_TICK) ||
			!housekeeping_cpu(cpu->id, HK_TYPE_DOMAIN);
	rcu_read_unlock();

	err = etop_runs_start(cpu);
	if (err)
		return err;

	cpumask_set_cpu(cpu->id, &package->online);
	if (!cpu->isolated)
		cpumask_set_cpu(cpu->id, &package->housekeeping);
	update_pause(package);
	return 0;
}

/*
 * Runs on the CPU, in its hotplug thread. The switch from that thread back to
 * the task that it displaced is how we learn of a task that never sleeps.
 */
static int cpu_comes(unsigned int id)
{
	bool loading;
	int err;

	rt_mutex_lock(&etop_mutex);
	loading = !loaded;
	err = join_package(per_cpu_ptr(&etop_cpus, id));
	rt_mutex_unlock(&etop_mutex);

	if (err)
		pr_err("cannot meter CPU %u: %s\n", id,
		       err == -ENODEV ? "its package has no energy counter" :
					"out of memory, or of packages");

	/* That is reason to refuse loading, but not to keep a CPU offline. */
	return loading ? err : 0;
}

static void leave_package(struct etop_cpu *cpu)
{
	struct etop_package *package = cpu->package;

	etop_runs_stop(cpu);
	etop_tick_leave(cpu);

	/* The last sample needs the last CPU. */
	if (cpumask_weight(&package->online) == 1)
		etop_package_pause(package, true);
	cpumask_clear_cpu(cpu->id, &package->online);
	cpumask_clear_cpu(cpu->id, &package->housekeeping);
}

static int cpu_goes(unsigned int id)
{
	struct etop_cpu *cpu = per_cpu_ptr(&etop_cpus, id);

	rt_mutex_lock(&etop_mutex);
	if (cpu->recording)
		leave_package(cpu);
	rt_mutex_unlock(&etop_mutex);
	return 0;
}

/* Changes one of the two reasons for which every package pauses. */
static void set_state(bool *state, bool value)
{
	struct etop_package *package;

	rt_mutex_lock(&etop_mutex);
	*state = value;
	for_each_package(package)
		update_pause(package);
	rt_mutex_unlock(&etop_mutex);
}

/* Suspend-to-idle calls neither syscore nor hotplug callbacks, only this. */
static int on_power_event(struct notifier_block *block, unsigned long event,
			  void *unused)
{
	switch (event) {
	case PM_SUSPEND_PREPARE:
	case PM_HIBERNATION_PREPARE:
	case PM_RESTORE_PREPARE:
		set_state(&suspended, true);
		break;
	case PM_POST_SUSPEND:
	case PM_POST_HIBERNATION:
	case PM_POST_RESTORE:
		set_state(&suspended, false);
		break;
	}
	return NOTIFY_DONE;
}

static struct notifier_block power_notifier = {
	.notifier_call = on_power_event,
};

int __init etop_hotplug_init(void)
{
	int ret;

	ret = register_pm_notifier(&power_notifier);
	if (ret)
		return ret;

	ret = cpuhp_setup_state(CPUHP_AP_ONLINE_DYN, "etop:online", cpu_comes,
				cpu_goes);
	if (ret < 0) {
		unregister_pm_notifier(&power_notifier);
		return ret;
	}
	hotplug_state = ret;
	set_state(&loaded, true);
	return 0;
}

void etop_hotplug_exit(void)
{
	cpuhp_remove_state(hotplug_state);
	unregister_pm_notifier(&power_notifier);
}
