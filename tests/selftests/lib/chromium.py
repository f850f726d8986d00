# SPDX-License-Identifier: GPL-2.0-only
"""A real browser, for the tests of what etop draws."""

import itertools
import json
import os
import shutil
import subprocess
from pathlib import Path

from .harness import until


class Chromium:
    """Speaks the DevTools protocol, over pipes. No name resolves."""

    def __init__(self, scratch):
        self.process = subprocess.Popen(
            ["sh", "-c", 'exec "$@" 3<&0 4>&1 </dev/null >log 2>&1', "sh",
             shutil.which("chromium") or "chromium-browser",
             "--headless", "--no-sandbox", "--disable-gpu",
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
