/* SPDX-License-Identifier: GPL-2.0-only */
/* Who uses a GPU, by the engine time that its driver shows in fdinfo. */
#ifndef ETOP_PROVIDE_DRM_H
#define ETOP_PROVIDE_DRM_H

#include "runtime_pm.h"

/* Set the first three, and zero the rest. */
struct drm {
	const char *proc; /* where procfs is */
	struct text address; /* on the PCI bus */
	struct runtime_pm pm;
	struct drm_client *clients;
	size_t count, capacity;
	double read_s, search_due_s;
};

/* Intel's integrated GPU, whose energy the CPU counts. */
struct drm drm_integrated(void);
void drm_read_integrated(struct drm *drm, struct users *users);

/*
 * Adds those who used it since the last call, unless asking would keep the GPU
 * awake. Returns whether its sensors may be read, as runtime_pm_admit() does.
 */
enum read_result drm_read(struct drm *drm, double now_s, struct users *users);

/* Closes the device's directory too. */
void drm_free(struct drm *drm);

#endif
