/* SPDX-License-Identifier: GPL-2.0-only */
/* The conditions of a measurement. What the machine does not tell is null. */
#ifndef ETOP_STAT_SETTING_H
#define ETOP_STAT_SETTING_H

#include <etop.h>

#include "base/jsonl.h"

#define SYSFS "/sys"

/* Adds the CPU, the kernel, and how power is managed and supplied. */
void setting_add_machine(json_object *setting, const char *sysfs);

/*
 * Adds how etop measures, and tells how often its slowest counter moves. Returns
 * 0 or a negative errno value.
 */
int setting_add_etop(json_object *setting, struct etop *etop, double *update_s);

/* The hottest of the CPU's sensors, or NaN. */
double cpu_celsius(const char *sysfs);

#endif
