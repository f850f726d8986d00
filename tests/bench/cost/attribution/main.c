// SPDX-License-Identifier: GPL-2.0-only
/*
 * usage: count-attribution steady|bursts CPUS
 *
 * Runs the module's attribution on a larger machine than a guest can be, for
 * valgrind to count. Prints how many milliseconds it simulated.
 */
#include <stdio.h>
#include <string.h>

#include "../../trial.h"

int main(int argc, char **argv)
{
	int cpus = argc == 3 ? (int)strtol(argv[2], NULL, 10) : 0;
	struct scene scene = {
		.hardware = { .topology = { .packages = 1, .cpus = cpus },
			      .idle_power = { 100, 20 },
			      .pmu = TELLING_PMU },
		.groups = { { .tasks = cpus,
			      .watts = { 1, 3 },
			      .dram_watts = { 0.1, 0.5 } } },
		.seconds = 3,
	};
	struct trial trial;

	if (cpus < 1 || cpus > MAX_CPUS)
		errx(2, "give steady or bursts, and 1 to %d CPUs", MAX_CPUS);
	if (!strcmp(argv[1], "bursts")) {
		scene.groups[0].burst = 20 * MS;
		scene.groups[0].sleep = MS;
	}
	trial = run_trial(&scene, 1, 1U << ETOP);
	printf("%lld\n", (trial.end - trial.start) / MS);
	free_trial(&trial);
	return 0;
}
