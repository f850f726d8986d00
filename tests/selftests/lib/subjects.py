# SPDX-License-Identifier: GPL-2.0-only
"""Processes for the viewer to show."""

import os
import signal
import time
from pathlib import Path

HOSTILE_NAME = b'\033[2J"\\\n\xff\xe9\x9b\xbb'
HOSTILE_ON_SCREEN = '\\x1b[2J"\\\\x0a\\xff電'


def start(name, work):
    pid = os.fork()
    if not pid:
        Path("/proc/self/comm").write_bytes(name)
        while True:
            work()
    return pid


def burst():
    end = time.process_time() + 0.01
    while time.process_time() < end:
        pass
    time.sleep(0.03)


def end(pid):
    os.kill(pid, signal.SIGKILL)
    os.waitpid(pid, 0)
