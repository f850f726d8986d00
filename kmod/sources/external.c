// SPDX-License-Identifier: GPL-2.0-only
/*
 * A machine without usable counters. All its CPUs form one package, whose split
 * takes what providers report of the CPU and DRAM for a counter.
 */
#include <linux/moduleparam.h>

#include "arch/counters.h"
#include "devices.h"
#include "external.h"

static bool external;
module_param(external, bool, 0444);
MODULE_PARM_DESC(
	external,
	"Load even without energy counters, to be fed by providers (default 0)");

bool etop_external __ro_after_init;

/* Running totals, under etop_mutex. The split sees only the second. */
static u64 reported_uj[ETOP_BILLED_CLASSES];
static u64 published_uj[ETOP_BILLED_CLASSES];
static u64 floors_uw[ETOP_BILLED_CLASSES];

/* Looks for counters, and decides whether to go on without. */
int __init etop_external_init(void)
{
	const char *lack = etop_counters_init();

	if (!lack)
		return 0;
	if (!external) {
		pr_err("no energy counters: %s\n", lack);
		return -ENODEV;
	}
	pr_info("no energy counters, so waiting for a provider: %s\n", lack);
	etop_external = true;
	return 0;
}

void etop_external_add(unsigned int class, u64 uj)
{
	reported_uj[class] += uj;
	etop_billed_classes |= BIT(class);
}

/* Closes a window in this round. A floor of 0 is left to be learned. */
void etop_external_publish(const u64 floor_uw[ETOP_BILLED_CLASSES])
{
	if (!memcmp(published_uj, reported_uj, sizeof(published_uj)))
		return;
	memcpy(published_uj, reported_uj, sizeof(published_uj));
	memcpy(floors_uw, floor_uw, sizeof(floors_uw));
}

void etop_external_sample(struct etop_split *split, u64 now)
{
	unsigned int class;

	for_each_class(class)
		etop_floor_fix(&split->floors[class],
			       split->setup.floor_uw[class] ?:
							      floors_uw[class]);
	etop_split_sample(split, now, published_uj, false);
}
