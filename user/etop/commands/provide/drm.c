// SPDX-License-Identifier: GPL-2.0-only
#include <dirent.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "drm.h"
#include "base/sysfs.h"
#include "base/util.h"

/* Looking at every open file is costly; known clients are read each time. */
#define SEARCH_S 2

#define INTEGRATED_ADDRESS "0000:00:02.0"
#define INTEGRATED_WATTS 30 /* no file tells it; few draw as much */

/* One open of the GPU, which several files and processes may share. */
struct drm_client {
	uint64_t id;
	pid_t pid;
	int fd;
	uint64_t ns, cycles; /* busy, summed over the engines */
	uint64_t clock; /* in cycles too */
};

static bool starts(const char *text, const char *start)
{
	return !strncmp(text, start, strlen(start));
}

/* The fdinfo of another GPU may wake that one, so its device node is asked. */
static bool is_foreign(const struct drm *drm, pid_t pid, int fd)
{
	char path[PATH_MAX];
	struct text device;
	struct statx node;

	snprintf(path, sizeof(path), "%s/%d/fd/%d", drm->proc, pid, fd);
	/* The number may be another file's by now, on a server that hangs. */
	if (statx(AT_FDCWD, path, AT_STATX_DONT_SYNC, STATX_TYPE, &node))
		return false;
	snprintf(path, sizeof(path), "/sys/dev/char/%u:%u/device",
		 node.stx_rdev_major, node.stx_rdev_minor);
	device = sysfs_link(AT_FDCWD, path);
	return device.chars[0] && strcmp(device.chars, drm->address.chars) != 0;
}

/* Returns false unless the file is a client of this GPU, with statistics. */
static bool read_client(const struct drm *drm, pid_t pid, int fd,
			struct drm_client *client)
{
	char path[PATH_MAX], line[256], key[64], value[64];
	bool ours = false, named = false, timed = false;
	FILE *file;

	*client = (struct drm_client){ .pid = pid, .fd = fd };
	snprintf(path, sizeof(path), "%s/%d/fdinfo/%d", drm->proc, pid, fd);
	file = is_foreign(drm, pid, fd) ? NULL : fopen(path, "re");
	if (!file)
		return false;
	while (fgets(line, sizeof(line), file)) {
		uint64_t number;

		if (sscanf(line, "drm-%63[^:]: %63s", key, value) != 2)
			continue;
		number = strtoull(value, NULL, 10);
		if (!strcmp(key, "pdev")) {
			ours = !strcmp(value, drm->address.chars);
		} else if (!strcmp(key, "client-id")) {
			client->id = number;
			named = true;
		} else if (starts(key, "engine-") &&
			   !starts(key, "engine-capacity-")) {
			client->ns += number;
			timed = true;
		} else if (starts(key, "cycles-")) {
			client->cycles += number;
		} else if (starts(key, "total-cycles-")) {
			client->clock = number;
			timed = true;
		}
	}
	fclose(file);
	return ours && named && timed;
}

/* init and logind keep the files that they open for a display server. */
static void note_client(struct drm *drm, const struct drm_client *found)
{
	for (size_t i = 0; i < drm->count; i++) {
		struct drm_client *client = &drm->clients[i];

		if (client->id != found->id)
			continue;
		if (found->pid > client->pid) {
			client->pid = found->pid;
			client->fd = found->fd;
		}
		return;
	}
	drm->clients = make_room(drm->clients, &drm->capacity, drm->count,
				 sizeof(*found));
	drm->clients[drm->count++] = *found;
}

static void search_process(struct drm *drm, pid_t pid)
{
	const struct dirent *entry;
	struct drm_client client;
	char path[PATH_MAX];
	DIR *files;

	snprintf(path, sizeof(path), "%s/%d/fd", drm->proc, pid);
	files = opendir(path);
	if (!files)
		return;
	while ((entry = readdir(files))) {
		char target[16] = "";

		if (readlinkat(dirfd(files), entry->d_name, target,
			       sizeof(target) - 1) > 0 &&
		    starts(target, "/dev/dri/") &&
		    read_client(drm, pid, (int)strtol(entry->d_name, NULL, 10),
				&client))
			note_client(drm, &client);
	}
	closedir(files);
}

static void search(struct drm *drm)
{
	DIR *processes = opendir(drm->proc);
	const struct dirent *entry;

	if (!processes)
		return;
	while ((entry = readdir(processes))) {
		pid_t pid = (pid_t)strtol(entry->d_name, NULL, 10);

		if (pid > 0)
			search_process(drm, pid);
	}
	closedir(processes);
}

/* Drivers may let a value fall for a while; it counts again once it is past. */
static double advance(uint64_t *highest, uint64_t value)
{
	uint64_t step = value > *highest ? value - *highest : 0;

	*highest += step;
	return (double)step;
}

static double busy_part(struct drm_client *client, const struct drm_client *now,
			double seconds)
{
	double ns = advance(&client->ns, now->ns);
	double cycles = advance(&client->cycles, now->cycles);
	double clock = advance(&client->clock, now->clock);

	return clock ? cycles / clock : ns / 1e9 / seconds;
}

static void read_clients(struct drm *drm, double now_s, struct users *users)
{
	struct drm_client now;
	size_t kept = 0;

	for (size_t i = 0; i < drm->count; i++) {
		struct drm_client client = drm->clients[i];

		if (!read_client(drm, client.pid, client.fd, &now) ||
		    now.id != client.id)
			continue;
		users->known = true;
		users_add(users, client.pid,
			  busy_part(&client, &now, now_s - drm->read_s));
		drm->clients[kept++] = client;
	}
	drm->count = kept;
	users->seconds = now_s - drm->read_s;
	drm->read_s = now_s;
	if (now_s >= drm->search_due_s) {
		search(drm);
		drm->search_due_s = now_s + SEARCH_S;
	}
}

/* Others, such as xe, resume the GPU to read its clock. */
static bool has_passive_fdinfo(const struct drm *drm)
{
	struct text driver = sysfs_link(drm->pm.dir, "driver");

	return !strcmp(driver.chars, "i915") || !strcmp(driver.chars, "amdgpu");
}

enum read_result drm_read(struct drm *drm, double now_s, struct users *users)
{
	enum read_result result = runtime_pm_admit(&drm->pm, now_s);

	if (result == READ_PAUSED ||
	    (result == READ_SKIPPED && !has_passive_fdinfo(drm)))
		return result;
	read_clients(drm, now_s, users);
	if (!users->count)
		return result;
	runtime_pm_note_work(&drm->pm, now_s);
	return READ_DONE;
}

void drm_read_integrated(struct drm *drm, struct users *users)
{
	users->full_watts = INTEGRATED_WATTS;
	drm_read(drm, clock_s(CLOCK_MONOTONIC), users);
}

struct drm drm_integrated(void)
{
	return (struct drm){ .proc = "/proc",
			     .address = { INTEGRATED_ADDRESS },
			     .pm.dir = pci_dir(INTEGRATED_ADDRESS) };
}

void drm_free(struct drm *drm)
{
	if (drm->pm.dir >= 0)
		close(drm->pm.dir);
	free(drm->clients);
}
