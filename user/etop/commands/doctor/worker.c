// SPDX-License-Identifier: GPL-2.0-only
/* A process that runs a load in bursts, when it is told to. */
#include <errno.h>
#include <sched.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "loads.h"
#include "base/text.h"
#include "base/util.h"

/* Uneven, so that loads keep in step neither with each other nor a counter. */
#define SHORTEST_S 0.004
#define LONGEST_BURST_S 0.012
#define LONGEST_SLEEP_S 0.028

static double random_s(double longest_s)
{
	return SHORTEST_S + drand48() * (longest_s - SHORTEST_S);
}

static struct effort run_bursts(const struct load *load, double seconds)
{
	double end_s = clock_s(CLOCK_MONOTONIC) + seconds;
	struct effort effort = { -clock_s(CLOCK_THREAD_CPUTIME_ID), 0 };

	do {
		double burst_end_s;

		sleep_s(random_s(LONGEST_SLEEP_S));
		burst_end_s =
			clock_s(CLOCK_MONOTONIC) + random_s(LONGEST_BURST_S);
		do {
			load->step();
			effort.steps++;
		} while (clock_s(CLOCK_MONOTONIC) < burst_end_s);
	} while (clock_s(CLOCK_MONOTONIC) < end_s);

	effort.cpu_s += clock_s(CLOCK_THREAD_CPUTIME_ID);
	return effort;
}

/* Sends an empty effort when it is ready, and a real one after each order. */
static void __attribute__((noreturn)) work(const struct load *load, int socket)
{
	struct effort effort = { 0 };
	double seconds;
	cpu_set_t cpus;

	prctl(PR_SET_NAME, text_format("etop-%s", load->name).chars);
	CPU_ZERO(&cpus);
	CPU_SET(load->cpu, &cpus);
	if (sched_setaffinity(0, sizeof(cpus), &cpus))
		_exit(fail("cannot run on CPU %d: %s", load->cpu,
			   strerror(errno)));
	if (load->prepare)
		load->prepare();

	/* The module would start a known program from what it has learned. */
	srand48((long)(clock_s(CLOCK_MONOTONIC) * 1e6));
	prctl(PR_SET_NAME,
	      text_format("%s-%07lx", load->name, lrand48() >> 3).chars);

	while (write(socket, &effort, sizeof(effort)) > 0 &&
	       read(socket, &seconds, sizeof(seconds)) == sizeof(seconds))
		effort = run_bursts(load, seconds);
	_exit(0);
}

struct worker worker_hire(const struct load *load)
{
	struct worker worker = { .pid = -1 };
	pid_t parent = getpid();
	int ends[2];

	flush_progress();
	if (!socketpair(AF_UNIX, SOCK_SEQPACKET, 0, ends))
		worker.pid = fork();
	if (worker.pid < 0)
		exit(fail("cannot start a load: %s", strerror(errno)));
	if (!worker.pid) {
		prctl(PR_SET_PDEATHSIG, SIGKILL);
		if (getppid() != parent)
			_exit(0);
		work(load, ends[1]);
	}

	close(ends[1]);
	worker.socket = ends[0];
	worker_wait(&worker);
	return worker;
}

static void expect_alive(const struct worker *worker, bool alive)
{
	if (!alive)
		exit(fail("the load with PID %d has ended before its time",
			  worker->pid));
}

void worker_start(const struct worker *worker, double seconds)
{
	expect_alive(worker, send(worker->socket, &seconds, sizeof(seconds),
				  MSG_NOSIGNAL) > 0);
}

struct effort worker_wait(const struct worker *worker)
{
	struct effort effort;

	expect_alive(worker, read(worker->socket, &effort, sizeof(effort)) ==
				     sizeof(effort));
	return effort;
}

void worker_dismiss(const struct worker *worker)
{
	kill(worker->pid, SIGKILL);
	waitpid(worker->pid, NULL, 0);
	close(worker->socket);
}
