// SPDX-License-Identifier: GPL-2.0-only
/* The library, given replies of a newer, an older or a broken module. */
#define _GNU_SOURCE
#include <kselftest_harness.h>

#include "../../user/lib/internal.h"

#include <netlink/msg.h>

#define UNKNOWN_TYPE 200

static struct nl_msg *message;
static struct row row;

static void __attribute__((constructor)) start_message(void)
{
	message = nlmsg_alloc();
}

static int decode(const struct layout *layout)
{
	struct nlmsghdr *header = nlmsg_hdr(message);
	struct attrs attrs = { nlmsg_attrdata(header, 0),
			       nlmsg_attrlen(header, 0) };

	return libetop_decode(layout, attrs, &row);
}

TEST(unknown_attributes_are_skipped_and_missing_ones_are_absent)
{
	struct nlattr *energy;

	nla_put_string(message, UNKNOWN_TYPE, "unknown");
	nla_put_u32(message, ETOP_A_TASK_PID, 42);
	energy = nla_nest_start(message, ETOP_A_TASK_ENERGY);
	nla_put_u64(message, ETOP_A_ENERGY_CPU, 0);
	nla_put_u64(message, ETOP_A_ENERGY_GPU, 7);
	nla_put_u8(message, UNKNOWN_TYPE, 1);
	nla_nest_end(message, energy);

	ASSERT_EQ(0, decode(&libetop_task));
	EXPECT_EQ(42, row.task.pid);
	EXPECT_EQ(-1, row.task.ppid);
	EXPECT_STREQ("", row.task.comm);
	EXPECT_EQ(7, row.task.energy.uj);
	EXPECT_EQ(0, row.task.energy.class_uj[ETOP_CLASS_CPU]);
	EXPECT_EQ(ETOP_ABSENT, row.task.energy.class_uj[ETOP_CLASS_DRAM]);
	EXPECT_EQ(ETOP_ABSENT, row.task.children.uj);
}

TEST(health_counts_reach_their_fields)
{
	struct nlattr *health = nla_nest_start(message, ETOP_A_HEALTH);

	for (int type = ETOP_A_HEALTH_PAD; type < UNKNOWN_TYPE; type++)
		nla_put_u64(message, type, type);
	nla_nest_end(message, health);

	ASSERT_EQ(0, decode(&libetop_info));
	EXPECT_EQ(ETOP_ABSENT, row.info.hz);
	EXPECT_EQ(ETOP_A_HEALTH_SAMPLES, row.info.samples);
	EXPECT_EQ(ETOP_A_HEALTH_MISSED_TICKS, row.info.missed_ticks);
	EXPECT_EQ(ETOP_A_HEALTH_READ_ERRORS, row.info.read_errors);
	EXPECT_EQ(ETOP_A_HEALTH_JUMPS, row.info.jumps);
	EXPECT_EQ(ETOP_A_HEALTH_STALLS, row.info.stalls);
	EXPECT_EQ(ETOP_A_HEALTH_LOST_RUNS, row.info.lost_runs);
	EXPECT_EQ(ETOP_A_HEALTH_LATE_TASKS, row.info.late_tasks);
	EXPECT_EQ(ETOP_A_HEALTH_LOST_CGROUPS, row.info.lost_cgroups);
	EXPECT_EQ(ETOP_ABSENT, row.info.loaded_ns);
}

TEST(costs_reach_their_fields)
{
	struct nlattr *cost = nla_nest_start(message, ETOP_A_COST);

	for (int type = ETOP_A_COST_PAD; type < UNKNOWN_TYPE; type++)
		nla_put_u64(message, type, type);
	nla_nest_end(message, cost);

	ASSERT_EQ(0, decode(&libetop_info));
	EXPECT_EQ(ETOP_A_COST_LOADED_NS, row.info.loaded_ns);
	EXPECT_EQ(ETOP_A_COST_SWITCH_NS, row.info.switch_ns);
	EXPECT_EQ(ETOP_A_COST_TICK_NS, row.info.tick_ns);
	EXPECT_EQ(ETOP_A_COST_BILLING_NS, row.info.billing_ns);
	EXPECT_EQ(ETOP_A_COST_READ_NS, row.info.read_ns);
	EXPECT_EQ(ETOP_A_COST_SWITCHES, row.info.switches);
	EXPECT_EQ(ETOP_A_COST_READS, row.info.reads);
}

static int confidence_with(uint64_t uj, uint64_t uncertainty_uj)
{
	struct nlattr *energy = nla_nest_start(message, ETOP_A_TASK_ENERGY);
	int err;

	nla_put_u64(message, ETOP_A_ENERGY_CPU, uj);
	nla_nest_end(message, energy);
	if (uncertainty_uj != ETOP_ABSENT)
		nla_put_u64(message, ETOP_A_TASK_UNCERTAINTY_UJ,
			    uncertainty_uj);
	err = decode(&libetop_task);
	nlmsg_hdr(message)->nlmsg_len = NLMSG_HDRLEN;
	return err ? err : row.task.confidence;
}

TEST(confidence_steps_at_a_tenth_and_a_third)
{
	EXPECT_EQ(ETOP_CONFIDENCE_HIGH, confidence_with(300, 30));
	EXPECT_EQ(ETOP_CONFIDENCE_MEDIUM, confidence_with(300, 31));
	EXPECT_EQ(ETOP_CONFIDENCE_MEDIUM, confidence_with(300, 100));
	EXPECT_EQ(ETOP_CONFIDENCE_LOW, confidence_with(300, 101));
	EXPECT_EQ(101, row.task.uncertainty_uj);
	EXPECT_EQ(ETOP_CONFIDENCE_LOW, confidence_with(300, 1ULL << 63));
	EXPECT_EQ(-1, confidence_with(0, 0));
	EXPECT_EQ(-1, confidence_with(300, ETOP_ABSENT));
}

TEST(a_long_name_is_cut)
{
	nla_put_string(message, ETOP_A_TASK_COMM, "0123456789abcdefghij");
	ASSERT_EQ(0, decode(&libetop_task));
	EXPECT_STREQ("0123456789abcde", row.task.comm);
}

TEST(a_number_of_the_wrong_size_is_refused)
{
	nla_put_u32(message, ETOP_A_TASK_ID, 1);
	EXPECT_EQ(-EPROTO, decode(&libetop_task));
}

TEST(a_device_whose_name_is_not_plain_is_refused)
{
	nla_put_string(message, ETOP_A_DEVICE_NAMES, "cpu-0,gpu-0000:03:00.0");
	EXPECT_EQ(0, decode(&libetop_device_account));
	nla_put_string(message, ETOP_A_DEVICE_NAMES, "cpu\033[2J");
	EXPECT_EQ(-EPROTO, decode(&libetop_device_account));
}

TEST(a_cut_reply_is_refused)
{
	nla_put_u64(message, ETOP_A_TASK_ID, 1);
	nlmsg_hdr(message)->nlmsg_len -= 4;
	EXPECT_EQ(-EPROTO, decode(&libetop_task));
}

/* A later attribute replaces an earlier one. */
static const char *name_after(int type, uint32_t value)
{
	nla_put_u32(message, type, value);
	return decode(&libetop_domain) ? "an error" : row.domain.name;
}

TEST(domains_are_named_by_socket_and_die)
{
	nla_put_u32(message, ETOP_A_DOMAIN_PACKAGE, 5);
	nla_put_u32(message, ETOP_A_DOMAIN_SOCKET, 2);
	EXPECT_STREQ("cores-2",
		     name_after(ETOP_A_DOMAIN_KIND, ETOP_COUNTER_CORES));
	EXPECT_STREQ("cores-2-die-1", name_after(ETOP_A_DOMAIN_DIE, 1));
	EXPECT_STREQ("psys", name_after(ETOP_A_DOMAIN_KIND, ETOP_COUNTER_PSYS));
	EXPECT_STREQ("unknown-2-die-1", name_after(ETOP_A_DOMAIN_KIND, 99));
}

TEST_HARNESS_MAIN
