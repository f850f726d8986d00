// SPDX-License-Identifier: GPL-2.0-only
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <sys/vfs.h>
#include <unistd.h>

#include <linux/fs.h>
#include <linux/magic.h>

#include "binaries.h"
#include "index.h"
#include "text.h"

#define DELETED " (deleted)"

static bool on_overlay(int fd)
{
	struct statfs system;

	return !fstatfs(fd, &system) && system.f_type == OVERLAYFS_SUPER_MAGIC;
}

/*
 * Opens a path if it leads to the region's file, and not to what has replaced
 * it or has its name in another mount namespace. Devices cannot be compared:
 * btrfs and overlayfs tell stat() another. Nor always can the inodes of an
 * overlay, where only a path that comes from the mapping itself is taken on trust.
 */
static int open_same(const char *path, const struct region *region,
		     bool from_mapping)
{
	int handle = open(path, O_PATH | O_CLOEXEC), fd = -1;
	unsigned long generation = 0;
	struct stat file;

	if (handle < 0)
		return -1;
	/* Only now is it safe to open: it could have been a device or a pipe. */
	if (!fstat(handle, &file) && S_ISREG(file.st_mode) &&
	    (file.st_ino == region->inode ||
	     (from_mapping && on_overlay(handle))))
		fd = open(text_format("/proc/self/fd/%d", handle).chars,
			  O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	close(handle);

	/* A deleted file's inode goes to the next that is made. */
	if (fd >= 0 && region->generation &&
	    !ioctl(fd, FS_IOC_GETVERSION, &generation) &&
	    (uint32_t)generation != region->generation) {
		close(fd);
		return -1;
	}
	return fd;
}

static void open_binary(struct binary *binary, pid_t pid,
			const struct region *region)
{
	char path[PATH_MAX + sizeof("/proc/2147483647/root")];

	snprintf(path, sizeof(path), "/proc/%d/map_files/%" PRIx64 "-%" PRIx64,
		 pid, region->start, region->end);
	binary->fd = open_same(path, region, true);
	if (binary->fd < 0) {
		snprintf(path, sizeof(path), "/proc/%d/root%s", pid,
			 binary->path);
		binary->fd = open_same(path, region, false);
	}
	if (binary->fd < 0)
		binary->fd = open_same(binary->path, region, false);
	if (binary->fd < 0)
		return;
	fstat(binary->fd, &binary->opened);
	binary->root = open(text_format("/proc/%d/root", pid).chars,
			    O_PATH | O_CLOEXEC);
}

static void close_binary(struct binary *binary)
{
	if (binary->fd >= 0)
		close(binary->fd);
	if (binary->root >= 0)
		close(binary->root);
	binary->fd = binary->root = -1;
}

static bool is_rewritten(const struct binary *binary)
{
	struct stat now;

	return binary->fd >= 0 && !fstat(binary->fd, &now) &&
	       (now.st_size != binary->opened.st_size ||
		now.st_mtim.tv_sec != binary->opened.st_mtim.tv_sec ||
		now.st_mtim.tv_nsec != binary->opened.st_mtim.tv_nsec);
}

static int compare_binaries(const void *left, const void *right)
{
	const struct binary *a = left, *b = right;
	int order = ORDER(a->inode, b->inode);

	if (!order)
		order = ORDER(a->device, b->device);
	return order ? order : strcmp(a->path, b->path);
}

static char *without_deleted(const char *path)
{
	size_t length = strlen(path), mark = strlen(DELETED);

	if (length > mark && !strcmp(path + length - mark, DELETED))
		length -= mark;
	return allocated(strndup(path, length));
}

struct binary *binaries_get(struct binaries *binaries, pid_t pid,
			    const struct region *region)
{
	struct binary key = { .device = region->device,
			      .inode = region->inode,
			      .path = without_deleted(region->path),
			      .fd = -1,
			      .root = -1 };
	struct binary *binary =
		index_find(&binaries->index, &key, compare_binaries);

	if (binary && !is_rewritten(binary)) {
		free(key.path);
	} else {
		if (binary) {
			tdelete(binary, &binaries->index, compare_binaries);
			close_binary(binary);
		}
		key.older = binary;
		key.name = basename(key.path);
		binary = index_add(&binaries->index, &key, sizeof(key),
				   compare_binaries);
	}
	if (binary->fd < 0 && binary->inode)
		open_binary(binary, pid, region);
	return binary;
}

struct symbol *binary_symbol(struct binary *binary, uint64_t offset)
{
	if (!binary->read && binary->fd >= 0) {
		binary->read = true;
		if (!is_rewritten(binary))
			symbols_read(&binary->symbols, binary->fd, binary->path,
				     binary->root);
	}
	return symbols_find(&binary->symbols, offset);
}

static void free_binary(void *item)
{
	struct binary *binary, *older;

	for (binary = item; binary; binary = older) {
		older = binary->older;
		close_binary(binary);
		symbols_free(&binary->symbols);
		free(binary->path);
		free(binary);
	}
}

void binaries_free(struct binaries *binaries)
{
	tdestroy(binaries->index, free_binary);
}
