/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef ETOP_IDLE_POWER_H
#define ETOP_IDLE_POWER_H

#include "../../derived.h"

/* Whether the module has measured it for every package that has a CPU online. */
static inline bool idle_power_is_known(struct etop *etop)
{
	struct etop_cursor cursor = { 0 };
	struct etop_package package;

	while (etop_next_package(etop, &cursor, &package, sizeof(package)) > 0)
		if (lacks_idle_power(&package))
			return false;
	return true;
}

#endif
