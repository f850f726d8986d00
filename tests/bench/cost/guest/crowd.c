// SPDX-License-Identifier: GPL-2.0-only
/*
 * A crowd of sleeping tasks, which stays for the loads that follow. Each knows
 * the one that was made before it, so a signal can be passed down the line.
 */
#include <sched.h>
#include <signal.h>
#include <sys/syscall.h>

#include "load.h"

#define NEWEST_FILE "/tmp/crowd"
#define STACK_SIZE 2048
#define TOKEN SIGUSR1

struct address {
	pid_t pid, tid;
};

struct member {
	_Alignas(16) char stack[STACK_SIZE];
	struct address next;
};

/* The token says whose it is, and how many more tasks it is to visit. */
static void send_token(struct address to, pid_t owner, int visits)
{
	siginfo_t token = { .si_code = SI_QUEUE };

	token.si_pid = owner;
	token.si_int = visits;
	if (syscall(SYS_rt_tgsigqueueinfo, to.pid, to.tid, TOKEN, &token))
		err(1, "the crowd is too small");
}

static void await_token(siginfo_t *token)
{
	unsigned long set = 1UL << (TOKEN - 1);

	while (syscall(SYS_rt_sigtimedwait, &set, token, NULL, sizeof(set)) < 0)
		continue;
}

/* A batch task that wakes does not preempt, so each visit is one switch. */
static void get_ready(void)
{
	sigset_t set;

	sigemptyset(&set);
	sigaddset(&set, TOKEN);
	if (sigprocmask(SIG_BLOCK, &set, NULL) ||
	    sched_setscheduler(0, SCHED_BATCH, &(struct sched_param){ 0 }))
		err(1, "cannot join the crowd");
}

static _Noreturn int be_member(void *argument)
{
	const struct member *self = argument;
	siginfo_t token;

	for (;;) {
		struct address owner;

		await_token(&token);
		owner = (struct address){ token.si_pid, token.si_pid };
		send_token(token.si_int > 1 ? self->next : owner, token.si_pid,
			   token.si_int - 1);
	}
}

static struct address newest(void)
{
	struct address address = { 0 };
	FILE *file = fopen(NEWEST_FILE, "r");

	if (file &&
	    (fread(&address, sizeof(address), 1, file) != 1 || fclose(file)))
		errx(1, "cannot read %s", NEWEST_FILE);
	return address;
}

/* Even the processes share their memory, so as to fit the guest. */
static void make_members(long count, int flags)
{
	static struct member *members; /* for good */
	struct address last = newest();
	FILE *file;

	members = calloc(count, sizeof(*members));
	if (!members)
		err(1, "calloc");
	get_ready();
	for (struct member *one = members; one < members + count; one++) {
		one->next = last;
		last.tid = clone(be_member, one->stack + STACK_SIZE,
				 CLONE_VM | CLONE_FS | CLONE_FILES | flags,
				 one);
		if (last.tid < 0)
			err(1, "clone");
		last.pid = flags & CLONE_THREAD ? getpid() : last.tid;
	}
	file = open_file(NEWEST_FILE, "w");
	if (fwrite(&last, sizeof(last), 1, file) != 1 || fclose(file))
		err(1, "%s", NEWEST_FILE);
}

/* A child makes them and stays. It writes to the pipe when it has. */
static double add(long count, int flags)
{
	int done[2];
	pid_t pid;
	char byte;

	if (pipe(done) || (pid = fork()) < 0)
		err(1, "cannot start the crowd");
	if (!pid) {
		make_members(count, flags);
		if (write(done[1], "", 1) != 1)
			err(1, "write");
		close(STDOUT_FILENO);
		for (;;)
			pause();
	}
	close(done[1]);
	if (read(done[0], &byte, 1) != 1)
		errx(1, "the crowd is not complete");
	pass_round(count);
	return 0;
}

double add_processes(long count)
{
	return add(count, SIGCHLD);
}

double add_threads(long count)
{
	return add(count, CLONE_THREAD | CLONE_SIGHAND);
}

/* Has the newest of the crowd run once each. */
void pass_round(long tasks)
{
	static struct address first;
	static pid_t self;
	siginfo_t token;

	if (!tasks)
		return;
	if (!self) {
		get_ready();
		first = newest();
		self = getpid();
	}
	send_token(first, self, (int)tasks);
	await_token(&token);
}

/* The caller is one of the @tasks. */
double ring_turn(long tasks)
{
	return time_of(pass_round, tasks - 1, SECOND / 4) / (double)tasks;
}
