// SPDX-License-Identifier: GPL-2.0-only
/*
 * Something to watch in the simulated guest. Each workload only spins and
 * sleeps; its name tells the simulator what power it draws meanwhile. Together
 * they leave about half of the CPU to the user.
 */
#define _GNU_SOURCE
#include <err.h>
#include <fcntl.h>
#include <math.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define SIM_CONTROL "/sys/kernel/debug/etop_sim/control"
#define CGROUPS "/sys/fs/cgroup"
#define MOST_THREADS 3

/* Users that every Debian has. */
#define ROOT 0
#define GAMES 5
#define MAIL 8
#define WWW_DATA 33

struct workload {
	const char *name, *arguments;
	const char *cgroup;
	uid_t user;
	int cpu_mw; /* while it runs */
	int dram_mw;
	int burst_ms;
	int sleep_ms;
	int swell_s; /* bursts grow and shrink with this period */
	const char *child; /* if set, each burst is a process of this name */
	/* Each does half the work of the one before. */
	const char *threads[MOST_THREADS];
};

static const struct workload workloads[] = {
	{ .name = "video-encoder",
	  .arguments = "--preset slow holiday.mkv",
	  .cgroup = "/user.slice/app.slice/video-encoder.scope",
	  .user = GAMES,
	  .cpu_mw = 45000,
	  .dram_mw = 4000,
	  .burst_ms = 10,
	  .sleep_ms = 40,
	  .swell_s = 23 },
	{ .name = "web-browser",
	  .arguments = "--new-window",
	  .cgroup = "/user.slice/app.slice/web-browser.scope",
	  .user = GAMES,
	  .cpu_mw = 24000,
	  .dram_mw = 3000,
	  .burst_ms = 8,
	  .sleep_ms = 110,
	  .swell_s = 7,
	  .threads = { "renderer", "compositor", "network" } },
	{ .name = "database",
	  .arguments = "--data /srv/shop",
	  .cgroup =
		  "/system.slice/docker-3f2a9c1b7d44e0a15b6c8d9e0f1a2b3c4d5e6f708192a3b4c5d6e7f8091a2b3c.scope",
	  .user = WWW_DATA,
	  .cpu_mw = 11000,
	  .dram_mw = 9000,
	  .burst_ms = 5,
	  .sleep_ms = 55,
	  .swell_s = 13 },
	{ .name = "music-player",
	  .arguments = "--shuffle",
	  .cgroup = "/user.slice/app.slice/music-player.scope",
	  .user = GAMES,
	  .cpu_mw = 6000,
	  .dram_mw = 500,
	  .burst_ms = 2,
	  .sleep_ms = 60,
	  .swell_s = 60 },
	{ .name = "mail-checker",
	  .arguments = "--every 4",
	  .cgroup = "/system.slice/mail.service",
	  .user = MAIL,
	  .cpu_mw = 9000,
	  .dram_mw = 1000,
	  .burst_ms = 90,
	  .sleep_ms = 4000,
	  .swell_s = 60 },
	{ .name = "build",
	  .arguments = "all",
	  .cgroup = "/user.slice/session-1.scope",
	  .user = ROOT,
	  .cpu_mw = 30000,
	  .dram_mw = 6000,
	  .burst_ms = 30,
	  .sleep_ms = 250,
	  .swell_s = 17,
	  .child = "compiler" },
};

#define WORKLOADS (sizeof(workloads) / sizeof(workloads[0]))

static const struct workload *own;

static double seconds(clockid_t clock)
{
	struct timespec now;

	clock_gettime(clock, &now);
	return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

static void burst(double part)
{
	double phase = 2 * M_PI * seconds(CLOCK_MONOTONIC) / own->swell_s;
	double length = part * own->burst_ms / 1e3 * (1 + 0.8 * sin(phase));
	double end = seconds(CLOCK_THREAD_CPUTIME_ID) + length;

	while (seconds(CLOCK_THREAD_CPUTIME_ID) < end)
		;
}

static void burst_in_child(void)
{
	if (fork() == 0) {
		prctl(PR_SET_NAME, own->child);
		burst(1);
		_exit(0);
	}
	wait(NULL);
}

static _Noreturn void *work_in_thread(void *name)
{
	long place = (const char **)name - own->threads;

	prctl(PR_SET_NAME, *(const char **)name);
	for (;;) {
		burst(1.0 / (double)(2 << place));
		usleep(own->sleep_ms * 1000);
	}
}

static _Noreturn void work(void)
{
	pthread_t thread;

	prctl(PR_SET_NAME, own->name);
	if (setuid(own->user))
		err(1, "setuid");
	for (int i = 0; i < MOST_THREADS && own->threads[i]; i++)
		pthread_create(&thread, NULL, work_in_thread,
			       (void *)&own->threads[i]);
	for (;;) {
		if (own->child)
			burst_in_child();
		else
			burst(1);
		usleep(own->sleep_ms * 1000);
	}
}

static void join_cgroup(const char *cgroup)
{
	char path[256];
	int procs;

	snprintf(path, sizeof(path), CGROUPS "%s/cgroup.procs", cgroup);
	for (char *slash = path; (slash = strchr(slash + 1, '/'));) {
		*slash = '\0';
		mkdir(path, 0755);
		*slash = '/';
	}
	procs = open(path, O_WRONLY | O_CLOEXEC);
	if (procs < 0 || write(procs, "0", 1) < 0)
		err(1, "%s", path);
}

/* It runs this program again, to have a command line of its own. */
static _Noreturn void start(const struct workload *load)
{
	setsid(); /* out of reach of the terminal's Ctrl-C */
	join_cgroup(load->cgroup);
	execl("/proc/self/exe", load->name, load->arguments, NULL);
	err(1, "%s", load->name);
}

int main(int argc, char **argv)
{
	int control;

	for (own = workloads; argc > 1 && own < workloads + WORKLOADS; own++)
		if (!strcmp(argv[0], own->name))
			work();

	control = open(SIM_CONTROL, O_WRONLY | O_CLOEXEC);
	if (control < 0)
		err(1, "is etop_sim.ko loaded? %s", SIM_CONTROL);

	for (size_t i = 0; i < WORKLOADS; i++) {
		const struct workload *load = &workloads[i];

		if (dprintf(control, "name %s %d %d\n", load->name,
			    load->cpu_mw, load->dram_mw) < 0)
			err(1, "%s", SIM_CONTROL);
		if (fork() == 0)
			start(load);
	}
	return 0;
}
