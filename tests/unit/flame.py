#!/usr/bin/python3 -B
# SPDX-License-Identifier: GPL-2.0-only
"""The flame graph in Chromium, with a real mouse and keyboard."""

import itertools
import json
import os
import runpy
import subprocess
import tempfile
from pathlib import Path

harness = runpy.run_path(
    str(Path(__file__).parent.parent / "selftests/lib/harness.py"))
until = harness["until"]

DRAW = Path(os.environ.get("BUILD", "build"), "tests/subject/draw")
HOSTILE = "</text><script>window.hacked=1</script>]]>&amp;\"'"
STACKS = [
    (50, "app", "main", "solve", "hot"),
    (10, "app", "main", "solve", "hot", "hot"),
    (20, "app", "main", "solve", "operator[]"),
    (10, "app", "main", "parse"),
    (10, HOSTILE, "\033\udcff\uffffé"),
]


class Chromium:
    """Speaks the DevTools protocol, over pipes. No name resolves."""

    def __init__(self, scratch):
        self.process = subprocess.Popen(
            ["sh", "-c", 'exec "$@" 3<&0 4>&1 </dev/null >log 2>&1', "sh",
             "chromium", "--headless", "--no-sandbox", "--disable-gpu",
             "--disable-dev-shm-usage", "--disable-background-networking",
             "--disable-component-update", "--no-proxy-server",
             "--host-resolver-rules=MAP * ~NOTFOUND", "--window-size=1200,700",
             "--remote-debugging-pipe", f"--user-data-dir={scratch}",
             "about:blank"],
            cwd=scratch, env={**os.environ, "HOME": scratch}, bufsize=0,
            stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        self.log = Path(scratch, "log")
        self.ids = itertools.count(1)
        self.unread = b""
        self.session = {}
        self.events = []
        [page] = until(lambda: [
            target for target in self.call("Target.getTargets")["targetInfos"]
            if target["type"] == "page"])
        self.session = self.call("Target.attachToTarget",
                                 targetId=page["targetId"], flatten=True)
        self.call("Runtime.enable")
        self.call("Network.enable")

    def call(self, method, **params):
        request = {"id": next(self.ids), "method": method, "params": params}
        self.process.stdin.write(
            json.dumps(request | self.session).encode() + b"\0")
        while True:
            while b"\0" not in self.unread:
                more = self.process.stdout.read(1 << 16)
                assert more, self.log.read_text()
                self.unread += more
            text, _, self.unread = self.unread.partition(b"\0")
            message = json.loads(text)
            if message.get("id") == request["id"]:
                assert "error" not in message, message
                return message["result"]
            self.events.append(message)

    def value(self, expression):
        reply = self.call("Runtime.evaluate", expression=expression,
                          returnByValue=True)
        assert "exceptionDetails" not in reply, reply
        return reply["result"].get("value")

    def seen(self, method):
        return [e["params"] for e in self.events if e["method"] == method]

    def open(self, url):
        self.call("Page.navigate", url=url)
        until(lambda: self.value("document.URL + document.readyState")
              == url + "complete")

    def click(self, element):
        box = self.value(f"{element}.getBoundingClientRect().toJSON()")
        for kind in ["mouseMoved", "mousePressed", "mouseReleased"]:
            self.call("Input.dispatchMouseEvent", type=kind, button="left",
                      clickCount=1, x=box["x"] + box["width"] / 2,
                      y=box["y"] + box["height"] / 2)

    def press(self, key):
        for kind in ["keyDown", "keyUp"]:
            self.call("Input.dispatchKeyEvent", type=kind, key=key)

    def close(self):
        self.session = {}
        self.call("Browser.close")
        self.process.wait()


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
        harness["main"](globals())
    finally:
        browser.close()
