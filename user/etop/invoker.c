// SPDX-License-Identifier: GPL-2.0-only
#include <errno.h>
#include <fcntl.h>
#include <grp.h>
#include <limits.h>
#include <pwd.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "invoker.h"
#include "numbers.h"
#include "text.h"
#include "util.h"

struct identity {
	uid_t uid;
	gid_t gid;
	int group_count;
	gid_t groups[NGROUPS_MAX];
};

static bool under_sudo;
static struct identity invoker, ourselves;

static bool read_id(const char *variable, id_t *id)
{
	double number = integer_in(getenv(variable) ?: "");

	if (!is_between(number, 0, (id_t)-2))
		return false;
	*id = (id_t)number;
	return true;
}

int invoker_identify(void)
{
	const struct passwd *user;

	if (geteuid() || !getenv("SUDO_UID"))
		return 0;
	if (!read_id("SUDO_UID", &invoker.uid) ||
	    !read_id("SUDO_GID", &invoker.gid))
		return fail(
			"SUDO_UID and SUDO_GID must both be numbers: unset them to act as root");
	under_sudo = invoker.uid;

	user = getpwuid(invoker.uid);
	if (user) {
		invoker.group_count = NGROUPS_MAX;
		if (getgrouplist(user->pw_name, invoker.gid, invoker.groups,
				 &invoker.group_count) < 0)
			invoker.group_count = NGROUPS_MAX;
	}
	ourselves.gid = getegid();
	ourselves.group_count = getgroups(NGROUPS_MAX, ourselves.groups);
	return 0;
}

int invoker_become(void)
{
	const struct passwd *user;

	if (!under_sudo)
		return 0;
	user = getpwuid(invoker.uid);
	if (user && (setenv("HOME", user->pw_dir, 1) ||
		     setenv("USER", user->pw_name, 1) ||
		     setenv("LOGNAME", user->pw_name, 1)))
		return -1;
	if (unsetenv("SUDO_UID") || unsetenv("SUDO_GID") ||
	    unsetenv("SUDO_USER") || unsetenv("SUDO_COMMAND") ||
	    setgroups(invoker.group_count, invoker.groups) ||
	    setgid(invoker.gid))
		return -1;
	return setuid(invoker.uid);
}

static void act_as(const struct identity *who)
{
	if (under_sudo &&
	    (seteuid(0) || setgroups(who->group_count, who->groups) ||
	     setegid(who->gid) || seteuid(who->uid)))
		exit(fail("cannot act as user %u: %s", who->uid,
			  strerror(errno)));
}

/* Takes a step with the invoker's rights. It returns 0 or an errno value. */
static int as_invoker(int (*step)(struct outfile *), struct outfile *file)
{
	char *path;
	int error;

	act_as(&invoker);
	error = step(file);
	act_as(&ourselves);
	if (!error)
		return 0;

	path = text_escaped(file->path, "");
	fail("cannot write '%s'%s: %s", path,
	     under_sudo ? " as the user who ran sudo" : "", strerror(error));
	free(path);
	return EXIT_FAILURE;
}

static mode_t mode_for(const char *target)
{
	mode_t mask = umask(0);
	struct stat old;

	umask(mask);
	return stat(target, &old) ? DEFFILEMODE & ~mask :
				    old.st_mode & ACCESSPERMS;
}

static int open_draft(struct outfile *file)
{
	int folder = (int)(basename(file->target) - file->target), fd;

	free(file->draft);
	if (asprintf(&file->draft, "%.*s.etop-XXXXXX", folder, file->target) <
	    0)
		return ENOMEM;
	fd = mkostemp(file->draft, O_CLOEXEC);
	if (fd < 0)
		return errno;
	/* Some file systems have no modes. */
	fchmod(fd, mode_for(file->target));
	file->stream = allocated(fdopen(fd, "w"));
	return 0;
}

static int check(struct outfile *file)
{
	struct stat old;
	int error;

	if (stat(file->path, &old)) {
		if (errno != ENOENT)
			return errno;
		file->target = strdup(file->path);
	} else if (!S_ISREG(old.st_mode)) {
		file->stream = fopen(file->path, "we");
		return file->stream ? 0 : errno;
	} else if (!faccessat(AT_FDCWD, file->path, W_OK, AT_EACCESS)) {
		file->target = realpath(file->path, NULL);
	}
	if (!file->target)
		return errno;

	/* A draft that stayed would be in the way of a command like `make`. */
	error = open_draft(file);
	if (!error) {
		fclose(file->stream);
		file->stream = NULL;
		unlink(file->draft);
	}
	return error;
}

static int commit(struct outfile *file)
{
	int error = 0;

	if (fflush(file->stream) || ferror(file->stream))
		error = errno ? errno : EIO;
	if (fclose(file->stream) && !error)
		error = errno;
	if (file->target && !error && rename(file->draft, file->target))
		error = errno;
	if (file->target && error)
		unlink(file->draft);
	free(file->draft);
	free(file->target);
	*file = (struct outfile){ .path = file->path };
	return error;
}

int outfile_check(struct outfile *file, const char *path)
{
	*file = (struct outfile){ .path = path };
	return as_invoker(check, file);
}

int outfile_begin(struct outfile *file)
{
	return file->target ? as_invoker(open_draft, file) : 0;
}

int outfile_commit(struct outfile *file)
{
	return as_invoker(commit, file);
}
