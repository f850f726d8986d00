// SPDX-License-Identifier: GPL-2.0-only
/*
 * Something to watch in the simulated guest. Each workload only spins and
 * sleeps; its name tells the simulator what power it draws meanwhile. Together
 * they leave about half of the CPU to the user.
 */
#include <err.h>
#include <fcntl.h>
#include <math.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define SIM_CONTROL "/sys/kernel/debug/etop_sim/control"

struct workload {
	const char *name;
	int cpu_mw; /* while it runs */
	int dram_mw;
	int burst_ms;
	int rest_ms;
	int swell_s; /* bursts grow and shrink with this period */
	const char *child; /* if set, each burst is a process of this name */
};

static const struct workload workloads[] = {
	{ "video-encoder", 45000, 4000, 10, 40, 23, NULL },
	{ "web-browser", 24000, 3000, 14, 110, 7, NULL },
	{ "database", 11000, 9000, 5, 55, 13, NULL },
	{ "music-player", 6000, 500, 2, 60, 60, NULL },
	{ "mail-checker", 9000, 1000, 90, 4000, 60, NULL },
	{ "build", 30000, 6000, 35, 400, 17, "compiler" },
};

#define WORKLOADS (sizeof(workloads) / sizeof(workloads[0]))

static double seconds(clockid_t clock)
{
	struct timespec now;

	clock_gettime(clock, &now);
	return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

static void burst(const struct workload *load)
{
	double phase = 2 * M_PI * seconds(CLOCK_MONOTONIC) / load->swell_s;
	double length = load->burst_ms / 1e3 * (1 + 0.8 * sin(phase));
	double end = seconds(CLOCK_THREAD_CPUTIME_ID) + length;

	while (seconds(CLOCK_THREAD_CPUTIME_ID) < end)
		;
}

static void burst_in_child(const struct workload *load)
{
	if (fork() == 0) {
		prctl(PR_SET_NAME, load->child);
		burst(load);
		_exit(0);
	}
	wait(NULL);
}

static _Noreturn void work(const struct workload *load)
{
	setsid(); /* out of reach of the terminal's Ctrl-C */
	prctl(PR_SET_NAME, load->name);
	for (;;) {
		if (load->child)
			burst_in_child(load);
		else
			burst(load);
		usleep(load->rest_ms * 1000);
	}
}

int main(void)
{
	int control = open(SIM_CONTROL, O_WRONLY);

	if (control < 0)
		err(1, "is etop_sim.ko loaded? %s", SIM_CONTROL);

	for (size_t i = 0; i < WORKLOADS; i++) {
		const struct workload *load = &workloads[i];

		if (dprintf(control, "name %s %d %d\n", load->name,
			    load->cpu_mw, load->dram_mw) < 0)
			err(1, "%s", SIM_CONTROL);
		if (fork() == 0)
			work(load);
	}
	return 0;
}
