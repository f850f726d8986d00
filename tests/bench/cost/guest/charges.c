// SPDX-License-Identifier: GPL-2.0-only
/* What etop saves by sleeping and by leaving CPUs alone must not cost joules. */
#include <math.h>

#include <etop.h>

#include "load.h"

#define BURSTS 10
#define BURST (5 * MILLISECOND)

/* Moves each burst to another phase of the counter's updates. */
#define BURST_SHIFT 107000

double true_uj(pid_t pid)
{
	FILE *file = open_file("/sys/kernel/debug/etop_sim/processes", "r");
	double cpu, dram, uj = NAN;
	char line[128];
	int found;

	while (fgets(line, sizeof(line), file))
		if (sscanf(line, "%d %*d %lf %lf", &found, &cpu, &dram) == 3 &&
		    found == pid)
			uj = cpu + dram;
	fclose(file);
	if (isnan(uj))
		errx(1, "the simulator does not know process %d", pid);
	return uj;
}

double charged_uj(pid_t pid)
{
	struct etop *etop = etop_open();
	double joules;

	if (!etop || etop_pid_joules(etop, pid, &joules))
		err(1, "no account for process %d", pid);
	etop_close(etop);
	return joules * 1e6;
}

/* The largest, in microjoules. Each burst is a process of its own. */
double burst_error(long idle_ms)
{
	long period = idle_ms * MILLISECOND + BURST + BURST_SHIFT;
	long start = now() + SECOND;
	pid_t pids[BURSTS];
	double worst = 0;

	for (int i = 0; i < BURSTS; i++) {
		pids[i] = fork_child();
		if (!pids[i]) {
			sleep_until(start + (i + 1) * period);
			spin(BURST);
			pause();
		}
	}
	sleep_until(start + (BURSTS + 1) * period);
	for (int i = 0; i < BURSTS; i++) {
		kill_and_reap(pids[i]);
		worst = fmax(worst,
			     fabs(charged_uj(pids[i]) - true_uj(pids[i])));
	}
	return worst;
}

/* Of what a task draws that has @cpu to itself. */
double charged_percent(long cpu)
{
	pid_t pid = fork_spinner((int)cpu);

	sleep_until(now() + 3 * SECOND);
	kill_and_reap(pid);
	return 100 * charged_uj(pid) / true_uj(pid);
}
