#!/usr/bin/python3 -B
# SPDX-License-Identifier: GPL-2.0-only
"""etop report, on a history that format 1 wrote.

Every later release must open that file, so never make it anew. It is made up:
150 days of an hour each, and then a laptop's day that ends at 18:00.
"""

import csv
import json
import os
import re
import sys
import tempfile
from decimal import Decimal
from pathlib import Path

sys.path.append(str(Path(__file__).parent.parent / "selftests"))
from lib.chromium import Chromium  # noqa: E402
from lib.harness import main, run  # noqa: E402

ETOP = Path(os.environ.get("BUILD", "build"), "etop")
SAMPLE = Path(__file__).parent / "fixtures/history-version-1.db"
HOSTILE = '=<b>\033[2J"&\ufffd'
LAST_DAY = "--since=2026-06-01 08:00", "--until=2026-06-02"

FOLDER = tempfile.TemporaryDirectory(ignore_cleanup_errors=True)
HOME = Path(FOLDER.name)
COPY = HOME / "history.db"
COPY.write_bytes(SAMPLE.read_bytes())
ENVIRONMENT = {"HOME": HOME, "TZ": "UTC", "LANG": "C.UTF-8"}


def report(*flags, database=COPY, status=0):
    return run(ETOP, "report", f"--database={database}", *flags, status=status,
               env=ENVIRONMENT)


def data(*flags):
    return json.loads(report("--json", *flags).stdout, parse_float=Decimal)


def joules(whole):
    return {row["name"]: row["joules"] for row in whole["rows"]}


def test_format_1_opens_whole():
    whole = data("--since=2020-01-01", "--by=program")
    assert whole["seconds"] == 156 * 3600 + 2, whole["seconds"]
    assert joules(whole)["(idle)"] == 2 * whole["seconds"]
    assert joules(whole)["firefox"] == Decimal("1117246.347215"), joules(whole)
    assert [gap["kind"] for gap in whole["gaps"]] == 151 * ["sleep"] + ["off"]
    assert whole["simulated"] and COPY.read_bytes() == SAMPLE.read_bytes()


def test_the_rows_add_up_in_every_grouping_and_so_do_periods():
    whole = data("--since=2020-01-01")["total"]["joules"]
    for by in "program", "app", "user", "service", "device":
        parts = [data(f"--by={by}", "--since=2020-01-01", "--until=2026-03-01"),
                 data(f"--by={by}", "--since=2026-03-01", "--until=2026-06-01"),
                 data(f"--by={by}", "--since=2026-06-01")]
        for part in parts:
            assert sum(joules(part).values()) == part["total"]["joules"] > 0
        assert sum(part["total"]["joules"] for part in parts) == whole


def test_the_default_is_since_unplugged_and_by_application():
    text = report().stdout
    assert text.startswith("Energy by app: Mon 1 Jun 2026, 11:59 to 18:00, "
                           "since unplugged [simulated]\n"), text
    assert "Asleep for 2 h 00 min, which took 0.90 Wh (1.8%)." in text, text
    assert re.search(r"Wh +Battery% +Watts +Share% +Name\n", text), text
    assert re.search(r"\n +9.00 +18.00 +3.00 +[\d.]+  \(screen and the rest",
                     text) and " us.zoom.Zoom\n" in text, text
    assert "█·" in text and "\033" not in text and "=<b>\\x1b[2J" in text, text


def test_csv_has_the_chosen_columns_and_no_formula():
    lines = report("--csv", "--columns=name,WATTS", *LAST_DAY).stdout
    rows = {row["name"]: row for row in csv.DictReader(lines.splitlines())}
    assert list(rows["(idle)"])[-2:] == ["name", "watts"]
    assert rows["(idle)"]["watts"] == "2.000000"
    assert '\\x3d<b>\\x1b[2J"&\ufffd' in rows, rows


def test_a_period_without_data_is_not_zero():
    empty = data("--since=2001-01-01", "--until=2001-01-02")
    assert empty["total"]["joules"] is None and not empty["rows"]
    assert empty["notices"] == ["Nothing was measured in this period."]


def test_carbon_and_cost_come_from_flags_or_else_the_configuration():
    assert data()["total"]["cost"] is data()["total"]["carbon_grams"] is None
    config = HOME / ".config/etop/etop.conf"
    config.parent.mkdir(parents=True)
    config.write_text("\ufeff# Mine\r\nCarbon = 400 g/kWh\r\n"
                      "  price: 0,25 €  # since May\r\n")
    for flags, price, currency in ([], 0.25, "€"), (["--price=$2"], 2, "$"):
        whole = data(*flags)
        kwh = float(whole["total"]["watt_hours"]) / 1000
        assert abs(float(whole["total"]["cost"]) / kwh - price) < 1e-9
        assert abs(float(whole["total"]["carbon_grams"]) / kwh - 400) < 1e-9
        assert whole["currency"] == currency
        assert "only the devices that etop measures" in whole["notices"][-1]
    config.write_text("price = 0.3\ncarbon = 0.4\n")
    assert "etop.conf, line 2: carbon takes grams" in report(status=1).stderr
    config.unlink()


def test_bad_input_is_named():
    cut = HOME / "cut.db"
    cut.write_bytes(SAMPLE.read_bytes()[:9000])
    for path, words in ((cut, "is damaged"), (__file__, "is damaged"),
                        (HOME, "not a regular file"),
                        (HOME / "none", "No such file")):
        result = report(database=path, status=1)
        assert words in result.stderr and not result.stdout, result
    for flags, words in ((["--since=01/02/2026"], "such as 1h"),
                         (["--since=today", "--until=yesterday"], "later"),
                         (["--columns=pid"], "no column 'pid'"),
                         (["-o", COPY], "ends in .html"),
                         (["--by=pod"], "program, app, user")):
        assert words in report(*flags, status=2).stderr, flags


def test_the_page_in_chromium():
    page = HOME / "day.html"
    report("-o", page, *LAST_DAY)
    expected = data(*LAST_DAY)
    browser = Chromium(FOLDER.name)

    def each(selector, what):
        return browser.value(f"[...document.querySelectorAll('{selector}')]"
                             f".map(e => {what})")

    try:
        browser.open(page.as_uri())
        names = each("#ranking tr", "e.cells[0].textContent")[1:-1]
        assert names == [row["name"].replace("\033", "\\x1b")
                         for row in expected["rows"]], names
        assert HOSTILE in joules(expected) and not each("b", "1")

        # Each layer has its row's colour, and the stack stands on the axis.
        fills = each("#power .layer", "getComputedStyle(e).fill")
        assert fills[::-1] == each("#ranking i",
                                   "getComputedStyle(e).backgroundColor")
        assert len(set(fills)) == len(names)
        boxes = each("#power .layer", "[e.getBBox().y, e.getBBox().height]")
        [axis, *_, top] = each("#power .grid[d*=h]", "e.getBBox().y")
        assert abs(max(y + height for y, height in boxes) - axis) < 0.1
        assert top <= min(y for y, _ in boxes) < (top + axis) / 2

        # The curve ends at the battery's level.
        [end] = each(".level", "e.getPointAtLength(e.getTotalLength()).y")
        [empty, _, full] = each("#battery .grid[d*=h]", "e.getBBox().y")
        assert abs(100 * (empty - end) / (empty - full) -
                   float(expected["battery"]["end_percent"])) < 0.5

        browser.call("Emulation.setDeviceMetricsOverride", width=380,
                     height=700, deviceScaleFactor=1, mobile=False)
        assert browser.value("document.documentElement.scrollWidth") <= 380
        assert len(browser.seen("Network.requestWillBeSent")) == 1
    finally:
        browser.close()


main(globals())
