// SPDX-License-Identifier: GPL-2.0-only
#include <iconv.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "python.h"
#include "base/util.h"

/* Layouts, from the headers of each version on 64-bit machines */

static const struct python python_3_11 = {
	.known = true,
	.layout = { .interpreters = 40,
		    .interpreter_threads = 16,
		    .thread_next = 8,
		    .thread_id = 152,
		    .thread_frame = 56,
		    .has_cframe = 1,
		    .cframe_frame = 8,
		    .cframe_previous = 16,
		    .frame_previous = 48,
		    .frame_code = 32,
		    .frame_position = 56,
		    .frame_owner = 69,
		    .frame_is_entry = 68,
		    .code_name = 128,
		    .code_file = 112,
		    .code_lines = 136,
		    .code_first_line = 72,
		    .code_bytecode = 184 },
	.string_length = 16,
	.string_state = 32,
	.ascii_text = 48,
	.bytes_size = 16,
	.bytes_data = 32,
};

static const struct python python_3_12 = {
	.known = true,
	.layout = { .interpreters = 40,
		    .interpreter_threads = 72,
		    .thread_next = 8,
		    .thread_id = 136,
		    .thread_frame = 56,
		    .has_cframe = 1,
		    .cframe_previous = 8,
		    .frame_previous = 8,
		    .frame_position = 56,
		    .frame_owner = 70,
		    .code_name = 128,
		    .code_file = 112,
		    .code_lines = 136,
		    .code_first_line = 68,
		    .code_bytecode = 192 },
	.string_length = 16,
	.string_state = 32,
	.ascii_text = 40,
	.bytes_size = 16,
	.bytes_data = 32,
};

/* 3.13 publishes its own, as the first words of _PyRuntime. */
#define PUBLISHED_WORDS 71

static struct python published_by_3_13(const uint64_t words[PUBLISHED_WORDS])
{
	return (struct python){
		.known = !memcmp(words, "xdebugpy", sizeof(*words)),
		.layout = { .interpreters = words[5],
			    .interpreter_next = words[8],
			    .interpreter_threads = words[9],
			    .thread_next = words[21],
			    .thread_frame = words[23],
			    .thread_id = words[24],
			    .frame_previous = words[29],
			    .frame_code = words[30],
			    .frame_position = words[31],
			    .frame_owner = words[33],
			    .code_file = words[35],
			    .code_name = words[37],
			    .code_lines = words[38],
			    .code_first_line = words[39],
			    .code_bytecode = words[43] },
		.bytes_size = words[65],
		.bytes_data = words[66],
		.string_state = words[68],
		.string_length = words[69],
		.ascii_text = words[70],
	};
}

static bool read_landmark(const struct symbols *symbols, enum landmark which,
			  int fd, void *to, size_t size)
{
	uint64_t offset = symbols_offset(symbols, symbols->landmarks[which]);

	return symbols->landmarks[which] && offset <= INT64_MAX &&
	       pread(fd, to, size, (off_t)offset) == (ssize_t)size;
}

void python_recognise(struct python *python, const struct symbols *symbols,
		      int fd)
{
	uint64_t version, words[PUBLISHED_WORDS];
	unsigned int major, minor;

	if (!symbols->landmarks[PYTHON_EVAL])
		return;
	if (!read_landmark(symbols, PYTHON_VERSION, fd, &version,
			   sizeof(version))) {
		*python = (struct python){ .version = "3.10 or older" };
		return;
	}
	major = version >> 24 & 0xff;
	minor = version >> 16 & 0xff;
	if (major == 3 && (minor == 11 || minor == 12))
		*python = minor == 11 ? python_3_11 : python_3_12;
	else if (major == 3 && minor == 13 &&
		 read_landmark(symbols, PYTHON_RUNTIME, fd, words,
			       sizeof(words)))
		*python = published_by_3_13(words);
	python->known &= !!symbols->landmarks[PYTHON_RUNTIME];
	python->layout.interpreters += symbols->landmarks[PYTHON_RUNTIME];
	snprintf(python->version, sizeof(python->version), "%u.%u", major,
		 minor);
}

/* Objects. Their bytes are the profiled program's, and may be anything. */

static uint64_t word_in(const uint8_t *object, size_t size, size_t offset)
{
	uint64_t word = 0;

	if (offset <= size - sizeof(word))
		memcpy(&word, object + offset, sizeof(word));
	return word;
}

/* Of the data at @start, which the object says has @count items. */
static size_t bytes_in(size_t size, size_t start, uint64_t count, size_t width)
{
	size_t room = start < size ? (size - start) / width : 0;

	return width * (count < room ? count : room);
}

/* A string is as wide as its widest character. The caller frees the UTF-8. */
static char *string_in(const struct python *python, const uint8_t *object,
		       size_t size)
{
	uint64_t state = word_in(object, size, python->string_state);
	size_t width = state >> 2 & 7, start = python->ascii_text;
	bool compact = state & 1 << 5, ascii = state & 1 << 6;
	size_t left, room = 2 * size;
	char *text, *from, *to;
	iconv_t converter;

	if (!compact || (width != 1 && width != 2 && width != 4))
		return allocated(strdup("?"));
	/* The others have a size and a pointer for each form that is cached. */
	if (!ascii)
		start += python->layout.frame_is_entry ? 24 : 16;
	left = bytes_in(size, start,
			word_in(object, size, python->string_length), width);
	from = (char *)object + (left ? start : 0);
	if (ascii)
		return allocated(strndup(from, left));

	to = text = allocated(calloc(room + 1, 1));
	converter = iconv_open("UTF-8", width == 1 ? "ISO-8859-1" :
					width == 2 ? "UCS-2LE" :
						     "UCS-4LE");
	if ((intptr_t)converter != -1) {
		iconv(converter, &from, &left, &to, &room);
		iconv_close(converter);
	}
	return text;
}

struct python_code *python_code_new(const struct python *python,
				    const struct profile_code *sent,
				    struct profile *profile)
{
	char *name = string_in(python, sent->name, sizeof(sent->name));
	char *file = string_in(python, sent->file, sizeof(sent->file));
	size_t size = bytes_in(sizeof(sent->lines), python->bytes_data,
			       word_in(sent->lines, sizeof(sent->lines),
				       python->bytes_size),
			       1);
	struct python_code *code = allocated(malloc(sizeof(*code) + size));

	*code = (struct python_code){
		.id = sent->message.id,
		.frame = profile_script(profile, *name ? name : "?", file),
		.first_line = (int)(sent->first_line & INT32_MAX),
		.size = size,
	};
	if (size)
		memcpy(code->lines, sent->lines + python->bytes_data, size);
	free(name);
	free(file);
	return code;
}

/* The table of lines, which CPython's Objects/locations.md describes */

#define STARTS_ENTRY 0x80
#define MORE_FOLLOWS 0x40
#define FIRST_ONE_LINE_FORM 10
#define FIRST_LONG_FORM 13
#define NO_LOCATION 15

static int64_t signed_number_at(const uint8_t *at, const uint8_t *end)
{
	uint64_t number = 0;

	for (int shift = 0; at < end && shift < 32; shift += 6) {
		number |= (uint64_t)(*at & (MORE_FOLLOWS - 1)) << shift;
		if (!(*at++ & MORE_FOLLOWS))
			break;
	}
	return number & 1 ? -(int64_t)(number >> 1) : (int64_t)(number >> 1);
}

/* 0 if the table was too long to be copied up to there. */
static int line_at(const struct python_code *code, int64_t position)
{
	const uint8_t *end = code->lines + code->size;
	int64_t line = code->first_line;

	/* A frame that has just been pushed is before its first instruction. */
	if (position < 0)
		return code->first_line;
	for (const uint8_t *at = code->lines; at < end; at++) {
		int form = *at >> 3 & 0xf;

		if (!(*at & STARTS_ENTRY))
			continue;
		if (form >= FIRST_LONG_FORM && form != NO_LOCATION)
			line += signed_number_at(at + 1, end);
		else if (form >= FIRST_ONE_LINE_FORM && form != NO_LOCATION)
			line += form - FIRST_ONE_LINE_FORM;
		position -= 2L * ((*at & 7) + 1);
		if (position < 0)
			return line > 0 && line <= INT32_MAX ? (int)line : 0;
	}
	return 0;
}

struct place *python_code_place(struct python_code *code, uint64_t position,
				struct profile *profile)
{
	if (!code->last_place || code->last_position != position)
		code->last_place = profile_place(
			profile,
			(struct place){
				.frame = code->frame,
				.file = code->frame->source,
				.line = line_at(code, (int64_t)position) });
	code->last_position = position;
	return code->last_place;
}
