# SPDX-License-Identifier: GPL-2.0-only
"""What the tests of `etop record` on real programs share."""

import os
import re
import shutil
import tempfile
from pathlib import Path

from .command import SIM_KO, load_etop
from .harness import run

CACHE = Path(os.environ["ETOP_CACHE"])
FILES = ["-o", "out.folded", "-o", "out.pb.gz"]


def prepare():
    """The subjects are copied into memory: waiting for 9p spoils timings."""
    scratch = tempfile.mkdtemp()
    for folder in Path(), Path(os.environ["ETOP_BUILD"]):
        for file in folder.glob("tests/subject/[Aa]lternate*"):
            shutil.copy(file, scratch)
    os.chdir(scratch)
    run("insmod", SIM_KO)
    load_etop()


def record(*words, **options):
    """Returns the table."""
    result = run("etop", "record", *FILES, *words, **options)
    return result.stdout + result.stderr


def microjoules(pattern=""):
    """Of the stacks that match. Each frame has a semicolon after it."""
    lines = Path("out.folded").read_text().splitlines()
    return sum(int(uj) for stack, _, uj in (x.rpartition(" ") for x in lines)
               if re.search(pattern, stack + ";"))


def share(pattern, within=""):
    both = f"^(?=.*{within})(?=.*{pattern})"
    percent = 100 * microjoules(both) / (microjoules(within) or 1)
    print(f"# {percent:.1f}% in {pattern}")
    return percent


def assert_split(caller, hot, cool):
    """The runtime's own start is no part of the caller."""
    hot_share, cool_share = (share(caller + callee, within=caller)
                             for callee in (hot, cool))
    assert abs(hot_share - 75) <= 5 and abs(cool_share - 25) <= 5, \
        Path("out.folded").read_text()[-3000:]


def assert_python_split():
    assert_split(r";<module> \(alternate.py:\d+\);alternate \(alternate.py:",
                 r"31\);hot \(alternate.py:\d+\);",
                 r"32\);cool \(alternate.py:\d+\);")
