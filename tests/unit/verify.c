// SPDX-License-Identifier: GPL-2.0-only
/* The parts of doctor --verify, on what no guest shows. */
#define _GNU_SOURCE
#include <math.h>
#include <sched.h>
#include <sys/stat.h>

#include <kselftest_harness.h>

#include "commands/doctor/judge.h"
#include "folder.h"
#include "system/powercap.h"

#define AWAKE_WATTS 4.3
#define OVERLAP 1.7 /* how many loads run, when any does */

static const double watts[LOADS] = { 1.2, 1.7, 3.2, 2.6 };
static const double cpu_s[LOADS] = { 1.2, 1.4, 1.3, 1.5 };
static struct experiment experiment;

/* The loads are charged the truth, which has base active power once. */
static void conduct(double speed)
{
	for (int i = 0; i < REPEATS; i++) {
		struct repeat *repeat = &experiment.repeats[i];

		repeat->together_joules = 0;
		for (int id = 0; id < LOADS; id++) {
			double joules = (watts[id] * speed * speed +
					 AWAKE_WATTS / OVERLAP) *
					cpu_s[id];

			repeat->alone[id].joules =
				(watts[id] + AWAKE_WATTS) / 2;
			repeat->alone[id].effort = (struct effort){ 0.5, 500 };
			repeat->together[id].charged_joules = joules;
			repeat->together[id].effort =
				(struct effort){ cpu_s[id],
						 1000 * speed * cpu_s[id] };
			repeat->together_joules += joules;
		}
	}
}

#define EXPECT_OUTCOME(expected, words)                        \
	do {                                                   \
		struct judgement judged = judge(&experiment);  \
		EXPECT_EQ(expected, judged.outcome);           \
		EXPECT_NE(NULL, strstr(judged.reason, words)); \
	} while (0)

TEST(awake_power_is_expected_once)
{
	conduct(1);
	EXPECT_TRUE(judge(&experiment).etop_error.mean < 0.001);
	EXPECT_OUTCOME(OUTCOME_PASSED, "are those");
}

TEST(a_change_of_frequency_is_allowed_for_and_adds_uncertainty)
{
	conduct(0.9);
	EXPECT_TRUE(judge(&experiment).etop_error.mean < 0.001);
	EXPECT_TRUE(judge(&experiment).uncertainty > 1);
}

TEST(attribution_by_cpu_time_fails)
{
	conduct(1);
	for (int i = 0; i < REPEATS; i++)
		for (int id = 0; id < LOADS; id++)
			experiment.repeats[i].together[id].charged_joules =
				4.7 * cpu_s[id];
	EXPECT_OUTCOME(OUTCOME_FAILED, "are not those");
}

TEST(right_shares_of_too_little_fail)
{
	conduct(1);
	for (int i = 0; i < REPEATS; i++)
		for (int id = 0; id < LOADS; id++)
			experiment.repeats[i].together[id].charged_joules /= 2;
	EXPECT_OUTCOME(OUTCOME_FAILED, "not charged");
}

TEST(unsteady_solo_runs_neither_pass_nor_fail)
{
	conduct(1);
	for (int i = 0; i < REPEATS; i++)
		experiment.repeats[i].alone[LOAD_FLOAT].joules *= i % 2 ? 0.5 :
									  1.5;
	EXPECT_OUTCOME(OUTCOME_INCONCLUSIVE, "uncertain");
}

TEST(a_slow_counter_or_a_missing_run_is_inconclusive)
{
	conduct(1);
	experiment.update_s = 1;
	EXPECT_OUTCOME(OUTCOME_INCONCLUSIVE, "seldom");
	experiment.update_s = 0.001;
	experiment.repeats[2].together[1].effort = (struct effort){ 0, 0 };
	EXPECT_OUTCOME(OUTCOME_INCONCLUSIVE, "did not get to run");
	experiment.repeats[2].alone[1].joules = NAN;
	EXPECT_OUTCOME(OUTCOME_INCONCLUSIVE, "stand out");
}

/* In a guest, all loads are NOPs. These are the real ones. */
TEST(each_load_runs_under_a_new_name)
{
	for (int id = 0; id < LOADS; id++) {
		struct load load = load_choose(id, false);
		char names[2][16] = { "", "" };

		load.cpu = sched_getcpu();
		for (int i = 0; i < 2; i++) {
			struct worker worker = worker_hire(&load);
			FILE *comm = fopen(
				text_format("/proc/%d/comm", worker.pid).chars,
				"re");

			EXPECT_EQ(1, fscanf(comm, "%15s", names[i]));
			fclose(comm);
			worker_start(&worker, 0.01);
			EXPECT_TRUE(worker_wait(&worker).steps > 0);
			worker_dismiss(&worker);
			EXPECT_EQ(-1, kill(worker.pid, 0));
		}
		EXPECT_EQ(0, strncmp(names[0], load.name, strlen(load.name)));
		EXPECT_STRNE(names[0], names[1]);
	}
}

static char directory[] = "/tmp/powercap-XXXXXX";

static void set(const char *zone, const char *attribute, const char *value)
{
	struct text path = text_format("%s/intel-rapl%s", directory, zone);
	FILE *file;

	mkdir(path.chars, 0700);
	file = fopen(text_format("%s/%s", path.chars, attribute).chars, "we");
	fprintf(file, "%s\n", value);
	fclose(file);
}

TEST(powercap_zones_are_named_unwrapped_and_unrounded)
{
	struct powercap powercap;

	ASSERT_NE(NULL, mkdtemp(directory));
	set(":0", "name", "package-1-die-2");
	set(":0:0", "name", "dram");
	set(":0:0", "max_energy_range_uj", "65712999613");
	set(":0:0", "energy_uj", "65700000000");
	set(":0:1", "name", "uncore");
	set(":1", "name", "psys-1");
	set("-mmio:0", "name", "package-0");
	powercap = powercap_open(directory);
	set(":0:0", "energy_uj", "989701187"); /* 65,536,000 counts on */
	powercap_read(&powercap);
	remove_folder(directory);

	ASSERT_EQ(4, powercap.count);
	EXPECT_STREQ("package-1-die-2", powercap.zones[0].name.chars);
	EXPECT_STREQ("dram-1-die-2", powercap.zones[1].name.chars);
	EXPECT_STREQ("gpu-1-die-2", powercap.zones[2].name.chars);
	EXPECT_STREQ("psys", powercap.zones[3].name.chars);
	EXPECT_TRUE(isnan(zone_joules(&powercap.zones[0], 61035156)));
	EXPECT_EQ(100000,
		  lround(100 * zone_joules(&powercap.zones[1], 15258789)));
	/* A unit that is plainly another must show as a difference. */
	EXPECT_EQ(100270,
		  lround(100 * zone_joules(&powercap.zones[1], 61035156)));
	free(powercap.zones);
}

TEST(broadwell_de_is_not_failed_for_powercaps_dram_unit)
{
	/* 65,536,000 counts, each taken for 2^-14 J. */
	struct zone zone = { .name = { "dram-0" },
			     .range_uj = 262143328850,
			     .uj = 3999989760 };
	struct cpu cpu = { .family = { "6" }, .model = { "86" } };

	EXPECT_EQ(1000, lround(zone_joules_on(&cpu, &zone, 15258789)));
	cpu.model = text_format("79");
	EXPECT_EQ(4000, lround(zone_joules_on(&cpu, &zone, 15258789)));
	cpu.model = text_format("86");
	zone.name = text_format("package-0");
	EXPECT_EQ(4000, lround(zone_joules_on(&cpu, &zone, 15258789)));
}

TEST_HARNESS_MAIN
