/* SPDX-License-Identifier: GPL-2.0-only */
/* The forms that a finished profile takes. Names are escaped for the locale. */
#ifndef ETOP_RECORD_WRITERS_H
#define ETOP_RECORD_WRITERS_H

#include <stdio.h>

#include "calls.h"

void write_folded(FILE *stream, const struct profile *profile);
void write_flame_graph(FILE *stream, const struct profile *profile);

/* The costliest functions, between a heading and the notes. */
void write_table(FILE *stream, const struct profile *profile, size_t rows);
void write_whole_table(FILE *stream, const struct profile *profile);

/* What a reader should know of the profile, as lines. The caller frees it. */
char *profile_notes(const struct profile *profile);

/* Its subject, escaped and cut to fit in a heading. The caller frees it. */
char *profile_title(const struct profile *profile);

#endif
