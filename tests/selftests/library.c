// SPDX-License-Identifier: GPL-2.0-only
/*
 * libetop's errors, and its manners in someone else's program.
 *
 * Machines: client
 * Kernels: any
 */
#include "lib/selftest.h"

#include <dirent.h>
#include <fcntl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/stat.h>

#define NOBODY 65534
#define UNUSED_PID 4000000
#define QUERIES 300

#define EXPECT_ERROR(error, call)             \
	do {                                  \
		int result_ = call;           \
		int errno_ = errno;           \
		EXPECT_EQ(-(error), result_); \
		EXPECT_EQ(error, errno_);     \
	} while (0)

static double joules;
static struct etop_task task;

/* As the other calls fail. */
static int try_open(void)
{
	struct etop *handle = etop_open();
	int err = handle ? 0 : -errno;

	etop_close(handle);
	return err;
}

static int count_entries(const char *path)
{
	DIR *directory = opendir(path);
	int count = 0;

	while (readdir(directory))
		count++;
	closedir(directory);
	return count;
}

static int next_descriptor(void)
{
	int fd = (int)MUST(dup(STDOUT_FILENO));

	close(fd);
	return fd;
}

/* Fails the test if an answer is to someone else's question. */
static void ask_about_self(struct etop *handle)
{
	struct etop_task self;

	for (int i = 0; i < QUERIES; i++) {
		MUST(etop_get_thread(handle, gettid(), &self, sizeof(self)));
		if (self.tid != gettid())
			fail("asked about %d, told of %d", gettid(), self.tid);
		sched_yield();
	}
}

TEST(not_loaded)
{
	reset_machine();
	EXPECT_ERROR(ENODEV, try_open());
	EXPECT_NE(NULL, strstr(etop_strerror(-ENODEV), "etop load"));
}

TEST(no_permission)
{
	start();
	MUST(seteuid(NOBODY));
	EXPECT_ERROR(EPERM, try_open());
	EXPECT_ERROR(EPERM, etop_pid_joules(etop, 1, &joules));
	MUST(seteuid(0));
	EXPECT_NE(NULL, strstr(etop_strerror(EPERM), "CAP_PERFMON"));
}

TEST(bad_arguments_leave_the_result_alone)
{
	struct etop_cursor cursor = { 0 };
	struct etop_sample sample;

	start();
	joules = -1;
	EXPECT_ERROR(ESRCH, etop_pid_joules(etop, UNUSED_PID, &joules));
	EXPECT_ERROR(ESRCH, etop_pid_joules(etop, 0, &joules));
	EXPECT_ERROR(ESRCH, etop_pid_joules(etop, -1, &joules));
	EXPECT_ERROR(EBADF, etop_pidfd_joules(etop, STDOUT_FILENO, &joules));
	EXPECT_ERROR(EBADF, etop_pidfd_joules(etop, -1, &joules));
	EXPECT_ERROR(EINVAL, etop_pid_joules(NULL, 1, &joules));
	EXPECT_TRUE(joules == -1);

	EXPECT_ERROR(EINVAL, etop_pid_joules(etop, 1, NULL));
	EXPECT_ERROR(EINVAL,
		     etop_get_process(etop, 1, ~0U, &task, sizeof(task)));
	EXPECT_ERROR(EINVAL, etop_get_process(etop, 1, 0, &task, 0));
	EXPECT_ERROR(EINVAL, etop_next_exit(etop, NULL, &task, sizeof(task)));
	EXPECT_ERROR(ENXIO, etop_next_sample(etop, 99, &cursor, &sample,
					     sizeof(sample)));
	EXPECT_ERROR(ENXIO, etop_next_sample(etop, -1, &cursor, &sample,
					     sizeof(sample)));
	EXPECT_EQ(0, etop_pid_joules(etop, 1, &joules));
}

TEST(out_of_descriptors)
{
	start();
	MUST(setrlimit(RLIMIT_NOFILE,
		       &(struct rlimit){ next_descriptor(), 1024 }));
	EXPECT_ERROR(EMFILE, try_open());
	MUST(setrlimit(RLIMIT_NOFILE, &(struct rlimit){ 1024, 1024 }));
}

TEST(reloaded)
{
	struct etop *old;

	start();
	old = etop_open();
	unload_etop();
	EXPECT_ERROR(ENODEV, etop_pid_joules(old, 1, &joules));
	EXPECT_ERROR(ENODEV, etop_reconnect(old));

	start_etop("");
	EXPECT_ERROR(ESTALE, etop_pid_joules(old, 1, &joules));
	EXPECT_ERROR(ESTALE, etop_settle(old));
	EXPECT_EQ(0, etop_reconnect(old));
	EXPECT_EQ(0, etop_pid_joules(old, 1, &joules));
	etop_close(old);
}

TEST(joules_are_final_right_after_waitpid)
{
	double by_pidfd;
	int pidfd;
	pid_t pid;

	start();
	sim("update 50000");
	pid = start_job((struct job){ .busy_ms = 120 });
	pidfd = (int)MUST(syscall(SYS_pidfd_open, pid, 0));
	reap(pid);

	MUST(etop_pid_joules(etop, pid, &joules));
	MUST(etop_pidfd_joules(etop, pidfd, &by_pidfd));
	sleep_ms(500);
	task = process(pid);
	EXPECT_EQ(ETOP_ENDED, task.phase);
	EXPECT_GT(task.energy.uj, JOULE);
	EXPECT_TRUE(joules == etop_joules(task.energy.uj));
	EXPECT_TRUE(joules == by_pidfd);
}

static void ignore_signal(int number __attribute__((unused)))
{
}

TEST(waits_end_at_the_time_limit_and_not_at_a_signal)
{
	const struct sigaction action = { .sa_handler = ignore_signal };
	const struct itimerspec often = { { 0, MILLISECOND },
					  { 0, MILLISECOND } };
	struct sigevent event = { .sigev_notify = SIGEV_SIGNAL,
				  .sigev_signo = SIGUSR1 };
	uint64_t waited;
	timer_t timer;
	pid_t pid;

	start();
	sim("stall");
	pid = run_job((struct job){ .busy_ms = 20 });
	MUST(sigaction(SIGUSR1, &action, NULL));
	MUST(timer_create(CLOCK_MONOTONIC, &event, &timer));
	MUST(timer_settime(timer, 0, &often, NULL));

	MUST(etop_set_timeout(etop, 200));
	waited = now_ns();
	EXPECT_ERROR(ETIMEDOUT, etop_settle(etop));
	EXPECT_ERROR(ETIMEDOUT, etop_pid_joules(etop, pid, &joules));
	EXPECT_GE(now_ns() - waited, 400 * MILLISECOND);
	MUST(timer_delete(timer));

	MUST(etop_set_timeout(etop, 0));
	EXPECT_EQ(0, etop_get_process(etop, pid, ETOP_NO_WAIT, &task,
				      sizeof(task)));
	EXPECT_EQ(ETOP_ENDING, task.phase);

	/* The default outlasts the stall. */
	etop_close(etop);
	etop = etop_open();
	EXPECT_EQ(0, etop_settle(etop));
}

TEST(structs_of_another_release)
{
	struct {
		struct etop_task task;
		uint64_t added;
	} newer = { 0 };

	start();
	MUST(etop_get_process(etop, 1, 0, &newer.task, sizeof(newer)));
	EXPECT_EQ(1, newer.task.pid);
	EXPECT_EQ(ETOP_ABSENT, newer.added);

	task.start_ns = 12345;
	MUST(etop_get_process(etop, 1, 0, &task,
			      offsetof(struct etop_task, start_ns)));
	EXPECT_EQ(1, task.pid);
	EXPECT_EQ(12345, task.start_ns);
}

TEST(a_loop_may_make_other_calls)
{
	struct etop_cursor cursor = { 0 };
	pid_t last = 0;
	int seen = 0;

	start();
	while (MUST(etop_next_process(etop, &cursor, &task, sizeof(task)))) {
		EXPECT_GT(task.pid, last);
		last = task.pid;
		seen += last == 1 || last == getpid();
		MUST(etop_pid_joules(etop, 1, &joules));
		if (last % 2)
			EXPECT_EQ(5, domain_count());
	}
	EXPECT_EQ(2, seen);
}

TEST(two_cursors_on_one_list)
{
	struct etop_cursor cursors[2] = { 0 };
	struct etop_domain row;

	start();
	for (int i = 0; i < 2 * 5; i++) {
		ASSERT_EQ(1, etop_next_domain(etop, &cursors[i % 2], &row,
					      sizeof(row)));
		EXPECT_EQ(i / 2, row.kind);
	}
	EXPECT_EQ(0, etop_next_domain(etop, &cursors[0], &row, sizeof(row)));
}

TEST(a_history_can_be_followed_from_now)
{
	struct etop_cursor cursor = { .next = ETOP_CURSOR_END };
	pid_t pid;

	start();
	process(run_job((struct job){ .busy_ms = 1 }));
	EXPECT_EQ(0, etop_next_exit(etop, &cursor, &task, sizeof(task)));
	pid = process(run_job((struct job){ .busy_ms = 1 })).pid;
	ASSERT_EQ(1, etop_next_exit(etop, &cursor, &task, sizeof(task)));
	EXPECT_EQ(pid, task.pid);
	EXPECT_EQ(0, cursor.lost);
}

static void *ask_with_own_handle(void *unused __attribute__((unused)))
{
	struct etop *handle = etop_open();

	ask_about_self(handle);
	etop_close(handle);
	return NULL;
}

TEST(threads_with_a_handle_each)
{
	pthread_t threads[4];
	int descriptors;

	start();
	descriptors = count_entries("/proc/self/fd");
	for (int i = 0; i < 4; i++)
		threads[i] = start_thread(ask_with_own_handle, NULL);
	for (int i = 0; i < 4; i++)
		pthread_join(threads[i], NULL);
	EXPECT_EQ(descriptors, count_entries("/proc/self/fd"));
}

static ino_t inode_of(int fd)
{
	struct stat status;

	MUST(fstat(fd, &status));
	return status.st_ino;
}

TEST(a_child_gets_a_socket_of_its_own)
{
	struct etop *handle;
	ino_t parents;
	pid_t child;
	int fd;

	start();
	fd = next_descriptor();
	handle = etop_open();
	parents = inode_of(fd);
	child = fork_child();
	ask_about_self(handle);
	if (!child)
		_exit(inode_of(fd) == parents);
	reap(child);
	EXPECT_EQ(parents, inode_of(fd));
	etop_close(handle);
}

TEST(a_child_may_have_reused_the_descriptor)
{
	struct etop *handle;
	pid_t child;
	int fd;

	start();
	fd = next_descriptor();
	handle = etop_open();
	child = fork_child();
	if (!child) {
		MUST(dup2(STDOUT_FILENO, fd));
		ask_about_self(handle);
		etop_close(handle);
		_exit(inode_of(fd) != inode_of(STDOUT_FILENO));
	}
	reap(child);
	etop_close(handle);
}

/* The lines of a process's status that tell of its signals, and threads. */
static void read_signal_state(char state[128])
{
	char status[4096];

	read_file("/proc/self/status", status, sizeof(status));
	snprintf(state, 128, "%.11s%.75s", strstr(status, "Threads:"),
		 strstr(status, "SigBlk:"));
}

TEST(leaves_no_thread_handler_or_descriptor_for_exec)
{
	char before[128], after[128];
	struct etop *handle;
	int fd;

	start_sim("");
	read_signal_state(before);
	start_etop("");
	fd = next_descriptor();
	handle = etop_open();
	MUST(etop_settle(handle));
	read_signal_state(after);

	EXPECT_STREQ(before, after);
	EXPECT_EQ(FD_CLOEXEC, fcntl(fd, F_GETFD));
	etop_close(handle);
	EXPECT_EQ(-1, fcntl(fd, F_GETFD));
}

TEST_HARNESS_MAIN
