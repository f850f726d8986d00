#!/usr/bin/python3 -B
# SPDX-License-Identifier: GPL-2.0-only
"""etop load, unload and doctor, and what etop says when it cannot run.

Machines: amd
"""

import grp
import json
import os
import re
import shutil
import tempfile
from pathlib import Path

from lib.command import KO, SIM_KO, frame, sim
from lib.harness import main, run

NOBODY = {"user": 65534, "group": 65534, "extra_groups": []}
LOADED = Path("/sys/module/etop/initstate")
RELEASE = os.uname().release


def complaint(*arguments, status=1, **options):
    """Runs etop, which must fail with one message and show no value."""
    result = run("etop", *arguments, status=status, **options)
    assert result.stdout == "" and result.stderr.startswith("etop: "), result
    assert "\netop: " not in result.stderr, result
    return result.stderr


def doctor(status, **options):
    return run("etop", "doctor", status=status, **options).stdout


def test_without_counters_everything_says_so():
    for text in complaint("load", KO), complaint("--json"), doctor(1):
        assert re.search("no energy counters.*virtual machine", text), text
    assert not LOADED.exists()


def test_doctor_reads_the_registers_itself():
    run("modprobe", "msr")
    assert re.search("^Counters +none$", doctor(1), re.MULTILINE)
    run("insmod", SIM_KO)
    text = doctor(1)
    assert len(re.findall("package +0xc001029b 0x0*[1-9a-f]", text)) == 2, text
    assert "no module is built" in text and RELEASE in text, text
    assert "make install" in complaint("load")


def test_bad_files_and_parameters_load_nothing():
    assert "No such file" in complaint("load", "/missing/etop.ko")
    assert "is not etop.ko" in complaint("load", SIM_KO)
    for parameter, words in (("hertz=5", "unknown parameter"),
                             ("hz=1001", "refuses 'hz=1001'"),
                             ("floor_cpu_mw=1,1000001", "refuses"),
                             ("learn=perhaps", "refuses"),
                             ("hz", "PARAMETER=VALUE"),
                             ("gid=no-such-group", "no group")):
        assert words in complaint("load", KO, parameter, status=2)
    assert "sudo" in complaint("load", KO, **NOBODY)
    assert not LOADED.exists()


def test_a_module_for_another_kernel():
    other = Path(DIRECTORY, "other/etop.ko")
    other.parent.mkdir()
    other.write_bytes(Path(KO).read_bytes().replace(b" SMP ", b" XYZ "))
    assert f"not built for this kernel, {RELEASE}" in complaint("load", other)


def test_a_module_that_needs_an_unknown_symbol():
    other = Path(DIRECTORY, "other/etop.ko")
    other.write_bytes(Path(KO).read_bytes().replace(b"genl_register_family",
                                                    b"genl_register_nobody"))
    assert "needs a symbol" in complaint("load", other)


def test_counters_that_only_powercap_has():
    run("mount", "-t", "tmpfs", "zones", "/sys/class/powercap")
    sim("hide")
    try:
        zone = Path("/sys/class/powercap/intel-rapl:0")
        zone.mkdir()
        (zone / "name").write_text("package-0\n")
        (zone / "energy_uj").write_text("5\n")
        (zone / "max_energy_range_uj").write_text("1000\n")
        assert "no energy counters" in complaint("load", KO, "external=0")
        assert run("etop", "load", KO, "external=1").stdout == ""
        text = doctor(1)
        assert "only through powercap" in text and "etop load" in text, text
        # This returns only if the provider has let go of the pipes.
        assert "feeds it from powercap" in run("etop", "load", KO).stdout
        assert "powercap:package-0" in doctor(0)
        run("etop", "unload")
    finally:
        sim("unhide")
        run("umount", "/sys/class/powercap")


def test_an_installed_module_loads_by_name():
    installed = Path(DIRECTORY, "modules")
    installed.mkdir()
    shutil.copy(KO, installed)
    run("mount", "--bind", installed, f"/lib/modules/{RELEASE}")
    try:
        run("depmod")
        assert "not loaded.\nRun 'sudo etop load'" in complaint()
        run("etop", "load", "hz=250", "gid=users", "learn=0",
            "floor_cpu_mw=3500,4250")
        text = doctor(0)
    finally:
        run("umount", f"/lib/modules/{RELEASE}")
    assert "250 Hz" in text and "installed, unsigned" in text, text
    assert re.search("^package-1 +0xc001029b 0x", text, re.MULTILINE), text
    for line in ("Learning +no", r" +0 +0 +2 +\S+ +3\.500 .*",
                 r" +1 +1 +2 +\S+ +4\.250 .*", "PACKAGE +CPU_BASE_W .*",
                 r" +3 +1 - +[\d.]+ (measured|inferred)",
                 r" +all +all - +[\d.]+ (measured|inferred)"):
        assert re.search(f"^{line}$", text, re.MULTILINE), (line, text)


def test_doctor_tells_the_cost_in_text_and_json():
    assert re.search(r"^Cost +\d+\.\d{3}% of one CPU: switches \d.*\n"
                     r" +\d+ ns a switch, \d+ ns a reading", doctor(0), re.M)
    report = json.loads(run("etop", "doctor", "--json").stdout)
    cost = report["cost"]
    spent = sum(cost[f"{x}_seconds"] for x in ("switch", "tick", "billing"))
    share = 100 * spent / cost["loaded_seconds"]
    assert abs(cost["cpu_percent"] - share) < 0.01, cost
    assert min(cost.values()) > 0 and report["health"]["samples"] > 0, report
    assert report["can_run"] and report["remedy"] is None, report

    report = json.loads(
        run("etop", "doctor", "--json", status=1, **NOBODY).stdout)
    assert not report["can_run"] and "gid=" in report["remedy"], report
    assert report["cost"] is None and report["health"] is None, report
    assert "either" in complaint("doctor", "--json", "--verify", status=2)


def test_verify_refuses_bad_arguments():
    for argument in "--verify=4", "--verify=nan", "--verify=9s", "--verif":
        assert "--verify" in complaint("doctor", argument, status=2)


def test_output_that_goes_nowhere_is_a_failure():
    with open("/dev/full", "w") as full:
        assert "No space" in run("etop", "doctor", "--verify", stdout=full,
                                 status=1).stderr
    assert "cannot write" in complaint("-bn1", "-d0",
                                       preexec_fn=lambda: os.close(1))


def test_only_the_group_may_read():
    for text in complaint("-bn1", **NOBODY), doctor(1, **NOBODY):
        assert "no permission" in text and "gid=" in text, text
    member = dict(NOBODY, extra_groups=[grp.getgrnam("users").gr_gid])
    assert frame("-d0", **member)["processes"]


def test_twice_is_harmless_unless_parameters_would_be_lost():
    assert "already loaded" in run("etop", "load", KO).stdout
    assert "unload" in complaint("load", KO, "hz=10")
    assert "sudo" in complaint("unload", **NOBODY)
    assert run("etop", "unload").stdout == "" and not LOADED.exists()
    assert "not loaded" in run("etop", "unload").stdout


with tempfile.TemporaryDirectory() as DIRECTORY:
    try:
        main(globals())
    finally:
        run("rmmod", "msr")
