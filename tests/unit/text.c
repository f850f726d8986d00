// SPDX-License-Identifier: GPL-2.0-only
/* Names stay text, and numbers stay exact. */
#define _GNU_SOURCE
#include <locale.h>
#include <math.h>

#include <kselftest_harness.h>

#include <etop.h>

#include "base/jsonl.h"
#include "base/numbers.h"
#include "commands/view/cells.h"

#define EXPECT_TEXT(expected, seen)                 \
	do {                                        \
		struct text text = seen;            \
		EXPECT_STREQ(expected, text.chars); \
	} while (0)

#define EXPECT_UTF8(expected, bytes)           \
	do {                                   \
		char *utf8 = text_utf8(bytes); \
		EXPECT_STREQ(expected, utf8);  \
		free(utf8);                    \
	} while (0)

#define BAD "\ufffd"

TEST(a_terminal_gets_no_controls)
{
	ASSERT_NE(NULL, setlocale(LC_CTYPE, "C.UTF-8"));
	EXPECT_TEXT("\\x1b[2J\\x0a\\x7f", text_printable("\033[2J\n\177"));
	EXPECT_TEXT("\\xc2\\x9b2J", text_printable("\302\2332J"));
	EXPECT_TEXT("a\\xe2\\x80\\xae",
		    text_printable((char[]){ 'a', -30, -128, -82, 0 }));
	EXPECT_TEXT("café 電力", text_printable("café 電力"));
	EXPECT_TEXT("\\xff cut \\xe9\\x9b",
		    text_printable("\xff cut \xe9\x9b"));
}

TEST(an_ascii_terminal_gets_only_ascii)
{
	EXPECT_TEXT("caf\\xc3\\xa9", text_printable("café"));
}

TEST(json_gets_only_utf8)
{
	EXPECT_UTF8("\"\\\n café 電 😀", "\"\\\n café 電 😀");
	EXPECT_UTF8("x" BAD "y" BAD BAD, "x\xffy\xe9\x9b");
	/* Overlong, a surrogate, and past the last code point. */
	EXPECT_UTF8(BAD BAD, "\xc0\xaf");
	EXPECT_UTF8(BAD BAD BAD, "\xed\xa0\x80");
	EXPECT_UTF8(BAD BAD BAD BAD, "\xf4\x90\x80\x80");
}

/* The caller frees it. */
static char *json_line(const char *key, json_object *value)
{
	json_object *root = jsonl_object();
	size_t size;
	char *line;
	FILE *file = open_memstream(&line, &size);

	jsonl_add(root, key, value);
	jsonl_write(file, root);
	fclose(file);
	return line;
}

TEST(json_escapes_controls_and_decodes_to_the_same_text)
{
	static const wchar_t controls[] = { 0x1b,   0x7f,   0x80,   0x9b,
					    0x9f,   0x061c, 0x200e, 0x200f,
					    0x2028, 0x2029, 0x202a, 0x202e,
					    0x2066, 0x2069 };

	for (size_t i = 0; i < ARRAY_SIZE(controls); i++) {
		char name[32], expected[80], *line;
		json_object *parsed;

		ASSERT_NE(NULL, setlocale(LC_CTYPE, "C.UTF-8"));
		snprintf(name, sizeof(name), "é\\%lc電😀", controls[i]);
		snprintf(expected, sizeof(expected),
			 "{\"é\\\\\\u%04x電😀\":\"é\\\\\\u%04x電😀\"}\n",
			 controls[i], controls[i]);
		setlocale(LC_CTYPE, "C");
		line = json_line(name, jsonl_string(name));
		EXPECT_STREQ(expected, line);
		parsed = json_tokener_parse(line);
		EXPECT_STREQ(name,
			     json_object_get_string(
				     json_object_object_get(parsed, name)));
		json_object_put(parsed);
		free(line);
	}
}

/* As a string that was read from a saved file may be. */
TEST(json_is_utf8_wherever_a_string_came_from)
{
	char *line = json_line("a", json_object_new_string("\x9b~\xc2\xa0"));

	EXPECT_STREQ("{\"a\":\"\\ufffd~\xc2\xa0\"}\n", line);
	free(line);
}

static const char *ending(const struct text *text, size_t length)
{
	return text->chars + strlen(text->chars) - length;
}

TEST(a_cut_is_marked_and_falls_between_characters_and_escapes)
{
	struct text seen = text_format("%*s", TEXT_SIZE - 1, "path");

	EXPECT_STREQ("path", ending(&seen, 4));
	seen = text_format("%*s", TEXT_SIZE, "/a/path");
	EXPECT_STREQ("/a/...", ending(&seen, 6));
	for (int shift = 0; shift < 4; shift++) {
		char bytes[1000] = "";

		memset(bytes, 0xff, sizeof(bytes) - 1);
		memset(bytes, 'a', shift);
		seen = text_printable(bytes);
		EXPECT_STREQ("\\xff...", ending(&seen, 7));
		seen = text_format("%*s電電電電電", TEXT_SIZE - 12 + shift, "");
		EXPECT_STREQ("電...", ending(&seen, 6));
	}
}

TEST(fitting_counts_columns)
{
	ASSERT_NE(NULL, setlocale(LC_CTYPE, "C.UTF-8"));
	EXPECT_EQ(5, text_width("é電力"));
	EXPECT_TEXT("é電 ", text_fitted("é電力", -4));
	EXPECT_TEXT("  é電力", text_fitted("é電力", 7));
}

TEST(joules_are_exact_and_absent_is_not_zero)
{
	EXPECT_TEXT("0.000001", text_joules(1, 6));
	EXPECT_TEXT("18446744073709.551614", text_joules(UINT64_MAX - 1, 6));
	EXPECT_TEXT("1.999", text_joules(1999999, 3));
	EXPECT_TEXT("-", text_joules(ETOP_ABSENT, 3));
	EXPECT_TEXT("-", text_number(NAN, 3));
}

TEST(a_number_is_the_whole_text_or_nothing)
{
	static const char *const wrong[] = { "",    " ",   "-",	  "N/A",  "12x",
					     "1 2", "inf", "nan", "1e999" };

	for (size_t i = 0; i < ARRAY_SIZE(wrong); i++) {
		EXPECT_TRUE(isnan(number_in(wrong[i], "s")));
		EXPECT_TRUE(isnan(integer_in(wrong[i])));
	}
	EXPECT_TRUE(number_in("2.5s", "s") == 2.5);
	EXPECT_TRUE(integer_in(" -262143328850 ") == -262143328850);
	EXPECT_TRUE(isnan(integer_in("1e3")) && isnan(integer_in("0x10")));
	EXPECT_TRUE(isnan(integer_in("99999999999999999999")));
}

TEST(units_scale_from_milliwatts_to_kilowatt_hours)
{
	EXPECT_TEXT("-", scaled_watts(NAN));
	EXPECT_TEXT("0 W", scaled_watts(0));
	EXPECT_TEXT("0.42 mW", scaled_watts(0.00042));
	EXPECT_TEXT("999 mW", scaled_watts(0.9994));
	EXPECT_TEXT("1.00 W", scaled_watts(0.9996));
	EXPECT_TEXT("10.0 W", scaled_watts(9.996));
	EXPECT_TEXT("1.25 kW", scaled_watts(1250));
	EXPECT_TEXT("-", scaled_joules(ETOP_ABSENT));
	EXPECT_TEXT("12.3 mJ", scaled_joules(12345));
	EXPECT_TEXT("123 J", scaled_joules(123456789));
	EXPECT_TEXT("999 kJ", scaled_joules(999000000000));
	EXPECT_TEXT("500 Wh", scaled_joules(1800000000000));
	EXPECT_TEXT("2.00 kWh", scaled_joules(7200000000000));
	EXPECT_TEXT("5000 kWh", scaled_joules(18000000000000000));
}

TEST_HARNESS_MAIN
