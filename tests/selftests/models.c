// SPDX-License-Identifier: GPL-2.0-only
/*
 * Each kind of CPU has its own domains and units.
 *
 * Machines: client
 * Kernels: any
 */
#include "lib/selftest.h"

FIXTURE(model){};

FIXTURE_VARIANT(model)
{
	const char *pose;
};

#define MODEL(name, parameters)          \
	FIXTURE_VARIANT_ADD(model, name) \
	{                                \
		.pose = (parameters)     \
	}

MODEL(skylake, "");
MODEL(haswell_server, "model=0x3f");
MODEL(skylake_server, "model=0x55");
MODEL(ice_lake_server, "model=0x6a");
MODEL(sapphire_rapids, "model=0x8f");
MODEL(silvermont, "model=0x37");
MODEL(zen, "vendor=2 family=0x19");
MODEL(hygon, "vendor=9 family=0x18");
MODEL(lakefield, "model=0x8a");
MODEL(panther_lake_r, "model=0xe5");
MODEL(nova_lake, "family=18 model=0x01");

FIXTURE_SETUP(model)
{
	start_sim(variant->pose);
	load_etop_level();
}

FIXTURE_TEARDOWN(model)
{
}

TEST_F(model, is_measured_in_its_own_units)
{
	pid_t pid = run_job((struct job){
		.cpu_mw = 60000, .dram_mw = 20000, .busy_ms = 150 });

	EXPECT_TRUE_JOULES(pid, 3);
	audit_domains();
	audit();
}

TEST_HARNESS_MAIN
