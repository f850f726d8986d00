// SPDX-License-Identifier: GPL-2.0-only
#include <inttypes.h>
#include <signal.h>
#include <stdio.h>
#include <sys/sysmacros.h>

#include "index.h"
#include "spaces.h"
#include "base/text.h"

static int compare_spaces(const void *left, const void *right)
{
	const struct space *a = left, *b = right;

	return COMPARE(a->pid, b->pid);
}

static struct space *find(struct spaces *spaces, pid_t pid)
{
	return index_find(&spaces->index, &(struct space){ .pid = pid },
			  compare_spaces);
}

static struct space *add(struct spaces *spaces, pid_t pid)
{
	struct space space = { .pid = pid, .threads = 1 };

	return index_add(&spaces->index, &space, sizeof(space), compare_spaces);
}

static void free_space(void *item)
{
	struct space *space = item;

	free(space->mappings);
	free(space);
}

static void drop(struct spaces *spaces, struct space *space)
{
	tdelete(space, &spaces->index, compare_spaces);
	free_space(space);
}

/* Unmapping is never reported: what is mapped later covers it. */
static void cover(struct space *space, struct mapping new)
{
	struct mapping *list =
		allocated(reallocarray(NULL, space->count + 2, sizeof(*list)));
	size_t count = 0;

	for (size_t i = 0; i < space->count; i++) {
		struct mapping old = space->mappings[i];

		if (old.start >= new.start)
			continue;
		if (old.end > new.start)
			old.end = new.start;
		list[count++] = old;
	}
	list[count++] = new;
	for (size_t i = 0; i < space->count; i++) {
		struct mapping old = space->mappings[i];

		if (old.end <= new.end)
			continue;
		if (old.start < new.end) {
			old.offset += new.end - old.start;
			old.start = new.end;
		}
		list[count++] = old;
	}
	free(space->mappings);
	space->mappings = list;
	space->count = count;
}

void spaces_map(struct spaces *spaces, pid_t pid, const struct region *region)
{
	struct mapping mapping = { region->start, region->end, region->offset,
				   NULL };
	struct space *space = find(spaces, pid);

	/* cover() relies on it that each mapping ends after it starts. */
	if (!space || region->start >= region->end)
		return;
	mapping.binary = binaries_get(&spaces->binaries, pid, region);
	cover(space, mapping);
	runtimes_map(&spaces->runtimes, pid, &mapping);
}

static bool parse_region(char *line, struct region *region)
{
	unsigned int major, minor;
	int path = 0;

	line[strcspn(line, "\n")] = '\0';
	*region = (struct region){ 0 };
	if (sscanf(line,
		   "%" SCNx64 "-%" SCNx64 " %*c%*cx%*c %" SCNx64
		   " %x:%x %" SCNu64 " %n",
		   &region->start, &region->end, &region->offset, &major,
		   &minor, &region->inode, &path) != 6)
		return false;
	region->device = makedev(major, minor);
	region->path = line[path] ? line + path : "//anon"; /* as perf has it */
	return true;
}

static void read_proc(struct spaces *spaces, struct space *space)
{
	pid_t pid = space->pid;
	FILE *maps = fopen(text_format("/proc/%d/maps", pid).chars, "re");
	struct region region;
	struct stat tasks;
	char *line = NULL;
	size_t size = 0;

	if (!maps)
		return;
	while (getline(&line, &size, maps) > 0)
		if (parse_region(line, &region))
			spaces_map(spaces, pid, &region);
	free(line);
	fclose(maps);

	/* A directory has two links, and one more for each subdirectory. */
	if (!stat(text_format("/proc/%d/task", pid).chars, &tasks))
		space->threads = (long)tasks.st_nlink - 2;
}

struct space *spaces_get(struct spaces *spaces, pid_t pid)
{
	struct space *space = find(spaces, pid);

	if (!space) {
		space = add(spaces, pid);
		read_proc(spaces, space);
	}
	return space;
}

void spaces_fork(struct spaces *spaces, pid_t parent, pid_t child)
{
	struct space *from = find(spaces, parent), *to = find(spaces, child);
	size_t size;

	if (parent == child) {
		if (from)
			from->threads++;
		return;
	}
	runtimes_fork(&spaces->runtimes, parent, child);
	if (to)
		drop(spaces, to);
	if (!from)
		return;
	to = add(spaces, child);
	to->count = from->count;
	size = from->count * sizeof(*from->mappings);
	if (size)
		to->mappings =
			memcpy(allocated(malloc(size)), from->mappings, size);
}

void spaces_exec(struct spaces *spaces, pid_t pid)
{
	struct space *space = find(spaces, pid);

	runtimes_end(&spaces->runtimes, pid);
	if (space) {
		space->count = 0;
		space->threads = 1;
	}
}

void spaces_exit(struct spaces *spaces, pid_t pid)
{
	struct space *space = find(spaces, pid);

	/* If its threads were forgotten, only the kernel knows when it has gone. */
	if (space ? --space->threads > 0 :
		    !runtimes_find(&spaces->runtimes, pid) || !kill(pid, 0))
		return;
	if (space)
		drop(spaces, space);
	runtimes_end(&spaces->runtimes, pid);
}

void spaces_forget(struct spaces *spaces)
{
	tdestroy(spaces->index, free_space);
	spaces->index = NULL;
}

static int compare_address(const void *key, const void *item)
{
	const struct mapping *mapping = item;
	uint64_t address = *(const uint64_t *)key;

	return address < mapping->start ? -1 : address >= mapping->end;
}

const struct mapping *space_find(const struct space *space, uint64_t address)
{
	return space->count ?
		       bsearch(&address, space->mappings, space->count,
			       sizeof(*space->mappings), compare_address) :
		       NULL;
}

void spaces_free(struct spaces *spaces)
{
	spaces_forget(spaces);
	runtimes_finish(&spaces->runtimes);
	binaries_free(spaces->binaries);
}
