// SPDX-License-Identifier: GPL-2.0-only
#include <fcntl.h>
#include <inttypes.h>
#include <sys/ioctl.h>
#include <sys/vfs.h>
#include <unistd.h>

#include <linux/fs.h>
#include <linux/magic.h>

#include "binaries.h"
#include "index.h"
#include "system/invoker.h"
#include "reach.h"
#include "base/text.h"

#define DELETED " (deleted)"

static bool on_overlay(int fd)
{
	struct statfs system;

	return !fstatfs(fd, &system) && system.f_type == OVERLAYFS_SUPER_MAGIC;
}

/* 0 if the file system does not tell. */
static uint32_t generation_of(int fd)
{
	unsigned long generation = 0;

	return ioctl(fd, FS_IOC_GETVERSION, &generation) ? 0 : generation;
}

/* A deleted file's inode goes to the next that is made. */
static bool generations_differ(uint32_t one, uint32_t other)
{
	return one && other && one != other;
}

/* What, besides its inode number, shows that a file is the region's. */
enum proof {
	BY_MAPPING, /* the path is the mapping's link in /proc */
	BY_DEVICE,
	BY_INODE_ALONE, /* btrfs and overlayfs tell stat() another device */
};

/*
 * Opens a handle's file if it is the region's, and not what has replaced it or has
 * its name in another mount namespace. An overlay may give another inode too, so
 * there the mapping's link is taken on trust.
 */
static int open_same(int handle, const struct region *region, enum proof proof)
{
	struct stat file;
	int fd;

	if (handle < 0)
		return -1;
	if (fstat(handle, &file) ||
	    (proof == BY_DEVICE && file.st_dev != region->device) ||
	    (file.st_ino != region->inode &&
	     !(proof == BY_MAPPING && on_overlay(handle)))) {
		close(handle);
		return -1;
	}
	fd = reach_open(handle);
	if (fd >= 0 &&
	    generations_differ(region->generation, generation_of(fd))) {
		close(fd);
		return -1;
	}
	return fd;
}

/* Our own rights serve only for a file that is sure to be the mapped one. */
static int open_by_path(int root, const char *path, const struct region *region)
{
	int fd = open_same(reach_handle(root, path), region, BY_DEVICE);

	if (fd >= 0)
		return fd;
	invoker_assume();
	fd = open_same(reach_handle(root, path), region, BY_INODE_ALONE);
	invoker_leave();
	return fd;
}

static int open_region(pid_t pid, const char *path, const struct region *region)
{
	struct text link = text_format("/proc/%d/map_files/%" PRIx64
				       "-%" PRIx64,
				       pid, region->start, region->end);
	int fd = open_same(open(link.chars, O_PATH | O_CLOEXEC), region,
			   BY_MAPPING);

	for (int i = 0; fd < 0 && i < ROOTS; i++) {
		int root = reach_root(pid, i);

		if (root < 0)
			continue;
		fd = open_by_path(root, path, region);
		close(root);
	}
	return fd;
}

static bool is_rewritten(const struct binary *binary, int fd)
{
	struct stat now;

	return binary->read && fd >= 0 && !fstat(fd, &now) &&
	       (now.st_size != binary->status.st_size ||
		now.st_mtim.tv_sec != binary->status.st_mtim.tv_sec ||
		now.st_mtim.tv_nsec != binary->status.st_mtim.tv_nsec);
}

static int compare_binaries(const void *left, const void *right)
{
	const struct binary *a = left, *b = right;
	int order = COMPARE(a->inode, b->inode);

	if (!order)
		order = COMPARE(a->device, b->device);
	return order ? order : strcmp(a->path, b->path);
}

static char *without_deleted(const char *path)
{
	size_t length = strlen(path), mark = strlen(DELETED);

	if (length > mark && !strcmp(path + length - mark, DELETED))
		length -= mark;
	return allocated(strndup(path, length));
}

struct binary *binaries_get(void **index, pid_t pid,
			    const struct region *region)
{
	struct binary key = { .device = region->device,
			      .inode = region->inode,
			      .generation = region->generation,
			      .path = without_deleted(region->path) };
	struct binary *binary = index_find(index, &key, compare_binaries);
	int fd = key.inode ? open_region(pid, key.path, region) : -1;

	if (fd >= 0 && !key.generation)
		key.generation = generation_of(fd);
	if (binary && !is_rewritten(binary, fd) &&
	    !generations_differ(binary->generation, key.generation)) {
		free(key.path);
	} else {
		if (binary)
			tdelete(binary, index, compare_binaries);
		key.older = binary;
		key.name = basename(key.path);
		binary = index_add(index, &key, sizeof(key), compare_binaries);
		if (binary_is_vdso(binary))
			unwind_tables_of_vdso(&binary->tables);
	}
	if (fd < 0)
		return binary;
	if (!binary->read && !fstat(fd, &binary->status)) {
		binary->read = true;
		symbols_read(&binary->symbols, fd, binary->path, pid);
		unwind_tables_read(&binary->tables, fd);
		python_recognise(&binary->python, &binary->symbols, fd);
	}
	close(fd);
	return binary;
}

void binary_seek_lines(const struct mapping *mapping, pid_t pid)
{
	struct binary *binary = mapping->binary;
	struct region region = { .start = mapping->start,
				 .end = mapping->end,
				 .device = binary->device,
				 .inode = binary->inode,
				 .generation = binary->generation };
	int fd;

	if (!binary->read || binary->lines_sought)
		return;
	fd = open_region(pid, binary->path, &region);
	binary->lines_sought = true;
	if (fd < 0)
		return;
	if (!is_rewritten(binary, fd))
		lines_read(&binary->lines, fd, binary->path, pid);
	close(fd);
}

static void free_binary(void *item)
{
	struct binary *binary, *older;

	for (binary = item; binary; binary = older) {
		older = binary->older;
		symbols_free(&binary->symbols);
		unwind_tables_free(&binary->tables);
		lines_free(&binary->lines);
		tdestroy(binary->sites, free);
		free(binary->path);
		free(binary);
	}
}

void binaries_free(void *index)
{
	tdestroy(index, free_binary);
}
