/* SPDX-License-Identifier: GPL-2.0-only */
/* Takes snapshots from the library, on a schedule. */
#ifndef ETOP_SAMPLER_H
#define ETOP_SAMPLER_H

#include <time.h>

#include "model.h"

/* What a snapshot may hold besides the machine, processes and exits. */
#define SAMPLE_THREADS 0x1u
#define SAMPLE_CGROUPS 0x2u
#define SAMPLE_CORES 0x4u
#define SAMPLE_STEPS 0x8u
#define SAMPLE_NAMES 0x10u /* of scripts and, given cgroups, of applications */
#define SAMPLE_BATTERY 0x20u
/* The module is not unloaded before one more snapshot, if that comes soon. */
#define SAMPLE_TO_THE_END 0x40u

/* Set the first three, and zero the rest. */
struct sampler {
	struct etop *etop;
	unsigned int wanted; /* a mask of SAMPLE_* */
	double delay_s;

	struct snapshot now, before;
	struct etop_cursor exits, removals;
	unsigned int taken; /* what was wanted of the last snapshot */
	double taken_s;
	bool hurried; /* the next is due sooner than usual */
	bool away; /* the module is */
	unsigned long reloads; /* how often it has come back */
	struct discharge discharge;
	bool watching; /* then the next is valid */
	int unload_fd; /* readable when the module waits for a last snapshot */
};

/*
 * Takes a snapshot. If that has no rates, for want of one to compare with, the
 * next is due sooner than usual. Returns 0 or a negative errno value.
 *
 * While the module is away, the snapshot is empty and the error is ENODEV. Once
 * it is back, all starts afresh. After any other error the last snapshot stays,
 * and the next is compared with it.
 */
int sampler_take(struct sampler *sampler);

/* The same, but it first waits until all that has run so far is charged. */
int sampler_take_last(struct sampler *sampler);

/*
 * For a snapshot that had none before it: takes all since the module loaded as
 * the gain of its accounts. It still has no watts.
 */
void sampler_count_from_load(struct sampler *sampler);

/* Until the next is due; 0 if it is. */
struct timespec sampler_time_left(const struct sampler *sampler);

void sampler_close(struct sampler *sampler);

/* Fills a snapshot with the machine alone. Returns 0 or a library error. */
int read_machine(struct etop *etop, struct snapshot *snapshot);

#endif
