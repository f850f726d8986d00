// SPDX-License-Identifier: GPL-2.0-only
#include <fcntl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/vfs.h>
#include <unistd.h>

#include <linux/magic.h>
#include <linux/openat2.h>

#include "reach.h"
#include "base/text.h"

int reach_root(pid_t pid, int which)
{
	return open(which ? "/." : text_format("/proc/%d/root", pid).chars,
		    O_PATH | O_CLOEXEC);
}

int reach_handle(int root, const char *path)
{
	struct open_how how = {
		.flags = O_PATH | O_CLOEXEC,
		.resolve = RESOLVE_IN_ROOT | RESOLVE_NO_MAGICLINKS,
	};

	return (int)syscall(SYS_openat2, root, path, &how, sizeof(how));
}

int reach_open(int handle)
{
	struct statfs system;
	struct stat file;
	int fd = -1;

	if (handle < 0)
		return -1;
	/* The kernel's own files only look ordinary. */
	if (!fstat(handle, &file) && S_ISREG(file.st_mode) && file.st_size &&
	    !fstatfs(handle, &system) && system.f_type != PROC_SUPER_MAGIC &&
	    system.f_type != SYSFS_MAGIC)
		fd = open(text_format("/proc/self/fd/%d", handle).chars,
			  O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	close(handle);
	return fd;
}
