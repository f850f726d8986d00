// SPDX-License-Identifier: GPL-2.0-only
#include <fcntl.h>
#include <glob.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "index.h"
#include "perf_map.h"
#include "reach.h"
#include "base/text.h"
#include "system/invoker.h"

#define MOST_BYTES (256L << 20)
#define LONGEST_LINE 4096

/* The process */

static FILE *open_proc(pid_t pid, const char *name)
{
	return fopen(text_format("/proc/%d/%s", pid, name).chars, "re");
}

static bool identify(struct perf_map *map, pid_t pid)
{
	FILE *status = open_proc(pid, "status");
	char line[LONGEST_LINE];

	if (!status)
		return false;
	while (fgets(line, sizeof(line), status))
		/* The last of each is the one that it makes its file with. */
		if (!strncmp(line, "Uid:\t", strlen("Uid:\t")))
			map->uid = strtoul(strrchr(line, '\t'), NULL, 10);
		else if (!strncmp(line, "NSpid:\t", strlen("NSpid:\t")))
			map->own_pid =
				(pid_t)strtol(strrchr(line, '\t'), NULL, 10);
	fclose(status);
	return true;
}

static time_t start_time(pid_t pid)
{
	const int field_after_name = 20;
	FILE *file = open_proc(pid, "stat");
	char line[LONGEST_LINE] = "", *field;

	if (file) {
		line[fread(line, 1, sizeof(line) - 1, file)] = '\0';
		fclose(file);
	}
	field = strrchr(line, ')');
	for (int i = 0; field && i < field_after_name; i++)
		field = strchr(field + 1, ' ');
	return (time_t)(clock_s(CLOCK_REALTIME) - clock_s(CLOCK_BOOTTIME) +
			strtod(field ?: "", NULL) /
				(double)sysconf(_SC_CLK_TCK));
}

bool perf_map_is_wanted(const char *flags)
{
	return strstr(flags, "--perf") || strstr(flags, "--prof") ||
	       strstr(flags, "--log") || strstr(flags, "PerfMap");
}

void perf_map_open(struct perf_map *map, pid_t pid)
{
	int root = reach_root(pid, 0);

	*map = (struct perf_map){ .tmp = -1, .workplace = -1, .own_pid = pid };
	if (root < 0)
		return;
	if (identify(map, pid)) {
		map->started = start_time(pid);
		map->tmp = reach_handle(root, "/tmp");
	}
	close(root);
}

void perf_map_adopt(struct perf_map *map, pid_t pid)
{
	FILE *words = map->workplace < 0 ? open_proc(pid, "cmdline") : NULL;
	char *word = NULL;
	bool wanted = false;
	size_t size = 0;

	if (!words)
		return;
	while (!wanted && getdelim(&word, &size, '\0', words) > 0)
		wanted = perf_map_is_wanted(word);
	if (word && !wanted)
		map->workplace = open(text_format("/proc/%d/cwd", pid).chars,
				      O_PATH | O_CLOEXEC);
	free(word);
	fclose(words);
}

/* The file */

static struct text name_of(const struct perf_map *map)
{
	return text_format("perf-%d.map", map->own_pid);
}

static const char *why_not(const struct perf_map *map, const struct stat *file)
{
	if (!S_ISREG(file->st_mode) || file->st_nlink != 1)
		return "it is a link, or no ordinary file";
	if (file->st_uid != map->uid)
		return "it belongs to another user";
	if (file->st_mtime + 1 < map->started)
		return "it is older than the process";
	return file->st_size > MOST_BYTES ? "it is larger than 256 MiB" : NULL;
}

/* NULL if there is nothing new to read. */
static FILE *open_map(struct perf_map *map)
{
	int fd = openat(map->tmp, name_of(map).chars,
			O_PATH | O_NOFOLLOW | O_CLOEXEC);
	struct stat file;

	if (fd < 0)
		return NULL;
	map->refusal = fstat(fd, &file) ? "it is gone" : why_not(map, &file);
	if (map->refusal || file.st_size == map->size) {
		close(fd);
		return NULL;
	}
	/* It has been written anew. */
	if (file.st_size < map->size)
		map->size = 0;
	fd = reach_open(fd);
	return fd < 0 ? NULL : allocated(fdopen(fd, "r"));
}

/* Those that overlap count as equal. */
static int compare_entries(const void *left, const void *right)
{
	const struct perf_name *a = left, *b = right;

	return a->end <= b->start ? -1 : a->start >= b->end;
}

static void add_line(struct perf_map *map, char *line)
{
	uint64_t start = strtoull(line, &line, 16);
	uint64_t end = start + strtoull(line, &line, 16);
	size_t length = strcspn(line += *line == ' ', "\r\n");
	struct perf_name *entry, *old;

	if (end <= start || !length)
		return;
	entry = allocated(calloc(1, sizeof(*entry) + length + 1));
	*entry = (struct perf_name){ start, end, NULL };
	memcpy(entry->text, line, length);
	while ((old = index_find(&map->index, entry, compare_entries))) {
		tdelete(old, &map->index, compare_entries);
		free(old);
	}
	allocated(tsearch(entry, &map->index, compare_entries));
}

void perf_map_read(struct perf_map *map)
{
	FILE *file = open_map(map);
	char line[LONGEST_LINE];
	bool starts_line = true;

	if (!file)
		return;
	fseeko(file, map->size, SEEK_SET);
	/* A line that is still being written waits. Of a long one, the start counts. */
	while (ftello(file) < MOST_BYTES && fgets(line, sizeof(line), file) &&
	       !feof(file)) {
		if (starts_line)
			add_line(map, line);
		starts_line = strchr(line, '\n');
		if (starts_line)
			map->size = ftello(file);
	}
	fclose(file);
}

struct perf_name *perf_map_find(const struct perf_map *map, uint64_t address)
{
	return index_find(&map->index,
			  &(struct perf_name){ address, address + 1, NULL },
			  compare_entries);
}

void perf_map_delete(const struct perf_map *map)
{
	struct text pattern =
		text_format("/proc/self/fd/%d/isolate-0x*-%d-v8.log",
			    map->workplace, map->own_pid);
	glob_t logs = { 0 };

	if (map->workplace < 0 || !map->size || map->refusal)
		return;
	glob(pattern.chars, 0, NULL, &logs);
	invoker_assume();
	unlinkat(map->tmp, name_of(map).chars, 0);
	for (size_t i = 0; i < logs.gl_pathc; i++)
		unlinkat(map->workplace, basename(logs.gl_pathv[i]), 0);
	invoker_leave();
	globfree(&logs);
}

void perf_map_close(struct perf_map *map)
{
	if (map->tmp >= 0)
		close(map->tmp);
	if (map->workplace >= 0)
		close(map->workplace);
	tdestroy(map->index, free);
}
