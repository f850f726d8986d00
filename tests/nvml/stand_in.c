// SPDX-License-Identifier: GPL-2.0-only
/*
 * Stands in for libnvidia-ml.so.1, with the return codes that NVML documents. Its
 * values go by the number of calls, not by time. $NVML_INIT is what starting it
 * returns, and $NVML_CARDS has a letter for each card:
 *
 *	e	counts 50 J a reading, and has processes
 *	p	gives only its power, 80 W, and has no new samples of processes
 *	m	counts energy, but is in MIG mode, which hides processes
 *	l	falls off the bus at its fourth reading
 *	r	has its counter reset at its third
 *	n	may not be read
 *	h	hangs
 *	u	is never ready to tell its energy, and gives 80 W
 *	f	counts 40 J a reading, but is ready for only two in three
 *	j	is an e that samples at every second reading, with junk among its rows
 *	c	is limited to 200 W, and has one process 1% busy; counts 5 J, then 50 J
 *	s	is at 0000:00:00.0 and idle, and /dev/nvidia0 is open while the library is
 */
#include <fcntl.h>
#include <limits.h>
#include <stdatomic.h>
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
	NOT_READY = 27,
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
static atomic_int users;
static int node = -1;

static int is_lost(const struct card *card)
{
	return card->kind == 'l' && card->readings >= 4;
}

int nvmlInit_v2(void)
{
	const char *kinds = getenv("NVML_CARDS") ?: "";
	int code = (int)strtol(getenv("NVML_INIT") ?: "0", NULL, 10);

	if (code || users++)
		return code;
	for (; kinds[card_count]; card_count++)
		cards[card_count].kind = kinds[card_count];
	if (strchr(kinds, 's'))
		node = open("/dev/nvidia0", O_RDONLY | O_CLOEXEC);
	return SUCCESS;
}

int nvmlShutdown(void)
{
	if (!--users && node >= 0)
		close(node);
	return SUCCESS;
}

const char *nvmlErrorString(int code)
{
	return code == DRIVER_NOT_LOADED ? "Driver Not Loaded" :
					   "Unknown Error";
}

int nvmlDeviceGetCount_v2(unsigned int *count)
{
	*count = card_count;
	return users ? SUCCESS : UNINITIALIZED;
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
	*pci = (struct pci){ .bus = card->kind == 's' ? 0 :
							0xa0 + (card - cards) };
	sprintf(pci->bus_id, "00000000:%02X:00.0", pci->bus);
	return SUCCESS;
}

int nvmlDeviceGetHandleByPciBusId_v2(const char *address, struct card **card)
{
	unsigned long bus = strtoul(strchr(address, ':') + 1, NULL, 16);

	return nvmlDeviceGetHandleByIndex_v2(bus ? bus - 0xa0 : 0, card);
}

int nvmlDeviceGetEnforcedPowerLimit(struct card *card, unsigned int *mw)
{
	*mw = 200000;
	return card->kind == 'c' ? SUCCESS : NOT_SUPPORTED;
}

int nvmlDeviceGetTotalEnergyConsumption(struct card *card,
					unsigned long long *mj)
{
	if (!users)
		return UNINITIALIZED;
	card->readings++;
	while (card->kind == 'h')
		pause();
	if (card->kind == 'p' || card->kind == 'n')
		return card->kind == 'p' ? NOT_SUPPORTED : NO_PERMISSION;
	if (is_lost(card))
		return GPU_IS_LOST;
	if (card->kind == 'u' || (card->kind == 'f' && card->readings % 3 == 0))
		return NOT_READY;
	*mj = (card->kind == 'f' ? 40000 : 50000) * card->readings +
	      (card->kind == 'r' && card->readings >= 3 ? 0 : 1ULL << 40);
	if (card->kind == 'c' && card->readings == 1)
		*mj += 45000;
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

	if (!strchr("ejc", card->kind))
		return card->kind == 'm' ? NOT_SUPPORTED : NOT_FOUND;
	if (card->kind == 'j' && card->readings > 2 && card->readings % 2)
		return NOT_FOUND;
	all[total++] = card->kind == 'c' ?
			       (struct sample){ 22, now_us, 1, 0, 0, 0 } :
			       (struct sample){ 22, now_us, 15, 90, 4, 6 };
	while (card->kind != 'c' && total < 42) {
		all[total] = (struct sample){ 11, now_us, total % 2 ? 70 : 80,
					      0,  0,	  0 };
		total++;
	}
	if (card->kind == 'j') {
		all[total++] = (struct sample){ 0, now_us, 50, 0, 0, 0 };
		all[total++] = (struct sample){ 11, 0, 0, 0, 0, 0 };
		all[total++] = (struct sample){ 33, now_us, INT_MAX, 0, 0, 0 };
		all[total++] = (struct sample){ 44, ULLONG_MAX, 50, 0, 0, 0 };
		all[total++] = (struct sample){ UINT_MAX, now_us, 50, 0, 0, 0 };
	}
	*count = samples ? total - skipped : 2;
	if (!samples || room < *count)
		return INSUFFICIENT_SIZE;
	memcpy(samples, all + skipped, *count * sizeof(*samples));
	return SUCCESS;
}
