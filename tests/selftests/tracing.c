// SPDX-License-Identifier: GPL-2.0-only
/*
 * The policy hook and the charge tracepoint.
 *
 * Machines: client
 */
#include "lib/selftest.h"

#include <linux/perf_event.h>
#include <sys/stat.h>
#include <sys/syscall.h>

#include <bpf/libbpf.h>

#include "by_name.skel.h"
#include "wild.skel.h"

#define TRACEFS "/sys/kernel/tracing/"
#define CHARGE TRACEFS "events/etop/etop_charge/"
#define PARANOIA "/proc/sys/kernel/perf_event_paranoid"
#define CGROUP "/sys/fs/cgroup/tracing"

/*
 * The example policy says that "avx" draws three times what "plain" does. Other
 * tasks have run under it, and then these two do so in lockstep.
 */
static void judge_by_name(const char *parameters, unsigned int avx_mw,
			  pid_t pids[2])
{
	const struct job jobs[] = { { .name = "avx", .cpu_mw = avx_mw },
				    { .name = "plain", .cpu_mw = 6000 } };
	struct by_name_bpf *policy;

	start_sim("");
	start_etop(parameters);
	policy = by_name_bpf__open_and_load();
	if (!policy || by_name_bpf__attach(policy))
		fail("cannot attach the example policy: %m");
	run_witnesses(6000, avx_mw);
	run_in_lockstep(jobs, pids);
	settle();
	by_name_bpf__destroy(policy);
}

TEST(a_policy_tells_apart_what_timing_cannot)
{
	pid_t pids[2];

	judge_by_name("", 18000, pids);
	/* By timing alone it would be 50%. */
	EXPECT_AT_MOST(25, errors_of(pids, 2).joules);
}

TEST(a_policy_that_predicts_nothing_does_no_harm)
{
	pid_t pids[2];

	judge_by_name("", 6000, pids);
	/* Were it believed, this would be 50%. */
	EXPECT_AT_MOST(15, errors_of(pids, 2).joules);
}

/* It stands though the two draw the same. */
TEST(without_learning_a_scale_factor_is_final)
{
	pid_t pids[2];
	double half_uj;

	judge_by_name("learn=0", 6000, pids);
	half_uj = (double)true_processes(pids[0], pids[1]).uj / 2;
	EXPECT_NEAR(1.5 * half_uj, process(pids[0]).energy.uj, 3);
	EXPECT_NEAR(0.5 * half_uj, process(pids[1]).energy.uj, 3);
}

TEST(the_accounts_add_up_whatever_a_policy_writes)
{
	const struct job jobs[] = { { .cpu_mw = 18000 }, { .cpu_mw = 6000 } };
	struct wild_bpf *policy;
	pid_t pids[2], alone;

	start();
	policy = wild_bpf__open_and_load();
	ASSERT_NE(NULL, policy);
	ASSERT_EQ(0, wild_bpf__attach(policy));
	run_in_lockstep(jobs, pids);
	run_short_processes(50, 1);
	sleep_ms(20);
	alone = run_job((struct job){ .busy_ms = 100 });
	EXPECT_NEAR(true_process(alone).runtime_ns, process(alone).runtime_ns,
		    1);
	EXPECT_TRUE_JOULES(alone, 10);
	audit();
	wild_bpf__destroy(policy);
}

/* Sums the traced charges of a thread in one cgroup. */
static struct etop_energy traced(pid_t tid, const char *comm,
				 const char *cgroup)
{
	FILE *trace = fopen(TRACEFS "trace", "re");
	struct etop_energy sum = {};
	char line[256], wanted[128];
	struct stat directory;

	if (!trace || stat(cgroup, &directory))
		fail("cannot read the trace: %m");
	snprintf(wanted, sizeof(wanted), "comm=%s pid=%d tid=%d cgroup_id=%lu ",
		 comm, tid, tid, directory.st_ino);
	while (fgets(line, sizeof(line), trace)) {
		if (!strstr(line, wanted))
			continue;
		sum.class_uj[ETOP_CLASS_CPU] += strtoull(
			strstr(line, "cpu_uj=") + strlen("cpu_uj="), NULL, 10);
		sum.class_uj[ETOP_CLASS_DRAM] +=
			strtoull(strstr(line, "dram_uj=") + strlen("dram_uj="),
				 NULL, 10);
	}
	fclose(trace);
	sum.uj = sum.class_uj[ETOP_CLASS_CPU] + sum.class_uj[ETOP_CLASS_DRAM];
	return sum;
}

TEST(every_charge_is_traced_in_the_cgroup_where_it_ran)
{
	struct etop_energy before, after, all;
	pid_t pid;

	start();
	write_file(TRACEFS "trace", "\n");
	MUST(mkdir(CGROUP, 0755));
	write_file(CHARGE "enable", "1");
	pid = fork_child();
	if (!pid) {
		take_on(&(struct job){
			.name = "mover", .cpu_mw = 10000, .dram_mw = 2000 });
		spin_ms(130);
		write_file(CGROUP "/cgroup.procs", "0");
		spin_ms(70);
		_exit(0);
	}
	reap(pid);
	all = process(pid).energy;
	write_file(CHARGE "enable", "0");

	before = traced(pid, "mover", "/sys/fs/cgroup");
	after = traced(pid, "mover", CGROUP);
	rmdir(CGROUP);
	EXPECT_NEAR(130 * 12000, before.uj, 3);
	EXPECT_NEAR(70 * 12000, after.uj, 3);
	for (int class = ETOP_CLASS_CPU; class <= ETOP_CLASS_DRAM; class ++)
		EXPECT_EQ(all.class_uj[class],
			  before.class_uj[class] + after.class_uj[class]);
}

TEST(a_user_cannot_count_charges_with_perf)
{
	struct perf_event_attr attr = { .type = PERF_TYPE_TRACEPOINT,
					.size = sizeof(attr) };
	char id[16], paranoia[16];
	int refusal;

	start();
	ASSERT_TRUE(read_file(CHARGE "id", id, sizeof(id)));
	ASSERT_TRUE(read_file(PARANOIA, paranoia, sizeof(paranoia)));
	attr.config = strtoull(id, NULL, 10);
	write_file(PARANOIA, "-1");
	MUST(seteuid(4242));
	refusal = syscall(SYS_perf_event_open, &attr, 0, -1, -1, 0) < 0 ?
			  errno :
			  0;
	MUST(seteuid(0));
	write_file(PARANOIA, "%s", paranoia);
	EXPECT_EQ(EPERM, refusal);
}

TEST_HARNESS_MAIN
