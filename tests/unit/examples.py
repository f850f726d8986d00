#!/usr/bin/python3 -B
# SPDX-License-Identifier: GPL-2.0-only
"""What can be known of the examples without a module."""

import os
import sys
from pathlib import Path

TOP = Path(__file__).resolve().parents[2]
sys.path.append(str(TOP / "tests/selftests"))
from lib.harness import main, run  # noqa: E402

BUILT = TOP / os.environ.get("BUILD", "build") / "user/examples"


def test_fannkuch_gives_the_known_answers_on_any_number_of_threads():
    for size, checksum, flips in (1, 0, 0), (7, 228, 16), (9, 8629, 30):
        for threads in 1, 5:
            assert run(BUILT / "fannkuch", size, threads).stdout == (
                f"{checksum}\nPfannkuchen({size}) = {flips}\n")


def test_the_compiler_keeps_the_prefetches():
    assert "\tprefetcht0" in run("objdump", "-d", BUILT / "decoupled.o").stdout


def test_bad_sizes_are_refused():
    for example in "sorting", "decoupled", "fannkuch":
        for size in "0", "9x", "2000000":
            assert "from 1 to" in run(BUILT / example, size, status=2).stderr


main(globals())
