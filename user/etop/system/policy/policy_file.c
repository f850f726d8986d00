// SPDX-License-Identifier: GPL-2.0-only
/* etop load --policy=FILE.o */
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include <bpf/libbpf.h>

#include "policy.h"
#include "base/util.h"

#define HOOK_SECTION "raw_tp.w/" POLICY_HOOK

static struct text link_name(size_t index)
{
	return text_format("link%zu", index);
}

/* The author of the file needs the verifier's log. */
static int print_warning(enum libbpf_print_level level, const char *format,
			 va_list arguments)
{
	return level == LIBBPF_WARN ? vfprintf(stderr, format, arguments) : 0;
}

static bool uses_hook(const struct bpf_object *object)
{
	struct bpf_program *program;

	bpf_object__for_each_program(program, object)
		if (bpf_program__autoload(program) &&
		    !strcmp(bpf_program__section_name(program), HOOK_SECTION))
			return true;
	return false;
}

static int verify(struct bpf_object *object, const char *path)
{
	int err;

	if (!uses_hook(object))
		return fail("%s has no program in SEC(\"" HOOK_SECTION "\")",
			    path);
	err = bpf_object__load(object);
	if (err)
		return fail("the kernel refuses %s: %s.%s", path,
			    strerror(-err), geteuid() ? "\nTry sudo." : "");
	return 0;
}

struct bpf_object *policy_file_load(const char *path)
{
	struct bpf_object *object;

	if (access(path, R_OK)) {
		fail("%s: %s", path, strerror(errno));
		return NULL;
	}
	libbpf_set_print(print_warning);
	object = bpf_object__open_file(path, NULL);
	if (!object) {
		fail("%s is not a BPF object: build it with clang -target bpf -O2 -g",
		     path);
		return NULL;
	}
	if (!verify(object, path))
		return object;
	bpf_object__close(object);
	return NULL;
}

/* Returns a descriptor that keeps the program attached, or a negative errno. */
static int attach(const struct bpf_program *program)
{
	struct bpf_link *link = bpf_program__attach(program);
	int fd;

	if (!link)
		return -errno;
	fd = bpf_link__fd(link);
	bpf_link__disconnect(link);
	bpf_link__destroy(link);
	return fd;
}

int policy_file_attach(struct bpf_object *object)
{
	struct policy_pin *pins = NULL;
	size_t count = 0, capacity = 0;
	struct bpf_program *program;
	int status = 0, err;

	bpf_object__for_each_program(program, object) {
		int fd;

		if (!bpf_program__autoload(program))
			continue;
		fd = attach(program);
		if (fd < 0) {
			status = fail(
				"cannot attach the program '%s': %s.\n"
				"The module is loaded, without this policy.",
				text_printable(bpf_program__name(program))
					.chars,
				strerror(-fd));
			break;
		}
		pins = make_room(pins, &capacity, count, sizeof(*pins));
		pins[count] = (struct policy_pin){ fd, link_name(count) };
		count++;
	}
	err = status ? 0 : policy_replace_pins(pins, count);
	if (err)
		status = fail("cannot pin the policy in " POLICY_PINS ": %s",
			      strerror(-err));
	while (count)
		close(pins[--count].fd);
	free(pins);
	return status;
}

void policy_file_close(struct bpf_object *object)
{
	bpf_object__close(object);
}

bool policy_file_is_attached(void)
{
	return !access(policy_pin_path(link_name(0).chars).chars, F_OK);
}
