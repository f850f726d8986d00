// SPDX-License-Identifier: GPL-2.0-only
/*
 * Stands in for libnvidia-ml.so.1, with the return codes that NVML documents. Its
 * figures go by the number of calls, not by time. $NVML_INIT is what starting it
 * returns, and $NVML_CARDS has a letter for each card:
 *
 *	e	counts 50 J a reading, and has processes
 *	p	gives only its power, 80 W, and has no new samples of processes
 *	m	counts energy, but is in MIG mode, which hides processes
 *	l	falls off the bus at its fourth reading
 *	r	has its counter reset at its third
 *	n	may not be read
 *	h	hangs
 */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
	SUCCESS,
	UNINITIALIZED,
	INVALID_ARGUMENT,
	NOT_SUPPORTED,
	NO_PERMISSION,
	NOT_FOUND = 6,
	INSUFFICIENT_SIZE,
	DRIVER_NOT_LOADED = 9,
	GPU_IS_LOST = 15,
};

struct pci {
	char old_bus_id[16];
	unsigned int domain, bus, device, device_id, subsystem_id;
	char bus_id[32];
};

struct sample {
	unsigned int pid;
	unsigned long long time_us;
	unsigned int sm, memory, encoder, decoder;
};

static struct card {
	char kind;
	unsigned long long readings;
} cards[16];
static unsigned int card_count;

static int is_lost(const struct card *card)
{
	return card->kind == 'l' && card->readings >= 4;
}

int nvmlInit_v2(void)
{
	const char *kinds = getenv("NVML_CARDS") ?: "";
	int code = (int)strtol(getenv("NVML_INIT") ?: "0", NULL, 10);

	for (card_count = 0; !code && kinds[card_count]; card_count++)
		cards[card_count].kind = kinds[card_count];
	return code;
}

const char *nvmlErrorString(int code)
{
	return code == DRIVER_NOT_LOADED ? "Driver Not Loaded" :
					   "Unknown Error";
}

int nvmlDeviceGetCount_v2(unsigned int *count)
{
	*count = card_count;
	return card_count ? SUCCESS : UNINITIALIZED;
}

int nvmlDeviceGetHandleByIndex_v2(unsigned int index, struct card **card)
{
	if (index >= card_count)
		return INVALID_ARGUMENT;
	*card = &cards[index];
	return is_lost(*card) ? GPU_IS_LOST : SUCCESS;
}

int nvmlDeviceGetPciInfo_v3(struct card *card, struct pci *pci)
{
	*pci = (struct pci){ .bus = 0xa0 + (card - cards) };
	sprintf(pci->bus_id, "00000000:%02X:00.0", pci->bus);
	return SUCCESS;
}

int nvmlDeviceGetTotalEnergyConsumption(struct card *card,
					unsigned long long *mj)
{
	card->readings++;
	while (card->kind == 'h')
		pause();
	if (card->kind == 'p' || card->kind == 'n')
		return card->kind == 'p' ? NOT_SUPPORTED : NO_PERMISSION;
	if (is_lost(card))
		return GPU_IS_LOST;
	*mj = 50000 * card->readings +
	      (card->kind == 'r' && card->readings >= 3 ? 0 : 1ULL << 40);
	return SUCCESS;
}

int nvmlDeviceGetPowerUsage(struct card *card, unsigned int *mw)
{
	*mw = 80000;
	return card->kind == 'n' ? NO_PERMISSION : SUCCESS;
}

/* The first sample is old, and more come between the two calls than were told. */
int nvmlDeviceGetProcessUtilization(struct card *card, struct sample *samples,
				    unsigned int *count,
				    unsigned long long since_us)
{
	unsigned long long now_us = 1000 * card->readings;
	struct sample all[64] = { { 99, 1, 100, 0, 0, 0 } };
	unsigned int room = *count, total = 1, skipped = since_us > 0;

	if (card->kind != 'e')
		return card->kind == 'm' ? NOT_SUPPORTED : NOT_FOUND;
	all[total++] = (struct sample){ 22, now_us, 15, 90, 4, 6 };
	while (total < 42) {
		all[total] = (struct sample){ 11, now_us, total % 2 ? 70 : 80,
					      0,  0,	  0 };
		total++;
	}
	*count = samples ? total - skipped : 2;
	if (!samples || room < *count)
		return INSUFFICIENT_SIZE;
	memcpy(samples, all + skipped, *count * sizeof(*samples));
	return SUCCESS;
}
