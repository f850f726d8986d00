/* SPDX-License-Identifier: GPL-2.0-only */
/* Prometheus's text format. */
#ifndef ETOP_EXPORT_METRICS_H
#define ETOP_EXPORT_METRICS_H

#include <stdio.h>

#include "base/text.h"

#define METRICS_CONTENT_TYPE "text/plain; version=0.0.4; charset=utf-8"

#define LONGEST_LABEL 256 /* bytes of a value, before it is escaped */
#define MOST_LABELS 12
#define LONGEST_LABEL_NAME 24

/* Such as a="b",c="d". All zeroes is none. */
struct labels {
	size_t length;
	char text[MOST_LABELS * (LONGEST_LABEL_NAME + 2 * LONGEST_LABEL + 4)];
};

/* The value may be any bytes. One that is too long is cut, and ends in "...". */
void labels_add(struct labels *labels, const char *name, const char *value);

/*
 * For a label in which "other" stands for all that has no series. What is really
 * called that becomes "other/", which no name can be.
 */
void labels_add_name(struct labels *labels, const char *name,
		     const char *value);

/* The family that is being written. */
struct metric {
	FILE *file;
	struct text name;
};

/* It is a counter if its name ends in "_total", and else a gauge. */
struct metric metric_begin(FILE *file, const char *name, const char *help);

/* Either list of labels may be empty. A value of "-" is missing, and left out. */
void metric_add(const struct metric *metric, const char *labels,
		const char *more_labels, struct text value);

struct text metric_count(uint64_t count);

/* A family of one series. */
void metric_write(FILE *file, const char *name, const char *help,
		  const char *labels, struct text value);

#endif
