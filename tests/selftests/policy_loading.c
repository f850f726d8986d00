// SPDX-License-Identifier: GPL-2.0-only
/*
 * What etop load, unload and doctor do with the bundled policy.
 *
 * Machines: client
 */
#include "lib/selftest.h"

#include <limits.h>
#include <stddef.h>
#include <sys/mount.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

#include <linux/bpf.h>
#include <linux/capability.h>

#include "lib/policy_rig.h"

#define LOADED "/sys/module/etop"
#define EXAMPLE "bpf/examples/by_name.bpf.o"

static void start_unloaded(void)
{
	leave_no_policy();
	start_sim("");
}

static int bpf(enum bpf_cmd command, union bpf_attr *attributes)
{
	return (int)syscall(SYS_bpf, command, attributes, sizeof(*attributes));
}

/* The maps hold the events, and so the PMU. */
static int maps_after_a_while(void)
{
	union bpf_attr next = {};
	int count = 0;

	sleep_ms(2000);
	for (; !bpf(BPF_MAP_GET_NEXT_ID, &next); count++)
		next.start_id = next.next_id;
	return count;
}

TEST(without_a_pmu_timing_is_used_quietly)
{
	start_unloaded();
	ASSERT_EQ(0, etop_load());
	EXPECT_STREQ("", said);
	EXPECT_FALSE(exists(PINS));
	ASSERT_EQ(0, etop_command("doctor"));
	EXPECT_SAID("timing alone: this machine has no PMU\n");
}

TEST(the_policy_outlives_etop_load_until_it_is_taken_off)
{
	int maps;

	start_unloaded();
	umount("/sys/fs/bpf");
	maps = maps_after_a_while();
	ASSERT_EQ(0,
		  etop_load("--events", "misses=minor-faults:2.5", "hz=500"));
	EXPECT_STREQ("", said);
	EXPECT_LT(maps, maps_after_a_while());
	ASSERT_EQ(0, etop_command("doctor"));
	EXPECT_SAID("500 Hz");
	EXPECT_SAID("timing, and the bundled BPF policy\n");
	EXPECT_SAID("cycles=none,instructions=none,misses=minor-faults:2.5\n");
	EXPECT_SAID("on the PMU 100% of the time");
	EXPECT_SAID(" 0 lost readings");
	EXPECT_FALSE(strstr(said, " 0 runs"));

	ASSERT_EQ(0, etop_load("--no-bpf"));
	EXPECT_EQ(maps, maps_after_a_while());
	EXPECT_TRUE(exists(LOADED));

	attach(FAULTS_AS_MISSES);
	ASSERT_EQ(0, etop_command("unload"));
	EXPECT_STREQ("", said);
	EXPECT_FALSE(exists(LOADED) || exists(PINS));
	EXPECT_EQ(maps, maps_after_a_while());
}

static int attach_a_stranger(void)
{
	struct bpf_insn nothing[] = { { .code = BPF_ALU64 | BPF_MOV | BPF_K },
				      { .code = BPF_JMP | BPF_EXIT } };
	union bpf_attr attributes = {};
	int program, link;

	attributes.prog_type = BPF_PROG_TYPE_RAW_TRACEPOINT_WRITABLE;
	attributes.insns = (uintptr_t)nothing;
	attributes.insn_cnt = sizeof(nothing) / sizeof(*nothing);
	attributes.license = (uintptr_t) "GPL";
	snprintf(attributes.prog_name, BPF_OBJ_NAME_LEN, "stranger");
	program = MUST(bpf(BPF_PROG_LOAD, &attributes));

	memset(&attributes, 0, sizeof(attributes));
	attributes.raw_tracepoint.name = (uintptr_t) "etop_offer";
	attributes.raw_tracepoint.prog_fd = program;
	link = MUST(bpf(BPF_RAW_TRACEPOINT_OPEN, &attributes));
	close(program);
	return link;
}

TEST(another_program_on_the_hook_is_named)
{
	int link;

	start_without_policy();
	link = attach_a_stranger();
	ASSERT_EQ(0, etop_command("doctor"));
	EXPECT_SAID("timing, and the BPF program 'stranger'");
	EXPECT_EQ(1, etop_command("unload"));
	EXPECT_SAID("in use, by the BPF program 'stranger'");
	close(link);
	EXPECT_EQ(0, etop_command("unload"));
}

static const char *built(const char *name)
{
	static char path[PATH_MAX];

	snprintf(path, sizeof(path), "%s/%s", getenv("ETOP_BUILD"), name);
	return path;
}

TEST(a_policy_from_a_file_takes_the_place_of_the_bundled_one)
{
	const struct job jobs[2] = { { .name = "avx", .cpu_mw = 15000 },
				     { .name = "plain", .cpu_mw = 5000 } };
	pid_t pids[2];

	start_without_policy();
	attach(FAULTS_AS_MISSES);
	ASSERT_EQ(0, etop_load("--policy", built(EXAMPLE)));
	ASSERT_EQ(0, etop_load());
	sleep_ms(2000);
	ASSERT_EQ(0, etop_command("doctor"));
	EXPECT_SAID("timing, and the BPF program 'by_name'");

	run_witnesses(5000, 15000);
	run_in_lockstep(jobs, pids);
	/* By timing alone it would be 50%. */
	EXPECT_AT_MOST(25, errors_of(pids, 2).joules);
	EXPECT_EQ(0, etop_command("unload"));
	EXPECT_FALSE(exists(LOADED) || exists(PINS));
}

/* For the programs that this test runs. */
static void forbid_bpf(void)
{
	write_file("/proc/sys/kernel/unprivileged_bpf_disabled", "2");
	MUST(prctl(PR_CAPBSET_DROP, CAP_BPF));
	MUST(prctl(PR_CAPBSET_DROP, CAP_SYS_ADMIN));
}

TEST(joules_need_no_bpf)
{
	pid_t pid;

	start_unloaded();
	forbid_bpf();
	EXPECT_EQ(1, etop_load(FAULTS_AS_MISSES));
	EXPECT_SAID("BPF is unavailable");
	EXPECT_FALSE(exists(LOADED));

	ASSERT_EQ(0, etop_load());
	EXPECT_SAID("BPF is unavailable");
	EXPECT_EQ(strchr(said, '\n'), strrchr(said, '\n'));
	ASSERT_EQ(0, etop_command("doctor"));
	EXPECT_SAID("timing alone: BPF is unavailable");

	etop = etop_open();
	idle_briefly();
	pid = run_job((struct job){ .busy_ms = 50 });
	EXPECT_TRUE_JOULES(pid, tolerance());
	EXPECT_EQ(0, etop_command("unload"));
}

TEST(bad_flags_load_nothing)
{
	start_unloaded();
	EXPECT_EQ(2, etop_load("--events=misses=nonesuch"));
	EXPECT_SAID("unknown event 'nonesuch'");
	EXPECT_EQ(2, etop_load("--events"));
	EXPECT_EQ(2, etop_load("--nobpf"));
	EXPECT_EQ(2, etop_load("--no-bpf", FAULTS_AS_MISSES));
	EXPECT_EQ(1, etop_load("--events=misses=r412e"));
	EXPECT_SAID("cannot count r412e (this machine lacks the event)");
	EXPECT_EQ(1, etop_load("--events=instructions=page-faults"));
	EXPECT_SAID("cannot count cycles");
	EXPECT_EQ(2, etop_load("--policy"));
	EXPECT_EQ(1, etop_load("--policy=/nonesuch.o"));
	EXPECT_SAID("/nonesuch.o: No such file");
	EXPECT_EQ(1, etop_load("--policy", getenv("ETOP_KO")));
	EXPECT_SAID("is not a BPF object");
	EXPECT_EQ(1, etop_load("--policy", built("bpf/profile.bpf.o")));
	EXPECT_SAID("has no program in");
	EXPECT_FALSE(exists(LOADED));
}

POLICY_TEST_MAIN
