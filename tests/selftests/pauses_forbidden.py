#!/usr/bin/python3 -B
# SPDX-License-Identifier: GPL-2.0-only
"""With pause=0 on a busy machine, idle power is reported as an estimate.

These are the outputs that calibrate.c cannot reach.

Machines: dies
Kernels: any
"""

import ctypes
import os
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path
from urllib.request import ProxyHandler, build_opener

from lib.command import KO, SIM_KO, frame
from lib.harness import main, run, until

# Once it is loaded, the binding finds it by name.
ctypes.CDLL(str(Path(os.environ["ETOP_BUILD"]) / "libetop.so.0"))
sys.path.append("user/python")
import etop  # noqa: E402

ADDRESS = "127.0.0.1:9755"


@contextmanager
def running(*command):
    with subprocess.Popen(command) as process:
        try:
            yield
        finally:
            process.kill()


def scrape():
    try:
        with build_opener(ProxyHandler({})).open(
                f"http://{ADDRESS}/metrics") as page:
            return page.read().decode()
    except OSError:
        return ""


def claims():
    """Whether each output says that idle power is an estimate."""
    with etop.Window() as window:
        time.sleep(0.01)
    with running("etop", "export", f"--listen={ADDRESS}"):
        page = until(scrape, lambda page: "\netop_up 1\n" in page)
    with tempfile.NamedTemporaryFile(suffix=".txt") as table:
        run("etop", "record", "-o", table.name, "true")
        profile = Path(table.name).read_text()
    return {
        "window": etop.Origin.FLOOR_ESTIMATED in window.result.origin,
        "process": etop.process(os.getpid()).floor_estimated,
        "exporter": "\netop_floor_estimated 1\n" in page,
        "profile": "estimate that errs high" in profile,
        "viewer": frame("-d0.1")["floor_estimated"],
    }


def test_every_output_says_so_until_idle_power_is_measured():
    run("insmod", SIM_KO)
    with running("taskset", "-c", "0", "sh", "-c", "while :; do :; done"):
        run("insmod", KO, "pause=0")
        said = claims()
        assert all(said.values()), said
    until(lambda: not etop.process(os.getpid()).floor_estimated)
    said = claims()
    assert not any(said.values()), said


main(globals())
