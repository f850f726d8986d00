// SPDX-License-Identifier: GPL-2.0-only
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <locale.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

#include <linux/magic.h>

#include "invoker.h"
#include "outfile.h"
#include "base/text.h"
#include "base/util.h"

#define WRITING (O_WRONLY | O_NOCTTY | O_CLOEXEC)

/* The functions here that return an int give 0 or an errno value, unless noted. */

/* Another name in the same directory. The caller frees it. */
static char *beside(const char *path, const char *name)
{
	int length = *name == '/' ? 0 : (int)(basename(path) - path);
	char *joined;

	if (asprintf(&joined, "%.*s%s", length, path, name) < 0)
		joined = NULL;
	return allocated(joined);
}

static bool is_in_proc(const char *path)
{
	char *directory = beside(path, ".");
	struct statfs system;
	bool found = !statfs(directory, &system) &&
		     system.f_type == PROC_SUPER_MAGIC;

	free(directory);
	return found;
}

/*
 * Follows links, even to a file that is not there yet. A link in /proc stands
 * for a descriptor rather than a name, so it stops there. The caller frees it.
 */
static char *follow(const char *path)
{
	char *now = allocated(strdup(path)), link[PATH_MAX];

	for (int left = MAXSYMLINKS; left-- && !is_in_proc(now);) {
		ssize_t size = readlink(now, link, sizeof(link) - 1);
		char *next;

		if (size < 0)
			break;
		link[size] = '\0';
		next = beside(now, link);
		free(now);
		now = next;
	}
	return now;
}

/* Whether we were started with this descriptor, for writing to this file. */
static bool leads_to(int fd, const struct stat *file)
{
	struct stat open;

	return !fcntl(fd, F_GETFD) &&
	       (fcntl(fd, F_GETFL) & O_ACCMODE) != O_RDONLY &&
	       !fstat(fd, &open) && open.st_dev == file->st_dev &&
	       open.st_ino == file->st_ino;
}

/* A copy shares the offset, so what others write before and after is kept. */
static int share(struct outfile *file, int fd, const struct stat *status)
{
	if (!leads_to(fd, status))
		return EBADF;
	file->on_stdout = leads_to(STDOUT_FILENO, status);
	file->fd = fcntl(fd, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
	return file->fd < 0 ? errno : 0;
}

static int open_stream(struct outfile *file)
{
	file->fd = open(file->path, WRITING | O_APPEND);
	return file->fd < 0 ? errno : 0;
}

/* A draft that stayed would be in the way of a command like `make`. */
static int check_directory(const char *target)
{
	char *draft = beside(target, ".etop-XXXXXX");
	int fd = mkostemp(draft, O_CLOEXEC), error = fd < 0 ? errno : 0;

	if (!error) {
		close(fd);
		unlink(draft);
	}
	free(draft);
	return error;
}

static int check(struct outfile *file, const char *target)
{
	struct stat old, link;

	if (!strcmp(file->path, "-"))
		return fstat(STDOUT_FILENO, &old) ?
			       errno :
			       share(file, STDOUT_FILENO, &old);
	/* This also has the kernel decide whether the links may be followed. */
	if (stat(file->path, &old))
		return errno == ENOENT && *target ? check_directory(target) :
						    errno;

	if (!lstat(target, &link) && S_ISLNK(link.st_mode)) {
		if (!share(file, (int)strtol(basename(target), NULL, 10), &old))
			return 0;
		/* It is another process's. The link's mode is the descriptor's. */
		return link.st_mode & S_IWUSR ? open_stream(file) : EBADF;
	}
	if (!share(file, STDOUT_FILENO, &old) ||
	    !share(file, STDERR_FILENO, &old))
		return 0;
	if (!S_ISREG(old.st_mode))
		return open_stream(file);
	return faccessat(AT_FDCWD, target, W_OK, AT_EACCESS) ? errno : 0;
}

/* Closes the descriptor. One that is shared may have been made non-blocking. */
static int pour(const struct outfile *file, int fd)
{
	int error = 0;

	for (size_t done = 0; !error && done < file->size;) {
		ssize_t size = write(fd, file->bytes + done, file->size - done);

		if (size >= 0)
			done += size;
		else if (errno == EAGAIN)
			poll(&(struct pollfd){ fd, POLLOUT, 0 }, 1, -1);
		else
			error = errno;
	}
	return close(fd) && !error ? errno : error;
}

static int overwrite(const struct outfile *file)
{
	int fd = open(file->path, WRITING | O_CREAT | O_TRUNC, DEFFILEMODE);

	return fd < 0 ? errno : pour(file, fd);
}

/* Returns whether the draft can pass for the old file, and makes it do so. */
static bool imitate(int draft, const char *target)
{
	mode_t mask = umask(0);
	struct statx old;

	umask(mask);
	/* Some file systems have no modes. */
	if (statx(AT_FDCWD, target, AT_SYMLINK_NOFOLLOW, STATX_BASIC_STATS,
		  &old)) {
		fchmod(draft, DEFFILEMODE & ~mask);
		return true;
	}
	fchmod(draft, old.stx_mode & ACCESSPERMS);
	return S_ISREG(old.stx_mode) && old.stx_nlink == 1 &&
	       !(old.stx_attributes & STATX_ATTR_MOUNT_ROOT) &&
	       !fchown(draft, old.stx_uid, old.stx_gid);
}

static int replace(const struct outfile *file, const char *target)
{
	char *draft = beside(target, ".etop-XXXXXX");
	int fd = mkostemp(draft, O_CLOEXEC), error;

	if (fd < 0) {
		/* A full disk is no reason to give up the old contents. */
		error = errno == ENOSPC || errno == EDQUOT ? errno :
							     overwrite(file);
	} else if (imitate(fd, target)) {
		error = pour(file, fd) ?: rename(draft, target) ? errno : 0;
		if (error)
			unlink(draft);
	} else {
		close(fd);
		unlink(draft);
		error = overwrite(file);
	}
	free(draft);
	return error;
}

static int commit(struct outfile *file, const char *target)
{
	struct stat old;

	if (file->fd >= 0)
		return pour(file, file->fd);
	/* The command may have changed the links since the check. */
	if (stat(file->path, &old) && errno != ENOENT)
		return errno;
	return replace(file, target);
}

/* Returns 0, or EXIT_FAILURE after saying why. */
static int as_invoker(int (*step)(struct outfile *, const char *target),
		      struct outfile *file)
{
	char *target, *path;
	int error;

	invoker_assume();
	target = follow(file->path);
	error = step(file, target);
	invoker_leave();
	free(target);
	if (!error)
		return 0;

	path = text_escaped(file->path, "");
	fail("cannot write '%s'%s: %s", path, invoker_mention(),
	     error == EBADF ? "that descriptor is not open for writing" :
			      strerror(error));
	free(path);
	return EXIT_FAILURE;
}

int outfile_check(struct outfile *file, const char *path)
{
	*file = (struct outfile){ .path = path, .fd = -1 };
	return as_invoker(check, file);
}

int outfile_write_all(struct outfile *files, size_t count,
		      void (*fill)(FILE *stream, size_t index,
				   const void *context),
		      const void *context)
{
	static locale_t utf8;
	int status = 0;

	if (!utf8)
		utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", NULL);
	for (size_t i = 0; i < count; i++) {
		struct outfile *file = &files[i];
		locale_t usual;
		FILE *memory;
		bool whole;

		if (!file->path)
			continue;
		memory = allocated(open_memstream(&file->bytes, &file->size));
		usual = uselocale(utf8);
		fill(memory, i, context);
		uselocale(usual);
		whole = !ferror(memory);
		whole &= !fclose(memory);
		allocated(whole ? file->bytes : NULL);
		status |= as_invoker(commit, file);
		free(file->bytes);
	}
	return status;
}
