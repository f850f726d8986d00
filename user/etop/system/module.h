/* SPDX-License-Identifier: GPL-2.0-only */
/* etop.ko, as libkmod knows it. Free each with kmod_module_unref(). */
#ifndef ETOP_MODULE_H
#define ETOP_MODULE_H

#include <stdbool.h>

#include <libkmod.h>

#define MODULE_NAME "etop"

/* The one that is installed for the running kernel, or NULL. */
struct kmod_module *module_installed(void);

/* Returns NULL with errno set if there is no such file. */
struct kmod_module *module_from_file(const char *path);

/* Whichever is in the kernel, if any. */
struct kmod_module *module_in_kernel(void);

/* Whether modinfo would show this key, with a value that starts so. */
bool module_has_info(struct kmod_module *module, const char *key,
		     const char *start);

/* Lists its parameters on stderr. */
void module_list_parameters(struct kmod_module *module);

#endif
