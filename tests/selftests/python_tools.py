#!/usr/bin/python3 -B
# SPDX-License-Identifier: GPL-2.0-only
"""The pytest plugin and the IPython magic, on a module.

Machines: dies
Kernels: any
"""

import ctypes
import io
import os
import re
import sys
import tempfile
from contextlib import redirect_stderr, redirect_stdout
from pathlib import Path

from lib.command import SIM_KO, load_etop
from lib.harness import main, run

ctypes.CDLL(f"{os.environ['ETOP_BUILD']}/libetop.so.0")
# Together they are what Debian's package installs.
sys.path += map(os.path.abspath, ["user/python", "packaging/debian"])

# Whatever runs draws 12 W.
SUITE = """
import subprocess, time, pytest

def spin(seconds):
    end = time.thread_time() + seconds
    while time.thread_time() < end:
        pass

def test_plain():
    spin(0.05)

@pytest.mark.energy_budget(1000)
def test_thrifty():
    spin(0.1)

@pytest.mark.energy_budget(joules=1.5)
def test_wasteful():
    spin(0.3)

@pytest.mark.energy_budget(1000)
def test_broken():
    raise KeyError("its own fault")
"""


def pytest(*flags):
    """In this process, since a guest takes long to start another."""
    import pytest
    with redirect_stdout(io.StringIO()) as output, redirect_stderr(output):
        status = pytest.main(["-p", "no:cacheprovider",
                              "--strict-markers", "--assert=plain",
                              "--tb=short", *flags])
    return status, output.getvalue()


def test_without_the_module_no_budget_passes():
    status, output = pytest("-k", "plain or thrifty")
    assert status == 1 and "1 failed, 1 passed" in output, output
    assert "cannot be checked" in output and "sudo etop load" in output
    assert pytest("--no-energy", "-k", "not broken")[0] == 0
    status, output = pytest("--energy")
    assert status == 4 and "sudo etop load" in output, output
    run("insmod", SIM_KO)
    load_etop()


def test_each_test_has_its_joules_and_a_budget_fails_one():
    status, output = pytest("--energy", "--junit-xml=junit.xml")
    assert status == 1 and "2 failed, 2 passed" in output, output
    assert "over its energy budget of 1.5 J" in output, output
    assert "its own fault" in output, output
    rows = re.findall(r"^([\d.]+) J in .*::test_(\w+)$", output, re.M)
    joules = {name: float(value) for value, name in rows}
    assert list(joules)[0] == "wasteful" and len(joules) == 4, output
    assert joules["wasteful"] > 0.8 * 0.3 * 12 > joules["broken"], output
    assert Path("junit.xml").read_text().count('name="joules"') == 4


def test_a_cell_prints_its_joules_and_is_otherwise_a_cell():
    from IPython.core.interactiveshell import InteractiveShell
    from traitlets.config import Config
    shell = InteractiveShell(config=Config(HistoryManager={"enabled": False}))
    shell.run_line_magic("load_ext", "etop")
    shell.ex(SUITE)
    with redirect_stdout(io.StringIO()) as output:
        value = shell.run_cell_magic("energy", "", "spin(0.2); x = 20\nx + 1")
        shell.run_cell_magic("energy", "machine", "y = x")
    own, machine = output.getvalue().splitlines()
    assert value == 21 and shell.user_ns["y"] == 20
    assert float(own.partition(" J in ")[0]) > 0.8 * 0.2 * 12, own
    assert "confidence" in own and "confidence" not in machine, machine
    for line, cell, kind in [("", "1 / 0", ZeroDivisionError),
                             ("all", "1", ValueError)]:
        try:
            shell.run_cell_magic("energy", line, cell)
        except kind:
            continue
        raise AssertionError(cell)


os.chdir(tempfile.mkdtemp())
Path("test_suite.py").write_text(SUITE)
main(globals())
