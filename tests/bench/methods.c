// SPDX-License-Identifier: GPL-2.0-only
/* The methods. A formula runs at its tool's default period, and at 1 s. */
#include "formulas.h"
#include "method.h"

#define FORMULA(function, s) \
	&scanner_ops, .formula = (function), .period = (s)*SECOND

const struct method methods[METHODS] = {
	[ETOP] = { "etop", &module_ops, .learns = true, .uses_pmu = true,
		   .pauses = true },
	[ETOP_UNLEARNED] = { "unlearned", &module_ops, .uses_pmu = true,
			     .pauses = true },
	[ETOP_NO_BPF] = { "no-bpf", &module_ops, .learns = true,
			  .pauses = true },
	[ETOP_NO_PAUSES] = { "no-pauses", &module_ops, .learns = true,
			     .uses_pmu = true },
	[CPU_TIME] = { "cpu-time", &cpu_time_ops, .told_idle_power = true },
	[SCAPHANDRE] = { "scaphandre", FORMULA(scaphandre, 2) },
	[KEPLER] = { "kepler", FORMULA(kepler, 5) },
	[POWERJOULAR] = { "powerjoular", FORMULA(powerjoular, 1) },
	[METRION] = { "metrion", FORMULA(metrion, 1), .by_package = true,
		      .told_idle_power = true },
	[SCAPHANDRE_1S] = { "scaphandre-1s", FORMULA(scaphandre, 1) },
	[KEPLER_1S] = { "kepler-1s", FORMULA(kepler, 1) },
};
