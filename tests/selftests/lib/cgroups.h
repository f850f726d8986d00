/* SPDX-License-Identifier: GPL-2.0-only */
/* Cgroups, by their paths below the mount point, and what etop says of them. */
#ifndef SELFTESTS_CGROUPS_H
#define SELFTESTS_CGROUPS_H

#include <sys/types.h>

#include <etop.h>

/* Returns its ID. */
uint64_t make_cgroup(const char *path);

/* Waits for its last task to have left. */
void remove_cgroup(const char *path);

/* With a PID of 0, the caller moves. */
void move_to_cgroup(pid_t pid, const char *path);

/* Settles first. */
struct etop_cgroup cgroup(const char *path);

/*
 * Stops the simulator, and checks to the microjoule that the root has all that
 * tasks were charged, and that each cgroup is the sum of its parts.
 */
void audit_cgroups(void);

#endif /* SELFTESTS_CGROUPS_H */
