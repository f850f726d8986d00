// SPDX-License-Identifier: GPL-2.0-only
/* What no guest can show of the policy: hybrid PMUs, and events that take turns. */
#define _GNU_SOURCE
#include <stdarg.h>

#include <kselftest_harness.h>

#include "system/policy/pmu.h"

#define MS 1000000ULL

static const __u32 ones[POLICY_ROLES] = { POLICY_FACTOR_ONE, POLICY_FACTOR_ONE,
					  POLICY_FACTOR_ONE };

FIXTURE(hybrid)
{
	char devices[32];
};

static int shell_in(const char *dir, const char *command)
{
	char line[256];

	snprintf(line, sizeof(line), "cd %s && %s", dir, command);
	return system(line); /* NOLINT(cert-env33-c) */
}

FIXTURE_SETUP(hybrid)
{
	snprintf(self->devices, sizeof(self->devices), "/tmp/etop-pmu-XXXXXX");
	ASSERT_NE(NULL, mkdtemp(self->devices));
	ASSERT_EQ(
		0,
		shell_in(
			self->devices,
			"mkdir cpu_core cpu_atom && "
			"echo 4 >cpu_core/type && echo 0-3,12 >cpu_core/cpus && "
			"echo 10 >cpu_atom/type && echo 4-11 >cpu_atom/cpus"));
}

FIXTURE_TEARDOWN(hybrid)
{
	shell_in(self->devices, "rm -r cpu_core cpu_atom");
	rmdir(self->devices);
}

TEST_F(hybrid, each_cpu_counts_on_its_own_pmu)
{
	struct pmu_events events;
	const struct pmu_event *roles = events.roles;

	ASSERT_EQ(0, pmu_parse(&events, "cycles=cpu-clock,misses=r412e"));
	for (int cpu = 0; cpu <= 12; cpu++) {
		__u64 pmu = cpu >= 4 && cpu <= 11 ? 10 : 4;
		struct perf_event_attr made[POLICY_ROLES];

		for (int role = 0; role < POLICY_ROLES; role++)
			made[role] = pmu_attributes(&roles[role], self->devices,
						    cpu);
		EXPECT_EQ(PERF_TYPE_SOFTWARE, made[POLICY_CYCLES].type);
		EXPECT_EQ(PERF_COUNT_SW_CPU_CLOCK, made[POLICY_CYCLES].config);
		EXPECT_EQ(PERF_TYPE_HARDWARE, made[POLICY_INSTRUCTIONS].type);
		EXPECT_EQ(pmu << 32 | PERF_COUNT_HW_INSTRUCTIONS,
			  made[POLICY_INSTRUCTIONS].config);
		EXPECT_EQ(pmu, made[POLICY_MISSES].type);
		EXPECT_EQ(0x412e, made[POLICY_MISSES].config);
	}
}

TEST(other_cpus_need_no_pmu_named)
{
	struct pmu_events events = pmu_default_events();

	EXPECT_EQ(PERF_COUNT_HW_CACHE_MISSES,
		  pmu_attributes(&events.roles[POLICY_MISSES], "/nonesuch", 0)
			  .config);
}

static bool pmu_refuses_exclusions;

/* A PMU in the kernel's place. Its descriptor is 1 if guests are excluded, or 0. */
long syscall(long number __attribute__((unused)), ...)
{
	va_list arguments;
	bool excluded;

	va_start(arguments, number);
	excluded = va_arg(arguments, struct perf_event_attr *)->exclude_guest;
	va_end(arguments);
	errno = EINVAL;
	return excluded && pmu_refuses_exclusions ? -1 : excluded;
}

TEST(guests_are_excluded_wherever_the_pmu_allows)
{
	struct pmu_events events;

	ASSERT_EQ(0, pmu_parse(&events, "cycles=cpu-clock,misses=r412e"));
	for (int role = 0; role < POLICY_ROLES; role++) {
		pmu_refuses_exclusions = false;
		EXPECT_EQ(1, pmu_open(&events.roles[role], 0, -1));
		pmu_refuses_exclusions = true;
		EXPECT_EQ(0, pmu_open(&events.roles[role], 0, -1));
	}
}

TEST(bad_events_are_refused)
{
	static const char *const bad[] = {
		"",
		"misses",
		"misses=",
		"hits=cycles",
		"misses=r",
		"misses=r12345678901234567",
		"misses=cycles:0",
		"misses=cycles:nan",
		"misses=cycles:2x",
		"misses=cycles,misses=cycles",
		"cycles=none,instructions=branches",
		"cycles=none,misses=none",
	};
	struct pmu_events events;

	ASSERT_NE(NULL, freopen("/dev/null", "w", stderr));
	for (size_t i = 0; i < ARRAY_SIZE(bad); i++)
		EXPECT_EQ(2, pmu_parse(&events, bad[i]));
}

/* A round of 48 ms, with the events on the PMU for so much of it. */
static struct policy_scale judge_round(struct policy_thread *thread,
				       __u64 round, __u64 counted_ms)
{
	struct policy_scale usual = { POLICY_ONE, POLICY_ONE };
	struct policy_reader reader = { .unbroken = true };
	__u64 ns = counted_ms * MS, end = round * 48 * MS;
	struct policy_counts counts = { ns, { 2 * ns, 5 * ns, ns / 64 } };

	policy_count(&reader, thread, &counts, end);
	return policy_judge(thread, &usual, ones, end, end);
}

TEST(a_scale_factor_is_the_same_however_long_the_events_counted)
{
	static const __u64 counted_ms[] = { 48, 16, 0, 1 };
	struct policy_thread thread = {};

	for (size_t i = 0; i < ARRAY_SIZE(counted_ms); i++) {
		struct policy_scale scale =
			judge_round(&thread, i + 1, counted_ms[i]);

		EXPECT_EQ(POLICY_ONE * 12 / 10, scale.cpu);
		EXPECT_EQ(POLICY_ONE * 13 / 8, scale.dram);
	}
}

static struct policy_mean mean;

/* Two instructions a cycle, and so many misses in a microsecond. */
static double dram_verdict(struct policy_thread *thread, __u64 round, __u64 ns,
			   __u64 misses)
{
	static struct policy_scale usual = { POLICY_ONE, POLICY_ONE };
	struct policy_reader reader = { .unbroken = true };
	struct policy_counts counts = { ns,
					{ ns, 2 * ns, ns / 1000 * misses } };
	__u64 end = round * 125 * MS;

	policy_count(&reader, thread, &counts, end);
	return (double)policy_judge_any(thread, &usual, &mean, ones, end, end)
		       .dram /
	       POLICY_ONE;
}

TEST(a_virtual_cpu_pays_by_run_time_beside_any_counted_work)
{
	static const __u64 misses[] = { 200, 0, 30 };
	struct policy_thread guest = { .runs_guest = true }, busy = {};
	struct policy_thread brief[20] = {};
	__u64 round = 1;

	EXPECT_TRUE(dram_verdict(&guest, round, 125 * MS, 0) == 1);
	for (size_t i = 0; i < ARRAY_SIZE(misses); i++) {
		double ratio = 0;

		for (int left = 80; left--;) {
			double counted = dram_verdict(&busy, ++round, 125 * MS,
						      misses[i]);

			for (size_t j = 0; j < ARRAY_SIZE(brief); j++)
				dram_verdict(&brief[j], round, MS / 100, 10);
			ratio = dram_verdict(&guest, round, 125 * MS, 0) /
				counted;
		}
		EXPECT_TRUE(ratio > 0.95 && ratio < 1.05)
		TH_LOG("%llu misses: %g", misses[i], ratio);
	}
}

TEST_HARNESS_MAIN
