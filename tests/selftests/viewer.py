#!/usr/bin/python3 -B
# SPDX-License-Identifier: GPL-2.0-only
"""The viewer's batch output, and etop trace.

Machines: amd
Kernels: any
"""

import csv
import json
import os
import re
import signal
import subprocess
from decimal import Decimal
from pathlib import Path

from lib.command import KO, SIM_KO, frame, frames, sim
from lib.harness import PATIENCE, main, run, until
from lib.subjects import (HOSTILE_NAME, HOSTILE_ON_SCREEN, burst, end,
                          start)

EXAMPLE = Path(os.environ["ETOP_BUILD"], "user/examples/joules")
CGROUPS = Path("/sys/fs/cgroup")
CONTAINER = "0123456789abcdef" * 4
POD = "11111111-2222-3333-4444-555555555555"
VIEWS = ["threads", "tree", "programs", "users", "services", "cgroups",
         "cores", "scope"]
os.environ["LC_ALL"] = "C.UTF-8"


def row(listing, wanted, key="pid"):
    [found] = [entry for entry in listing if entry[key] == wanted]
    return found


def stream(*arguments, output=subprocess.PIPE):
    """An etop that goes on while the test does."""
    return subprocess.Popen(["etop", *arguments], encoding="utf-8",
                            stdout=output, stderr=subprocess.PIPE)


def count_ticks():
    """How many were taken, and how many missed."""
    return [int(count) for count in re.search(
        r"(\d+) samples, (\d+) missed", run("etop", "doctor").stdout).groups()]


def next_frame(process):
    return json.loads(process.stdout.readline(), parse_float=Decimal)


def finish(process):
    """Returns the rest of its output, and its errors."""
    process.send_signal(signal.SIGTERM)
    output = process.stdout.read(), process.stderr.read()
    process.wait(PATIENCE)
    return output


def test_json_has_its_fixed_shape():
    one = frame()
    assert one["version"] == 1 and one["simulated"] is True
    assert [d["name"] for d in one["domains"]] == ["package-0", "package-1"]
    accounts = [one[k] for k in ("total", "idle", "exited", "unattributed")]
    for account in accounts + one["domains"] + [row(one["processes"], HOT)]:
        assert account["joules"].as_tuple().exponent == -6, account
        assert account["watts"] >= 0, account

    init = row(one["processes"], 1)
    assert init["joules"] == init["cpu_joules"] and init["dram_joules"] is None
    assert row(one["processes"], HOSTILE)["comm"] == HOSTILE_NAME.decode(
        errors="replace")


def test_confidence_follows_the_uncertainty():
    one = frame("-H")
    tasks = one["processes"] + one["threads"]
    assert {task["joules"] > 0 for task in tasks} == {False, True}
    for task in tasks:
        joules, error = task["joules"], task["uncertainty_joules"]
        assert task["confidence"] == (
            None if not joules else "high" if error * 10 <= joules else
            "medium" if error * 3 <= joules else "low"), task


def test_watts_are_the_change_in_joules_most_first():
    first, second = frames("-n2", "-d0.5")
    assert second["seconds"] > Decimal("0.1")
    before, after = (row(one["processes"], HOT) for one in (first, second))
    gain = after["joules"] - before["joules"]
    assert gain > 0
    assert abs(after["watts"] * second["seconds"] / gain - 1) < 0.001
    watts = [p["watts"] for p in second["processes"] if p["watts"] is not None]
    assert watts == sorted(watts, reverse=True)


def test_a_parallel_build_shows_its_compilers():
    files = 4
    Path("/tmp/empty.c").touch()
    Path("/tmp/Makefile").write_text(
        f"all: {' '.join(f'{n}.s' for n in range(files))}\n"
        "%.s: ; cc -nostdinc -S empty.c -o $@\n")
    viewer = stream("--json", "-d0.5", "--view=tree")
    seen = [next_frame(viewer)]
    build = subprocess.Popen(["make", "-rsj", "-C/tmp"])

    def compilers():
        seen.append(next_frame(viewer))
        return [r for r in seen[-1]["ended"] if r["comm"] == "cc1"]

    try:
        [last] = until(compilers, lambda r: r and r[0]["ended"] == files)
        assert build.wait(PATIENCE) == 0
        until(lambda: compilers() and "make" in str(seen[-1]["ended"]))
    finally:
        finish(viewer)

    # Alive or ended, their rows' watts carry their joules, and only once.
    shown = sum((r["watts"] or 0) * one["seconds"] for one in seen
                for r in one["processes"] + one["ended"] if r["comm"] == "cc1")
    assert last["joules"] > 1 and 0 < shown / last["joules"] < 1.001
    assert any(one["exited"]["watts"] > 0 for one in seen)

    # With make gone too, they are this program's children.
    tree = seen[-1]["tree"]
    assert row(tree, "cc1", "comm")["depth"] == (
        row(tree, os.getpid())["depth"] + 1)


def test_cgroups_have_names_and_outlast_their_removal():
    pod = f"/kubepods/burstable/pod{POD}"
    paths = [f"{pod}/crio-{CONTAINER}", "/system.slice/ssh.service",
             "/machine/qemu-1-web.libvirt-qemu", '/odd/a,"b\033']
    for path in paths:
        (CGROUPS / path[1:]).mkdir(parents=True)
        (CGROUPS / path[1:] / "cgroup.procs").write_text(str(HOT))
        until(lambda: int((CGROUPS / path[1:] / "cpu.stat").read_text().split()
                          [1]) > 30000)
    (CGROUPS / "cgroup.procs").write_text(str(HOT))
    (CGROUPS / paths[0][1:]).rmdir()

    one = until(lambda: frame("--cgroups"), lambda one: paths[0] in str(
        one["removed_cgroups"]))
    gone = row(one["removed_cgroups"], paths[0], "path")
    unit, vm, odd = (row(one["cgroups"], path, "path") for path in paths[1:])
    assert (gone["container_id"], gone["runtime"], gone["pod_uid"]) == (
        CONTAINER, "crio", POD)
    assert unit["unit"] == "ssh.service" and vm["vm"] == "web"
    assert odd["unit"] is odd["container_id"] is odd["vm"] is None
    assert all(cgroup["joules"] > 0 for cgroup in (gone, unit, vm, odd))
    assert row(one["cgroups"], pod, "path")["joules"] >= gone["joules"]
    assert paths[0] not in [cgroup["path"] for cgroup in one["cgroups"]]

    for path in paths:
        for directory in [Path(path[1:]), *Path(path[1:]).parents][:-1]:
            if (CGROUPS / directory).exists():
                (CGROUPS / directory).rmdir()


def test_p_selects_processes_and_h_shows_their_threads():
    one = frame("-H", "-p", f"1,{HOT}")
    assert {p["pid"] for p in one["processes"]} == {1, HOT}
    assert {t["tid"] for t in one["threads"]} == {1, HOT}
    assert "no such process" in run("etop", "-p4000000", status=1).stderr


def test_without_a_terminal_it_prints_text():
    text = run("etop", "-n2", "-d0.1", "-H").stdout
    assert len(re.findall(r"^ +TID USER +WATTS +JOULES ", text, re.M)) == 2
    assert "[simulated], from AMD RAPL at 1000 Hz" in text
    text += run("etop", "-n1", "-d0.1", "-p", str(HOSTILE)).stdout
    assert HOSTILE_ON_SCREEN in text and "\033" not in text


def test_a_closed_pipe_is_quiet_and_a_full_disk_is_not():
    reader, writer = os.pipe()
    os.close(reader)
    for arguments in ["-d0"], ["trace"]:
        assert run("etop", *arguments, stdout=writer).stderr == ""
    with open("/dev/full", "w") as full:
        assert "No space" in run("etop", "-d0", stdout=full, status=1).stderr


def test_trace_has_every_sample_or_reports_the_gap():
    # It has been stopped since the first test. One package has to overflow.
    _, missed = until(count_ticks, lambda now: now[0] > TAKEN + 2 * 4096)
    TRACE.send_signal(signal.SIGCONT)
    output, errors = finish(TRACE)
    assert TRACE.returncode == 0

    rows = list(csv.DictReader([TRACE_HEADING, *output.splitlines()]))
    lost = [(r["lost"], r["package"]) for r in rows if r["lost"] != "0"]
    assert lost and lost == re.findall(
        r"gap: (\d+) samples of package (\d) were overwritten", errors), errors
    skipped = re.findall(r"gap: a late timer skipped (\d+)", errors)
    assert sum(map(int, skipped)) >= missed - MISSED, errors
    for package in "01":
        own = [r for r in rows if r["package"] == package]
        for before, after in zip(own, own[1:]):
            assert Decimal(after["time"]) >= Decimal(before["time"])
            assert after["dram_joules"] == ""
            gain = (Decimal(after["package_joules"]) -
                    Decimal(before["package_joules"]))
            assert gain >= 0 and (after["watts"] != "") == (gain > 0), after
    times = [Decimal(r["time"]) for r in rows]
    assert any(Decimal("0.0009") < after - before < Decimal("0.0011")
               for before, after in zip(times, times[1:]))


def test_trace_ends_on_time_and_refuses_nonsense():
    assert run("etop", "trace", "-d0.2").stdout.count("\n") > 1
    for word in "-d0", "-dx", "-d", "-p1", "now":
        assert word[2:] + "'" in run("etop", "trace", word, status=2).stderr


def test_every_view_adds_up_once_the_counters_stop():
    assert frame("--view=scope")["scope"]
    sim("stop")
    one = until(lambda: frame(*(f"--view={view}" for view in VIEWS)),
                lambda one: "2 of 2 packages" in str(one["notices"]))
    assert one["total"]["watts"] is None

    def joules(*lists):
        return sum(part["joules"] for parts in lists for part in parts)

    rest = [one["idle"], one["unattributed"]]
    total, tasks = one["total"]["joules"], one["tasks"]["joules"]
    assert joules(one["processes"], [one["exited"]], rest) == total
    assert joules([one["tasks"]], rest) == joules(one["cores"]) == total
    for view in "programs", "users", "services":
        assert joules(one[view]) == tasks, view
    assert joules(r for r in one["tree"] if r["depth"] == 0) == tasks
    assert joules(one["threads"], one["ended_threads"]) == joules(
        one["processes"])
    assert row(one["cgroups"], "/", "path")["joules"] == tasks

    rows = list(csv.DictReader(run(
        "etop", "--csv", "-n1", "--share-idle").stdout.splitlines()))
    assert sum(Decimal(r["joules"]) for r in rows) == (
        tasks + one["idle"]["joules"])
    assert row(rows, str(HOSTILE))["comm"] == HOSTILE_ON_SCREEN


def test_library_json_and_text_agree():
    joules = run(EXAMPLE, HOT).stdout.split()[0]
    assert Decimal(joules) > 1
    assert row(frame()["processes"], HOT)["joules"] == Decimal(joules)
    line = rf"^ *{HOT} root +\S+ +{re.escape(joules[:-3])} "
    assert re.search(line, run("etop", "-bn1").stdout, re.MULTILINE)


def test_batch_and_trace_outlast_the_module():
    def says(process, words):
        assert any(words in line for line in process.stderr), words

    sim("start")
    with open("/tmp/frames", "w") as file, open("/tmp/trace", "w") as other:
        viewer = stream("--json", "-d0.2", output=file)
        trace = stream("trace", output=other)

    def totals():
        lines = Path("/tmp/frames").read_text().split("\n")[:-1]
        return [json.loads(line)["total"]["joules"] for line in lines]

    try:
        until(lambda: totals() and os.path.getsize("/tmp/trace"))
        run("etop", "unload")
        says(viewer, "not loaded: waiting")
        says(trace, "gap: the module has gone")
        size = os.path.getsize("/tmp/trace")
        run("etop", "load", KO)
        says(viewer, "loaded again")
        says(trace, "the module is back")
        until(totals, lambda joules: joules != sorted(joules))
        until(lambda: os.path.getsize("/tmp/trace") > size)
    finally:
        viewer.kill()
        trace.kill()


run("insmod", SIM_KO)
run("etop", "load", KO)
sim("name hot 40000 0")
HOT = start(b"hot", burst)
HOSTILE = start(HOSTILE_NAME, signal.pause)
TRACE = stream("trace")
TRACE_HEADING = TRACE.stdout.readline()
TRACE.send_signal(signal.SIGSTOP)
TAKEN, MISSED = count_ticks()
try:
    main(globals())
finally:
    end(HOT)
    end(HOSTILE)
    TRACE.kill()
