// SPDX-License-Identifier: LGPL-2.1-only
/*
 * What a cgroup's path tells of the unit, container, pod, machine or job in it.
 *
 * The path is read from the top, because whoever is given a cgroup chooses the
 * names below it. Nothing inside a container, machine or job is named. Any other
 * cgroup may have been delegated too, unless it is a slice or a runtime's own,
 * so its name goes before each name that is found inside it.
 */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "internal.h"

#define DIGITS "0123456789"
#define HEX DIGITS "abcdef"
#define CROCKFORD DIGITS "ABCDEFGHJKMNPQRSTVWXYZ"
#define SLUID_DIGITS 13
#define CONTAINER_ID_LENGTH 64
#define SHORT_ID_LENGTH 12
#define POD_UID_LENGTH 36
#define STATIC_POD_UID_LENGTH 32
#define NAME_SIZE 256

struct walk {
	struct etop_workload found;
	const char *path, *start; /* the directory starts there in the path */
	char directory[NAME_SIZE];
	char owner[NAME_SIZE]; /* "" for the host; any other ends in "/" */
	bool in_pod;
};

/* What comes before a container's ID, in its own directory or the one above. */
static const struct {
	const char *marker, *runtime;
} runtimes[] = {
	{ "/docker-", "docker" },
	{ "/docker/", "docker" },
	{ "/cri-containerd-", "containerd" },
	{ ":cri-containerd:", "containerd" },
	{ "/containerd-", "containerd" },
	{ "/containerd/", "containerd" },
	{ "/default/", "containerd" },
	{ "/nerdctl-", "nerdctl" },
	{ "/crio-", "crio" },
	{ "/libpod-", "podman" },
	{ "/libpod-payload-", "podman" },
};

/* The cgroups in which runtimes keep their containers, pods and machines. */
static const char *const runtime_directories[] = {
	"docker",
	"containerd",
	"default",
	"libpod_parent",
	"lxc",
	"lxc.payload",
	"machine",
	"kubelet",
	"kubepods",
	"burstable",
	"besteffort",
	"containerd.service",
	"k3s.service",
	"k3s-agent.service",
	"rke2-server.service",
	"rke2-agent.service",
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

static bool is_among(const char *name, const char *const *names, size_t count)
{
	while (count--)
		if (!strcmp(name, names[count]))
			return true;
	return false;
}

static bool has_suffix(const struct walk *walk, const char *suffix)
{
	return ends_with(walk->directory, strchr(walk->directory, '\0'),
			 suffix);
}

/* @parent has a slash at each end. */
static bool is_child_of(const struct walk *walk, const char *parent)
{
	return ends_with(walk->path, walk->start, parent);
}

/* A name that does not fit is left out: once cut, it could be another's. */
static bool set_name(const struct walk *walk, char *field, size_t size,
		     const char *name)
{
	if (!*name || strlen(walk->owner) + strlen(name) >= size)
		return false;
	memcpy(stpcpy(field, walk->owner), name, strlen(name) + 1);
	return true;
}

/* Only a runtime's own ID, on the host, may fill the field. */
static void set_container(struct walk *walk, const char *runtime,
			  const char *name, bool is_full_id)
{
	struct etop_workload *found = &walk->found;

	if (set_name(walk, found->container_id,
		     CONTAINER_ID_LENGTH + is_full_id, name))
		snprintf(found->runtime, sizeof(found->runtime), "%s", runtime);
}

/* Undoes systemd's \xNN in place, unless it would end a name or an owner. */
static void unescape(char *name)
{
	char *to = name;

	while (*name) {
		long byte = 0;

		if (after(name, "\\x") && strspn(name + 2, HEX) >= 2)
			byte = strtol((char[]){ name[2], name[3], 0 }, NULL,
				      16);
		if (byte && byte != '/') {
			*to++ = (char)byte;
			name += 4;
		} else {
			*to++ = *name++;
		}
	}
	*to = '\0';
}

/* Returns the directory's name as a unit, or NULL. */
static const char *find_unit(struct walk *walk)
{
	static const char *const kinds[] = { ".service", ".scope", ".socket",
					     ".mount",	 ".swap",  ".slice" };
	const char *kind = strrchr(walk->directory, '.');
	/* systemd puts "_" before a name that could be taken for a control file. */
	const char *unit = walk->directory + (walk->directory[0] == '_');

	if (!kind || !is_among(kind, kinds, COUNT(kinds)))
		return NULL;
	set_name(walk, walk->found.unit, sizeof(walk->found.unit), unit);
	return unit;
}

/* LXC and Incus have "lxc.payload.NAME", and Proxmox has "lxc/NUMBER". */
static bool find_lxc(struct walk *walk)
{
	const char *name = after(walk->directory, "lxc.payload.");

	if (is_child_of(walk, "/lxc/") || is_child_of(walk, "/lxc.payload/"))
		name = walk->directory;
	if (name)
		set_container(walk, "lxc", name, false);
	/* A monitor is no container, but its name is the container's choice too. */
	return name || after(walk->directory, "lxc.monitor.");
}

/* The NAME in libvirt's "DRIVER-NUMBER-NAME", or NULL. */
static const char *domain_name(const char *text, const char *driver)
{
	const char *number = after(text, driver);

	return number && strspn(number, DIGITS) ?
		       after(number + strspn(number, DIGITS), "-") :
		       NULL;
}

/* libvirt's, as a scope or a plain directory, or Proxmox's "NUMBER.scope". */
static bool find_machine(struct walk *walk)
{
	bool is_scope = has_suffix(walk, ".scope");
	const char *text = NULL, *vm, *container;
	char stem[NAME_SIZE];

	memcpy(stem, walk->directory, sizeof(stem));
	*(strrchr(stem, '.') ?: stem) = '\0';
	unescape(stem);
	if (is_scope)
		text = after(stem, "machine-");
	else if (has_suffix(walk, ".libvirt-qemu") ||
		 has_suffix(walk, ".libvirt-lxc"))
		text = stem;

	vm = text ? domain_name(text, "qemu-") : NULL;
	container = text ? domain_name(text, "lxc-") : NULL;
	if (is_scope && is_child_of(walk, "/qemu.slice/") &&
	    !stem[strspn(stem, DIGITS)])
		vm = stem;
	if (vm)
		set_name(walk, walk->found.vm, sizeof(walk->found.vm), vm);
	if (container)
		set_container(walk, "libvirt-lxc", container, false);
	return vm || container;
}

/* Whether the host's own "[NODE_]slurmstepd.scope" is the directory above. */
static bool is_child_of_slurm(const struct walk *walk)
{
	/* Whoever starts a machine chooses how its scope's name ends. */
	if (memmem(walk->path, walk->start - walk->path, "/machine.slice/",
		   strlen("/machine.slice/")))
		return false;
	return (is_child_of(walk, "/slurmstepd.scope/") ||
		is_child_of(walk, "_slurmstepd.scope/")) &&
	       strcspn(walk->owner, "/") + 1 == strlen(walk->owner);
}

/* "job_NUMBER" or, from Slurm 26.05 on, a SLUID: "s" and 13 digits of base 32. */
static bool find_job(struct walk *walk)
{
	const char *job = after(walk->directory, "job_");
	const char *sluid = after(walk->directory, "s");

	if (sluid && strlen(sluid) == SLUID_DIGITS &&
	    strspn(sluid, CROCKFORD) == SLUID_DIGITS)
		job = walk->directory;
	else if (!job || !*job || job[strspn(job, DIGITS)])
		return false;
	if (strlen(job) >= sizeof(walk->found.slurm_job) ||
	    !is_child_of_slurm(walk))
		return false;
	memcpy(walk->found.slurm_job, job, strlen(job) + 1);
	return true;
}

/* "podUID" alone, or at the end of a slice's name with "_" for "-". */
static bool find_pod(struct walk *walk)
{
	const char *slice = strstr(walk->directory, "kubepods");
	const char *uid = slice ? strstr(slice, "-pod") : NULL;
	size_t length;

	uid = uid ? uid + strlen("-pod") : after(walk->directory, "pod");
	length = uid ? strspn(uid, HEX "-_") : 0;
	if (length != POD_UID_LENGTH && length != STATIC_POD_UID_LENGTH)
		return false;
	if (slice ? strcmp(uid + length, ".slice") != 0 &&
			    !after(uid + length, ".slice:") :
		    uid[length] != '\0')
		return false;

	walk->in_pod = true;
	/* The field has no room for an owner. */
	if (*walk->owner)
		return true;
	for (size_t i = 0; i < length; i++)
		walk->found.pod_uid[i] = (char)(uid[i] == '_' ? '-' : uid[i]);
	walk->found.pod_uid[length] = '\0';
	return true;
}

static bool find_container(struct walk *walk)
{
	const char *end = walk->start + strlen(walk->directory);
	const char *runtime = NULL, *id;
	char name[CONTAINER_ID_LENGTH + 1];

	if (has_suffix(walk, ".scope"))
		end -= strlen(".scope");
	if (end - walk->start < CONTAINER_ID_LENGTH)
		return false;
	id = end - CONTAINER_ID_LENGTH;
	if (strspn(id, HEX) != CONTAINER_ID_LENGTH)
		return false;

	for (size_t i = 0; i < COUNT(runtimes); i++)
		if (ends_with(walk->path, id, runtimes[i].marker))
			runtime = runtimes[i].runtime;
	/* The kubelet's own driver does not say which runtime it is. */
	if (!runtime && id == walk->start && walk->in_pod)
		runtime = "kubernetes";
	if (!runtime)
		return false;
	snprintf(name, sizeof(name), "%.*s",
		 *walk->owner ? SHORT_ID_LENGTH : CONTAINER_ID_LENGTH, id);
	set_container(walk, runtime, name, !*walk->owner);
	return true;
}

/* Whether the names below it are given by whoever gave its own. */
static bool keeps_owner(const struct walk *walk)
{
	/* Podman's pods, without systemd. */
	if (is_child_of(walk, "/libpod_parent/") &&
	    strspn(walk->directory, HEX) == CONTAINER_ID_LENGTH)
		return true;
	return has_suffix(walk, ".slice") ||
	       is_among(walk->directory, runtime_directories,
			COUNT(runtime_directories));
}

/* A unit's name is unique on its host. Any other directory needs its path. */
static bool add_owner(struct walk *walk, const char *unit)
{
	size_t length = strlen(walk->owner), room = NAME_SIZE - length;
	int above = length || unit ? 0 : (int)(walk->start - walk->path);

	return (size_t)snprintf(walk->owner + length, room, "%.*s%s/", above,
				walk->path, unit ?: walk->directory) < room;
}

/* Returns false if nothing below this directory is to be named. */
static bool enter(struct walk *walk)
{
	const char *unit;
	bool is_pod;

	/* Tenants name these, so they are told apart before all other shapes. */
	if (find_lxc(walk))
		return false;
	unit = find_unit(walk);
	if (find_machine(walk) || find_job(walk))
		return false;

	is_pod = find_pod(walk);
	if (find_container(walk))
		return false;
	return is_pod || keeps_owner(walk) || add_owner(walk, unit);
}

int etop_name_workload(const char *path, struct etop_workload *workload,
		       size_t size)
{
	struct walk walk = { .path = path, .start = path };

	if (!path || !workload || !size)
		return with_errno(-EINVAL);

	for (size_t length = 0;; walk.start += length) {
		walk.start += strspn(walk.start, "/");
		length = strcspn(walk.start, "/");
		if (!length || length >= NAME_SIZE)
			break;
		memcpy(walk.directory, walk.start, length);
		walk.directory[length] = '\0';
		if (!enter(&walk))
			break;
	}
	libetop_copy(&walk.found, sizeof(walk.found), workload, size);
	return 0;
}
