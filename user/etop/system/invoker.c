// SPDX-License-Identifier: GPL-2.0-only
#include <errno.h>
#include <grp.h>
#include <limits.h>
#include <pwd.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "invoker.h"
#include "base/numbers.h"
#include "base/util.h"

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
	int error = errno;

	if (under_sudo &&
	    (seteuid(0) || setgroups(who->group_count, who->groups) ||
	     setegid(who->gid) || seteuid(who->uid)))
		exit(fail("cannot act as user %u: %s", who->uid,
			  strerror(errno)));
	errno = error;
}

void invoker_assume(void)
{
	act_as(&invoker);
}

void invoker_leave(void)
{
	act_as(&ourselves);
}

char *invoker_file(const char *variable, const char *fallback, const char *name)
{
	const struct passwd *user = under_sudo ? getpwuid(invoker.uid) : NULL;
	const char *top = getenv(variable);
	char *path;

	if (top && *top == '/')
		fallback = "";
	else if (under_sudo)
		top = user ? user->pw_dir : NULL;
	else
		top = getenv("HOME");
	if (!top || *top != '/')
		return NULL;
	if (asprintf(&path, "%s%s/etop/%s", top, fallback, name) < 0)
		path = NULL;
	return allocated(path);
}

const char *invoker_mention(void)
{
	return under_sudo ? " as the user who ran sudo" : "";
}
