// SPDX-License-Identifier: GPL-2.0-only
/* A profile in the format of pprof's profile.proto, with microjoules and CPU time. */
#include <zlib.h>

#include "calls.h"
#include "index.h"
#include "lines.h"
#include "base/text.h"

/* The numbers of the fields, by message. */
enum {
	PROFILE_SAMPLE_TYPE = 1,
	PROFILE_SAMPLES,
	PROFILE_MAPPING,
	PROFILE_LOCATION,
	PROFILE_FUNCTION,
	PROFILE_STRING,
	PROFILE_DURATION = 10,
	PROFILE_COMMENT = 13,
	PROFILE_DEFAULT_TYPE
};
enum {
	TYPE_NAME = 1,
	TYPE_UNIT
};
enum {
	SAMPLE_LOCATION = 1,
	SAMPLE_VALUE,
	SAMPLE_LABEL
};
enum {
	LABEL_KEY = 1,
	LABEL_TEXT
};
enum {
	MAPPING_ID = 1,
	MAPPING_FILE = 5,
	MAPPING_HAS_FUNCTIONS = 7
};
enum {
	LOCATION_ID = 1,
	LOCATION_MAPPING,
	LOCATION_LINE = 4
};
enum {
	LINE_FUNCTION = 1,
	LINE_NUMBER
};
enum {
	FUNCTION_ID = 1,
	FUNCTION_NAME,
	FUNCTION_FILE = 4
};

#define VARINT 0
#define LENGTH_DELIMITED 2
#define GZIP_WINDOW_BITS (16 + MAX_WBITS)
#define ZLIB_MEMORY_LEVEL 8

/* Protocol buffers */

struct message {
	uint8_t *bytes;
	size_t size, capacity;
};

static void put_bytes(struct message *message, const void *bytes, size_t size)
{
	message->bytes = make_room(message->bytes, &message->capacity,
				   message->size + size, 1);
	if (size)
		memcpy(message->bytes + message->size, bytes, size);
	message->size += size;
}

static void put_varint(struct message *message, uint64_t number)
{
	do {
		uint8_t byte = (number & 0x7f) | (number > 0x7f) << 7;

		put_bytes(message, &byte, 1);
	} while (number >>= 7);
}

static void put_number(struct message *message, int field, uint64_t number)
{
	put_varint(message, field << 3 | VARINT);
	put_varint(message, number);
}

static void put_delimited(struct message *message, int field, const void *bytes,
			  size_t size)
{
	put_varint(message, field << 3 | LENGTH_DELIMITED);
	put_varint(message, size);
	put_bytes(message, bytes, size);
}

/* Frees the inner one. */
static void put_message(struct message *message, int field,
			struct message inner)
{
	put_delimited(message, field, inner.bytes, inner.size);
	free(inner.bytes);
}

/* The profile */

struct writer {
	struct message whole;
	void *strings, *objects, *inlined;
	uint64_t string_count, object_count, location_count;
	uint64_t *
		locations; /* by place, for those that stand alone; 0 for none yet */
	bool *described; /* by place: whether its function has been written */
};

struct numbered {
	uint64_t number;
	char text[];
};

static int by_text(const void *left, const void *right)
{
	const struct numbered *a = left, *b = right;

	return strcmp(a->text, b->text);
}

/* Gives a new text the number @next. */
static uint64_t number_text(void **index, const char *text, uint64_t next)
{
	size_t size = strlen(text) + 1;
	struct numbered *new = allocated(malloc(sizeof(*new) + size)), *kept;

	new->number = next;
	memcpy(new->text, text, size);
	kept = *(struct numbered **)allocated(tsearch(new, index, by_text));
	if (kept != new)
		free(new);
	return kept->number;
}

/* pprof prints names as they are, so they are escaped as for a terminal. */
static uint64_t string(struct writer *writer, const char *bytes)
{
	char *text = text_escaped(bytes, "");
	uint64_t number =
		number_text(&writer->strings, text, writer->string_count);

	if (number == writer->string_count) {
		put_delimited(&writer->whole, PROFILE_STRING, text,
			      strlen(text));
		writer->string_count++;
	}
	free(text);
	return number;
}

static uint64_t mapping(struct writer *writer, const char *object)
{
	uint64_t id =
		number_text(&writer->objects, object, writer->object_count + 1);
	struct message message = { 0 };

	if (id <= writer->object_count)
		return id;
	writer->object_count = id;
	put_number(&message, MAPPING_ID, id);
	put_number(&message, MAPPING_FILE, string(writer, object));
	put_number(&message, MAPPING_HAS_FUNCTIONS, true);
	put_message(&writer->whole, PROFILE_MAPPING, message);
	return id;
}

/* There is one for each place. pprof merges those that have one name and file. */
static uint64_t function(struct writer *writer, const struct place *place)
{
	struct message message = { 0 };

	if (!writer->described[place->number]) {
		writer->described[place->number] = true;
		put_number(&message, FUNCTION_ID, place->number + 1);
		put_number(&message, FUNCTION_NAME,
			   string(writer, place->frame->name));
		put_number(&message, FUNCTION_FILE,
			   string(writer, place->file));
		put_message(&writer->whole, PROFILE_FUNCTION, message);
	}
	return place->number + 1;
}

/* A location is known by all the places in it. */
static uint64_t number_inlined(struct writer *writer, const struct path *path)
{
	char key[MOST_INLINED * sizeof("ffffffffffffffff,")], *end = key;

	for (;; path = path->caller) {
		end += sprintf(end, "%zx,", path->place->number);
		if (!path->place->inlined)
			break;
	}
	return number_text(&writer->inlined, key, writer->location_count + 1);
}

/* Of a place and those that it is inlined into. Moves @path past them. */
static uint64_t location(struct writer *writer, const struct path **path)
{
	const struct place *place = (*path)->place;
	uint64_t *alone = &writer->locations[place->number], id;
	struct message message = { 0 };

	if (!place->inlined && !*alone)
		*alone = writer->location_count + 1;
	id = place->inlined ? number_inlined(writer, *path) : *alone;
	if (id <= writer->location_count) {
		while ((*path)->place->inlined)
			*path = (*path)->caller;
		*path = (*path)->caller;
		return id;
	}
	writer->location_count = id;
	put_number(&message, LOCATION_ID, id);
	put_number(&message, LOCATION_MAPPING,
		   mapping(writer, place->frame->object));
	do {
		struct message line = { 0 };

		place = (*path)->place;
		put_number(&line, LINE_FUNCTION, function(writer, place));
		put_number(&line, LINE_NUMBER, place->line);
		put_message(&message, LOCATION_LINE, line);
		*path = (*path)->caller;
	} while (place->inlined);
	put_message(&writer->whole, PROFILE_LOCATION, message);
	return id;
}

/* The thread's name is a label, so that pprof can add up all threads. */
static void put_sample(struct writer *writer, const struct path *path)
{
	struct message sample = { 0 }, label = { 0 };

	put_number(&sample, SAMPLE_VALUE, path->self.uj);
	put_number(&sample, SAMPLE_VALUE, path->self.runtime_ns);
	while (path->place && path->place->frame->kind != FRAME_THREAD)
		put_number(&sample, SAMPLE_LOCATION, location(writer, &path));
	if (path->place) {
		put_number(&label, LABEL_KEY, string(writer, "thread"));
		put_number(&label, LABEL_TEXT,
			   string(writer, path->place->frame->name));
		put_message(&sample, SAMPLE_LABEL, label);
	}
	put_message(&writer->whole, PROFILE_SAMPLES, sample);
}

static void put_type(struct writer *writer, const char *name, const char *unit)
{
	struct message type = { 0 };

	put_number(&type, TYPE_NAME, string(writer, name));
	put_number(&type, TYPE_UNIT, string(writer, unit));
	put_message(&writer->whole, PROFILE_SAMPLE_TYPE, type);
}

static void put_comment(struct writer *writer, const char *text)
{
	put_number(&writer->whole, PROFILE_COMMENT, string(writer, text));
}

static void put_heading(struct writer *writer, const struct profile *profile)
{
	char *notes = profile_notes(profile), *rest = notes;

	string(writer, "");
	put_type(writer, "energy", "microjoules");
	put_type(writer, "cpu", "nanoseconds");
	put_number(&writer->whole, PROFILE_DEFAULT_TYPE,
		   string(writer, "energy"));
	put_number(&writer->whole, PROFILE_DURATION,
		   (uint64_t)(1e9 * profile->seconds));
	/* pprof takes the first for the program. */
	mapping(writer, profile->subject);
	if (profile->simulated)
		put_comment(writer, "Measured on simulated silicon.");
	if (profile->modelled)
		put_comment(writer, "The energy is modelled, not measured.");
	while (*rest)
		put_comment(writer, strsep(&rest, "\n"));
	free(notes);
}

static void write_gzip(FILE *stream, const struct message *message)
{
	z_stream zip = { .next_in = message->bytes, .avail_in = message->size };
	uint8_t chunk[BUFSIZ];
	int status;

	if (deflateInit2(&zip, Z_DEFAULT_COMPRESSION, Z_DEFLATED,
			 GZIP_WINDOW_BITS, ZLIB_MEMORY_LEVEL,
			 Z_DEFAULT_STRATEGY))
		allocated(NULL);
	do {
		zip.next_out = chunk;
		zip.avail_out = sizeof(chunk);
		status = deflate(&zip, Z_FINISH);
		fwrite(chunk, 1, sizeof(chunk) - zip.avail_out, stream);
	} while (status == Z_OK);
	deflateEnd(&zip);
}

void write_pprof(FILE *stream, const struct profile *profile)
{
	size_t places = profile->place_count + 1;
	struct writer writer = {
		.locations = allocated(calloc(places, sizeof(uint64_t))),
		.described = allocated(calloc(places, sizeof(bool))),
	};

	put_heading(&writer, profile);
	for (size_t i = 0; i < profile->path_count; i++)
		if (profile->paths[i]->self.uj ||
		    profile->paths[i]->self.runtime_ns)
			put_sample(&writer, profile->paths[i]);
	write_gzip(stream, &writer.whole);
	tdestroy(writer.strings, free);
	tdestroy(writer.objects, free);
	tdestroy(writer.inlined, free);
	free(writer.whole.bytes);
	free(writer.locations);
	free(writer.described);
}
