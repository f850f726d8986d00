/* SPDX-License-Identifier: GPL-2.0-only */
/* Writes text into an XML element or attribute. */
#ifndef ETOP_XML_H
#define ETOP_XML_H

#include <stdlib.h>
#include <string.h>

#include "text.h"

static inline void xml_put(FILE *stream, const char *printable, size_t length)
{
	for (size_t i = 0; i < length; i++)
		fprintf(stream, strchr("<>&\"", printable[i]) ? "&#%d;" : "%c",
			printable[i]);
}

/* A name may hold any bytes. */
static inline void xml_put_name(FILE *stream, const char *bytes)
{
	char *name = text_escaped(bytes, "");

	xml_put(stream, name, strlen(name));
	free(name);
}

#endif
