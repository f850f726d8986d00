// SPDX-License-Identifier: GPL-2.0-only
/* What the module spares itself: intervals, entries of the log, and ticks. */
#define _GNU_SOURCE
#include <kselftest_harness.h>

#include "board.h"
#include "attribute/coalesce.h"

#define US ETOP_US

static const struct etop_class_account *const cpu =
	&attrib.accounts[ETOP_CLASS_CPU];
static struct task hog = { .watts = 12 }, other = { .watts = 4 };

/* Both tasks are known, and the hog has run for a while, and a round begins. */
static void start(void)
{
	board.noise = 0.01;
	power_on();
	pass(SECOND);
	run_bursts(&other, 50, 5 * MS);
	board.running[0] = &hog;
	pass(SECOND);
	pass((MAX_ROUND - board.nr_samples) * MS);
	hog.bills = 0;
}

static void stop(void)
{
	board.running[0] = board.running[1] = NULL;
	pass(SECOND);
}

TEST(a_steady_task_gets_few_charges_and_the_right_sum)
{
	start();
	pass(SECOND);
	EXPECT_LT(hog.bills, 50);
	stop();
	EXPECT_TRUE_JOULES(hog, 0.5);
	EXPECT_TRUE(accounts_balance());
}

TEST(a_listener_gets_a_charge_for_every_update)
{
	start();
	attrib.every_update = true;
	pass(SECOND);
	/* A sweep of 20 readings has one that is empty, and two in doubt. */
	EXPECT_GT(hog.bills, 800);
}

TEST(a_task_that_heats_up_pays_for_that_in_the_same_round)
{
	u64 before;

	start();
	before = hog.uj[ETOP_CLASS_CPU];
	pass(25 * MS);
	hog.watts = 24;
	pass((MAX_ROUND - 25) * MS);
	EXPECT_NEAR(25 * 12000 + (MAX_ROUND - 25) * 24000,
		    hog.uj[ETOP_CLASS_CPU] - before, 5);
}

TEST(a_capped_package_is_held_too)
{
	start();
	board.throttled = true;
	hog.watts = 7;
	pass(SECOND);
	EXPECT_LT(hog.bills, 100);
	stop();
	EXPECT_TRUE_JOULES(hog, 0.5);
}

TEST(dram_that_stalls_in_a_held_interval_is_not_charged_to_the_next_task)
{
	start();
	other.uj[ETOP_CLASS_DRAM] = 0;
	pass(10 * MS);
	board.dram_stalled = true;
	pass(80 * MS);
	run(&other, 2 * MS);
	board.dram_stalled = false;
	run(&other, 2 * MS);
	stop();
	EXPECT_LT(other.uj[ETOP_CLASS_DRAM], 10000);
	EXPECT_TRUE(accounts_balance());
}

TEST(nothing_in_a_long_interval_breaks_the_accounts)
{
	start();
	for (int i = 0; i < 3000; i++) {
		board.stalled = lrand48() % 8 == 0;
		board.dram_stalled = lrand48() % 8 == 0;
		board.throttled = lrand48() % 8 == 0;
		board.running[1] = lrand48() % 2 ? &other : NULL;
		if (lrand48() % 16 == 0)
			board.shown_uj += (double)any_size(44);
		pass(any_size(27));
		ASSERT_TRUE(accounts_balance());
		ASSERT_LE(cpu->total_uj, board.counter_uj);
	}
	board.stalled = board.dram_stalled = false;
	hog.payer.ended = other.payer.ended = true;
	stop();
	EXPECT_FALSE(etop_payer_owes(&hog.payer));
	EXPECT_FALSE(etop_payer_owes(&other.payer));
}

/* The entries that 100 ms of turns take, each with a gap of @gap after it. */
static int entries_for(s64 (*turn)(s64 now), s64 gap)
{
	struct etop_payer payer = {};
	struct etop_run run = {};
	int entries = 0;

	for (s64 now = 0, end; now < 100 * MS; now = end + gap) {
		end = now + turn(now);
		if (entries && (etop_run_is_young(&run, end) ||
				etop_run_keeps_pace(&run, 1, now, end))) {
			etop_run_extend(&run, now, end);
		} else {
			run = etop_run_of(&payer, 0, now, end);
			entries++;
		}
	}
	return entries;
}

static s64 even_turn(s64 now __attribute__((unused)))
{
	return 100 * US;
}

static s64 turn_in_phases(s64 now)
{
	return now / (2 * MS) % 2 ? 100 * US : 10 * US;
}

TEST(only_quick_and_even_turns_share_an_entry_for_long)
{
	EXPECT_LT(entries_for(even_turn, 100 * US), 10);
	EXPECT_GT(entries_for(even_turn, 300 * US), 100);
	EXPECT_GT(entries_for(turn_in_phases, 100 * US), 100);
}

TEST_HARNESS_MAIN
