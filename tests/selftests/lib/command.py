# SPDX-License-Identifier: GPL-2.0-only
"""What the tests of the command share, in a guest."""

import json
import os
import time
from decimal import Decimal
from pathlib import Path

from .harness import run

KO = os.environ["ETOP_KO"]
SIM_KO = os.environ["ETOP_SIM_KO"]


def sim(command):
    Path("/sys/kernel/debug/etop_sim/control").write_text(command)


def load_etop():
    """As start_etop() in C: default settings, and a moment of idleness."""
    run("insmod", KO)
    time.sleep(0.05)


def frames(*flags, **options):
    """What `etop --json` prints, with exact values."""
    output = run("etop", "--json", *flags, **options).stdout
    return [json.loads(line, parse_float=Decimal)
            for line in output.splitlines()]


def frame(*flags, **options):
    [only] = frames("-n1", *flags, **options)
    return only
