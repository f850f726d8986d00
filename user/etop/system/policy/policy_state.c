// SPDX-License-Identifier: GPL-2.0-only
/* Finds out which BPF programs are attached to the module, and their settings. */
#include <errno.h>
#include <string.h>
#include <unistd.h>

#include <bpf/bpf.h>

#include "policy.h"

#define TRACEPOINT_PREFIX "etop_"
#define OWN_PROGRAM "etop_pmu_offer"

int policy_read_pin(const char *name, void *value, size_t size)
{
	struct bpf_map_info info = {};
	__u32 length = sizeof(info), first = 0;
	int fd = bpf_obj_get(policy_pin_path(name).chars), err;

	if (fd < 0)
		return fd;
	err = bpf_obj_get_info_by_fd(fd, &info, &length);
	if (!err)
		err = info.value_size == size ?
			      bpf_map_lookup_elem(fd, &first, value) :
			      -EPROTO;
	close(fd);
	return err;
}

int policy_read_settings(struct policy_settings *settings,
			 struct pmu_events *events)
{
	int err = policy_read_pin(POLICY_SETTINGS_PIN, settings,
				  sizeof(*settings));

	*events = pmu_default_events();
	if (err)
		return err;
	if (settings->version != POLICY_VERSION)
		return -EPROTO;
	settings->events[sizeof(settings->events) - 1] = '\0';
	if (settings->events[0] && pmu_parse(events, settings->events)) {
		*events = pmu_default_events();
		return -EPROTO;
	}
	return 0;
}

/* Takes a descriptor, or the error that came in its place, and closes it. */
static bool take_info(int fd, void *info, __u32 size)
{
	bool known = fd >= 0 && !bpf_obj_get_info_by_fd(fd, info, &size);

	if (fd >= 0)
		close(fd);
	return known;
}

static bool is_on_tracepoint(__u32 id, const char *prefix,
			     struct bpf_prog_info *program)
{
	struct bpf_link_info link = {};
	char name[TEXT_SIZE] = "";

	if (!take_info(bpf_link_get_fd_by_id(id), &link, sizeof(link)) ||
	    link.type != BPF_LINK_TYPE_RAW_TRACEPOINT)
		return false;
	link.raw_tracepoint.tp_name = (uintptr_t)name;
	link.raw_tracepoint.tp_name_len = sizeof(name);
	return take_info(bpf_link_get_fd_by_id(id), &link, sizeof(link)) &&
	       !strncmp(name, prefix, strlen(prefix)) &&
	       take_info(bpf_prog_get_fd_by_id(link.prog_id), program,
			 sizeof(*program));
}

static struct text find_program(const char *tracepoint_prefix,
				const char *other_than)
{
	for (__u32 id = 0; !bpf_link_get_next_id(id, &id);) {
		struct bpf_prog_info program = {};

		if (is_on_tracepoint(id, tracepoint_prefix, &program) &&
		    (!other_than || strcmp(program.name, other_than) != 0))
			return text_format("the BPF program '%s', id %u",
					   text_printable(program.name).chars,
					   program.id);
	}
	return (struct text){};
}

struct text policy_module_holder(void)
{
	return find_program(TRACEPOINT_PREFIX, NULL);
}

struct text policy_other_program(void)
{
	return find_program(POLICY_HOOK, OWN_PROGRAM);
}

bool policy_any_attached(void)
{
	return find_program(POLICY_HOOK, NULL).chars[0];
}

const char *policy_in_force(void)
{
	if (policy_other_program().chars[0])
		return "other";
	if (policy_any_attached())
		return "bundled";
	return geteuid() ? NULL : "none";
}
