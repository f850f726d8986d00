// SPDX-License-Identifier: GPL-2.0-only
/* NVIDIA's GPUs, through the library that comes with their driver. */
#include <dlfcn.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>

#include "tally.h"
#include "util.h"

#define LIBRARY "libnvidia-ml.so.1"
#define INTERVAL_MS 500
#define RETRY_S 60 /* starting the library tries to load the driver */
#define SPARE_SAMPLES 16
#define MOST_TRIES 3

enum {
	NVML_SUCCESS = 0,
	NVML_NOT_SUPPORTED = 3,
	NVML_NO_PERMISSION = 4,
	NVML_NOT_FOUND = 6,
	NVML_INSUFFICIENT_SIZE = 7,
	NVML_GPU_IS_LOST = 15,
};

struct nvml_pci {
	char old_bus_id[16];
	unsigned int domain, bus, device, device_id, subsystem_id;
	char bus_id[32];
};

struct nvml_use {
	unsigned int pid;
	unsigned long long time_us;
	unsigned int sm, memory, encoder, decoder; /* percentages */
};

static struct {
	int (*init)(void);
	const char *(*error_text)(int code);
	int (*count)(unsigned int *count);
	int (*handle)(unsigned int index, void **device);
	int (*pci)(void *device, struct nvml_pci *pci);
	int (*energy)(void *device, unsigned long long *mj);
	int (*power)(void *device, unsigned int *mw);
	int (*uses)(void *device, struct nvml_use *uses, unsigned int *count,
		    unsigned long long since_us);
} nvml;

struct card {
	struct source source;
	void *device;
	unsigned long long seen_us;
};

/* A process may have several samples, of which the mean counts. */
static void add_uses(struct card *card, const struct nvml_use *uses,
		     unsigned int count, struct users *users)
{
	for (const struct nvml_use *use = uses; use < uses + count; use++) {
		unsigned int samples = 0;

		for (unsigned int i = 0; i < count; i++)
			samples += uses[i].pid == use->pid;
		users_add(users, (pid_t)use->pid,
			  (use->sm + use->encoder + use->decoder) / 100.0 /
				  samples);
		if (use->time_us > card->seen_us)
			card->seen_us = use->time_us;
	}
}

/* They stay unknown where NVML cannot tell, as with MIG. */
static void read_users(struct card *card, struct users *users)
{
	struct nvml_use *uses = NULL;
	unsigned int count = 0;
	int code = nvml.uses(card->device, NULL, &count, card->seen_us);

	for (int tries = 0; tries < MOST_TRIES; tries++) {
		if (code != NVML_INSUFFICIENT_SIZE && (code || uses || !count))
			break;
		count += SPARE_SAMPLES;
		free(uses);
		uses = allocated(calloc(count, sizeof(*uses)));
		code = nvml.uses(card->device, uses, &count, card->seen_us);
	}
	users->known = code == NVML_SUCCESS || code == NVML_NOT_FOUND;
	if (code == NVML_SUCCESS && uses)
		add_uses(card, uses, count, users);
	free(uses);
}

static enum read_result read_card(struct source *source,
				  struct reading *reading)
{
	struct card *card = (struct card *)source;
	unsigned long long mj;
	unsigned int mw;
	int code = nvml.energy(card->device, &mj);

	if (code == NVML_SUCCESS)
		reading->total_joules = (double)mj / 1e3;
	/* Cards before Volta count no energy. */
	if (code == NVML_NOT_SUPPORTED) {
		code = nvml.power(card->device, &mw);
		if (code == NVML_SUCCESS)
			reading->watts = mw / 1e3;
	}

	if (code == NVML_GPU_IS_LOST)
		return READ_GONE;
	if (code != NVML_SUCCESS) {
		errno = code == NVML_NOT_SUPPORTED ? ENOTSUP :
			code == NVML_NO_PERMISSION ? EACCES :
						     EIO;
		return READ_FAILED;
	}
	read_users(card, &reading->users);
	return READ_DONE;
}

/* Returns what is wrong, which is empty if there is just no such library. */
static const char *start_library(void)
{
	static const struct {
		const char *name;
		void *address;
	} calls[] = {
		{ "nvmlInit_v2", &nvml.init },
		{ "nvmlErrorString", &nvml.error_text },
		{ "nvmlDeviceGetCount_v2", &nvml.count },
		{ "nvmlDeviceGetHandleByIndex_v2", &nvml.handle },
		{ "nvmlDeviceGetPciInfo_v3", &nvml.pci },
		{ "nvmlDeviceGetTotalEnergyConsumption", &nvml.energy },
		{ "nvmlDeviceGetPowerUsage", &nvml.power },
		{ "nvmlDeviceGetProcessUtilization", &nvml.uses },
	};
	static void *library;
	int code;

	if (!library)
		library = dlopen(LIBRARY, RTLD_NOW);
	if (!library)
		return "";
	for (size_t i = 0; i < ARRAY_SIZE(calls); i++) {
		void *call = dlsym(library, calls[i].name);

		if (!call)
			return "it is too old: update the driver";
		*(void **)calls[i].address = call;
	}
	code = nvml.init();
	return code == NVML_SUCCESS ? NULL : nvml.error_text(code);
}

static bool is_started(void)
{
	static bool started;
	static double retry_s;
	const char *trouble;

	if (started || clock_s(CLOCK_MONOTONIC) < retry_s)
		return started;
	trouble = start_library();
	if (trouble && *trouble && !retry_s)
		tell("cannot use " LIBRARY ": %s", trouble);
	retry_s = clock_s(CLOCK_MONOTONIC) + RETRY_S;
	started = !trouble;
	return started;
}

void nvml_find(void)
{
	unsigned int count;

	if (!is_started() || nvml.count(&count))
		return;
	for (unsigned int i = 0; i < count; i++) {
		struct nvml_pci pci;
		struct text address;
		struct card *card;
		void *device;

		if (nvml.handle(i, &device) || nvml.pci(device, &pci))
			continue;
		card = allocated(calloc(1, sizeof(*card)));
		card->device = device;
		card->source.interval_ms = INTERVAL_MS;
		card->source.read = read_card;
		address = text_format("%04x:%02x:%02x.0", pci.domain, pci.bus,
				      pci.device);
		snprintf(card->source.name, ETOP_NAME_MAX, "nvml:%s",
			 address.chars);
		snprintf(card->source.devices, ETOP_NAME_MAX, "gpu-%s",
			 address.chars);
		source_start(&card->source);
	}
}
