// SPDX-License-Identifier: GPL-2.0-only
/* etop load and etop unload. */
#include <errno.h>
#include <grp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "commands.h"
#include "diagnosis.h"
#include "module.h"
#include "util.h"

#define LONGEST_PARAMETERS 1024

static int refused(int error)
{
	struct machine machine = machine_examine(-ENODEV);

	return fail_with(diagnose_refusal(&machine, error, !geteuid()));
}

static int bad_parameters(struct kmod_module *module, const char *what,
			  const char *text)
{
	fail("%s '%s'. The module's parameters are:", what,
	     text_printable(text).chars);
	module_list_parameters(module);
	return EXIT_USAGE;
}

/* The kernel would load the module all the same, and only log a wrong name. */
static int add_parameter(struct kmod_module *module, const char *argument,
			 char parameters[LONGEST_PARAMETERS])
{
	int name_length = (int)strcspn(argument, "=");
	const char *value = argument + name_length + 1;
	size_t used = strlen(parameters), room = LONGEST_PARAMETERS - used;
	struct text gid;

	if (!argument[name_length] || !*value || strpbrk(argument, " \t\n\""))
		return bad_parameters(module, "expected PARAMETER=VALUE, not",
				      argument);
	if (!module_has_info(module, "parm",
			     text_format("%.*s:", name_length, argument).chars))
		return bad_parameters(module, "unknown parameter in", argument);

	if (!strncmp(argument, "gid=", strlen("gid=")) &&
	    value[strspn(value, "-0123456789")]) {
		const struct group *group = getgrnam(value);

		if (!group)
			return misused("there is no group '%s'",
				       text_printable(value).chars);
		gid = text_format("gid=%u", group->gr_gid);
		argument = gid.chars;
	}

	if ((size_t)snprintf(parameters + used, room, "%s%s", used ? " " : "",
			     argument) >= room)
		return misused("the parameters are over %d bytes",
			       LONGEST_PARAMETERS - 1);
	return 0;
}

static int wrong_kernel(const char *path)
{
	struct machine machine = machine_examine(-ENODEV);

	return fail(
		"%s was not built for this kernel, %s.\n"
		"With this kernel's headers installed, run 'make' again in etop's source.",
		path, machine.release.chars);
}

static int load(struct kmod_module *module, int count, char **arguments)
{
	const char *path = kmod_module_get_path(module);
	char parameters[LONGEST_PARAMETERS] = "";
	int err;

	if (access(path, R_OK))
		return fail("%s: %s", path, strerror(errno));
	if (!module_has_info(module, "name", MODULE_NAME) ||
	    strcmp(kmod_module_get_name(module), MODULE_NAME) != 0)
		return fail("%s is not etop.ko", path);
	for (int i = 0; i < count; i++) {
		int status = add_parameter(module, arguments[i], parameters);

		if (status)
			return status;
	}

	/* As modprobe does: options from modprobe.d first, then ours. */
	err = kmod_module_probe_insert_module(
		module, KMOD_PROBE_FAIL_ON_LOADED | KMOD_PROBE_IGNORE_COMMAND,
		parameters, NULL, NULL, NULL);
	switch (err) {
	case 0:
		return 0;
	case -EEXIST:
		if (count)
			return fail(
				"the module is already loaded: run 'etop unload' first to change its parameters");
		puts("The module is already loaded.");
		return 0;
	case -ENOEXEC:
		return wrong_kernel(path);
	case -EINVAL:
	case -ERANGE:
		if (!count)
			return refused(err);
		return bad_parameters(module, "the module refuses", parameters);
	default:
		return refused(err);
	}
}

int load_main(int argc, char **argv)
{
	/* A file's name may have "=" in it after a slash. */
	bool named = argc > 1 && argv[1][strcspn(argv[1], "/=")] != '=';
	struct kmod_module *module;
	int status;

	module = named ? module_from_file(argv[1]) : module_installed();
	if (!module && named)
		return fail("%s: %s", argv[1], strerror(errno));
	if (!module) {
		/* Without counters, building it would be wasted work. */
		struct machine machine = machine_examine(-ENODEV);

		if (machine.counters == COUNTERS_UNSEEN)
			machine.counters = COUNTERS_PRESENT;
		return fail_with(diagnose(&machine));
	}

	status = load(module, argc - 1 - named, argv + 1 + named);
	kmod_module_unref(module);
	return status;
}

int unload_main(int argc __attribute__((unused)),
		char **argv __attribute__((unused)))
{
	struct kmod_module *module = module_in_kernel();
	int err = kmod_module_remove_module(module, 0);

	kmod_module_unref(module);
	if (err == -ENOENT) {
		puts("The module is not loaded.");
		return 0;
	}
	return err ? refused(err) : 0;
}
