/* SPDX-License-Identifier: GPL-2.0-only */
/* Who uses a GPU, by the engine time that its driver shows in fdinfo. */
#ifndef ETOP_PROVIDE_DRM_H
#define ETOP_PROVIDE_DRM_H

#include "source.h"

#define INTEGRATED_GPU_ADDRESS "0000:00:02.0" /* of every Intel one */

/* Set the first two, and zero the rest. */
struct drm {
	const char *proc; /* where procfs is */
	struct text address; /* on the PCI bus */
	struct drm_client *clients;
	size_t count, capacity;
	double read_s, search_due_s;
};

/* Adds those who used it since the last call. */
void drm_read(struct drm *drm, double now_s, struct users *users);
void drm_free(struct drm *drm);

#endif
