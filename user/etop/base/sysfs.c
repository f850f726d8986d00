// SPDX-License-Identifier: GPL-2.0-only
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <string.h>
#include <unistd.h>

#include "numbers.h"
#include "sysfs.h"
#include "util.h"

static void visit_all(DIR *entries, void (*visit)(int folder, void *context),
		      void *context)
{
	const struct dirent *entry;

	if (!entries)
		return;
	while ((entry = readdir(entries))) {
		int folder = entry->d_name[0] == '.' ?
				     -1 :
				     openat(dirfd(entries), entry->d_name,
					    O_PATH | O_DIRECTORY | O_CLOEXEC);

		if (folder < 0)
			continue;
		visit(folder, context);
		close(folder);
	}
	closedir(entries);
}

void sysfs_each(const char *path, void (*visit)(int folder, void *context),
		void *context)
{
	visit_all(opendir(path), visit, context);
}

void sysfs_each_in(int folder, const char *name,
		   void (*visit)(int folder, void *context), void *context)
{
	int fd = openat(folder, name, O_RDONLY | O_DIRECTORY | O_CLOEXEC);

	if (fd >= 0)
		visit_all(allocated(fdopendir(fd)), visit, context);
}

struct text sysfs_link(int folder, const char *name)
{
	char target[PATH_MAX] = "";

	if (readlinkat(folder, name, target, sizeof(target) - 1) <= 0)
		return (struct text){ "" };
	return text_format("%s", basename(target));
}

struct text sysfs_text(int folder, const char *name)
{
	int fd = openat(folder, name, O_RDONLY | O_CLOEXEC), error = ENODATA;
	struct text text = { "" };

	if (fd < 0)
		return text;
	if (read(fd, text.chars, sizeof(text.chars) - 1) < 0)
		error = errno;
	close(fd);
	text.chars[strcspn(text.chars, "\n")] = '\0';
	errno = error;
	return text;
}

bool sysfs_is(int folder, const char *name, const char *value)
{
	return !strcmp(sysfs_text(folder, name).chars, value);
}

bool sysfs_has(int folder, const char *name)
{
	return !faccessat(folder, name, F_OK, 0);
}

double sysfs_micro(int folder, const char *name)
{
	return integer_in(sysfs_text(folder, name).chars) / 1e6;
}
