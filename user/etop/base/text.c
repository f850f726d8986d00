// SPDX-License-Identifier: GPL-2.0-only
#include <iconv.h>
#include <inttypes.h>
#include <math.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <wchar.h>
#include <wctype.h>

#include <etop.h>

#include "text.h"
#include "util.h"

#define LAST_CODE_POINT 0x10ffff
#define CUT_MARK "..."
#define ESCAPE_LENGTH 4 /* of \xNN */

/* A larger number is written with an exponent, so that it always fits. */
#define MOST_IN_FULL 1e40

/* The mark splits neither a UTF-8 character nor an escape. */
static void mark_cut(struct text *text)
{
	char *end = text->chars + TEXT_SIZE - sizeof(CUT_MARK);

	while (end > text->chars + ESCAPE_LENGTH && (*end & 0xc0) == 0x80)
		end--;
	end = memrchr(end - ESCAPE_LENGTH + 1, '\\', ESCAPE_LENGTH - 1) ?: end;
	memcpy(end, CUT_MARK, sizeof(CUT_MARK));
}

struct text text_vformat(const char *format, va_list arguments)
{
	struct text text;

	if (vsnprintf(text.chars, TEXT_SIZE, format, arguments) >= TEXT_SIZE)
		mark_cut(&text);
	return text;
}

struct text text_format(const char *format, ...)
{
	struct text text;
	va_list arguments;

	va_start(arguments, format);
	text = text_vformat(format, arguments);
	va_end(arguments);
	return text;
}

/* These reorder the rest of the line, or break it. */
static bool steers_layout(wchar_t c)
{
	return c == 0x061c || c == 0x200e || c == 0x200f ||
	       (c >= 0x2028 && c <= 0x202e) || (c >= 0x2066 && c <= 0x2069);
}

/* The length of the character that the bytes start with; 0 if it is unsafe. */
static size_t printable_length(const char *bytes, wchar_t *c)
{
	mbstate_t state = { 0 };
	size_t left = strnlen(bytes, MB_CUR_MAX);
	size_t length = mbrtowc(c, bytes, left, &state);

	return length <= left && iswprint(*c) && !steers_layout(*c) ? length :
								      0;
}

struct text text_printable(const char *bytes)
{
	char *escaped = text_escaped(bytes, "");
	struct text text = text_format("%s", escaped);

	free(escaped);
	return text;
}

char *text_escaped(const char *bytes, const char *reserved)
{
	char *text = allocated(calloc(strlen(bytes) + 1, ESCAPE_LENGTH));
	char *end = text;

	while (*bytes) {
		wchar_t c;
		size_t length = printable_length(bytes, &c);

		if (length && !strchr(reserved, *bytes)) {
			end = mempcpy(end, bytes, length);
			bytes += length;
		} else {
			end += sprintf(end, "\\x%02x", (unsigned char)*bytes++);
		}
	}
	return text;
}

/* The same for UTF-8, whatever the locale. */
static size_t utf8_length(const char *bytes, wchar_t *c)
{
	static iconv_t decoder;
	char *in = (char *)bytes, *out = (char *)c;
	size_t in_left, out_left = sizeof(*c);

	*c = (unsigned char)*bytes;
	if (*c < 0x80)
		return 1;
	in_left = strnlen(bytes, 4);
	if (!decoder)
		decoder = iconv_open("WCHAR_T", "UTF-8");
	iconv(decoder, &in, &in_left, &out, &out_left);
	return *c <= LAST_CODE_POINT ? in - bytes : 0;
}

char *text_utf8(const char *bytes)
{
	static const char replacement[] = u8"\ufffd";
	char *text = allocated(calloc(strlen(bytes) + 1, strlen(replacement)));
	char *end = text;

	while (*bytes) {
		wchar_t c;
		size_t length = utf8_length(bytes, &c);

		end = length ? mempcpy(end, bytes, length) :
			       stpcpy(end, replacement);
		bytes += length ? length : 1;
	}
	return text;
}

void text_write_json(FILE *file, const char *json)
{
	const char *unwritten = json;

	while (*json) {
		wchar_t c;
		size_t length = utf8_length(json, &c);

		if (!length || (c >= 0x7f && c <= 0x9f) || steers_layout(c)) {
			fwrite(unwritten, 1, json - unwritten, file);
			fprintf(file, "\\u%04x", length ? c : 0xfffd);
			unwritten = json + (length ?: 1);
		}
		json += length ?: 1;
	}
	fputs(unwritten, file);
}

int text_width(const char *printable)
{
	int width = 0;
	size_t length;
	wchar_t c;

	for (; (length = printable_length(printable, &c)); printable += length)
		width += wcwidth(c);
	return width;
}

struct text text_fitted(const char *printable, int width)
{
	int spare = abs(width), used = 0, length;
	wchar_t c;

	while ((length = (int)printable_length(printable + used, &c)) &&
	       wcwidth(c) <= spare &&
	       used + length + spare - wcwidth(c) < TEXT_SIZE) {
		spare -= wcwidth(c);
		used += length;
	}
	if (width < 0)
		return text_format("%.*s%*s", used, printable, spare, "");
	return text_format("%*s%.*s", spare, "", used, printable);
}

/* In integers: a double loses microjoules after a few months of a server. */
struct text text_joules(uint64_t uj, int decimals)
{
	struct text text;

	if (uj == ETOP_ABSENT)
		return text_format("-");
	text = text_format("%" PRIu64 ".%06" PRIu64, uj / 1000000,
			   uj % 1000000);
	text.chars[strlen(text.chars) - 6 + decimals] = '\0';
	return text;
}

struct text text_number(double number, int decimals)
{
	if (isnan(number))
		return text_format("-");
	if (fabs(number) > MOST_IN_FULL)
		return text_format("%.17g", number);
	return text_format("%.*f", decimals, number);
}
