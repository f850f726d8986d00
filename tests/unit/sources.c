// SPDX-License-Identifier: GPL-2.0-only
/* From readings to samples, and from DRM's fdinfo to who pays. */
#define _GNU_SOURCE
#include <ftw.h>
#include <math.h>
#include <sys/stat.h>

#include <kselftest_harness.h>

#include "provide/drm.h"
#include "provide/tally.h"

#define EXPECT_CLOSE(expected, seen) \
	EXPECT_TRUE(fabs((expected) - (seen)) < 1e-6)
#define CARD "drm-pdev:\t0000:03:00.0\ndrm-client-id:\t"

static struct tally tally = { .longest_gap_s = 10 };
static struct sample sample;
static struct users users;

static double joules_at(double time_s, double watts, double total_joules)
{
	struct reading reading = {
		watts, total_joules, NAN, time_s, NAN, users
	};

	return tally_take(&tally, &reading, &sample) ? sample.joules : -1;
}

TEST(watts_stand_for_the_time_before_them_within_reason)
{
	EXPECT_CLOSE(-1, joules_at(100, 5, NAN));
	EXPECT_CLOSE(14, joules_at(102, 7, NAN));
	EXPECT_CLOSE(-1, joules_at(113, 7, NAN));
	EXPECT_CLOSE(3, joules_at(114, 3, NAN));
	EXPECT_EQ(0, sample.share_count);
}

TEST(a_total_bridges_any_gap_and_restarts_when_it_falls)
{
	EXPECT_CLOSE(-1, joules_at(0, NAN, 500));
	EXPECT_CLOSE(400, joules_at(99, NAN, 900));
	EXPECT_CLOSE(-1, joules_at(100, NAN, 2));
	EXPECT_CLOSE(5, joules_at(101, NAN, 7));
}

/* The joules of the one user, after a second at this power. */
static double bill(double watts, double busy)
{
	users = (struct users){ .known = true };
	users_add(&users, 7, busy);
	joules_at(tally.time_s + 1, watts, NAN);
	if (sample.share_count < 2)
		return 0;
	return sample.joules * sample.shares[0].weight /
	       (sample.shares[0].weight + sample.shares[1].weight);
}

TEST(nobody_pays_for_a_card_at_rest)
{
	bill(300, 1);
	EXPECT_CLOSE(300, bill(300, 1));
	EXPECT_CLOSE(0.03, bill(30, 0.001));
	EXPECT_CLOSE(120, bill(150, 0.5));
	EXPECT_CLOSE(0, bill(40, 0));
	EXPECT_EQ(1, sample.share_count);
	EXPECT_EQ(0, sample.shares[0].pid);
	EXPECT_CLOSE(0, bill(0, 0.5));
}

TEST(the_busiest_users_are_kept)
{
	for (pid_t pid = 1; pid <= 1000; pid++)
		users_add(&users, pid, pid / 1e6);
	ASSERT_EQ(MOST_USERS, users.count);
	for (size_t i = 0; i < users.count; i++)
		EXPECT_LT(1000 - MOST_USERS, users.list[i].pid);
}

static char proc[] = "/tmp/etop-proc-XXXXXX";
static struct drm drm = { .proc = proc, .address = { "0000:03:00.0" } };

static void give_file(pid_t pid, int fd, const char *target, const char *info)
{
	FILE *file;

	if (proc[strlen(proc) - 1] == 'X' && access(proc, F_OK) &&
	    !mkdtemp(proc))
		abort();
	mkdir(text_format("%s/%d", proc, pid).chars, 0700);
	mkdir(text_format("%s/%d/fd", proc, pid).chars, 0700);
	mkdir(text_format("%s/%d/fdinfo", proc, pid).chars, 0700);
	if (symlink(target, text_format("%s/%d/fd/%d", proc, pid, fd).chars) &&
	    errno != EEXIST)
		abort();
	file = fopen(text_format("%s/%d/fdinfo/%d", proc, pid, fd).chars, "w");
	fprintf(file, "pos:\t0\nflags:\t02100002\n%s\n", info);
	fclose(file);
}

static void give(pid_t pid, int fd, const char *info)
{
	give_file(pid, fd, "/dev/dri/renderD128", info);
}

static int remove_entry(const char *path,
			const struct stat *status __attribute__((unused)),
			int type __attribute__((unused)),
			struct FTW *place __attribute__((unused)))
{
	return remove(path);
}

static void clean_up(void)
{
	nftw(proc, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
	drm_free(&drm);
}

static void read_at(double time_s)
{
	users = (struct users){ 0 };
	drm_read(&drm, time_s, &users);
}

static double busy(pid_t pid)
{
	for (size_t i = 0; i < users.count; i++)
		if (users.list[i].pid == pid)
			return users.list[i].busy;
	return 0;
}

TEST(each_client_of_this_card_counts_once)
{
	for (int i = 0; i < 2; i++) {
		struct text shared = text_format(
			CARD "1\ndrm-engine-gfx:\t%d00000000 ns", 1 + 4 * i);

		give(1, 3, shared.chars);
		give(50, 3, shared.chars);
		give(50, 4, shared.chars);
		give(60, 3,
		     i ? CARD "2\ndrm-engine-gfx:\t100000000 ns\n"
			      "drm-engine-video:\t100000000 ns\n"
			      "drm-engine-capacity-video:\t900000000" :
			 CARD "2\ndrm-engine-gfx:\t0 ns");
		give(70, 3,
		     text_format(
			     "drm-pdev:\t0000:04:00.0\ndrm-client-id:\t3\ndrm-engine-gfx:\t%d ns",
			     i)
			     .chars);
		give_file(
			80, 3, "/dev/null",
			text_format(CARD "4\ndrm-engine-gfx:\t%d ns", i).chars);
		read_at(2 * i);
		EXPECT_EQ(i, users.known);
	}
	EXPECT_EQ(2, users.count);
	EXPECT_CLOSE(0.2, busy(50));
	EXPECT_CLOSE(0.1, busy(60));
	clean_up();
}

TEST(cycles_count_against_their_own_clock)
{
	give(5, 3, CARD "1\ndrm-cycles-rcs:\t100\ndrm-total-cycles-rcs:\t1000");
	read_at(0);
	give(5, 3, CARD "1\ndrm-cycles-rcs:\t400\ndrm-total-cycles-rcs:\t2000");
	read_at(1);
	EXPECT_CLOSE(0.3, busy(5));
	clean_up();
}

TEST(a_figure_that_falls_and_a_reused_file_bill_nothing)
{
	give(5, 3, CARD "1\ndrm-engine-gfx:\t500000000 ns");
	read_at(0);
	give(5, 3, CARD "1\ndrm-engine-gfx:\t100000000 ns");
	read_at(1);
	EXPECT_EQ(0, users.count);
	give(5, 3, CARD "1\ndrm-engine-gfx:\t600000000 ns");
	read_at(2);
	EXPECT_CLOSE(0.1, busy(5));
	give(5, 3, CARD "2\ndrm-engine-gfx:\t900000000 ns");
	read_at(3);
	EXPECT_FALSE(users.known);
	clean_up();
}

TEST_HARNESS_MAIN
