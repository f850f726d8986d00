// SPDX-License-Identifier: GPL-2.0-only
#include <errno.h>
#include <stdio.h>
#include <string.h>

#include "module.h"
#include "base/util.h"

/* One for the life of the program. */
static struct kmod_ctx *context(void)
{
	static struct kmod_ctx *kmod;

	if (!kmod) {
		kmod = allocated(kmod_new(NULL, NULL));
		/* Our own messages name the remedy too. */
		kmod_set_log_priority(kmod, 0);
	}
	return kmod;
}

struct kmod_module *module_in_kernel(void)
{
	struct kmod_module *module = NULL;

	kmod_module_new_from_name(context(), MODULE_NAME, &module);
	return allocated(module);
}

struct kmod_module *module_installed(void)
{
	struct kmod_module *module = module_in_kernel();

	if (kmod_module_get_path(module))
		return module;
	kmod_module_unref(module);
	return NULL;
}

struct kmod_module *module_from_file(const char *path)
{
	struct kmod_module *module = NULL;

	errno = -kmod_module_new_from_path(context(), path, &module);
	return module;
}

bool module_has_info(struct kmod_module *module, const char *key,
		     const char *start)
{
	struct kmod_list *list = NULL, *entry;
	bool found = false;

	kmod_module_get_info(module, &list);
	kmod_list_foreach(entry, list)
		found |= !strcmp(kmod_module_info_get_key(entry), key) &&
			 !strncmp(kmod_module_info_get_value(entry), start,
				  strlen(start));
	kmod_module_info_free_list(list);
	return found;
}

void module_list_parameters(struct kmod_module *module)
{
	struct kmod_list *list = NULL, *entry;

	kmod_module_get_info(module, &list);
	kmod_list_foreach(entry, list)
		if (!strcmp(kmod_module_info_get_key(entry), "parm"))
			fprintf(stderr, "  %s\n",
				kmod_module_info_get_value(entry));
	kmod_module_info_free_list(list);
}
