#!/usr/bin/python3 -B
# SPDX-License-Identifier: GPL-2.0-only
"""etop on arm64, where a hwmon chip is all that measures anything.

Machines: arm
"""

import ctypes
import json
import os
import re
import shutil
import subprocess
import sys
import time
from pathlib import Path

from lib.command import KO, SIM_KO, frame, sim
from lib.harness import main, run, until
from lib.profiles import microjoules, record, share

BUILD = Path(os.environ["ETOP_BUILD"])
ctypes.CDLL(str(BUILD / "libetop.so.0"))
sys.path.append(os.path.abspath("user/python"))
import etop  # noqa: E402


def devices():
    listing = json.loads(run("etop", "devices", "--json", "-d0").stdout)
    return {device["name"]: device for device in listing["devices"]}


def start(*parameters):
    """As a user would: nothing but `etop load`."""
    if Path("/sys/module/etop_sim").exists():
        run("etop", "unload")
        run("rmmod", "etop_sim")
    run("insmod", SIM_KO, *parameters)
    sim("update 1000000")
    run("etop", "load", KO)
    until(lambda: devices()["system"]["joules"])
    time.sleep(5)


def work(name, cpu, *lines):
    """Each line is milliwatts, and the milliseconds of work and of sleep."""
    shutil.copy("interpreter", name)
    Path("script-" + name).write_text("".join(
        " ".join(map(str, line)) + "\n" for line in lines))
    return subprocess.Popen(
        ["taskset", "-c", str(cpu), f"./{name}", "script-" + name])


def true_joules(pid):
    table = Path("/sys/kernel/debug/etop_sim/processes").read_text()
    [row] = [row for row in map(str.split, table.splitlines())
             if row[0] == str(pid)]
    return int(row[2]) / 1e6


def assert_near(value, wanted, percent):
    print(f"# {value:.3f}, for {wanted:.3f}")
    assert abs(value - wanted) <= percent / 100 * wanted


def assert_exact_sums():
    with etop.Window("machine", wait=False) as window:
        time.sleep(3)
    one, tree = frame(), devices()
    assert window.result.joules > 0
    parts = sum(one[name]["joules"]
                for name in ["idle", "exited", "unattributed"])
    assert one["total"]["joules"] == parts + sum(
        process["joules"] for process in one["processes"]), one
    assert round(1e6 * tree["system"]["joules"]) == sum(
        round(1e6 * device["joules"]) for device in tree.values()
        if device["depth"] == 1), tree


def assert_learns():
    """They run for equally long, so CPU time would give each a half."""
    tasks = [work("hot", 0, *[(12000, 2300, 1400)] * 60),
             work("cool", 1, *[(4000, 1380, 900)] * 100)]
    for task in tasks:
        assert task.wait() == 0
    truths = [true_joules(task.pid) for task in tasks]
    charges = [etop.process(task.pid).joules for task in tasks]
    error = sum(abs(charge - truth) for charge, truth in zip(charges, truths))
    print(f"# {charges}, for {truths}")
    assert error <= 0.1 * sum(truths)


def test_load_alone_makes_a_sensor_feed_the_module():
    start()
    assert devices()["cpu"]["origin"] == ["measured"], devices()
    doctor = run("etop", "doctor").stdout
    assert "simulated" in doctor and "RAPL" not in doctor, doctor


def test_a_meter_of_one_second_teaches():
    assert_learns()
    assert_exact_sums()


def test_the_viewer_shows_who_draws():
    task = work("shown", 0, (9000, 30000, 0))
    run("tmux", "new-session", "-d", "-x100", "-y30", "etop -d4")
    try:
        time.sleep(10)
        text = run("tmux", "capture-pane", "-p").stdout
        row = re.search(r" ([\d.]+) W .* shown", text)
        assert "simulated" in text and row, text
        assert_near(float(row[1]), 9, 10)
    finally:
        run("tmux", "kill-server")
        task.kill()
        task.wait()


def test_a_window_has_core_types_and_the_frequency():
    start("e_cores=2")
    sim("efficient 40")
    Path("/sys/devices/system/cpu/cpu0/cpufreq/scaling_max_freq").write_text(
        "1000000")
    for cpu, kind, gigahertz in (0, "performance", 1), (1, "efficiency", 2):
        with etop.Window("machine") as machine, etop.Window() as own:
            before = true_joules(os.getpid())
            task = work(kind, cpu, (10000, 6000, 0))
            task.wait()
            spent = true_joules(os.getpid()) - before
        types = machine.result.core_types
        assert set(types) == {"performance", "efficiency"}, types
        assert_near(types[kind].joules, true_joules(task.pid), 10)
        assert_near(own.result.joules, true_joules(task.pid) + spent, 10)
        assert_near(own.result.gigahertz, gigahertz, 5)


def test_stat_measures_a_command():
    start("chip=scmi_sensors")
    Path("script").write_text("8000 3000 0\n")
    run("etop", "stat", "--json", "stat.json", "./interpreter", "script")
    [command] = json.loads(Path("stat.json").read_text())["commands"]
    assert_near(command["runs"][0]["joules"], 24, 10)


def test_record_unwinds_c_and_python():
    pid = int(record("./alternate").partition("\n")[0])
    assert_near(microjoules() / 1e6, etop.process(pid).joules, 1)
    assert share("^alternate;_start;.*;main;alternate;(hot|cool);") >= 90
    record("python3", "-I", "-S", "alternate.py")
    assert share(r"^python3;_start;.*;alternate \(alternate.py:\d+\);"
                 r"(hot|cool) \(", within=r";spin \(") >= 99
    assert share(r";spin \(") >= 50


def test_a_meter_of_the_whole_system_teaches_too():
    start("chip=macsmc_hwmon")
    assert_learns()
    assert_exact_sums()
    tree = devices()
    assert tree["cpu"]["origin"] == ["derived"], tree
    assert tree["other-rest"]["joules"] > 0, tree


for subject in "interpreter", "alternate":
    shutil.copy(BUILD / "tests/subject" / subject, "/tmp")
shutil.copy("tests/subject/alternate.py", "/tmp")
os.chdir("/tmp")
main(globals())
