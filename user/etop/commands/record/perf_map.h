/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The names of generated code, from the /tmp/perf-PID.map that a runtime writes.
 * Anyone may make files there, so only the process's own is read.
 */
#ifndef ETOP_RECORD_PERF_MAP_H
#define ETOP_RECORD_PERF_MAP_H

#include <stdbool.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

struct perf_map {
	/* Handles, or -1. They outlive the process, as its map may be written last. */
	int tmp;
	int workplace; /* only if the map is to be deleted */
	pid_t own_pid; /* in its own namespace */
	uid_t uid;
	time_t started;

	off_t size; /* of what has been read */
	const char *refusal; /* why the file was last refused, or NULL */
	void *index;
};

struct perf_name {
	uint64_t start, end;
	struct place *place; /* for the caller; NULL at first */
	char text[];
};

/* Whether such flags make Node or a JVM write a map or a log. */
bool perf_map_is_wanted(const char *flags);

/* These two are for while the process lives. */
void perf_map_open(struct perf_map *map, pid_t pid);

/* Marks it for deletion, unless the process's own flags ask for a map or a log. */
void perf_map_adopt(struct perf_map *map, pid_t pid);

/* Reads the lines that are new. A later one replaces any that it overlaps. */
void perf_map_read(struct perf_map *map);

/* NULL if it has no name. It lasts until the next read. */
struct perf_name *perf_map_find(const struct perf_map *map, uint64_t address);

/* If adopted, deletes it and the log that Node writes with it, with the invoker's rights. */
void perf_map_delete(const struct perf_map *map);

void perf_map_close(struct perf_map *map);

#endif
