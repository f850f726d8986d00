// SPDX-License-Identifier: GPL-2.0-only
/* etop load and etop unload. */
#include <errno.h>
#include <grp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "commands.h"
#include "system/diagnosis.h"
#include "system/module.h"
#include "system/policy/policy.h"
#include "base/util.h"

#define LONGEST_PARAMETERS 1024

/* Installing etop makes this group. */
#define USUAL_GROUP "etop"

/* The kernel releases a detached program after a grace period. */
#define RELEASE_S 5
#define RELEASE_POLL_S 0.01

struct request {
	bool no_bpf;
	const char *events_text, *policy_path; /* NULL if not given */
	struct pmu_events events;
	struct bpf_object *policy;
};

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

/* On the command line, or in modprobe.d. */
static bool is_given(struct kmod_module *module, const char *parameters,
		     const char *name)
{
	return strstr(parameters, name) ||
	       strstr(kmod_module_get_options(module) ?: "", name);
}

static int already_loaded(int parameters)
{
	if (parameters)
		return fail(
			"the module is already loaded: run 'etop unload' first to change its parameters");
	puts("The module is already loaded.");
	return feed_module();
}

/* As modprobe does: options from modprobe.d first, then ours. */
static int insert(struct kmod_module *module, const char *parameters)
{
	return kmod_module_probe_insert_module(
		module, KMOD_PROBE_FAIL_ON_LOADED | KMOD_PROBE_IGNORE_COMMAND,
		parameters, NULL, NULL, NULL);
}

/* The module found no counters, but a provider may have something to read. */
static int load_to_be_fed(struct kmod_module *module,
			  char parameters[LONGEST_PARAMETERS])
{
	int status, err;

	if (!machine_examine(-ENODEV).feed.kind)
		return refused(-ENODEV);
	status = add_parameter(module, "external=1", parameters);
	if (status)
		return status;
	err = insert(module, parameters);
	return err ? refused(err) : feed_module();
}

static int load(struct kmod_module *module, int count, char **arguments)
{
	const char *path = kmod_module_get_path(module);
	char parameters[LONGEST_PARAMETERS] = "";
	int status = 0, err;
	bool by_hand;

	if (access(path, R_OK))
		return fail("%s: %s", path, strerror(errno));
	if (!module_has_info(module, "name", MODULE_NAME) ||
	    strcmp(kmod_module_get_name(module), MODULE_NAME) != 0)
		return fail("%s is not etop.ko", path);
	for (int i = 0; !status && i < count; i++)
		status = add_parameter(module, arguments[i], parameters);
	if (!status && !is_given(module, parameters, "gid=") &&
	    getgrnam(USUAL_GROUP))
		status = add_parameter(module, "gid=" USUAL_GROUP, parameters);
	if (status)
		return status;

	/* Whoever sets this parameter chooses the providers too. */
	by_hand = is_given(module, parameters, "external");
	err = insert(module, parameters);
	switch (err) {
	case 0:
		return by_hand ? 0 : feed_module();
	case -EEXIST:
		return already_loaded(count);
	case -ENODEV:
		return by_hand ? refused(err) :
				 load_to_be_fed(module, parameters);
	case -ENOEXEC:
		return fail(
			"%s was not built for this kernel, %s.\n"
			"With this kernel's headers installed, run 'make' again in etop's source.",
			path, machine_examine(-ENODEV).release.chars);
	case -EINVAL:
	case -ERANGE:
		if (!count)
			return refused(err);
		return bad_parameters(module, "the module refuses", parameters);
	default:
		return refused(err);
	}
}

static int load_module(int argc, char **argv)
{
	/* A file's name may have "=" in it after a slash. */
	bool named = argc && argv[0][strcspn(argv[0], "/=")] != '=';
	struct kmod_module *module;
	int status;

	module = named ? module_from_file(argv[0]) : module_installed();
	if (!module && named)
		return fail("%s: %s", argv[0], strerror(errno));
	if (!module && !access("/sys/module/" MODULE_NAME, F_OK))
		return already_loaded(argc);
	if (!module) {
		/* Without counters, building it would be wasted work. */
		struct machine machine = machine_examine(-ENODEV);

		if (machine.counters == COUNTERS_UNSEEN)
			machine.counters = COUNTERS_PRESENT;
		for (int i = 0; i < argc; i++)
			if (!strcmp(argv[i], "external=1"))
				machine.counters = COUNTERS_PRESENT;
		return fail_with(diagnose(&machine));
	}

	status = load(module, argc - named, argv + named);
	kmod_module_unref(module);
	return status;
}

/* clang-format off */
static const struct flag flags[] = {
	{ "no-bpf", 0, NULL, "leave the PMU free, and detach any policy",
	  FIELD(request, no_bpf), .most_times = 1, .exclusive = true },
	{ "events", 0, "ROLE=EVENT,...",
	  "count other events as cycles, instructions or misses; EVENT may end "
	  "in :FACTOR",
	  FIELD(request, events_text), .most_times = 1, .exclusive = true },
	{ "policy", 0, "FILE", "attach this BPF object instead",
	  FIELD(request, policy_path), .most_times = 1, .exclusive = true },
	{ 0 }
};
/* clang-format on */

const struct syntax load_syntax = {
	.name = "load",
	.operands = "[FILE.ko] [PARAMETER=VALUE]...",
	.about =
		"Load the kernel module and, where there is a PMU, attach the "
		"BPF policy that counts on it. hz=N sets the samples a second "
		"(1 to 1000). gid=GROUP names a group that may read energy "
		"(default etop). learn=0 charges all tasks alike. "
		"floor_cpu_mw=N and floor_dram_mw=N give the idle power. "
		"pause=0 forbids the brief pauses that measure it on a busy "
		"machine. Where there are no counters but other sensors, this "
		"also starts a provider. external=1 loads without counters and "
		"starts none, for 'etop provide' to feed.",
	.flags = flags,
	.flags_anywhere = true,
};

const struct syntax unload_syntax = {
	.name = "unload",
	.about =
		"Detach the policy, and unload the module. That ends a provider "
		"that 'etop load' started.",
};

/* What was asked for by name must be possible, or nothing is loaded. */
static int check_policy(struct request *request)
{
	struct policy_obstacle obstacle;

	if (request->policy_path) {
		request->policy = policy_file_load(request->policy_path);
		return request->policy ? 0 : EXIT_FAILURE;
	}
	if (!request->events_text)
		return 0;
	obstacle = policy_check(&request->events);
	if (!obstacle.text[0])
		return 0;
	return fail("%s.\n%s", obstacle.text,
		    geteuid() ? "Try sudo." :
				"Without --events, etop uses what there is.");
}

static int detach_failed(int error)
{
	return fail("cannot detach the policy in " POLICY_PINS ": %s.%s",
		    strerror(-error), geteuid() ? "\nTry sudo." : "");
}

static int set_policy(struct request *request)
{
	struct policy_settings settings;
	struct policy_obstacle obstacle;

	if (request->no_bpf) {
		int result = policy_detach();

		return result < 0 ? detach_failed(result) : 0;
	}
	if (request->policy)
		return policy_file_attach(request->policy);
	if (!request->events_text && policy_file_is_attached())
		return 0;

	/* Unless it is told otherwise, the policy keeps the events that it has. */
	if (!request->events_text)
		policy_read_settings(&settings, &request->events);
	obstacle = policy_attach(request->events);
	if (!obstacle.text[0] || obstacle.no_pmu)
		return 0;
	if (request->events_text)
		return fail("%s.\nThe module is loaded, without these events.",
			    obstacle.text);
	fail("the module works, but the policy could not be attached: %s",
	     obstacle.text);
	return 0;
}

int load_main(int argc, char **argv)
{
	struct request request = {};
	int status = flags_parse(&load_syntax, &request, argc, argv);

	if (!status && request.events_text)
		status = pmu_parse(&request.events, request.events_text);
	if (!status)
		status = check_policy(&request);
	if (!status)
		status = load_module(argc - optind, argv + optind);
	flush_progress();
	if (!status)
		status = set_policy(&request);
	policy_file_close(request.policy);
	return status;
}

static int still_held(bool detached)
{
	struct text holder = policy_module_holder();

	return fail(
		"the module is still in use, by %s.\nEnd that, and run 'etop unload' again.%s",
		holder.chars[0] ?
			holder.chars :
			"perf, a tracer or another reader of its tracepoints",
		detached ? " Until then, the policy is detached." : "");
}

static int unload(void)
{
	struct kmod_module *module = module_in_kernel();
	double deadline = clock_s(CLOCK_MONOTONIC) + RELEASE_S;
	int err = kmod_module_remove_module(module, 0), detached = 0;

	/* The policy holds the module, like any program on its tracepoints. */
	if (err != -EPERM)
		detached = policy_detach();
	while (err == -EAGAIN && detached >= 0 &&
	       clock_s(CLOCK_MONOTONIC) < deadline) {
		sleep_s(RELEASE_POLL_S);
		err = kmod_module_remove_module(module, 0);
	}
	kmod_module_unref(module);

	if (detached < 0)
		return detach_failed(detached);
	if (err == -EAGAIN)
		return still_held(detached);
	if (err == -ENOENT) {
		puts("The module is not loaded.");
		return 0;
	}
	return err ? refused(err) : 0;
}

int unload_main(int argc, char **argv)
{
	return argc > 1 ? misused("%s takes no arguments", argv[0]) : unload();
}
