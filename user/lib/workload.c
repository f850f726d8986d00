// SPDX-License-Identifier: LGPL-2.1-only
/* What a cgroup's path tells of the unit, container, pod or machine in it. */
#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "internal.h"

#define DIGITS "0123456789"
#define HEX DIGITS "abcdef"
#define CONTAINER_ID_LENGTH 64
#define POD_UID_LENGTH 36
#define STATIC_POD_UID_LENGTH 32

#define SET(field, text) snprintf(field, sizeof(field), "%s", text)

/* What comes before a container's ID, in its own folder or in the one above. */
static const struct {
	const char *marker, *runtime;
} runtimes[] = {
	{ "/docker-", "docker" },
	{ "/docker/", "docker" },
	{ "/cri-containerd-", "containerd" },
	{ ":cri-containerd:", "containerd" },
	{ "/containerd-", "containerd" },
	{ "/containerd/", "containerd" },
	{ "/crio-", "crio" },
	{ "/libpod-", "podman" },
	{ "/libpod-payload-", "podman" },
};

/* Whether the text from @start to @end finishes with @suffix. */
static bool ends_with(const char *start, const char *end, const char *suffix)
{
	size_t length = strlen(suffix);

	return (size_t)(end - start) >= length &&
	       !memcmp(end - length, suffix, length);
}

static const char *after(const char *text, const char *prefix)
{
	return strncmp(text, prefix, strlen(prefix)) ? NULL :
						       text + strlen(prefix);
}

/* Undoes systemd's \xNN, in place. */
static void unescape(char *name)
{
	char *to = name;

	for (; *name; to++) {
		if (after(name, "\\x") && strspn(name + 2, HEX) >= 2) {
			*to = (char)strtol((char[]){ name[2], name[3], 0 },
					   NULL, 16);
			name += 4;
		} else {
			*to = *name++;
		}
	}
	*to = '\0';
}

static void find_unit(const char *folder, struct etop_workload *workload)
{
	static const char *const kinds[] = { ".service", ".scope", ".socket",
					     ".mount",	 ".swap",  ".slice" };
	const char *kind = strrchr(folder, '.');

	/* systemd puts "_" before a name that could be taken for a control file. */
	for (size_t i = 0; kind && i < COUNT(kinds); i++)
		if (!strcmp(kind, kinds[i]) && !strchr(folder, ':'))
			SET(workload->unit, folder + (folder[0] == '_'));
}

/* "podUID" alone, or at the end of a slice's name with "_" for "-". */
static void find_pod(const char *folder, struct etop_workload *workload)
{
	const char *slice = strstr(folder, "kubepods");
	const char *uid = slice ? strstr(slice, "-pod") : NULL;
	size_t length;

	uid = uid ? uid + strlen("-pod") : after(folder, "pod");
	length = uid ? strspn(uid, HEX "-_") : 0;
	if ((length != POD_UID_LENGTH && length != STATIC_POD_UID_LENGTH) ||
	    (uid[length] && uid[length] != '.'))
		return;

	for (size_t i = 0; i < length; i++)
		workload->pod_uid[i] = (char)(uid[i] == '_' ? '-' : uid[i]);
	workload->pod_uid[length] = '\0';

	/* An ID further up is that of the container that the node runs in. */
	workload->container_id[0] = '\0';
	workload->runtime[0] = '\0';
}

/* The folder is that from @start to @end of @path. */
static void find_container(const char *path, const char *start, const char *end,
			   struct etop_workload *workload)
{
	const char *runtime = NULL, *id;

	if (ends_with(start, end, ".scope"))
		end -= strlen(".scope");
	if (end - start < CONTAINER_ID_LENGTH)
		return;
	id = end - CONTAINER_ID_LENGTH;
	if (strspn(id, HEX) != CONTAINER_ID_LENGTH)
		return;

	for (size_t i = 0; i < COUNT(runtimes); i++)
		if (ends_with(path, id, runtimes[i].marker))
			runtime = runtimes[i].runtime;
	/* The kubelet's own driver does not say which runtime it is. */
	if (!runtime && id == start && workload->pod_uid[0])
		runtime = "kubernetes";
	if (!runtime)
		return;
	SET(workload->container_id, id);
	SET(workload->runtime, runtime);
}

/* libvirt's "qemu-NUMBER-NAME", as a scope or a plain folder. */
static void find_machine(char *folder, struct etop_workload *workload)
{
	char *kind = strrchr(folder, '.');
	const char *name;

	if (!kind)
		return;
	if (!strcmp(kind, ".scope"))
		name = after(folder, "machine-");
	else
		name = strcmp(kind, ".libvirt-qemu") ? NULL : folder;
	if (!name)
		return;

	*kind = '\0';
	unescape(folder);
	name = after(name, "qemu-");
	if (name && isdigit((unsigned char)*name) &&
	    name[strspn(name, DIGITS)] == '-')
		SET(workload->vm, name + strspn(name, DIGITS) + 1);
}

int etop_name_workload(const char *path, struct etop_workload *workload,
		       size_t size)
{
	struct etop_workload found = { 0 };
	char folder[ETOP_PATH_MAX];

	if (!path || !workload || !size)
		return with_errno(-EINVAL);

	/* From the outside in, so that the innermost of each kind is left. */
	for (const char *start = path, *end; *start; start = end + !!*end) {
		end = strchrnul(start, '/');
		snprintf(folder, sizeof(folder), "%.*s", (int)(end - start),
			 start);
		find_unit(folder, &found);
		find_pod(folder, &found);
		find_container(path, start, end, &found);
		find_machine(folder, &found);
	}
	libetop_copy(&found, sizeof(found), workload, size);
	return 0;
}
