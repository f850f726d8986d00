// SPDX-License-Identifier: GPL-2.0-only
#include <dirent.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "drm.h"
#include "tally.h"
#include "util.h"

/* Looking at every open file is costly; known clients are read each time. */
#define SEARCH_S 2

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

/* Returns false unless the file is a client of this GPU, with statistics. */
static bool read_client(const struct drm *drm, pid_t pid, int fd,
			struct drm_client *client)
{
	char path[PATH_MAX], line[256], key[64], value[64];
	bool ours = false, named = false, timed = false;
	FILE *file;

	*client = (struct drm_client){ .pid = pid, .fd = fd };
	snprintf(path, sizeof(path), "%s/%d/fdinfo/%d", drm->proc, pid, fd);
	file = fopen(path, "re");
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

/* Drivers may let a figure fall for a while; it counts again once it is past. */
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

void drm_read(struct drm *drm, double now_s, struct users *users)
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
	drm->read_s = now_s;
	if (now_s >= drm->search_due_s) {
		search(drm);
		drm->search_due_s = now_s + SEARCH_S;
	}
}

void drm_free(struct drm *drm)
{
	free(drm->clients);
}
