#!/usr/bin/python3 -B
# SPDX-License-Identifier: GPL-2.0-only
"""The flame graph in Chromium, with a real mouse and keyboard."""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

sys.path.append(str(Path(__file__).parent.parent / "selftests"))
from lib.chromium import Chromium  # noqa: E402
from lib.harness import main  # noqa: E402

DRAW = Path(os.environ.get("BUILD", "build"), "tests/subject/draw")
HOSTILE = "</text><script>window.hacked=1</script>]]>&amp;\"'"
STACKS = [
    (50, "app", "main", "solve", "hot"),
    (10, "app", "main", "solve", "hot", "hot"),
    (20, "app", "main", "solve", "operator[]"),
    (10, "app", "main", "parse"),
    (10, HOSTILE, "\033\udcff\uffffé"),
]


def draw(name, stacks):
    words = [word for joules, *names in stacks
             for word in [str(joules * 10**6), *names, ""]]
    path = Path(scratch, name)
    path.write_bytes(subprocess.check_output([DRAW, HOSTILE, *words]))
    return path.as_uri()


def box(name):
    return ("[...document.querySelectorAll('.frame title')].find(title =>"
            f" title.textContent.split('\\n')[0] == {json.dumps(name)})"
            ".parentNode.querySelector('rect')")


def label(name):
    return browser.value(
        f"[...{box(name)}.parentNode.querySelectorAll('tspan')]"
        ".filter(part => part.getComputedTextLength())"
        ".map(part => part.textContent)")


def widths(*names):
    """On the screen, in percent of the graph's."""
    whole, *parts = [
        browser.value(f"{box(name)}.getBoundingClientRect().width")
        for name in ["all", *names]]
    return [round(100 * part / whole) for part in parts]


def text_of(id):
    return browser.value(f"document.getElementById('{id}').textContent")


def colour(name):
    return browser.value(f"getComputedStyle({box(name)}).fill")


def search_for(query):
    browser.press("Escape")
    browser.press("/")
    browser.call("Input.insertText", text=query)
    return text_of("matched")


def test_width_is_energy():
    browser.open(draw("flame.svg", STACKS))
    assert widths("main", "solve", "hot", "parse") == [90, 80, 60, 10]


def test_a_click_zooms_and_the_button_resets():
    browser.click(box("solve"))
    assert widths("main", "solve", "hot", "parse") == [100, 100, 75, 0]
    assert text_of("details").startswith("80.0 J (80.00%)")
    browser.click("document.getElementById('reset')")
    assert widths("solve", "parse") == [80, 10]


def test_search_marks_matches_and_counts_recursion_once():
    usual = colour("hot")
    assert search_for("HOT") == "60.0% · 60.0 J"
    assert colour("parse") == colour("solve") != colour("hot") != usual
    browser.press("Escape")
    assert colour("hot") == usual and text_of("matched") == ""


def test_search_takes_text_or_a_pattern():
    assert search_for("operator[]") == "20.0% · 20.0 J"
    assert search_for("^(hot|parse)$") == "70.0% · 70.0 J"
    assert search_for("(") == "No match"


def test_names_stay_text():
    assert widths(HOSTILE, r"\x1b\xff\xef\xbf\xbfé") == [10, 10]
    browser.click(box(HOSTILE))
    assert text_of("details").endswith(HOSTILE)
    assert browser.value("document.title").endswith(HOSTILE)
    assert browser.value("document.querySelectorAll('script').length") == 1
    assert browser.value("window.hacked") is None


def test_a_label_is_shortened_to_fit():
    assert label(HOSTILE) == [HOSTILE, "10.0 J"]
    browser.press("Escape")
    [short] = label(HOSTILE)
    assert short.endswith("…") and HOSTILE.startswith(short[:-1]), short


def test_an_empty_profile_opens_too():
    browser.open(draw("empty.svg", []))
    assert "No energy" in browser.value("document.documentElement.textContent")


def test_nothing_failed_and_nothing_else_was_loaded():
    assert not browser.seen("Runtime.exceptionThrown")
    assert [Path(sent["request"]["url"]).name
            for sent in browser.seen("Network.requestWillBeSent")
            ] == ["flame.svg", "empty.svg"]


with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
    browser = Chromium(scratch)
    try:
        main(globals())
    finally:
        browser.close()
