#!/usr/bin/python3
# SPDX-License-Identifier: GPL-2.0-only
"""The commands in docs/bpf.md, as they are written there.

Machines: dies
Kernels: any
"""

import os
import re
import subprocess
from pathlib import Path

from lib.command import SIM_KO, load_etop, sim
from lib.harness import main, run

MANUAL = Path("docs/bpf.md").read_text()
ONE_LINERS = re.findall("^(?:perf|bpftrace) .*", MANUAL, re.MULTILINE)


def beside_a_hog(command):
    hog = subprocess.Popen(["yes"], stdout=subprocess.DEVNULL)
    try:
        result = run("sh", "-c", command)
    finally:
        hog.kill()
        hog.wait()
    return result.stdout + result.stderr


def watts_by_perf(command):
    output = beside_a_hog(command)
    [uj] = re.findall(r"([\d,]+) +etop:etop_charge", output)
    [seconds] = re.findall(r"([\d.]+) seconds time", output)
    return int(uj.replace(",", "")) / float(seconds) / 1e6


def test_perf_sums_microjoules():
    assert 5 < watts_by_perf(ONE_LINERS[0]) < 40


def test_perf_filters_by_program():
    assert 5 < watts_by_perf(ONE_LINERS[1]) < 40
    assert watts_by_perf(ONE_LINERS[1].replace("yes", "no")) == 0


def test_bpftrace_sums_by_program():
    # The guest has half of the kernel's headers, and bpftrace needs none.
    Path(f"/lib/modules/{os.uname().release}/build").unlink(missing_ok=True)
    output = beside_a_hog(ONE_LINERS[2])
    uj = {name: int(value) for name, value
          in re.findall(r"^@uj\[(.*)\]: (\d+)", output, re.MULTILINE)}
    assert max(uj, key=uj.get) == "yes", output


def test_the_manual_shows_the_real_example():
    source = Path("bpf/examples/by_name.bpf.c").read_text()
    assert re.search("```c\n(.*?)```", MANUAL, re.DOTALL)[1] in source


run("insmod", SIM_KO)
sim("default 0 0")
sim("name yes 20000 2000")
load_etop()
try:
    main(globals())
finally:
    run("rmmod", "etop", "etop_sim")
