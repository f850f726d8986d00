// SPDX-License-Identifier: GPL-2.0-only
/* The screen and its keys, drawn from made-up snapshots and read back. */
#define _GNU_SOURCE
#define NCURSES_WIDECHAR 1
#include <limits.h>
#include <locale.h>
#include <regex.h>

#include <curses.h>
#include <kselftest_harness.h>

#include "snapshots.h"
#include "base/util.h"
#include "commands/view/screen.h"

#define EXPECT_SEEN(seen, pattern)                      \
	EXPECT_EQ(seen, shows(pattern))                 \
	{                                               \
		TH_LOG("%s in:\n%s", pattern, picture); \
	}
#define EXPECT_SHOWN(pattern) EXPECT_SEEN(true, pattern)
#define EXPECT_HIDDEN(pattern) EXPECT_SEEN(false, pattern)

static struct options options;
static struct cpu cpu = { .name = { "Abacus" }, .simulated = true };
static struct screen screen = { .options = &options, .cpu = &cpu };
static char picture[1 << 17];

static void advance(void)
{
	screen.snapshot = now;
	screen_advance(&screen);
}

static void open_screen(const char *locale, int columns, int lines)
{
	FILE *nowhere = fopen("/dev/null", "r+");

	setlocale(LC_CTYPE, locale);
	if (!newterm("xterm", nowhere, nowhere))
		abort();
	resizeterm(lines, columns);
	paint_start();
	parse_words(&options, "");
	for (int i = 0; i < 2; i++) {
		busy_machine();
		advance();
	}
}

/* The selected row starts with ">". */
static void take_picture(void)
{
	char *end = picture;

	screen_draw(&screen);
	for (int y = 0; y < LINES; y++) {
		short pair = (short)PAIR_NUMBER(mvinch(y, 0)), color,
		      background;
		wchar_t line[512];
		int length = mvinnwstr(y, 0, line, COLS);

		while (length > 0 && line[length - 1] == ' ')
			length--;
		pair_content(pair, &color, &background);
		if (background == COLOR_CYAN)
			*end++ = '>';
		line[most(length, 0)] = 0;
		end += sprintf(end, "%ls\n", line);
	}
}

static bool shows(const char *pattern)
{
	regex_t regex;
	bool found;

	take_picture();
	if (regcomp(&regex, pattern, REG_EXTENDED | REG_NEWLINE | REG_NOSUB))
		abort();
	found = !regexec(&regex, picture, 0, NULL, 0);
	regfree(&regex);
	return found;
}

static void type(const char *keys)
{
	for (; *keys; keys++)
		screen_press(&screen, (unsigned char)*keys);
}

static void press(int code)
{
	screen_draw(&screen);
	screen_press(&screen, code);
}

/* On a line of ASCII up to there. */
static void click(const char *text)
{
	const char *line = picture, *found;
	int y = 0;

	take_picture();
	found = strstr(picture, text);
	for (const char *c = picture; c < found; c++)
		if (*c == '\n') {
			line = c + 1;
			y++;
		}
	screen_click(&screen, y, (int)(found - line) + 1);
}

TEST(a_model_a_battery_and_a_stale_device_show)
{
	struct etop_device system = { "system", "battery",
				      .stored_uj = 36000 * JOULE };
	struct etop_device card = { "gpu-card", .depth = 1,
				    .state = ETOP_STALE };

	open_screen("C.UTF-8", 80, 24);
	now->info.modelled = 1;
	tree_add(&now->tree, &system, 0);
	tree_add(&now->tree, &card, 0);
	now->tree.rows[0].watts = 20;
	EXPECT_SHOWN("^ system .* 20.0 W ");
	EXPECT_SHOWN("^ gpu-card .* stale ");

	now->battery = (struct battery){ 1, true, 20, 36000, 72000, 50 };
	EXPECT_SHOWN(
		"^ etop  simulated   modelled  battery 50%: 20.0 W, 30 min left");
	EXPECT_SHOWN("^ whole system ");
	EXPECT_SHOWN("^ screen and the rest ");
	EXPECT_HIDDEN("unattributed|package-0");
}

TEST(all_that_matters_fits_80_by_24)
{
	open_screen("C.UTF-8", 80, 24);
	EXPECT_SHOWN(
		"^ etop  simulated  Intel RAPL at 1000 Hz.* 4 processes, every 1 s$");
	EXPECT_SHOWN("^ total +(■)+ 55.0 W +60 W┤ +▅$");
	EXPECT_SHOWN("^ package-1 (■)+(·)+ 15.0 W .* █$");
	EXPECT_SHOWN("tasks 50.0 W 91% .* idle 5.00 W 9% .* unattributed 0 W");
	EXPECT_SHOWN("^ +PID USER +POWER▼ .*ENERGY +CPU% .*NAME$");
	EXPECT_SHOWN("^> +root +24.0 W .* 96.0 J .* cc1 \\(4 ended\\)$");
	EXPECT_SHOWN("^5000004 root .* =\\\\x1b\\[2J\",\\\\x0a\\\\xff電$");
	EXPECT_SHOWN("^ Processes .* History$");
	EXPECT_SHOWN("^F1Help .* F10Quit$");
	type("h");
	EXPECT_SHOWN("redraw$");
	EXPECT_SHOWN("go back.$");
}

TEST(a_wide_screen_has_more_columns)
{
	open_screen("C.UTF-8", 250, 50);
	EXPECT_SHOWN(
		"PID USER +POWER▼ +ENERGY +SHARE% +CPU +DRAM +CHILDREN +CPU% +RUNNING +WAKE/s CONF +HISTORY +NAME +COMMAND LINE$");
	EXPECT_SHOWN(
		"^5000003 nobody +20.0 W +80.0 J +36.4 +15.0 W +5.00 W +0 J +200.0 10.0 W +2000 high +▇ web$");
	EXPECT_SHOWN("^ total .* 55.0 W +220 J ");
}

TEST(a_wide_character_never_moves_a_column)
{
	open_screen("C.UTF-8", 80, 24);
	options.columns[VIEW_PROCESSES] =
		(struct column_list){ { COLUMN_NAME, COLUMN_PID }, 2 };
	EXPECT_SHOWN("^web {20}5000003$");
	EXPECT_SHOWN("^=.*電 {3}5000004$");
	/* It would straddle the edge, and so must not wrap. */
	resizeterm(24, 19);
	EXPECT_SHOWN("^=.*xff…\ngcc");
}

TEST(without_utf8_or_color_it_is_plain_ascii)
{
	setenv("NO_COLOR", "1", true);
	open_screen("C", 120, 30);
	type("\n");
	for (int view = 0; view < VIEWS; view++, type("\t")) {
		EXPECT_HIDDEN("[^ -~\n]");
		EXPECT_SHOWN("^ total +\\|+ 55.0 W");
		for (int y = 0; y < LINES; y++)
			for (int x = 0; x < COLS; x++)
				ASSERT_EQ(0, PAIR_NUMBER(mvinch(y, x)));
	}
	type("t");
	EXPECT_SHOWN("\\|  `- gcc \\(4 ended\\)");
}

TEST(many_sockets_leave_room_for_the_table)
{
	open_screen("C.UTF-8", 80, 24);
	for (int i = 2; i < 8; i++)
		add_domain(text_format("package-%d", i).chars, 0, 0, 0);
	EXPECT_SHOWN("package-7");
	EXPECT_SHOWN("┤");
	for (int i = 8; i < 64; i++)
		add_domain(text_format("package-%d", i).chars, 0, 0, 0);
	EXPECT_SHOWN("and [0-9]+ more");
	EXPECT_SHOWN("gcc");
}

TEST(the_header_warns)
{
	open_screen("C.UTF-8", 80, 24);
	now->packages[0].filtered = 1;
	now->new_missed_ticks = 7;
	EXPECT_SHOWN("^ Energy filtering is on.*\n Missed 7 of 7 samples");
}

TEST(sorting_by_key_menu_and_click)
{
	open_screen("C.UTF-8", 80, 24);
	type("N");
	EXPECT_SHOWN("PID▲.*\n>5000001");
	type("I");
	EXPECT_SHOWN("PID▼.*\n>5000004");
	type("M");
	EXPECT_SHOWN("DRAM▼");
	press(KEY_F(6));
	press(KEY_UP);
	EXPECT_SHOWN("^> cpu_watts");
	type("\n");
	EXPECT_SHOWN("CPU▼");
	click("USER");
	EXPECT_SHOWN("USER▲.*\n>5000003 nobody");
	click("USER");
	EXPECT_SHOWN("USER▼");
}

TEST(search_filter_and_user)
{
	open_screen("C.UTF-8", 80, 24);
	type("/cc");
	EXPECT_SHOWN("^>.* cc1");
	press(KEY_F(3));
	EXPECT_SHOWN("^>.* gcc");
	type("電");
	EXPECT_SHOWN("Search: cc電_  not found");
	press(KEY_BACKSPACE);
	EXPECT_SHOWN("Search: cc_$");
	type("\n5000002\n");
	EXPECT_SHOWN("^>5000002");
	type("N");
	EXPECT_SHOWN("^>5000002");

	type("\\WE\n");
	EXPECT_SHOWN("NAME\n>.* web\n\n");
	type("\033u");
	press(KEY_DOWN);
	type("\n");
	EXPECT_SHOWN("user: nobody");
	EXPECT_SHOWN("NAME\n>.* web\n\n");
}

TEST(kernel_threads_can_be_hidden)
{
	open_screen("C.UTF-8", 80, 24);
	begin(0, 0);
	add_to(&now->processes, 1, 1, "init", 0, 0);
	add_to(&now->processes, 2, 2, "kthreadd", 0, 0);
	add_to(&now->processes, 3, 3, "kswapd0", 0, 0)->ppid = 2;
	add_exit(4, "kworker", 0, 1, 2);
	finish();
	advance();
	EXPECT_SHOWN("kswapd0");
	type("K");
	EXPECT_HIDDEN("kthreadd|kswapd0|kworker");
	EXPECT_SHOWN("init");
}

TEST(columns_can_be_chosen_and_scrolled_to)
{
	open_screen("C.UTF-8", 80, 24);
	type("C ");
	EXPECT_SHOWN("\\[ \\] pid");
	click("[ ] cpu_watts");
	click("[ ] dram_watts");
	click("[ ] cpu_joules");
	type("\033");
	EXPECT_SHOWN("^USER .* ENERGY +CPU +DRAM +CPU-E");
	EXPECT_HIDDEN("\\(4 ended");
	for (int i = 0; i < 9; i++)
		press(KEY_RIGHT);
	EXPECT_SHOWN("cc1 \\(4 ended\\)");
	EXPECT_HIDDEN("USER");
}

TEST(the_tree_folds)
{
	open_screen("C.UTF-8", 80, 24);
	type("t");
	press(KEY_DOWN);
	type("-");
	EXPECT_SHOWN("^>5000002 .* 26.0 W +2.00 W .*├─ make \\[\\+\\]\n.* web");
	type("+");
	EXPECT_SHOWN("│  ├─ cc1");
	type("*");
	EXPECT_HIDDEN("cc1");
	type("*");
	EXPECT_SHOWN("cc1");
}

TEST(details_have_history_classes_and_threads)
{
	open_screen("C.UTF-8", 80, 24);
	click("nobody");
	type("\nN");
	EXPECT_SHOWN("^ web, PID 5000003\n +20 W┤ +█ +TID");
	EXPECT_SHOWN(
		"5000005 10.0 W +40.0 J +worker\n.*5000003 8.00 W .*\n.*2.00 W +8.00 J +\\(ended\\)");
	EXPECT_SHOWN("^ CPU +15.0 W +60.0 J\n DRAM +5.00 W +20.0 J");
	EXPECT_SHOWN("high, within 5%");
}

TEST(the_scope_loses_no_millisecond)
{
	open_screen("C.UTF-8", 80, 24);
	screen_show_view(&screen, VIEW_SCOPE);
	EXPECT_SHOWN("package-0: 1000 steps, mean 10.1 W, 14.1 ms a column$");
	EXPECT_SHOWN("^ +100 W┤");

	EXPECT_SHOWN("^ {7}│ {49}█$");
	type("++++");
	EXPECT_SHOWN("mean 10.0 W, 0.704 ms a column");
	for (int i = 0; i < 11; i++)
		press(KEY_LEFT);
	EXPECT_SHOWN("^ {7}│ {34}██?$");
	EXPECT_SHOWN("-325 ms .* -275 ms$");
	press(KEY_DOWN);
	EXPECT_SHOWN("package-1: no step");
}

TEST(a_reading_with_two_updates_is_no_peak)
{
	open_screen("C.UTF-8", 80, 24);
	screen_show_view(&screen, VIEW_SCOPE);
	now->packages[0].update_ns = 976000;
	for (size_t i = 0; i < now->step_count; i++)
		now->steps[i].uj = i % 41 == 40 ? 2 * 9760 : 9760;
	EXPECT_SHOWN("mean 10.0 W");
	EXPECT_HIDDEN(" 20 W┤");
}

TEST(the_interval_and_idle_power_have_keys)
{
	open_screen("C.UTF-8", 80, 24);
	press(KEY_F(7));
	EXPECT_SHOWN("every 0.5 s");
	type("d1x\n");
	EXPECT_SHOWN("1x_  0 to 86400");
	type("\b5\n");
	press(KEY_F(8));
	EXPECT_CLOSE(30, options.delay_s);
	type("B");
	EXPECT_SHOWN("tasks 55.0 W 100% .* idle 0 W");
	EXPECT_SHOWN("22.0 W .* web");
}

TEST(no_keys_or_clicks_break_it_at_any_size)
{
	static const int specials[] = { KEY_UP,	   KEY_DOWN,  KEY_LEFT,
					KEY_RIGHT, KEY_NPAGE, KEY_PPAGE,
					KEY_HOME,  KEY_END,   KEY_F(3),
					'\t',	   '\n',      ESCAPE_KEY };
	static struct snapshot nothing;
	unsigned int seed = 1;

	open_screen("C.UTF-8", 80, 24);
	for (int i = 0; i < 4000; i++) {
		int dice = rand_r(&seed);

		if (i % 20 == 0)
			resizeterm(1 + rand_r(&seed) % 30,
				   1 + dice % (i % 40 ? 260 : 30));
		if (i % 50 == 0) {
			screen.snapshot = i % 250 ? now : &nothing;
			screen_advance(&screen);
		}
		if (dice % 5 == 0)
			screen_click(&screen, rand_r(&seed) % LINES,
				     rand_r(&seed) % COLS);
		else if (dice % 5 < 3)
			screen_press(&screen, rand_r(&seed) % CHAR_MAX);
		else
			screen_press(
				&screen,
				specials[rand_r(&seed) % ARRAY_SIZE(specials)]);
		screen_draw(&screen);
	}
	screen.snapshot = now;
	parse_words(&options, "");
	resizeterm(24, 80);
	screen_show_view(&screen, VIEW_PROCESSES);
	EXPECT_SHOWN("cc1");
}

TEST_HARNESS_MAIN
