// SPDX-License-Identifier: GPL-2.0-only
/* What the module itself costs, on the hardware that it runs on. */
#include "base/lock.h"
#include "base/worker.h"
#include "cost.h"
#include "package.h"
#include "runs.h"

void etop_sum_cost(struct etop_cost *cost)
{
	struct etop_package *package;
	unsigned int id;

	lockdep_assert_held(&etop_mutex);

	*cost = (struct etop_cost){
		.worker_ns = etop_worker_runtime(),
	};
	for_each_possible_cpu(id) {
		const struct etop_cpu *cpu = per_cpu_ptr(&etop_cpus, id);

		cost->switch_ns += READ_ONCE(cpu->switches.ns);
		cost->nr_switches += READ_ONCE(cpu->switches.calls);
		cost->tick_ns += READ_ONCE(cpu->ticks.ns);
	}
	for_each_package(package) {
		cost->read_ns += READ_ONCE(package->reads.ns);
		cost->nr_reads += READ_ONCE(package->reads.calls);
	}
}
