// SPDX-License-Identifier: GPL-2.0-only
/* Chooses where energy comes from, and hands each package's to attribution. */
#include <linux/moduleparam.h>
#include <linux/vmalloc.h>

#include "accounts/tracing.h"
#include "base/lock.h"
#include "record/runs.h"
#include "source.h"

#define MAX_IDLE_MW 1000000

bool etop_learning = true;
module_param_named(learn, etop_learning, bool, 0444);
MODULE_PARM_DESC(
	learn,
	"Learn the power of each task, or else charge all alike (default 1)");

static unsigned int idle_mw[ETOP_ATTRIB_CLASSES][ETOP_MAX_PACKAGES];
static unsigned int nr_idle_mw[ETOP_ATTRIB_CLASSES];
module_param_array_named(floor_cpu_mw, idle_mw[ETOP_CLASS_CPU], uint,
			 &nr_idle_mw[ETOP_CLASS_CPU], 0444);
MODULE_PARM_DESC(
	floor_cpu_mw,
	"Idle power of each package in mW; the last value stands for the rest (default 0: learn it)");
module_param_array_named(floor_dram_mw, idle_mw[ETOP_CLASS_DRAM], uint,
			 &nr_idle_mw[ETOP_CLASS_DRAM], 0444);
MODULE_PARM_DESC(floor_dram_mw, "The same for each package's DRAM");

static bool external;
module_param(external, bool, 0444);
MODULE_PARM_DESC(
	external,
	"Load even without energy counters, to be fed by providers (default 0)");

const struct etop_source_ops *etop_source_ops __ro_after_init;
struct etop_silicon etop_shared_silicon;

static struct etop_package *create(struct etop_place place, unsigned int index)
{
	struct etop_attrib_setup setup = {
		.silicon = &etop_shared_silicon,
		.learn = etop_learning,
		.exact = etop_source_ops->exact,
	};
	struct etop_package *package;
	struct etop_source *source;
	unsigned int class, given;
	int err;

	source = vzalloc_node(sizeof(*source), numa_node_id());
	if (!source)
		return ERR_PTR(-ENOMEM);
	err = etop_source_ops->set_up(source, &setup);
	if (err) {
		vfree(source);
		return ERR_PTR(err);
	}

	for_each_class(class) {
		given = min(index, max(nr_idle_mw[class], 1U) - 1);
		setup.idle_uw[class] = idle_mw[class][given] * 1000ULL;
	}
	etop_attrib_init(&source->attrib, &setup);
	etop_attrib_restart(&source->attrib, etop_now());
	/* Nobody should wait for a provider that may never come. */
	source->attrib.stale = setup.exact;

	package = &source->package;
	package->index = index;
	package->place = place;
	package->paused = true;
	package->hold_off_ns = etop_attrib_hold_off(&source->attrib);
	raw_spin_lock_init(&package->lock);
	list_add_tail(&package->node, &etop_packages);
	return package;
}

/* Creates its source if need be. The caller is bound to its CPU. */
struct etop_package *etop_package_of_this_cpu(void)
{
	struct etop_place place = etop_source_ops->place(smp_processor_id());
	struct etop_package *package;
	unsigned int count = 0;

	lockdep_assert_held(&etop_mutex);

	for_each_package(package) {
		if (package->place.socket == place.socket &&
		    package->place.die == place.die)
			return package;
		count++;
	}
	return count < ETOP_MAX_PACKAGES ? create(place, count) :
					   ERR_PTR(-E2BIG);
}

/* Returns the time before which all that ran on the package is charged. */
u64 etop_source_attribute(struct etop_source *source)
{
	struct etop_package *package = &source->package;
	struct etop_attribution *attrib = &source->attrib;
	u64 now, end, accounted;
	unsigned int id;

	/* In this order: the logs cover the samples, and later ones @now. */
	now = etop_now();
	end = etop_package_nr_samples(package);
	for_each_cpu(id, &package->members) {
		struct etop_cpu *cpu = per_cpu_ptr(&etop_cpus, id);
		u32 first_new = cpu->lane.end;

		etop_runs_seal(cpu);
		etop_trace_runs(&cpu->lane, id, first_new);
		etop_attrib_offer(attrib, &cpu->lane);
	}

	attrib->every_update = trace_etop_charge_enabled();
	etop_source_ops->feed(source, end, now);
	/* No sample will come for what runs during a pause. */
	if (package->paused && !attrib->stale)
		etop_attrib_restart(attrib, now);
	accounted = etop_attrib_finish(attrib, now);

	for_each_cpu(id, &package->members)
		etop_runs_release(per_cpu_ptr(&etop_cpus, id));
	WRITE_ONCE(package->hold_off_ns, etop_attrib_hold_off(attrib));
	if (etop_source_ops->finish)
		etop_source_ops->finish(source);
	return accounted;
}

static int __init check_idle_mw(void)
{
	unsigned int class, i;

	for_each_class(class) {
		for (i = 0; i < nr_idle_mw[class]; i++) {
			if (idle_mw[class][i] <= MAX_IDLE_MW)
				continue;
			pr_err("an idle power of %u mW is out of range: give at most %u\n",
			       idle_mw[class][i], MAX_IDLE_MW);
			return -EINVAL;
		}
	}
	return 0;
}

/* Looks for counters, and decides whether to go on without. */
int __init etop_sources_init(void)
{
	const char *lack = etop_counters_init();

	if (lack && !external) {
		pr_err("no energy counters: %s\n", lack);
		return -ENODEV;
	}
	if (lack)
		pr_info("no energy counters, so waiting for a provider: %s\n",
			lack);
	etop_source_ops = lack ? &etop_external_ops : &etop_builtin_ops;
	etop_silicon_init(&etop_shared_silicon);
	return check_idle_mw();
}

void etop_sources_free(void)
{
	struct etop_source *source, *next;

	list_for_each_entry_safe(source, next, &etop_packages, package.node)
		vfree(source);
}
