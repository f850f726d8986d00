// SPDX-License-Identifier: GPL-2.0-only
/*
 * Cores are listed with their own counters and their types.
 *
 * Machines: amd
 * Kernels: any
 */
#include "lib/selftest.h"

TEST(measured_cores_match_their_counters_across_hotplug)
{
	uint64_t drawn, seen;

	start_sim("core_counters=1 aperf=1");
	sim("outside 33");
	start_etop("");
	EXPECT_EQ(ETOP_HAS_CORE_ENERGY | ETOP_HAS_SPEED, package(1).signals);
	ASSERT_EQ(4, core_count());
	for (int round = 0; round < 2; round++) {
		run_job((struct job){ .cpu = 3, .busy_ms = 10 });
		drawn = true_cpu(3).core_uj;
		settle();
		seen = core(3).uj;
		run_job((struct job){ .cpu = 3, .busy_ms = 500 });
		drawn = true_cpu(3).core_uj - drawn;
		settle();
		EXPECT_NEAR(drawn, core(3).uj - seen, tolerance());

		seen = core(3).uj;
		set_cpu_online(3, false);
		EXPECT_EQ(4, core_count());
		set_cpu_online(3, true);
		settle();
		EXPECT_GE(core(3).uj, seen);
		EXPECT_LE(core(3).uj, true_cpu(3).core_uj);
	}
	for (int cpu = 0; cpu < 4; cpu++) {
		EXPECT_EQ(1, core(cpu).measured);
		EXPECT_EQ(cpu / 2, core(cpu).package);
		EXPECT_EQ(-1, core(cpu).type);
	}
}

static void expect_odd_cpus_efficient(struct __test_metadata *_metadata)
{
	struct etop_cursor cursor = { 0 };
	struct etop_core_type row;
	int types = 0;

	for (int cpu = 0; cpu < 4; cpu++)
		EXPECT_EQ(cpu % 2 ? ETOP_CORE_EFFICIENCY :
				    ETOP_CORE_PERFORMANCE,
			  core(cpu).type);
	while (MUST(etop_next_core_type(etop, &cursor, &row, sizeof(row)))) {
		EXPECT_EQ(2, row.cores);
		types++;
	}
	EXPECT_EQ(2, types);
}

TEST(alder_lake_has_two_types)
{
	start_sim("vendor=0 family=6 model=0x97 e_cores=0xa");
	MUST(load_etop(""));
	expect_odd_cpus_efficient(_metadata);
}

TEST(amd_has_types_too_and_a_late_core_gets_its_own)
{
	start_sim("e_cores=0xa");
	set_cpu_online(3, false);
	MUST(load_etop(""));
	EXPECT_EQ(3, core_count());
	set_cpu_online(3, true);
	expect_odd_cpus_efficient(_metadata);
}

TEST_HARNESS_MAIN
