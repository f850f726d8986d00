// SPDX-License-Identifier: GPL-2.0-only
/* Loads that keep the scheduler's hooks busy. */
#include "load.h"

#define ROUNDS 100

static int mine, theirs;

static void take_turns(long work)
{
	char token;

	for (int round = 0; round < ROUNDS; round++) {
		if (read(mine, &token, 1) != 1)
			err(1, "read");
		spin(work);
		if (write(theirs, &token, 1) != 1)
			err(1, "write");
	}
}

/* Two processes pass a byte to and fro, and do @work in each of their turns. */
double pipe_turn(long work)
{
	/* Long enough that one round of accounting more or less does not show. */
	long least_time = SECOND / 4 + work * 10000;
	int ping[2], pong[2];
	double elapsed;
	pid_t pid;

	if (pipe(ping) || pipe(pong) || write(ping[1], "", 1) != 1)
		err(1, "pipe");
	pid = fork_child();
	mine = pid ? ping[0] : pong[0];
	theirs = pid ? pong[1] : ping[1];
	if (!pid)
		for (;;)
			take_turns(work);
	elapsed = time_of(take_turns, work, least_time);
	kill_and_reap(pid);
	return elapsed / (2 * ROUNDS);
}

static void fork_once(long unused __attribute__((unused)))
{
	pid_t pid = fork();

	if (!pid)
		_exit(0);
	if (waitpid(pid, NULL, 0) != pid || pid < 0)
		err(1, "fork");
}

double fork_and_exit(long unused)
{
	return time_of(fork_once, unused, SECOND / 4);
}
