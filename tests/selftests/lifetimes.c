// SPDX-License-Identifier: GPL-2.0-only
/*
 * Accounts follow their tasks through fork, exec and exit.
 *
 * Machines: client server
 */
#include "lib/selftest.h"

#include <sys/prctl.h>
#include <sys/syscall.h>

#define LAP_MS 150

/* Run under the name "lap", this program does one lap and stops. */
static void __attribute__((constructor(101))) after_exec(int argc, char **argv)
{
	if (argc == 1 && !strcmp(argv[0], "lap")) {
		spin_ms(LAP_MS);
		raise(SIGSTOP);
		_exit(0);
	}
}

static void *lap(void *unused)
{
	(void)unused;
	spin_ms(LAP_MS);
	return NULL;
}

static void *lap_and_exec(void *unused)
{
	lap(unused);
	MUST(execl("/proc/self/exe", "lap", NULL));
	return NULL;
}

static void *lap_and_stop(void *unused)
{
	lap(unused);
	kill(getpid(), SIGSTOP);
	return NULL;
}

static void resume_and_reap(pid_t pid)
{
	MUST(kill(pid, SIGCONT));
	reap(pid);
}

/* Returns how many live threads a process has, and adds up their energy. */
static int add_threads(pid_t pid, uint64_t *uj)
{
	struct etop_cursor cursor = { 0 };
	struct etop_task task;
	int count = 0;

	*uj = 0;
	while (MUST(etop_next_thread(etop, &cursor, &task, sizeof(task)))) {
		if (task.pid == pid && task.phase == ETOP_ALIVE) {
			*uj += task.energy.uj;
			count++;
		}
	}
	return count;
}

TEST(tasks_older_than_the_module)
{
	struct true_process before;
	pid_t pid;

	start_sim("");
	pid = fork_child();
	if (!pid) {
		lap_and_stop(NULL);
		lap(NULL);
		_exit(0);
	}
	await_stop(pid);
	start_etop("");
	before = true_process(pid);
	EXPECT_EQ(0, process(pid).energy.uj);
	EXPECT_EQ(getpid(), process(pid).ppid);
	EXPECT_EQ(ETOP_ALIVE, process(1).phase);

	resume_and_reap(pid);
	EXPECT_NEAR(true_process(pid).uj - before.uj, process(pid).energy.uj,
		    tolerance());
	EXPECT_EQ(process(pid).energy.uj, process(getpid()).children.uj);
}

static void *lap_and_pause(void *done)
{
	lap(NULL);
	pthread_barrier_wait(done);
	pause();
	return NULL;
}

TEST(threads_add_up_to_their_process)
{
	pthread_barrier_t done;
	uint64_t threads_uj;
	pid_t pid;

	start();
	pid = fork_child();
	if (!pid) {
		pthread_barrier_init(&done, NULL, 4);
		for (int i = 0; i < 3; i++)
			start_thread(lap_and_pause, &done);
		pthread_barrier_wait(&done);
		raise(SIGSTOP);
		pthread_join(start_thread(lap, NULL), NULL);
		raise(SIGSTOP);
	}
	await_stop(pid);
	sleep_ms(100);
	EXPECT_TRUE_JOULES(pid, tolerance());
	EXPECT_EQ(4, add_threads(pid, &threads_uj));
	EXPECT_EQ(threads_uj, process(pid).energy.uj);
	EXPECT_IF_TIMED(thread(pid).energy.uj < threads_uj / 4);

	/* A thread that has ended stays in the sum. */
	MUST(kill(pid, SIGCONT));
	await_stop(pid);
	EXPECT_TRUE_JOULES(pid, tolerance());
	EXPECT_EQ(4, add_threads(pid, &threads_uj));
	EXPECT_LT(threads_uj, process(pid).energy.uj);
}

TEST(fork_starts_from_nothing_and_exec_goes_on)
{
	struct etop_task before, after;
	pid_t pid;

	start();
	lap(NULL);
	pid = fork_child();
	if (!pid) {
		MUST(prctl(PR_SET_NAME, "renamed"));
		raise(SIGSTOP);
		lap_and_exec(NULL);
	}
	await_stop(pid);
	before = process(pid);
	EXPECT_STREQ("renamed", before.comm);
	EXPECT_LT(before.energy.uj, process(getpid()).energy.uj);

	MUST(kill(pid, SIGCONT));
	await_stop(pid);
	after = process(pid);
	EXPECT_STREQ("exe", after.comm);
	EXPECT_EQ(before.id, after.id);
	EXPECT_EQ(before.start_ns, after.start_ns);
	EXPECT_TRUE_JOULES(pid, tolerance());
}

/* The thread takes over the leader's TID, and the leader is never reaped. */
TEST(exec_from_another_thread)
{
	uint64_t id, threads_uj;
	pid_t pid;

	start();
	pid = fork_child();
	if (!pid) {
		lap_and_stop(NULL);
		start_thread(lap_and_exec, NULL);
		pause();
	}
	await_stop(pid);
	id = process(pid).id;
	MUST(kill(pid, SIGCONT));
	await_stop(pid);

	EXPECT_EQ(id, process(pid).id);
	EXPECT_EQ(ETOP_ALIVE, process(pid).phase);
	EXPECT_STREQ("exe", process(pid).comm);
	EXPECT_TRUE_JOULES(pid, tolerance());
	EXPECT_EQ(1, add_threads(pid, &threads_uj));
	EXPECT_EQ(pid, thread(pid).tid);
	EXPECT_GT(thread(pid).runtime_ns, LAP_MS * MILLISECOND * 3 / 2);

	resume_and_reap(pid);
	EXPECT_EQ(id, process(pid).id);
	EXPECT_EQ(ETOP_ENDED, process(pid).phase);
	EXPECT_TRUE_JOULES(pid, tolerance());
}

TEST(a_leader_that_exits_first)
{
	uint64_t threads_uj;
	pid_t pid;

	start();
	pid = fork_child();
	if (!pid) {
		lap(NULL);
		start_thread(lap_and_stop, NULL);
		syscall(SYS_exit, 0);
	}
	await_stop(pid);
	EXPECT_EQ(ETOP_ALIVE, process(pid).phase);
	EXPECT_TRUE_JOULES(pid, tolerance());
	EXPECT_EQ(1, add_threads(pid, &threads_uj));

	kill_and_reap(pid);
	EXPECT_EQ(ETOP_ENDED, process(pid).phase);
	EXPECT_TRUE_JOULES(pid, tolerance());
}

/* The kernel hands the orphan to this test, but it is the command's cost. */
TEST(orphans_count_for_their_nearest_living_ancestor)
{
	uint64_t offspring_uj;
	pid_t command, orphan;

	start();
	MUST(prctl(PR_SET_CHILD_SUBREAPER, 1));
	command = fork_child();
	if (!command) {
		pid_t parent = fork_child();

		if (!parent) {
			if (!MUST(fork()))
				raise(SIGSTOP);
			lap(NULL);
			_exit(0);
		}
		reap(parent);
		raise(SIGSTOP);
	}
	await_stop(command);
	do
		orphan = MUST(waitpid(-1, NULL, WUNTRACED));
	while (orphan == command);
	EXPECT_EQ(getpid(), process(orphan).ppid);
	offspring_uj = process(command).children.uj;
	EXPECT_GT(offspring_uj, 0);

	resume_and_reap(orphan);
	offspring_uj += process(orphan).energy.uj;
	EXPECT_EQ(offspring_uj, process(command).children.uj);
	EXPECT_EQ(0, process(getpid()).children.uj);

	kill_and_reap(command);
	offspring_uj += process(command).energy.uj;
	EXPECT_EQ(offspring_uj, process(getpid()).children.uj);
}

/* Returns a stopped orphan, whose line of ancestors has ended from the bottom up. */
static pid_t leave_an_orphan_below(int ancestors)
{
	pid_t top = fork_child();

	if (!top) {
		for (int i = 1; i < ancestors; i++) {
			pid_t child = MUST(fork());

			if (child) {
				reap(child);
				_exit(0);
			}
		}
		if (!MUST(fork()))
			lap_and_stop(NULL);
		_exit(0);
	}
	reap(top);
	return MUST(waitpid(-1, NULL, WUNTRACED));
}

TEST(an_orphan_counts_for_an_ancestor_at_any_depth)
{
	struct etop_task family;
	pid_t orphan;

	start();
	MUST(prctl(PR_SET_CHILD_SUBREAPER, 1));
	orphan = leave_an_orphan_below(105);
	stop_and_settle();
	MUST(etop_get_process(etop, getpid(), ETOP_DESCENDANTS, &family,
			      sizeof(family)));
	EXPECT_GT(process(orphan).energy.uj, 0);
	EXPECT_EQ(process(getpid()).energy.uj + process(getpid()).children.uj +
			  process(orphan).energy.uj,
		  family.energy.uj);

	kill_and_reap(orphan);
	EXPECT_EQ(process(getpid()).id, process(orphan).heir_id);
}

/* A namespace's init cannot finish its exit until all in it have been reaped. */
TEST(a_child_that_hangs_in_its_exit_does_not_keep_its_parent_open)
{
	pid_t *hanging = shared_memory(2 * sizeof(pid_t)), parent;
	struct etop_task task;

	start();
	MUST(prctl(PR_SET_CHILD_SUBREAPER, 1));
	parent = fork_child();
	if (!parent) {
		pid_t init, tenant;

		MUST(unshare(CLONE_NEWPID));
		init = MUST(fork());
		if (!init)
			pause();
		tenant = MUST(syscall(SYS_clone, CLONE_PARENT, 0, 0, 0, 0));
		if (!tenant)
			pause();
		hanging[0] = tenant;
		hanging[1] = init;
		MUST(kill(init, SIGKILL));
		raise(SIGSTOP);
	}
	await_stop(parent);
	MUST(waitid(P_PID, hanging[0], &(siginfo_t){}, WEXITED | WNOWAIT));
	kill_and_reap(parent);

	MUST(etop_set_timeout(etop, 20000));
	EXPECT_EQ(ETOP_ENDED, process(parent).phase);
	MUST(etop_get_process(etop, hanging[1], ETOP_NO_WAIT, &task,
			      sizeof(task)));
	EXPECT_EQ(ETOP_ENDING, task.phase);

	reap(hanging[0]);
	reap(hanging[1]);
	EXPECT_EQ(process(getpid()).id, process(hanging[1]).heir_id);
	audit();
}

TEST(an_ended_process_is_found_by_pid_and_pidfd)
{
	struct etop_task by_pid, by_pidfd, zombie;
	uint64_t began, ended;
	siginfo_t death;
	int pidfd;
	pid_t pid;

	start();
	began = now_ns();
	pid = start_job((struct job){ .busy_ms = LAP_MS });
	pidfd = MUST(syscall(SYS_pidfd_open, pid, 0));
	MUST(waitid(P_PID, pid, &death, WEXITED | WNOWAIT));
	MUST(etop_get_process(etop, pid, 0, &zombie, sizeof(zombie)));
	reap(pid);
	MUST(etop_get_process(etop, pid, 0, &by_pid, sizeof(by_pid)));
	MUST(etop_get_pidfd(etop, pidfd, 0, &by_pidfd, sizeof(by_pidfd)));
	ended = now_ns();

	EXPECT_EQ(ETOP_ENDED, zombie.phase);
	EXPECT_NEAR(true_process(pid).uj, zombie.energy.uj, tolerance());
	EXPECT_EQ(0, memcmp(&zombie, &by_pid, sizeof(zombie)));
	EXPECT_EQ(0, memcmp(&zombie, &by_pidfd, sizeof(zombie)));
	EXPECT_GE(zombie.start_ns, began);
	EXPECT_GE(zombie.end_ns, zombie.start_ns + zombie.runtime_ns);
	EXPECT_LE(zombie.end_ns, ended);
	EXPECT_EQ(-ESRCH, etop_get_thread(etop, pid, &by_pid, sizeof(by_pid)));

	/* Its energy is final. */
	lap(NULL);
	EXPECT_EQ(zombie.energy.uj, process(pid).energy.uj);
}

/* A kernel thread may take the PID first, which is reason to try again. */
static bool start_with_pid(pid_t wanted, struct job job)
{
	pid_t pid;

	write_file("/proc/sys/kernel/ns_last_pid", "%d", wanted - 1);
	pid = run_job(job);
	return pid == wanted;
}

TEST(a_reused_pid_is_a_new_account)
{
	const struct job second_job = { .busy_ms = LAP_MS, .stop = true };
	struct etop_task first, second;
	uint64_t first_true_uj;
	int pidfd;
	pid_t pid;

	start();
	do {
		pid = start_job((struct job){ .busy_ms = 2 * LAP_MS });
		pidfd = MUST(syscall(SYS_pidfd_open, pid, 0));
		reap(pid);
		first_true_uj = true_process(pid).uj;
	} while (!start_with_pid(pid, second_job));

	second = process(pid);
	MUST(etop_get_pidfd(etop, pidfd, 0, &first, sizeof(first)));
	EXPECT_NE(first.id, second.id);
	EXPECT_EQ(ETOP_ALIVE, second.phase);
	EXPECT_NEAR(first_true_uj, first.energy.uj, tolerance());
	EXPECT_TRUE_JOULES(pid, tolerance());

	kill_and_reap(pid);
	EXPECT_EQ(second.id, process(pid).id);
}

TEST_HARNESS_MAIN
