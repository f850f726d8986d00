// SPDX-License-Identifier: GPL-2.0-only
/*
 * Random requests get sound replies, and the accounts still add up. ETOP_SEED
 * chooses the requests, and ETOP_ROUNDS how many.
 *
 * Machines: client
 * Kernels: any
 */
#include "pauses.h"

#include "lib/fuzz.h"

static unsigned int setting(const char *name, unsigned int otherwise)
{
	const char *text = getenv(name);

	return text ? whole_number(name, text) : otherwise;
}

FIXTURE(requests){};

FIXTURE_VARIANT(requests)
{
	enum fuzz_role role;
	int last_served; /* the last command that the role may use */
	bool external;
};

#define CASE(name, ...)                     \
	FIXTURE_VARIANT_ADD(requests, name) \
	{                                   \
		__VA_ARGS__                 \
	}

CASE(from_root, FUZZ_AS_ROOT, ETOP_CMD_CALIBRATE, false);
CASE(from_root_without_counters, FUZZ_AS_ROOT, ETOP_CMD_ADD_SAMPLE, true);
CASE(from_a_reader, FUZZ_AS_READER, LAST_COMMAND, false);
CASE(from_an_outsider, FUZZ_AS_OUTSIDER, ETOP_CMD_UNSPEC, false);

FIXTURE_SETUP(requests)
{
	char parameters[32];

	start_sim("");
	if (variant->external)
		sim("hide");
	snprintf(parameters, sizeof(parameters), "gid=%d external=%d",
		 READERS_GROUP, variant->external);
	MUST(load_etop(parameters));
}

FIXTURE_TEARDOWN(requests)
{
}

TEST_F_TIMEOUT(requests, leave_the_accounts_in_order, 3600)
{
	unsigned int seed = setting("ETOP_SEED", 1);
	int last_served = variant->last_served;
	struct fuzz_tally tally;

	if (last_served == ETOP_CMD_CALIBRATE && !kernel_pauses())
		last_served = ETOP_CMD_ADD_SAMPLE;
	TH_LOG("ETOP_SEED=%u", seed);
	srandom(seed);
	tally = fuzz(variant->role, setting("ETOP_ROUNDS", 3000));
	TH_LOG("%u replies; %u probes made, %u samples taken", tally.replies,
	       tally.served[ETOP_CMD_CREATE_PROBE],
	       tally.served[ETOP_CMD_ADD_SAMPLE]);
	for (int command = FIRST_COMMAND; command < FUZZ_COMMANDS; command++) {
		EXPECT_GT(tally.refused[command], 0);
		/* Whoever may read at all may read the programs. */
		EXPECT_EQ(command == ETOP_CMD_DUMP_PROGRAMS ?
				  last_served >= LAST_COMMAND :
				  command <= last_served,
			  tally.served[command] > 0);
	}
	/* A calibration ends with the socket that asked for it. */
	EXPECT_EQ(ETOP_ABSENT, info().calibration_ns);
	if (variant->role == FUZZ_AS_ROOT)
		audit_with_providers();
	else
		audit();
}

TEST_HARNESS_MAIN
