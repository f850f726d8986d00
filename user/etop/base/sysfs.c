// SPDX-License-Identifier: GPL-2.0-only
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdarg.h>
#include <string.h>
#include <unistd.h>

#include "numbers.h"
#include "sysfs.h"
#include "util.h"

/* Takes the result of open(), and closes it. */
static struct text first_line(int fd)
{
	char line[TEXT_SIZE + 1] = "";
	int error = ENODATA;

	if (fd < 0)
		return (struct text){ "" };
	if (read(fd, line, TEXT_SIZE) < 0)
		error = errno;
	close(fd);
	errno = error;
	return text_format("%.*s", (int)strcspn(line, "\n"), line);
}

struct text sysfs_read(const char *path_format, ...)
{
	char path[PATH_MAX];
	va_list arguments;

	va_start(arguments, path_format);
	vsnprintf(path, sizeof(path), path_format, arguments);
	va_end(arguments);
	return first_line(open(path, O_RDONLY | O_CLOEXEC));
}

glob_t sysfs_glob(const char *pattern_format, ...)
{
	char pattern[PATH_MAX];
	glob_t found = { 0 };
	va_list arguments;

	va_start(arguments, pattern_format);
	vsnprintf(pattern, sizeof(pattern), pattern_format, arguments);
	va_end(arguments);
	glob(pattern, 0, NULL, &found);
	return found;
}

static void visit_all(DIR *entries, void (*visit)(int dir, void *context),
		      void *context)
{
	const struct dirent *entry;

	if (!entries)
		return;
	while ((entry = readdir(entries))) {
		int dir = entry->d_name[0] == '.' ?
				  -1 :
				  openat(dirfd(entries), entry->d_name,
					 O_PATH | O_DIRECTORY | O_CLOEXEC);

		if (dir < 0)
			continue;
		visit(dir, context);
		close(dir);
	}
	closedir(entries);
}

void sysfs_each(const char *path, void (*visit)(int dir, void *context),
		void *context)
{
	visit_all(opendir(path), visit, context);
}

void sysfs_each_in(int dir, const char *name,
		   void (*visit)(int dir, void *context), void *context)
{
	int fd = openat(dir, name, O_RDONLY | O_DIRECTORY | O_CLOEXEC);

	if (fd >= 0)
		visit_all(allocated(fdopendir(fd)), visit, context);
}

struct text sysfs_link(int dir, const char *name)
{
	char target[PATH_MAX] = "";

	if (readlinkat(dir, name, target, sizeof(target) - 1) <= 0)
		return (struct text){ "" };
	return text_format("%s", basename(target));
}

struct text sysfs_text(int dir, const char *name)
{
	return first_line(openat(dir, name, O_RDONLY | O_CLOEXEC));
}

bool sysfs_is(int dir, const char *name, const char *value)
{
	return !strcmp(sysfs_text(dir, name).chars, value);
}

bool sysfs_has(int dir, const char *name)
{
	return !faccessat(dir, name, F_OK, 0);
}

double sysfs_micro(int dir, const char *name)
{
	return integer_in(sysfs_text(dir, name).chars) / 1e6;
}
