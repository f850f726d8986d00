/* SPDX-License-Identifier: GPL-2.0-only */
/* BPF policies. Pins keep them attached, so no process has to stay. */
#ifndef ETOP_POLICY_H
#define ETOP_POLICY_H

#include "pmu.h"

#define POLICY_BPFFS "/sys/fs/bpf"
#define POLICY_PINS POLICY_BPFFS "/etop"
#define POLICY_SETTINGS_PIN "settings"
#define POLICY_CPUS_PIN "cpus"

#define POLICY_HOOK "etop_offer"

struct bpf_object;

/* Why the policy cannot be attached: a clause for people, or else empty. */
struct policy_obstacle {
	char text[160];
	bool no_pmu;
};

/* policy.c: the bundled one. */

/* Changes nothing, but drops from @events the defaults that the PMU lacks. */
struct policy_obstacle policy_check(struct pmu_events *events);

/* Replaces any earlier attachment, with new events on every online CPU. */
struct policy_obstacle policy_attach(struct pmu_events events);

/* policy_file.c: a user's own. Loading and attaching complain if they fail. */

/* Has the kernel verify the file's programs. The caller closes the object. */
struct bpf_object *policy_file_load(const char *path);
void policy_file_close(struct bpf_object *object);

/* Replaces any earlier attachment. Returns an exit status. */
int policy_file_attach(struct bpf_object *object);

bool policy_file_is_attached(void);

/* policy_pins.c */

struct policy_pin {
	int fd;
	struct text name;
};

struct text policy_pin_path(const char *name);

/* Returns 0 or a negative errno value. */
int policy_replace_pins(const struct policy_pin *pins, size_t count);

/*
 * Returns 1, 0 if it was not attached, or a negative errno value. The kernel
 * lets go of the module and the PMU a moment later.
 */
int policy_detach(void);

/* policy_state.c */

/*
 * Both return 0 or a negative errno value, which is -EPROTO if another version
 * of etop made the pin. The first reads a pinned map's first value. If the
 * second fails, the events are the defaults.
 */
int policy_read_pin(const char *name, void *value, size_t size);
int policy_read_settings(struct policy_settings *settings,
			 struct pmu_events *events);

/* Names a BPF program that is on one of the module's tracepoints, or is empty. */
struct text policy_module_holder(void);

/* Names an attached policy that is not the bundled one, or is empty. */
struct text policy_other_program(void);
bool policy_any_attached(void);

/* "bundled", "other" or "none"; NULL if we may not see BPF programs. */
const char *policy_in_force(void);

#endif
