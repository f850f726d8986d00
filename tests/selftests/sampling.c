// SPDX-License-Identifier: GPL-2.0-only
/*
 * How often the counters are read, and the history of those readings.
 *
 * Machines: client
 * Kernels: any
 */
#include "lib/selftest.h"

#include "lib/disturbances.h"

#define MICROSECOND (MILLISECOND / 1000)
#define TRACEFS "/sys/kernel/tracing/"

/* Gives the times of up to @room samples from @from to @to. Returns how many. */
static int times_between(uint64_t from, uint64_t to, uint64_t *times, int room)
{
	struct etop_cursor cursor = { 0 };
	struct etop_sample sample;
	int count = 0;

	while (count < room && MUST(etop_next_sample(etop, 0, &cursor, &sample,
						     sizeof(sample))))
		if (sample.time_ns >= from && sample.time_ns < to)
			times[count++] = sample.time_ns;
	return count;
}

/* Counts the samples taken in the middle of a busy stretch, in a second. */
static unsigned int busy_rate(unsigned int seconds)
{
	struct etop_cursor cursor = { 0 };
	uint64_t from = now_ns() + 100 * MILLISECOND;
	struct etop_sample sample;
	unsigned int count = 0;

	spin_ms(seconds * 1000 + 200);
	settle();
	while (MUST(
		etop_next_sample(etop, 0, &cursor, &sample, sizeof(sample))))
		count += sample.time_ns - from < seconds * SECOND;
	return count / seconds;
}

struct idle_samples {
	unsigned int ticks; /* samples that follow another within 2 ms */
	uint64_t longest_gap_ns;
};

static struct idle_samples survey_idle(struct etop_cursor *cursor)
{
	uint64_t last_ns = 0;
	struct etop_sample sample;
	struct idle_samples idle = { 0 };

	while (MUST(
		etop_next_sample(etop, 0, cursor, &sample, sizeof(sample)))) {
		uint64_t gap = last_ns ? sample.time_ns - last_ns : 0;

		idle.ticks += gap && gap < 2 * MILLISECOND;
		if (gap > idle.longest_gap_ns)
			idle.longest_gap_ns = gap;
		last_ns = sample.time_ns;
	}
	return idle;
}

TEST(a_thousand_samples_a_second)
{
	start();
	EXPECT_EQ(1000, info().hz);
	EXPECT_NEAR(1000, busy_rate(1), 1);
	EXPECT_AT_MOST(0, info().missed_ticks);
}

TEST(ten_short_gaps_and_ten_long_ones_follow_idle_time)
{
	uint64_t times[51], asleep;
	int stray = 0;

	start();
	sleep_ms(20);
	asleep = now_ns();
	sleep_ms(30);
	spin_ms(60);
	ASSERT_EQ(51, times_between(asleep + 30 * MILLISECOND, now_ns(), times,
				    51));
	for (int i = 0; i < 50; i++) {
		double us = (double)(times[i + 1] - times[i]) / MICROSECOND;

		stray += fabs(us - (i / 10 % 2 ? 1100 : 900)) > 50;
	}
	/* One interrupt that is late makes two gaps stray. */
	EXPECT_AT_MOST(2, stray);
}

/* The kernel's own threads may wake the package in a few of these sleeps. */
TEST(going_idle_after_work_costs_one_timer)
{
	uint64_t times[10], asleep;
	int timers, exact = 0;
	long fired;

	start();
	timers = count_module_timers(0);
	for (int i = 0; i < 20; i++) {
		spin_ms(3);
		fired = count_of(timers);
		asleep = now_ns();
		sleep_ms(12);
		fired = count_of(timers) - fired;
		exact += fired == 2 &&
			 times_between(asleep, now_ns(), times, 10) >= 2 &&
			 times[0] > asleep + 3 * MILLISECOND &&
			 times[0] < asleep + 8 * MILLISECOND &&
			 times[1] > asleep + 12 * MILLISECOND;
	}
	TH_LOG("%d of 20 sleeps had just the hold-off and the wake-up", exact);
	EXPECT_IF_TIMED(exact >= 15);
}

TEST(hz_sets_the_rate)
{
	pid_t pid;

	start_sim("");
	start_etop("hz=100");
	EXPECT_EQ(100, info().hz);
	EXPECT_NEAR(100, busy_rate(1), 2);
	pid = run_job((struct job){ .busy_ms = 1000 });
	EXPECT_TRUE_JOULES(pid, 3);
}

TEST(one_sample_a_second_is_enough_to_charge_tasks)
{
	pid_t pid;

	start_sim("");
	start_etop("hz=1");
	EXPECT_EQ(1, info().hz);
	sleep_ms(10000);
	pid = run_job((struct job){ .busy_ms = 3000 });
	EXPECT_TRUE_JOULES(pid, 5);
	audit();
}

TEST(other_rates_are_refused)
{
	start_sim("");
	EXPECT_EQ(-EINVAL, load_etop("hz=0"));
	EXPECT_EQ(-EINVAL, load_etop("hz=1001"));
	EXPECT_EQ(-EINVAL, load_etop("hz=-1"));
	EXPECT_EQ(-EINVAL, load_etop("hz=fast"));
	EXPECT_EQ(0, load_etop("hz=1000"));
}

/* The kernel's own threads wake it a few times a second, each for one reading. */
TEST(an_idle_package_is_read_once_a_second)
{
	struct etop_cursor cursor = { .next = ETOP_CURSOR_END };
	const uint64_t seconds = 100;
	struct idle_samples idle;
	uint64_t reads;

	start();
	spin_ms(100);
	survey_idle(&cursor);
	reads = true_domain(0, ETOP_DOMAIN_PACKAGE).reads;
	sleep_ms(seconds * 1000);
	reads = true_domain(0, ETOP_DOMAIN_PACKAGE).reads - reads;
	idle = survey_idle(&cursor);

	TH_LOG("%ju readings, %u of them ticks", reads, idle.ticks);
	EXPECT_LT(reads, 50 * seconds);
	EXPECT_AT_MOST(seconds, idle.ticks);
	EXPECT_LT(idle.longest_gap_ns, 1100 * MILLISECOND);
}

/*
 * The machine idles 0.2 W above the idle power that etop is given. If the idle
 * time and the burst shared an interval, that would add up to 80% to the charge.
 * As it is, the burst pays those 0.2 W while it runs, and the brief run after the
 * fork up to four times what is expected of it: some 5% together.
 */
TEST(the_first_burst_after_idle_time_pays_for_none_of_it)
{
	start_sim("");
	start_etop("floor_cpu_mw=3800");
	for (unsigned int ms = 2100; ms < 3000; ms += 200) {
		pid_t pid =
			run_job((struct job){ .delay_ms = ms, .busy_ms = 20 });

		EXPECT_TRUE_JOULES(pid, 15);
	}
	audit();
}

/* Returns a process that has done that so many times, and ended. */
static pid_t wake_briefly(unsigned int times, unsigned int busy_us,
			  unsigned int sleep_us)
{
	const struct timespec gap = { .tv_nsec =
					      (long)(sleep_us * MICROSECOND) };
	pid_t pid = MUST(fork());
	uint64_t end;

	if (pid)
		return MUST(waitpid(pid, NULL, 0));
	while (times--) {
		for (end = now_ns() + busy_us * MICROSECOND; now_ns() < end;)
			;
		nanosleep(&gap, NULL);
	}
	_exit(0);
}

static uint64_t package_reads(void)
{
	return true_domain(0, ETOP_DOMAIN_PACKAGE).reads;
}

/* Each is one reading as it begins. */
TEST(brief_wake_ups_start_no_tick_and_are_charged)
{
	const unsigned int wake_ups = 1000;
	uint64_t reads;
	pid_t pid;

	start();
	reads = package_reads();
	pid = wake_briefly(wake_ups, 200, 3000);
	reads = package_reads() - reads;

	EXPECT_GE(reads, wake_ups);
	EXPECT_AT_MOST(wake_ups * 11 / 10, reads);
	EXPECT_TRUE_JOULES(pid, 5);
	audit();
}

TEST(frequent_wake_ups_are_read_once_a_millisecond)
{
	const unsigned int sleeps_us[] = { 20, 150, 450, 750, 920 };

	start();
	for (size_t i = 0; i < ARRAY_SIZE(sleeps_us); i++) {
		uint64_t reads = package_reads(), began = now_ns();

		wake_briefly(200000 / (sleeps_us[i] + 80), 10, sleeps_us[i]);
		reads = package_reads() - reads;
		EXPECT_NEAR((double)(now_ns() - began) / MILLISECOND, reads,
			    12);
	}
}

/* Every read passes through the simulator, where a probe notes its callers. */
TEST(no_register_is_read_under_the_runqueue_lock)
{
	int by_timer = 0, at_idle = 0, by_switch = 0;
	char line[256];
	FILE *trace;

	start_sim("aperf=1");
	start_etop("");
	write_file(TRACEFS "kprobe_events",
		   "p:msr_read etop_sim:sim_is_signal_msr");
	write_file(TRACEFS "trace", "\n");
	write_file(TRACEFS "options/stacktrace", "1");
	write_file(TRACEFS "events/kprobes/msr_read/enable", "1");
	wake_briefly(10, 200, 3000);
	wake_briefly(3, 3000, 10000);
	write_file(TRACEFS "events/kprobes/msr_read/enable", "0");
	write_file(TRACEFS "options/stacktrace", "0");

	trace = fopen(TRACEFS "trace", "r");
	ASSERT_NE(NULL, trace);
	while (fgets(line, sizeof(line), trace)) {
		by_timer += !!strstr(line, "=> hrtimer_interrupt");
		at_idle += !!strstr(line, "=> etop_idle_enter");
		by_switch += !!strstr(line, "=> __traceiter_sched_switch");
	}
	fclose(trace);
	write_file(TRACEFS "kprobe_events", "-:msr_read");

	EXPECT_GT(by_timer, 0);
	EXPECT_GT(at_idle, 0);
	EXPECT_EQ(0, by_switch);
}

TEST(samples_follow_the_counters)
{
	struct etop_sample first, last, sample;
	struct etop_cursor cursor = { .next = ETOP_CURSOR_END };
	double ms;

	start();
	spin_ms(20);
	ASSERT_EQ(0, etop_next_sample(etop, 0, &cursor, &last, sizeof(last)));
	spin_ms(500);
	ASSERT_EQ(1, etop_next_sample(etop, 0, &cursor, &last, sizeof(last)));
	first = last;
	while (last.time_ns - first.time_ns < 400 * MILLISECOND) {
		ASSERT_EQ(1, etop_next_sample(etop, 0, &cursor, &sample,
					      sizeof(sample)));
		ASSERT_GT(sample.time_ns, last.time_ns);
		ASSERT_GE(sample.package_uj, last.package_uj);
		last = sample;
	}

	/* In milliwatts: the default idle power, and a task of 10 W and 2 W. */
	ms = (double)(last.time_ns - first.time_ns) / MILLISECOND;
	EXPECT_NEAR(14500, (last.package_uj - first.package_uj) / ms, 1);
	EXPECT_NEAR(11000, (last.cores_uj - first.cores_uj) / ms, 1);
	EXPECT_NEAR(500, (last.gpu_uj - first.gpu_uj) / ms, 1);
	EXPECT_NEAR(3000, (last.dram_uj - first.dram_uj) / ms, 1);
	EXPECT_NEAR(20500, (last.psys_uj - first.psys_uj) / ms, 1);
}

/* With no request to prompt it, and no context switch either. */
TEST(accounting_keeps_up_by_itself)
{
	struct etop_info now;

	start();
	spin_ms(500);
	now = info();
	EXPECT_LE(now.billed_ns, now.now_ns);
	EXPECT_LT(now.now_ns - now.billed_ns, 150 * MILLISECOND);
}

TEST_HARNESS_MAIN
