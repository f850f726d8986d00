// SPDX-License-Identifier: GPL-2.0-only
#include <inttypes.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

#include "metrics.h"

#define CUT "..."
#define COUNTER "_total"

static bool continues_character(char byte)
{
	return (byte & 0xc0) == 0x80;
}

/* The bytes of a control character in UTF-8, or 0. */
static size_t control_length(const unsigned char *text)
{
	if (text[0] < ' ' || text[0] == 0x7f)
		return 1;
	return text[0] == 0xc2 && text[1] < 0xa0 ? 2 : 0;
}

/* The format has escapes for just three. People print pages on terminals too. */
static char *escape(char *to, const char *text)
{
	while (*text) {
		size_t control = control_length((const unsigned char *)text);

		if (*text == '\n')
			to = stpcpy(to, "\\n");
		else if (control)
			*to++ = '?';
		else if (*text == '\\' || *text == '"')
			to += sprintf(to, "\\%c", *text);
		else
			*to++ = *text;
		text += control ?: 1;
	}
	return to;
}

void labels_add(struct labels *labels, const char *name, const char *value)
{
	char *utf8 = text_utf8(value), *to = labels->text + labels->length;
	size_t kept = LONGEST_LABEL - strlen(CUT);

	if (strlen(utf8) > LONGEST_LABEL) {
		while (continues_character(utf8[kept]))
			kept--;
		memcpy(utf8 + kept, CUT, sizeof(CUT));
	}
	to += sprintf(to, "%s%s=\"", labels->length ? "," : "", name);
	labels->length = stpcpy(escape(to, utf8), "\"") - labels->text;
	free(utf8);
}

void labels_add_name(struct labels *labels, const char *name, const char *value)
{
	labels_add(labels, name, strcmp(value, "other") ? value : "other/");
}

struct metric metric_begin(FILE *file, const char *name, const char *help)
{
	const char *ending = strrchr(name, '_');

	fprintf(file, "# HELP %s %s.\n# TYPE %s %s\n", name, help, name,
		strcmp(ending, COUNTER) ? "gauge" : "counter");
	return (struct metric){ file, text_format("%s", name) };
}

void metric_add(const struct metric *metric, const char *labels,
		const char *more_labels, struct text value)
{
	if (!strcmp(value.chars, "-"))
		return;
	fputs(metric->name.chars, metric->file);
	if (*labels || *more_labels)
		fprintf(metric->file, "{%s%s%s}", labels,
			*labels && *more_labels ? "," : "", more_labels);
	fprintf(metric->file, " %s\n", value.chars);
}

struct text metric_count(uint64_t count)
{
	return text_format("%" PRIu64, count);
}

void metric_write(FILE *file, const char *name, const char *help,
		  const char *labels, struct text value)
{
	struct metric metric = metric_begin(file, name, help);

	metric_add(&metric, labels, "", value);
}
