#!/usr/bin/python3 -B
# SPDX-License-Identifier: GPL-2.0-only
"""`etop record` on other versions of Python, on Node and on the JVM.

Machines: client
"""

import subprocess
from pathlib import Path

from lib.harness import main
from lib.profiles import (CACHE, assert_python_split, assert_split,
                          microjoules, prepare, record, share)

NUMPY = """\
import numpy
def crunch(values):
    for _ in range(20):
        numpy.sort(values)
crunch(numpy.random.default_rng(1).random(100_000))
"""


def python(version):
    return CACHE / f"python-{version}/bin/python3"


def left_behind():
    return [*Path("/tmp").glob("perf-*.map"), *Path().glob("isolate-*")]


def test_python_3_12():
    record(python("3.12"), "-I", "-S", "alternate.py")
    assert_python_split()


def test_python_3_13():
    record(python("3.13"), "-I", "-S", "alternate.py")
    assert_python_split()


def test_numpy_shows_under_the_line_that_called_it():
    Path("crunch.py").write_text(NUMPY)
    record(python("3.13"), "crunch.py")
    assert share(r";crunch \(crunch.py:4\);(.*;)?sort \(fromnumeric.py:\d+\);.",
                 within=r";crunch \(") >= 90


def test_an_unknown_python_gets_one_message_and_native_stacks():
    table = record(python("3.10"), "-I", "-S", "alternate.py")
    assert table.count("has only native stacks") == 1, table
    assert share(";Py_BytesMain;.*;_PyEval_EvalFrame") >= 90
    assert not microjoules("alternate.py")


def test_node():
    table = record("node", "alternate.js")
    assert_split(r";alternate \(alternate.js:\d+\);", r"hot \(", r"cool \(")
    assert "NODE_OPTIONS" not in table and not left_behind(), table


def test_what_the_user_asked_node_for_is_kept():
    record("node", "--prof", "-e", "0")
    assert len(kept := left_behind()) == 2, kept
    for file in kept:
        file.unlink()


def test_java():
    table = record("java", "Alternate")
    assert_split(";Alternate.main;Alternate.alternate;", "Alternate.hot;",
                 "Alternate.cool;")
    assert "jcmd" not in table and not left_behind(), table


def attach(*command):
    """To a program that prints a line, and then works for ever."""
    with subprocess.Popen(command, stdout=subprocess.PIPE) as subject:
        try:
            subject.stdout.readline()
            return record("-p", subject.pid, "-d", 0.5)
        finally:
            subject.kill()


def test_a_python_that_is_running_already():
    attach("python3", "-uc", "def loop():\n print()\n while 1: pass\nloop()")
    assert share(r";loop \(<string>:3\);") >= 95


def test_a_node_that_is_running_already_is_told_its_flags():
    program = "function loop() { console.log(); for (;;); } loop()"
    table = attach("node", "-e", program)
    flags = table.partition("NODE_OPTIONS='")[2].partition("'")[0]
    assert flags, table
    attach("env", f"NODE_OPTIONS={flags}", "node", "-e", program)
    assert share(r";loop \(") >= 80 and left_behind()


prepare()
main(globals())
