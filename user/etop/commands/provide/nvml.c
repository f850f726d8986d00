// SPDX-License-Identifier: GPL-2.0-only
/* NVIDIA's GPUs, through the library that comes with their driver. */
#include <dlfcn.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "runtime_pm.h"
#include "base/sysfs.h"
#include "base/util.h"

#define LIBRARY "libnvidia-ml.so.1"
#define DRIVER_DIR "/sys/bus/pci/drivers/nvidia"
#define INTERVAL_MS 500
#define RETRY_S 60 /* starting the library tries to load the driver */
#define SPARE_SAMPLES 16
#define MOST_TRIES 3
#define MOST_WATTS 5000
#define MOST_PID (1 << 22)
#define MOST_ROWS 4096
#define ROWS_LAST_S 1.25 /* NVML samples every 1/6 s to 1 s, by product */
#define CLOCK_SLACK_US 2000000
#define AUTOSUSPEND_S 15 /* the driver's own timer takes up to 10 s */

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

/* Set before any card's thread starts. NVML counts its users, and locks for them. */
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

	/* These may be NULL. */
	int (*shutdown)(void);
	int (*handle_at)(const char *address, void **device);
	int (*limit)(void *device, unsigned int *mw);
} nvml;

struct card {
	struct source source;
	struct text address;
	struct runtime_pm pm;
	void *device; /* NULL while this card does not hold the library open */
	double retry_s;
	int code; /* why it could not be opened */
	bool counted; /* the last reading had a total */
	unsigned long long seen_us;
	struct users users; /* by the newest rows */
	double users_s;
};

/* Drivers return rows that they have not filled, or that they gave before. */
static bool is_sound(const struct nvml_use *use, unsigned long long after_us,
		     unsigned long long until_us)
{
	return use->pid && use->pid <= MOST_PID && use->time_us > after_us &&
	       use->time_us <= until_us && use->sm <= 100 &&
	       use->memory <= 100 && use->encoder <= 100 && use->decoder <= 100;
}

/* A process may have several rows, of which the mean counts. */
static void take_rows(struct card *card, struct nvml_use *uses,
		      unsigned int count, unsigned long long until_us)
{
	unsigned int sound = 0;

	for (unsigned int i = 0; i < count; i++)
		if (is_sound(&uses[i], card->seen_us, until_us))
			uses[sound++] = uses[i];
	if (!sound)
		return;

	card->users.count = 0;
	/* The first rows can be of any age. */
	card->users_s = card->seen_us ? clock_s(CLOCK_MONOTONIC) : 0;
	for (const struct nvml_use *use = uses; use < uses + sound; use++) {
		unsigned int samples = 0;

		for (unsigned int i = 0; i < sound; i++)
			samples += uses[i].pid == use->pid;
		users_add(&card->users, (pid_t)use->pid,
			  (use->sm + use->encoder + use->decoder) / 100.0 /
				  samples);
		if (use->time_us > card->seen_us)
			card->seen_us = use->time_us;
	}
}

/* They stay unknown where NVML cannot tell, as with MIG. */
static void read_users(struct card *card, struct users *users)
{
	unsigned long long until_us =
		(unsigned long long)(1e6 * clock_s(CLOCK_REALTIME)) +
		CLOCK_SLACK_US;
	struct nvml_use *uses = NULL;
	unsigned int count = 0, room = 0;
	int code;

	/* The clock has been set back. */
	if (card->seen_us > until_us)
		card->seen_us = 0;
	code = nvml.uses(card->device, NULL, &count, card->seen_us);
	for (int tries = 0; tries < MOST_TRIES && count < MOST_ROWS; tries++) {
		if (code != NVML_INSUFFICIENT_SIZE && (code || uses || !count))
			break;
		room = count += SPARE_SAMPLES;
		free(uses);
		uses = allocated(calloc(room, sizeof(*uses)));
		code = nvml.uses(card->device, uses, &count, card->seen_us);
	}
	if (code == NVML_SUCCESS && uses)
		take_rows(card, uses, count < room ? count : room, until_us);
	free(uses);

	/* Between two of NVML's samples there are no rows, and the last stand. */
	if (clock_s(CLOCK_MONOTONIC) - card->users_s <= ROWS_LAST_S)
		*users = card->users;
	users->known = code == NVML_SUCCESS || code == NVML_NOT_FOUND;
}

/* The address of the card with this index. Empty if it cannot be reached. */
static struct text address_at(unsigned int index, void **device)
{
	struct nvml_pci pci;

	if (nvml.handle(index, device) || nvml.pci(*device, &pci))
		return (struct text){ "" };
	return text_format("%04x:%02x:%02x.0", pci.domain, pci.bus, pci.device);
}

/* Getting a card's handle wakes it, so the others' are not asked for. */
static int find_handle(struct card *card)
{
	unsigned int count = 0;

	if (nvml.handle_at)
		return nvml.handle_at(card->address.chars, &card->device);
	nvml.count(&count);
	for (unsigned int i = 0; i < count; i++)
		if (!strcmp(address_at(i, &card->device).chars,
			    card->address.chars))
			return NVML_SUCCESS;
	return NVML_NOT_FOUND;
}

static void close_library(void)
{
	if (nvml.shutdown)
		nvml.shutdown();
}

static int attach(struct card *card, double now_s)
{
	if (card->device || now_s < card->retry_s)
		return card->code;
	card->code = nvml.init();
	if (card->code && !card->retry_s)
		fail("cannot use " LIBRARY ": %s", nvml.error_text(card->code));
	if (!card->code) {
		card->code = find_handle(card);
		if (card->code)
			close_library();
	}
	if (card->code) {
		card->device = NULL;
		card->retry_s = now_s + RETRY_S;
	}
	return card->code;
}

/* While the library is open, it holds the card open, and so awake. */
static void detach(struct card *card)
{
	if (card->device)
		close_library();
	card->device = NULL;
}

/* Cards before Volta count no energy, and others may not be ready to tell it. */
static int read_energy(struct card *card, struct reading *reading)
{
	unsigned long long mj = 0;
	int code = nvml.energy(card->device, &mj);
	bool counted_before = card->counted;
	unsigned int mw;

	if (code == NVML_GPU_IS_LOST)
		return code;
	card->counted = code == NVML_SUCCESS && mj;
	if (card->counted)
		reading->total_joules = (double)mj / 1e3;
	if (card->counted && counted_before)
		return NVML_SUCCESS;

	code = nvml.power(card->device, &mw);
	if (code == NVML_SUCCESS)
		reading->watts = mw / 1e3;
	return card->counted ? NVML_SUCCESS : code;
}

static enum read_result read_card(struct source *source,
				  struct reading *reading)
{
	struct card *card = (struct card *)source;
	double now_s = clock_s(CLOCK_MONOTONIC);
	enum read_result result = runtime_pm_admit(&card->pm, now_s);
	unsigned int mw;
	int code;

	if (result != READ_DONE) {
		detach(card);
		return result;
	}
	code = attach(card, now_s) ?: read_energy(card, reading);
	if (code == NVML_GPU_IS_LOST && card->device)
		return READ_GONE;
	if (code != NVML_SUCCESS) {
		errno = code == NVML_NOT_SUPPORTED ? ENOTSUP :
			code == NVML_NO_PERMISSION ? EACCES :
						     EIO;
		return READ_FAILED;
	}

	read_users(card, &reading->users);
	if (reading->users.count)
		runtime_pm_note_work(&card->pm, now_s);
	if (nvml.limit && nvml.limit(card->device, &mw) == NVML_SUCCESS)
		reading->users.full_watts = mw / 1e3;
	return READ_DONE;
}

static void close_card(struct source *source)
{
	struct card *card = (struct card *)source;

	detach(card);
	if (card->pm.dir >= 0)
		close(card->pm.dir);
}

static void start_card(const char *address)
{
	struct card *card = allocated(malloc(sizeof(*card)));

	*card = (struct card){
		.source = { .interval_ms = INTERVAL_MS,
			    .most_watts = MOST_WATTS,
			    .read = read_card,
			    .close = close_card },
		.address = text_format("%s", address),
		.pm = { .dir = pci_dir(address), .own_delay_s = AUTOSUSPEND_S },
	};
	snprintf(card->source.name, ETOP_NAME_MAX, "nvml:%s",
		 card->address.chars);
	snprintf(card->source.devices, ETOP_NAME_MAX, "gpu-%s",
		 card->address.chars);
	source_start(&card->source);
}

/* Returns what is wrong, which is empty if there is just no such library. */
static const char *load_library(void)
{
	static const struct {
		const char *name;
		void *address;
		bool needed;
	} calls[] = {
		{ "nvmlInit_v2", &nvml.init, true },
		{ "nvmlErrorString", &nvml.error_text, true },
		{ "nvmlDeviceGetCount_v2", &nvml.count, true },
		{ "nvmlDeviceGetHandleByIndex_v2", &nvml.handle, true },
		{ "nvmlDeviceGetPciInfo_v3", &nvml.pci, true },
		{ "nvmlDeviceGetTotalEnergyConsumption", &nvml.energy, true },
		{ "nvmlDeviceGetPowerUsage", &nvml.power, true },
		{ "nvmlDeviceGetProcessUtilization", &nvml.uses, true },
		{ "nvmlShutdown", &nvml.shutdown, false },
		{ "nvmlDeviceGetHandleByPciBusId_v2", &nvml.handle_at, false },
		{ "nvmlDeviceGetEnforcedPowerLimit", &nvml.limit, false },
	};
	void *library = dlopen(LIBRARY, RTLD_NOW);

	if (!library)
		return "";
	for (size_t i = 0; i < ARRAY_SIZE(calls); i++) {
		void *call = dlsym(library, calls[i].name);

		if (!call && calls[i].needed) {
			dlclose(library);
			return "it is too old: update the driver";
		}
		*(void **)calls[i].address = call;
	}
	return NULL;
}

/* sysfs names the cards without waking them. Returns whether it named any. */
static bool start_listed_cards(void)
{
	glob_t cards = sysfs_glob(DRIVER_DIR "/*:*");
	bool any = cards.gl_pathc;

	for (size_t i = 0; i < cards.gl_pathc; i++)
		start_card(basename(cards.gl_pathv[i]));
	globfree(&cards);
	return any;
}

/* Opening the library loads the driver, if need be. Returns what is wrong. */
static const char *start_unlisted_cards(void)
{
	int code = nvml.init();
	unsigned int count = 0;

	if (code)
		return nvml.error_text(code);
	nvml.count(&count);
	for (unsigned int i = 0; i < count; i++) {
		void *device;
		struct text address = address_at(i, &device);

		if (address.chars[0])
			start_card(address.chars);
	}
	close_library();
	return NULL;
}

void nvml_find(void)
{
	static bool loaded;
	static double retry_s;
	bool due = clock_s(CLOCK_MONOTONIC) >= retry_s;
	const char *problem = NULL;

	if (!loaded && due) {
		problem = load_library();
		loaded = !problem;
	}
	if ((loaded && start_listed_cards()) || !due)
		return;
	if (loaded)
		problem = start_unlisted_cards();
	if (problem && *problem && !retry_s)
		fail("cannot use " LIBRARY ": %s", problem);
	retry_s = clock_s(CLOCK_MONOTONIC) + RETRY_S;
}
