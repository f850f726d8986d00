// SPDX-License-Identifier: GPL-2.0-only
#include <fcntl.h>
#include <pwd.h>
#include <search.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "names.h"
#include "base/util.h"

#define SHORT_CONTAINER_ID 12
#define SHORT_POD_UID 8

struct user {
	uid_t uid;
	char *name;
};

static int by_uid(const void *left, const void *right)
{
	const struct user *a = left, *b = right;

	return COMPARE(a->uid, b->uid);
}

/* A look-up may cross the network, so each is made once. */
const char *user_name(uid_t uid)
{
	static void *users;
	struct user **found, *user;
	const struct passwd *entry;

	if (uid == (uid_t)-1)
		return NULL;
	found = tfind(&(struct user){ .uid = uid }, &users, by_uid);
	if (found)
		return (*found)->name;

	entry = getpwuid(uid);
	user = allocated(malloc(sizeof(*user)));
	user->uid = uid;
	user->name = allocated(
		strdup(entry ? entry->pw_name : text_format("%u", uid).chars));
	found = allocated(tsearch(user, &users, by_uid));
	return (*found)->name;
}

size_t command_words(pid_t pid, char words[LONGEST_COMMAND_LINE])
{
	int fd = open(text_format("/proc/%d/cmdline", pid).chars,
		      O_RDONLY | O_CLOEXEC);
	ssize_t size;

	if (fd < 0)
		return 0;
	size = read(fd, words, LONGEST_COMMAND_LINE);
	close(fd);
	return size > 0 ? size : 0;
}

char *command_line(pid_t pid)
{
	char line[LONGEST_COMMAND_LINE];
	size_t length = command_words(pid, line);

	while (length && !line[length - 1])
		length--;
	for (size_t i = 0; i < length; i++)
		if (!line[i])
			line[i] = ' ';
	return allocated(length ? strndup(line, length) : strdup(""));
}

int comm_stem(const char *comm)
{
	return (int)(strcspn(comm, "/") ?: strlen(comm));
}

bool workload_has_full_id(const struct etop_workload *workload)
{
	return strlen(workload->container_id) ==
	       sizeof(workload->container_id) - 1;
}

struct text workload_short_id(const struct etop_workload *workload)
{
	if (!workload_has_full_id(workload))
		return text_format("%s", workload->container_id);
	return text_format("%.*s", SHORT_CONTAINER_ID, workload->container_id);
}

char *workload_label(const struct etop_workload *workload)
{
	char label[sizeof(*workload)];
	const char *pod = workload->pod_uid;

	if (*workload->container_id)
		sprintf(label, "%s %s%s%.*s", workload->runtime,
			workload_short_id(workload).chars,
			*pod ? " in pod " : "", SHORT_POD_UID, pod);
	else if (*pod)
		sprintf(label, "pod %s", pod);
	else if (*workload->vm)
		sprintf(label, "vm %s", workload->vm);
	else if (*workload->slurm_job)
		sprintf(label, "slurm job %s", workload->slurm_job);
	else if (*workload->unit)
		sprintf(label, "%s", workload->unit);
	else
		return NULL;
	return allocated(strdup(label));
}
