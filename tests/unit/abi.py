#!/usr/bin/python3 -B
# SPDX-License-Identifier: GPL-2.0-only
"""All that was released is still there, and all that is there is recorded."""

import os
import sys
from pathlib import Path

TOP = Path(__file__).resolve().parents[2]
sys.path.append(str(TOP / "tests/selftests"))
from lib.harness import main, run  # noqa: E402

BUILD = TOP / os.environ.get("BUILD", "build")
ABI = TOP / "tests/abi"
RECORDED = set((ABI / "surface.txt").read_text().splitlines())
PRESENT = set(run(ABI / "surface", BUILD).stdout.splitlines())


def test_the_library_keeps_its_abi():
    library = BUILD / "libetop.so"
    # Without types, abidiff would compare only the names of the calls.
    assert ".debug_info" in run("readelf", "--sections", library).stdout
    run("abidiff", "--no-added-syms", "--exported-interfaces-only",
        "--drop-private-types", "--header-file2", TOP / "include/etop.h",
        "--suppressions", ABI / "growth.suppr", ABI / "libetop.abi", library)


def test_no_number_field_or_flag_has_changed():
    assert not RECORDED - PRESENT, sorted(RECORDED - PRESENT)


def test_whatever_is_new_is_recorded():
    assert not PRESENT - RECORDED, ("run 'make abi'", PRESENT - RECORDED)


main(globals())
