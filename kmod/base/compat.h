/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Every difference between supported kernels, but for those in arch/. Kbuild includes
 * this file first in each source, and defines the HAVE_* macros from the kernel's
 * headers.
 */
#ifndef _ETOP_COMPAT_H
#define _ETOP_COMPAT_H

#define pr_fmt(fmt) KBUILD_MODNAME ": " fmt

#include <linux/fs.h>
#include <linux/hrtimer.h>
#include <linux/magic.h>

/* Linux 5.18 has both, and so may an older kernel with backports. */
#ifndef HAVE_SWITCH_STATE
#error "etop needs a kernel whose tracepoint sched_switch gives prev_state"
#endif
#ifndef HAVE_HK_TYPE
#error "etop needs a kernel with enum hk_type, to tell which CPUs are isolated"
#endif
#if !defined(CONFIG_X86_64) && !defined(CONFIG_ARM64)
#error "etop needs an x86-64 or arm64 kernel"
#endif
#ifndef CONFIG_SMP
#error "etop needs a kernel with CONFIG_SMP"
#endif
#ifndef CONFIG_RT_MUTEXES
#error "etop needs a kernel with CONFIG_RT_MUTEXES: enable CONFIG_FUTEX"
#endif
#ifndef CONFIG_NET
#error "etop needs a kernel with netlink: enable CONFIG_NET"
#endif
#ifndef CONFIG_TRACEPOINTS
#error "etop needs a kernel with tracepoints: enable CONFIG_FTRACE"
#endif

#ifndef HAVE_HRTIMER_SETUP
static inline void hrtimer_setup(struct hrtimer *timer,
				 enum hrtimer_restart (*fn)(struct hrtimer *),
				 clockid_t clock, enum hrtimer_mode mode)
{
	hrtimer_init(timer, clock, mode);
	timer->function = fn;
}
#endif

#ifdef HAVE_U64_CLONE_FLAGS
typedef u64 etop_clone_flags_t;
#else
typedef unsigned long etop_clone_flags_t;
#endif

#ifdef HAVE_EXIT_GROUP_DEAD
#define ETOP_EXIT_PROTO(task) struct task_struct *task, bool group_dead
#else
#define ETOP_EXIT_PROTO(task) struct task_struct *task
#endif

/* Stands in for pidfd_pid(), which is not exported. NULL if not a pidfd. */
static inline struct pid *etop_pidfd_pid(const struct file *file)
{
	const struct inode *inode = file_inode(file);

#ifdef PID_FS_MAGIC
	if (inode->i_sb->s_magic == PID_FS_MAGIC)
		return inode->i_private;
#else
	if (inode->i_sb->s_magic == ANON_INODE_FS_MAGIC &&
	    !strcmp(file->f_path.dentry->d_name.name, "[pidfd]"))
		return file->private_data;
#endif
	return NULL;
}

#endif /* _ETOP_COMPAT_H */
