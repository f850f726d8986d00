// SPDX-License-Identifier: GPL-2.0-only
#include <errno.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "accounts.h"
#include "cgroups.h"
#include "fail.h"
#include "machine.h"

static const char *file_in(const char *path, const char *name)
{
	static char file[PATH_MAX];

	snprintf(file, sizeof(file), "/sys/fs/cgroup%s/%s", path, name);
	return file;
}

uint64_t make_cgroup(const char *path)
{
	struct stat status;

	MUST(mkdir(file_in(path, ""), 0755));
	MUST(stat(file_in(path, ""), &status));
	return status.st_ino;
}

void remove_cgroup(const char *path)
{
	for (int tries = 0; rmdir(file_in(path, "")); tries++) {
		if (errno != EBUSY || tries == 1000)
			fail("cannot remove %s: %m", path);
		sleep_ms(10);
	}
}

void move_to_cgroup(pid_t pid, const char *path)
{
	write_file(file_in(path, "cgroup.procs"), "%d", pid);
}

struct etop_cgroup cgroup(const char *path)
{
	struct etop_cgroup row;

	settle();
	MUST(etop_get_cgroup(etop, path, 0, &row, sizeof(row)));
	return row;
}

static size_t read_rows(typeof(etop_next_cgroup) next, struct etop_cgroup *rows,
			size_t room)
{
	struct etop_cursor cursor = { 0 };
	size_t count = 0;

	while (MUST(next(etop, &cursor, &rows[count], sizeof(*rows))))
		if (++count == room)
			fail("too many cgroups to audit");
	if (cursor.lost)
		fail("too many removals to audit");
	return count;
}

void audit_cgroups(void)
{
	static struct etop_cgroup rows[128];
	size_t room = sizeof(rows) / sizeof(*rows), count;
	struct etop_totals sums;

	stop_and_settle();
	sums = totals();
	count = read_rows(etop_next_cgroup, rows, room);
	count += read_rows(etop_next_removal, rows + count, room - count);

	if (rows[0].energy.uj != sums.live.uj + sums.exited.uj)
		fail("the root has %" PRIu64 " uJ, the tasks %" PRIu64,
		     rows[0].energy.uj, sums.live.uj + sums.exited.uj);
	for (size_t i = 0; i < count; i++) {
		uint64_t sum = rows[i].own.uj;

		for (size_t below = 0; below < count; below++)
			if (rows[below].parent_id == rows[i].id)
				sum += rows[below].energy.uj;
		if (sum != rows[i].energy.uj)
			fail("%s has %" PRIu64 " uJ, its parts %" PRIu64,
			     rows[i].path, rows[i].energy.uj, sum);
	}
}
