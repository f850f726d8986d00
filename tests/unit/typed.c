// SPDX-License-Identifier: GPL-2.0-only
/* Times, rates, command lines and units' names, as people and desktops write them. */
#define _GNU_SOURCE
#include <kselftest_harness.h>

#include "base/flags.h"
#include "commands/report/when.h"
#include "snapshot/programs.h"
#include "system/tariff.h"

#define NOW 1767796200.0 /* Wednesday 7 January 2026, 15:30 in Berlin */

TEST(times)
{
	static const char *const cases[][2] = {
		{ "1h", "2026-01-07 14:30:00" },
		{ "-90min", "2026-01-07 14:00:00" },
		{ "1h 30m", "2026-01-07 14:00:00" },
		{ "1.5 hours ago", "2026-01-07 14:00:00" },
		{ "2d", "2026-01-05 15:30:00" },
		{ "last week", "2025-12-31 15:30:00" },
		{ "last 24 hours", "2026-01-06 15:30:00" },
		{ "1mo", "2025-12-08 15:30:00" },
		{ "now", "2026-01-07 15:30:00" },
		{ "today", "2026-01-07 00:00:00" },
		{ " Yesterday ", "2026-01-06 00:00:00" },
		{ "yesterday 18:15", "2026-01-06 18:15:00" },
		{ "monday", "2026-01-05 00:00:00" },
		{ "last mon", "2026-01-05 00:00:00" },
		{ "last Wednesday 9:00", "2025-12-31 09:00:00" },
		{ "last month", "2025-12-08 15:30:00" },
		{ "28 Dec 9am", "2025-12-28 09:00:00" },
		{ "Thu 9am", "2026-01-01 09:00:00" },
		{ "9:05", "2026-01-07 09:05:00" },
		{ "11:30 pm", "2026-01-06 23:30:00" },
		{ "2025-07-04", "2025-07-04 00:00:00" },
		{ "2025/7/4 8:00", "2025-07-04 08:00:00" },
		{ "2025-07-04T10:20:30", "2025-07-04 10:20:30" },
		{ "2025-07-04T10:20:30.5Z", "2025-07-04 12:20:30" },
		{ "2025-07-04 10:20 -04:00", "2025-07-04 16:20:00" },
		{ "Dec 28", "2025-12-28 00:00:00" },
		{ "3 January 14:00", "2026-01-03 14:00:00" },
		{ "March 3, 2024", "2024-03-03 00:00:00" },
		{ "@1767796200", "2026-01-07 15:30:00" },
		{ "01/02/2026", NULL },
		{ "01/02/03", NULL },
		{ "1-2-26", NULL },
		{ "2026-02-30", NULL },
		{ "2026-01-07 25:00", NULL },
		{ "12", NULL },
		{ "1M", NULL },
		{ "1h junk", NULL },
		{ "1e9y", NULL },
		{ "@nan", NULL },
		{ " ", NULL },
	};

	setenv("TZ", "CET-1CEST,M3.5.0,M10.5.0/3", 1);
	tzset();
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		struct text seen = { "" };
		struct when when;

		if (when_parse(&when, cases[i][0], NOW))
			seen = when_format(when.time, "%F %T");
		EXPECT_STREQ(cases[i][1] ?: "", seen.chars)
		TH_LOG("for '%s'", cases[i][0]);
	}
}

TEST(a_time_of_day_ends_a_period_that_has_begun)
{
	struct when since, until;

	setenv("TZ", "CET-1", 1);
	ASSERT_TRUE(when_parse(&since, "9am", NOW));
	ASSERT_TRUE(when_parse(&until, "5pm", NOW));
	when_follow(&until, since.time);
	EXPECT_EQ(8 * 3600, (int)(until.time - since.time));
	ASSERT_TRUE(when_parse(&until, "yesterday 5pm", NOW));
	when_follow(&until, since.time);
	EXPECT_TRUE(until.time < since.time);
}

TEST(prices)
{
	static const char *const cases[][2] = {
		{ "0.30", "0.300" },
		{ "0,30 EUR", "0.300 EUR" },
		{ "$0.125/kWh", "0.125 $" },
		{ "\"28.5p per kWh\"", "28.50 p" },
		{ "0,305", "0.305" },
		{ "1,234", NULL },
		{ "1.234,5", NULL },
		{ "-0.30", NULL },
		{ ".30", NULL },
		{ "300 EUR/MWh", NULL },
		{ "3e-1", NULL },
		{ "cheap", NULL },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		struct tariff tariff = NO_TARIFF;
		struct text seen = { "" };

		if (!tariff_parse_price(&tariff, cases[i][0]))
			seen = tariff_money(&tariff, 3.6e6);
		EXPECT_STREQ(cases[i][1] ?: "", seen.chars)
		TH_LOG("for '%s'", cases[i][0]);
	}
}

TEST(carbon_is_in_grams)
{
	static const char *const right[] = { "380", "380 g", "380 gCO2e/kWh" };
	static const char *const wrong[] = { "0.38", "380 kg", "838 lb/MWh" };

	for (int i = 0; i < 3; i++) {
		struct tariff tariff = NO_TARIFF;

		EXPECT_EQ(FLAG_WRONG, tariff_parse_carbon(&tariff, wrong[i]));
		EXPECT_EQ(0, tariff_parse_carbon(&tariff, right[i]));
		EXPECT_EQ(190, (int)tariff_grams(&tariff, 1.8e6));
	}
}

/* Code and the values of flags may be secrets, and must never become a name. */
TEST(scripts)
{
	static const char *const cases[][2] = {
		{ "python3|/home/me/backup.py|--key|secret|", "backup.py" },
		{ "/usr/bin/python3.11|-uB|-W|ignore|a b.py|", "a b.py" },
		{ "python|-Xdev|-m|http.server|80|", "http.server" },
		{ "python3|-umtool|secret|", "tool" },
		{ "php|-R|secret|", "" },
		{ "python3|-c|secret|word|", "" },
		{ "python3|-Bcsecret|word|", "" },
		{ "python3|-|secret|", "" },
		{ "python3|", "" },
		{ "python3|cut-off-by-the-lim", "" },
		{ "bash|-euo|pipefail|./build.sh|", "build.sh" },
		{ "sh|-lc|secret|", "" },
		{ "-bash|", "" },
		{ "perl|-ne|secret|file|", "" },
		{ "node|--require|hook|--inspect=9|app.js|", "app.js" },
		{ "node|--eval=secret|word|", "" },
		{ "java|-Dkey=secret|-cp|lib|org.demo.Main|", "org.demo.Main" },
		{ "java|-ea|-jar|/opt/server.jar|", "server.jar" },
		{ "shred|file|", "" },
		{ "gunicorn: worker [app]|", "" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		struct text words = text_format("%s", cases[i][0]);
		size_t size = strlen(words.chars);
		char script[SCRIPT_SIZE];

		for (size_t at = 0; at < size; at++)
			if (words.chars[at] == '|')
				words.chars[at] = '\0';
		script_in(words.chars, size, script);
		EXPECT_STREQ(cases[i][1], script)
		TH_LOG("for '%s'", cases[i][0]);
	}
}

TEST(applications)
{
	static const char *const cases[][2] = {
		{ "app-gnome-firefox-2210.scope", "firefox" },
		{ "app-gnome-google\\x2dchrome-99.scope/tab", "google-chrome" },
		{ "app-flatpak-org.gimp.GIMP-3121.scope", "org.gimp.GIMP" },
		{ "app-org.kde.konsole-5c0de.scope", "org.kde.konsole" },
		{ "app-org.kde.dolphin@8f3a.service", "org.kde.dolphin" },
		{ "app-nextcloud@autostart.service", "nextcloud" },
		{ "snap.spotify.spotify-1b2c-3d4e.scope", "spotify" },
		{ "app-org.gnome.Terminal.slice/vte-spawn-7.scope", "" },
		{ "pipewire.service", "" },
		{ "app-.scope", "" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		char app[APP_SIZE];

		app_in(text_format("/user@1000.service/app.slice/%s",
				   cases[i][0])
			       .chars,
		       app);
		EXPECT_STREQ(cases[i][1], app);
	}
}

TEST_HARNESS_MAIN
