// SPDX-License-Identifier: GPL-2.0-only
/*
 * The simulator is as awkward as its controls say, or the tests that rely on
 * them would pass for nothing. etop is not loaded.
 *
 * Machines: four
 * Kernels: any
 */
#include "lib/selftest.h"

#include <fcntl.h>

#define MSR_MPERF 0xe7
#define MSR_APERF 0xe8
#define MSR_PACKAGE_ENERGY 0x611
#define COUNTS_PER_JOULE 16384.0

static uint64_t read_msr(int cpu, uint32_t msr)
{
	uint64_t value;
	char path[32];
	int fd;

	snprintf(path, sizeof(path), "/dev/cpu/%d/msr", cpu);
	fd = MUST(open(path, O_RDONLY | O_CLOEXEC));
	MUST(pread(fd, &value, sizeof(value), msr));
	close(fd);
	return value;
}

static uint32_t package_counts(void)
{
	return read_msr(0, MSR_PACKAGE_ENERGY);
}

/* The GPU draws nothing, so that the package's power is a round number. */
static void begin(const char *parameters)
{
	/* NOLINTNEXTLINE(cert-env33-c) */
	if (access("/dev/cpu/0/msr", F_OK) && system("modprobe msr"))
		fail("cannot load the msr driver");
	start_sim(parameters);
	move_to_cpu(0);
	sim("floor 0 package 80000");
	sim("floor 0 gpu 0");
	sim("default 0 0");
}

static double cpu_mw(pid_t pid)
{
	struct true_process truth = true_process(pid);

	return 1e6 * (double)truth.cpu_uj / (double)truth.runtime_ns;
}

/* The reader can be held up, so it knows only between which times an update came. */
struct update {
	uint32_t counts;
	uint64_t after_ns, before_ns;
};

static struct update next_update(struct update last)
{
	struct update next = { .after_ns = last.after_ns };
	uint64_t asked_ns = now_ns();

	while ((next.counts = package_counts()) == last.counts) {
		next.after_ns = asked_ns;
		asked_ns = now_ns();
	}
	next.before_ns = now_ns();
	return next;
}

TEST(late_updates_make_a_sawtooth_and_hold_their_energy)
{
	double worst_us = 0;
	int shorts = 0, longs = 0;
	struct update then, now;

	begin("");
	sim("late 830");
	then = next_update((struct update){ .counts = package_counts() });
	for (int update = 0; update < 100; update++, then = now) {
		double least_us, most_us, energy_us;

		now = next_update(then);
		least_us =
			((double)now.after_ns - (double)then.before_ns) / 1000;
		most_us = (double)(now.before_ns - then.after_ns) / 1000;
		energy_us = (now.counts - then.counts) / COUNTS_PER_JOULE / 80 *
			    1e6;
		worst_us = fmax(worst_us, fmax(least_us - energy_us,
					       energy_us - most_us));
		shorts += energy_us < 950;
		longs += energy_us > 1250;
	}
	EXPECT_NEAR(67, shorts, 15);
	EXPECT_NEAR(27, longs, 15);
	EXPECT_AT_MOST(100, worst_us);
}

TEST(an_idle_package_skips_updates_singly)
{
	int empty = 0, in_a_row = 0, streak = 0;
	struct timespec at;
	uint32_t then;

	begin("");
	sim("skip 20");
	then = package_counts();
	clock_gettime(CLOCK_MONOTONIC, &at);
	at.tv_sec++;
	for (long ms = 0; ms < 1000; ms++) {
		uint32_t now;

		at.tv_nsec = ms * 1000000;
		clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &at, NULL);
		now = package_counts();
		streak = now == then ? streak + 1 : 0;
		empty += streak > 0;
		in_a_row += streak > 1;
		then = now;
	}
	EXPECT_NEAR(200, empty, 20);
	EXPECT_AT_MOST(0, in_a_row);
}

TEST(filtered_seconds_deviate)
{
	double squares = 0;

	begin("");
	sim("wander 18");
	for (int second = 0; second < 100; second++) {
		uint32_t before = package_counts();

		sleep_ms(1000);
		squares += pow(
			(package_counts() - before) / COUNTS_PER_JOULE - 80, 2);
	}
	EXPECT_NEAR(0.18 * 80000, 1000 * sqrt(squares / 100), 20);
}

TEST(a_name_has_its_own_law_of_frequency)
{
	struct job job = { .cpu_mw = 10000,
			   .speed_percent = 50,
			   .busy_ms = 50 };

	begin("");
	sim("exponent name reader 60");
	EXPECT_NEAR(10000 * 0.5 * 0.8 * 0.8, cpu_mw(run_job(job)), 3);
	job.name = "reader";
	EXPECT_NEAR(10000 * pow(0.5, 0.6), cpu_mw(run_job(job)), 3);
}

TEST(memory_bound_work_does_not_add_up)
{
	struct job jobs[3] = {
		{ "reader", 1, .cpu_mw = 8000, .busy_ms = FOREVER },
		{ "reader", 2, .cpu_mw = 8000, .busy_ms = FOREVER },
		{ "counter", 3, .cpu_mw = 8000, .busy_ms = FOREVER },
	};
	pid_t pids[3];

	begin("");
	sim("memory name reader 80");
	run_together(jobs, 3, 200, pids);
	EXPECT_NEAR(5000, cpu_mw(pids[0]), 5);
	EXPECT_NEAR(8000, cpu_mw(pids[2]), 5);
}

TEST(the_cap_slows_the_clock)
{
	struct job job = { .cpu = 1, .cpu_mw = 10000, .busy_ms = 100 };
	uint64_t aperf, mperf;

	begin("aperf=1");
	sim("cap 83200");
	aperf = read_msr(1, MSR_APERF);
	mperf = read_msr(1, MSR_MPERF);
	EXPECT_NEAR(3200, cpu_mw(run_job(job)), 3);
	aperf = read_msr(1, MSR_APERF) - aperf;
	mperf = read_msr(1, MSR_MPERF) - mperf;
	EXPECT_NEAR(mperf, 2 * aperf, 5);
}

TEST(interrupts_on_an_idle_cpu_are_nobodys)
{
	static const char *const contexts[] = { "hard", "soft" };
	/* PREEMPT_RT runs soft interrupts in a thread. */
	int count = strcmp(getenv("ETOP_KERNEL") ?: "", "rt") ? 2 : 1;

	begin("");
	start_gadgets();
	sim("interrupt 10000");
	for (int i = 0; i < count; i++) {
		uint64_t work_uj = true_interrupts(2).work_uj, tasks_uj;

		/* Kernel threads may have run there before the storm. */
		storm("%s 2 300 1000", contexts[i]);
		tasks_uj = true_cpu(2).tasks_uj;
		sleep_ms(100);
		tasks_uj = true_cpu(2).tasks_uj - tasks_uj;
		storm("off");
		EXPECT_AT_MOST(0.01 * JOULE, tasks_uj);
		work_uj = true_interrupts(2).work_uj - work_uj;
		EXPECT_NEAR(0.3 * JOULE, work_uj, 10);
	}
}

TEST(each_timer_wakes_an_idle_package)
{
	struct true_interrupts woken;

	begin("");
	start_gadgets();
	sim("awake 30000");
	sim("wakeup 200");
	storm("hard 2 0 1000");
	sleep_ms(200);
	woken = true_interrupts(2);
	EXPECT_NEAR(200, woken.wakeups, 30);
	EXPECT_NEAR(200 * 200 * 30, woken.wakeups_uj, 15);
}

TEST_HARNESS_MAIN
