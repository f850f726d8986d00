// SPDX-License-Identifier: GPL-2.0-only
/* The directory in bpffs that keeps one policy attached. */
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <sys/file.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

#include <linux/magic.h>

#include <bpf/bpf.h>

#include "policy.h"

struct text policy_pin_path(const char *name)
{
	return text_format(POLICY_PINS "/%s", name);
}

static bool bpffs_is_mounted(void)
{
	struct statfs fs;

	return !statfs(POLICY_BPFFS, &fs) && fs.f_type == BPF_FS_MAGIC;
}

/* Whatever they are called: another version of etop may have made them. */
static int unpin(void)
{
	DIR *dir = opendir(POLICY_PINS);
	const struct dirent *pin;
	int err = 0;

	if (!dir)
		return errno == ENOENT ? 0 : -errno;
	while (!err && (pin = readdir(dir)))
		if (pin->d_name[0] != '.' &&
		    unlinkat(dirfd(dir), pin->d_name, 0))
			err = -errno;
	closedir(dir);
	if (!err && rmdir(POLICY_PINS))
		err = -errno;
	return err ?: 1;
}

static int pin(const struct policy_pin *pins, size_t count)
{
	int err = mkdir(POLICY_PINS, 0700) ? -errno : 0;

	for (size_t i = 0; !err && i < count; i++)
		err = bpf_obj_pin(pins[i].fd,
				  policy_pin_path(pins[i].name.chars).chars);
	if (err)
		unpin();
	return err;
}

/* Without new pins, it returns as policy_detach() does. */
static int swap_pins(const struct policy_pin *pins, size_t count)
{
	int lock = open(POLICY_BPFFS, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	int result;

	if (lock < 0)
		return -errno;
	/* This keeps other etops off the pins until the descriptor is closed. */
	flock(lock, LOCK_EX);
	result = unpin();
	if (result >= 0 && count)
		result = pin(pins, count);
	close(lock);
	return result;
}

int policy_replace_pins(const struct policy_pin *pins, size_t count)
{
	if (!bpffs_is_mounted() &&
	    mount("bpf", POLICY_BPFFS, "bpf", MS_NOSUID | MS_NODEV | MS_NOEXEC,
		  "mode=0700"))
		return -errno;
	return swap_pins(pins, count);
}

int policy_detach(void)
{
	return bpffs_is_mounted() ? swap_pins(NULL, 0) : 0;
}
