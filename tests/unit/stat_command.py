#!/usr/bin/python3 -B
# SPDX-License-Identifier: GPL-2.0-only
"""`etop stat` as users see it, on the values of tests/subject/staged.c."""

import csv
import json
import os
import pty
import re
import runpy
import signal
import socket
import subprocess
import tempfile
import time
from pathlib import Path
from xml.etree import ElementTree

HERE = Path(__file__).resolve().parent
harness = runpy.run_path(str(HERE.parent / "selftests/lib/harness.py"))
until = harness["until"]

ETOP = Path(os.environ.get("BUILD", "build"), "tests/subject/staged").resolve()
VERSION_1 = HERE / "fixtures/stat-version-1.json"
HOSTILE = ": '=1,\"</text>&\033[31m\udcff\uffffé\n'"
SVG = "{http://www.w3.org/2000/svg}"

scratch = tempfile.TemporaryDirectory()
os.environ.pop("SUDO_UID", None)
os.environ.update(TERM="xterm", LC_ALL="C.UTF-8", XDG_CONFIG_HOME=scratch.name)


def afresh():
    os.chdir(tempfile.mkdtemp(dir=scratch.name))


def stat(*words, status=0, **environment):
    return harness["run"](ETOP, "stat", *words, status=status,
                          env={**os.environ, **environment}).stderr


def saved(path="out.json"):
    return json.loads(Path(path).read_text())


def joules(command=0):
    return [run["joules"] for run in saved()["commands"][command]["runs"]]


def costing(name, *costs):
    """A line for the shell that costs the next of these, and then fails."""
    Path(name).write_text("".join(f"{cost}\n" for cost in costs))
    Path("next").write_text(
        'head -n 1 $1 >cost && test -s cost && sed -i 1d $1 || exit 7\n')
    return f"sh next {name}"


def row(report, label):
    return re.search(rf"^(.*) {label}\b(.*)$", report, re.M).expand(
        r"\1 \2").split()


def test_the_default_report_is_energy_time_power_and_the_verdict():
    afresh()
    assert stat("-r4", "-c", costing("a", "9 2", "10 2", "10 2", "11 2"),
                "-c", costing("b", *["8 1"] * 4), DRAM="1") == """
etop stat: sh next a (4 runs; medium confidence)
      10.00 J   energy      +- 0.82     (9.00 to 11.00)
      2.000 s   elapsed     +- 0.000    (2.000 to 2.000)
      5.000 W   mean power  +- 0.408    (4.500 to 5.500)

etop stat: sh next b (4 runs; medium confidence)
      8.000 J   energy      +- 0.000    (8.000 to 8.000)
      1.000 s   elapsed     +- 0.000    (1.000 to 1.000)
      8.000 W   mean power  +- 0.000    (8.000 to 8.000)

sh next b  against  sh next a
  without idle power: uses 20.0% less energy
  with idle power:    uses 35.0% less energy
"""


def test_carbon_and_cost_need_rates():
    afresh()
    report = stat("--carbon=400", "--price=0.36 EUR", "--json=out.json",
                  "--csv=out.csv", "-c", costing("a", "9000 2"))
    assert row(report, "carbon")[:2] == ["1.00", "g"], report
    assert row(report, "cost") == ["0.000900", "EUR"], report
    assert "only the devices that etop measures" in report
    assert saved()["commands"][0]["carbon_grams"] == 1
    [run] = csv.DictReader(Path("out.csv").read_text().splitlines())
    assert float(run["cost"]) == 0.0009
    assert "cost" not in stat("--json=out.json", "-c", costing("a", "9 2"))
    assert saved()["commands"][0]["cost"] is None


def test_the_default_report_shows_what_is_missing():
    afresh()
    assert stat("-c", "echo 6 2 >cost").splitlines()[2:] == [
        "      6.000 J   energy", " <not measured>   dram",
        "      2.000 s   elapsed", "      3.000 W   mean power"]
    report = stat("-c", "echo nan >cost")
    assert re.findall("<not measured> (.*)", report) == [
        "energy", "mean power"], report


def test_one_run_has_every_value_and_no_spread():
    afresh()
    report = stat("-v", "--json", "out.json", "--",
                  "sh", "-c", "echo 6 2 1 >cost")
    assert "sh -c 'echo 6 2 1 >cost' (1 run; medium confidence)" in report
    assert row(report, "energy") == ["6.000", "J"], report
    assert row(report, "mean power") == ["3.000", "W"]
    assert row(report, "energy-delay product") == ["12.00", "Js"]
    assert row(report, "whole machine") == ["17.00", "J"]
    assert row(report, "other processes") == ["1.000", "J"]
    assert row(report, "dram") == ["<not", "measured>"]
    assert "deviation" not in report and "Warning" not in report

    whole = saved()
    assert whole["version"] == 1 and whole["complete"]
    [command] = whole["commands"]
    assert command["summary"]["joules"]["deviation"] is None
    assert command["runs"][0].items() >= {
        "joules": 6, "seconds": 2, "cpu_joules": 6, "dram_joules": None,
        "joules_with_floor": 16, "idle_joules": 10, "floor_watts": 5,
        "unattributed_joules": 0, "confidence": "medium", "status": 0,
        "domains": [{"name": "package-0", "joules": 17}]}.items()
    assert whole["environment"]["kernel"] == os.uname().release


def test_streams_and_status_pass_through():
    afresh()
    result = subprocess.run(
        [ETOP, "stat", "--json=out.json", "sh", "-c",
         "cat; echo err >&2; ls /proc/self/fd; exit 3"],
        input="in\n", capture_output=True, text=True)
    assert (result.returncode, result.stdout) == (3, "in\n0\n1\n2\n3\n")
    assert result.stderr.startswith("err\n") and "elapsed" in result.stderr
    assert saved()["commands"][0]["runs"][0]["status"] == 3
    stat("sh", "-c", "kill -KILL $$", status=137)
    assert "cannot run" in stat("./absent", status=127)
    assert "cannot run" in stat("./out.json", status=126)
    assert "cannot write" in stat("--csv", "a/b", "touch", "ran", status=125)
    assert not Path("ran").exists()


def shell(line, status=0, **options):
    """In the line, `save FILE` runs a command that prints, and exports CSV."""
    return harness["run"](
        "sh", "-c", 'save() { "$0" stat --csv "$1" -c "echo ran"; }; ' + line,
        ETOP, status=status, **options)


def first_fields(text):
    return [line.split(",")[0] for line in text.splitlines()]


def test_descriptors_are_written_to_and_keep_what_they_hold():
    afresh()
    os.symlink("/proc/self/fd/1", "link")
    for name in "-", "/dev/fd/1", "link", "/proc/self/fd/3", "log":
        for arrow, kept in (">>", ["old"]), (">", []):
            Path("log").write_text("old\n")
            shell(f"{{ save {name} 3>&1; echo last; }} {arrow}log")
            assert first_fields(Path("log").read_text()) == kept + [
                "ran", "command", "echo ran", "last"], (name, arrow)
    assert sorted(os.listdir()) == ["link", "log"] and os.path.islink("link")

    with open("log", "w") as log:
        print("old", file=log, flush=True)
        shell(f"save /proc/{os.getpid()}/fd/{log.fileno()}")
    assert first_fields(Path("log").read_text()) == [
        "old", "command", "echo ran"]


def test_pipes_and_sockets_are_written_to():
    afresh()
    whole = ["ran", "command", "echo ran"]
    assert first_fields(shell("save -").stdout) == whole
    assert first_fields(
        shell("mkfifo f; cat f & save f; wait; test -p f").stdout) == whole
    ours, theirs = socket.socketpair()
    with ours, theirs:
        shell("save /dev/fd/1", stdout=theirs)
        assert first_fields(ours.recv(1 << 16).decode()) == whole
        ours.close()
        assert "cannot write '-'" in shell(
            '"$0" stat --csv - true', status=125, stdout=theirs).stderr


def test_a_descriptor_that_is_not_for_writing_is_refused():
    afresh()
    Path("input").write_text("precious")
    os.symlink("/proc/self/fd/9", "link")
    for line in "save /dev/fd/0 <input", "save link 9>&-", "save - 1<input":
        result = shell(line, status=125)
        assert "cannot write" in result.stderr and not result.stdout, line
    assert Path("input").read_text() == "precious" and os.path.islink("link")


def test_a_file_keeps_its_links_and_its_mode():
    afresh()
    Path("plain").write_text("old")
    Path("plain").chmod(0o640)
    Path("twin").write_text("old\n" * 999)
    os.link("twin", "hard")
    os.symlink("new", "dangling")
    with open("plain") as reader:
        shell("save plain && save hard && save dangling")
        assert reader.read() == "old", "it was not replaced in one step"
    for name in "plain", "twin", "new":
        assert first_fields(Path(name).read_text()) == ["command", "echo ran"]
    assert Path("plain").stat().st_mode & 0o777 == 0o640
    assert len(os.listdir()) == 5 and os.path.islink("dangling")


def test_runs_take_turns_after_their_preparation():
    afresh()
    began = time.monotonic()
    stat("-r2", "-w1", "--pause=0.05", "--prepare", "printf p >>log", "--json",
         "out.json", "-c", "printf a >>log", "-c", "printf b >>log")
    assert time.monotonic() - began >= 5 * 0.05
    assert Path("log").read_text() == "papb" * 3
    assert len(joules(0)) == len(joules(1)) == 2


def test_repeats_are_summarised_without_the_warm_up():
    afresh()
    report = stat("--verbose", "-r4", "-w1", "-c", costing("a", 99, 1, 2, 3, 6))
    assert row(report, "energy") == [
        "3.000", "J", "2.500", "2.160", "0.000", "to", "6.437"], report


def test_no_interval_goes_below_zero():
    afresh()
    report = stat("-v", "-r2", "--json=out.json",
                  "-c", costing("a", "1 0.1 1 1", "9 3 20 0"))
    assert row(report, "elapsed")[4:] == ["0.000", "to", "19.974"], report
    assert not re.search(r" -\d", report), report
    assert {summary["low"] for summary in saved()["commands"][0][
        "summary"].values() if summary and summary["deviation"]} == {0}


def test_idle_power_can_turn_the_verdict():
    afresh()
    report = stat("-v", "--json", "out.json",
                  "-c", costing("fast", *["10 1"] * 10),
                  "-c", costing("slow", *["8 2"] * 10))
    assert "without idle power: uses 20.0% less energy" in report, report
    assert "with idle power:    uses 20.0% more energy" in report
    assert "U 100, p 1.1e-05, Cliff's delta +1.00" in report
    [match] = saved()["comparisons"]
    assert match["joules"]["verdict"] == "less"
    assert match["joules_with_floor"]["ratio"] == 1.2
    assert "a tie" in stat("-c", "true", "-c", "true")
    assert "too few runs" in stat("-r3", "-c", "true", "-c", "true")


def test_unreliable_runs_are_warned_of():
    afresh()
    for costs, warning in [
            ((9, 9, 30, 9, 9), "outliers in 1 of 5 runs"),
            ((30, 9, 9, 9, 9), "the first run cost far more"),
            (("9 1 6",), "other processes used 30%"),
            (("1 0.009 1",), "a run of 9 ms is too short"),
            (("nan",), "nothing measures energy")]:
        report = stat("--json", "out.json", "-r", len(costs),
                      "-c", costing("a", *costs))
        [only] = saved()["warnings"]
        assert warning in only and f"Warning: {only}" in report, report
    Path("cost").write_text("1")
    assert "idle power is not known" in stat("true", IDLE_UNKNOWN="1")
    assert "<not measured>   idle\n" in stat("-v", "true", IDLE_UNKNOWN="1")


def test_only_orphans_that_outlive_the_command_are_warned_of():
    afresh()
    orphan = "timeout 60 cat fifo >/dev/null 2>&1 &"
    os.mkfifo("fifo")
    with open("fifo", "r+b", buffering=0):
        assert "outlived" in stat("-c", orphan)
        assert "outlived" not in stat("--prepare", orphan, "true")
        # This also shows that an orphan is not left a zombie.
        assert "outlived" not in stat("-c", """
            (sleep 0.1 & echo $! >pid)
            while test -e /proc/$(cat pid); do sleep 0.01; done""")


def test_a_failure_keeps_the_runs_before_it():
    afresh()
    out = ("-r5", "--json", "out.json")
    assert "(2 runs" in stat(*out, "-c", costing("a", 1, 2), status=7)
    assert joules() == [1, 2] and not saved()["complete"]
    assert "cannot measure" in stat(*out, "-c", costing("a", 3, -1),
                                    status=125)
    assert joules() == [3]
    assert "sh next a: failed with status 7" in stat(
        *out, "--prepare", costing("a", 4), "true", status=7)
    assert joules() == [4]
    stat(*out, "--csv=c", "--svg=s", "-c", "echo 5 >cost", "-c", "false",
         status=1)
    assert (joules(0), joules(1)) == ([5], [])
    stat(*out, "false", status=1)
    assert joules() == [5], "an empty study replaced the file"


def in_terminal(words, cue=None):
    """Types Ctrl-C once the file cue is there. Gives the status and screen."""
    pid, terminal = pty.fork()
    if not pid:
        signal.signal(signal.SIGINT, signal.SIG_DFL)
        os.execv(ETOP, [ETOP, "stat", *words])
    if cue:
        until(Path(cue).exists)
        os.write(terminal, b"\3")
    screen = b""
    try:
        while chunk := os.read(terminal, 4096):
            screen += chunk
    except OSError:
        pass
    os.close(terminal)
    return os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1]), screen.decode()


def test_ctrl_c_keeps_the_runs_before_it():
    for trap in "", "trap 'exit 0' INT;":
        afresh()
        line = costing("a", 1, 2) + \
            f" || {{ {trap} : >cue; while :; do sleep 0.05; done; }}"
        status, screen = in_terminal(["-r9", "--json=out.json", "-c", line],
                                     "cue")
        assert (status, joules()) == (130, [1, 2]), screen
        assert "stopped by SIGINT" in screen

    afresh()
    status, screen = in_terminal(
        ["-r9", "--json=out.json", "--pause=3600", "--prepare",
         "test ! -e cost || : >cue", "-c", costing("a", 1)], "cue")
    assert (status, joules()) == (130, [1]), screen


def test_a_signal_to_etop_reaches_the_command():
    afresh()
    assert "elapsed" in stat(
        "-c", "trap 'exit 9' TERM; kill $PPID; while :; do sleep 0.05; done",
        status=9)


def test_the_progress_bar_is_for_terminals_and_repeats():
    afresh()
    status, screen = in_terminal(["-r3", "-w1", "true"])
    assert "[                    ] 1/4, warm-up" in screen, screen
    assert re.search(r"\[#{10} {10}\] 3/4, \d+ s left", screen)
    assert "\r\033[K\r\netop stat:" in screen
    assert "\033" not in in_terminal(["true"])[1] + stat("-r3", "true")


def test_exports_hold_any_command_as_text():
    afresh()
    Path("cost").write_text("2")
    report = stat("-r2", "--json=out.json", "--csv=out.csv", "--svg=out.svg",
                  "-c", HOSTILE, "-c", "sleep 0.1")
    assert "\033" not in report
    assert saved()["commands"][0]["command"] == HOSTILE.replace(
        "\udcff", "\ufffd")
    shown = r""": '=1,"</text>&\x1b[31m\xff\xef\xbf\xbfé\x0a'"""
    with open("out.csv", newline="") as file:
        rows = list(csv.DictReader(file))
    assert [(r["command"], r["run"]) for r in rows] == [
        (shown, "1"), (shown, "2"), ("sleep 0.1", "1"), ("sleep 0.1", "2")]
    assert rows[3].items() >= {"joules": "2.000000", "dram_joules": "",
                               "package-0_joules": "7.000000"}.items()
    panels = ElementTree.parse("out.svg").findall(SVG + "g")
    assert [panel[0].text for panel in panels] == [shown, "sleep 0.1"]
    assert panels[1].find(f"{SVG}path[@class='command']") is not None
    stat("-r1", "--baseline=out.json", "-c", HOSTILE)


def test_a_model_is_named_in_every_output():
    afresh()
    for environment in {}, {"MODELLED": "1"}:
        report = stat("--json=out.json", "--csv=out.csv", "--svg=out.svg",
                      "true", **environment)
        [line] = csv.DictReader(Path("out.csv").read_text().splitlines())
        assert {"modelled" in report, line["modelled"] == "1",
                "modelled" in Path("out.svg").read_text(),
                saved()["commands"][0]["runs"][0]["modelled"],
                "modelled" in stat("--baseline=out.json", "true"),
                } == {bool(environment)}


def test_an_estimated_idle_power_is_named_in_every_output():
    afresh()
    for environment in {}, {"ESTIMATED": "1"}:
        report = stat("--json=out.json", "--csv=out.csv", "--svg=out.svg",
                      "true", **environment)
        [line] = csv.DictReader(Path("out.csv").read_text().splitlines())
        assert {"errs high" in report, line["floor_estimated"] == "1",
                "estimated high" in Path("out.svg").read_text(),
                saved()["commands"][0]["runs"][0]["floor_estimated"],
                "errs high" in Path("out.json").read_text(),
                "errs high" in stat("--baseline=out.json", "true"),
                } == {bool(environment)}


def test_only_a_significant_rise_past_the_threshold_fails():
    afresh()
    stat("-r5", "--json=base", "-c", costing("old", 98, 99, 100, 101, 102))
    for costs, status in [
            ((108, 109, 110, 111, 112), 123),
            ((103, 103, 104, 104, 104), 0),
            ((90, 95, 100, 110, 200), 0),
            ((50, 51, 52, 53, 54), 0),
            (("100 4",) * 5, 123),
            (("nan",) * 5, 125)]:
        report = stat("-r5", "--baseline=base", "--threshold=5%", "--json",
                      "out.json", "-c", costing("new", *costs), status=status)
        assert ("A regression" in report) == (status == 123) == \
            saved()["comparisons"][0]["regression"], report
    assert "100.0% more" in stat("--baseline=base", "-c", "echo 200 >cost")
    assert "can never differ" in stat(
        "-r2", "--baseline=base", "--threshold=5", "true", status=125)


def verdicts():
    [match] = saved()["comparisons"]
    return [match[basis]["verdict"]
            for basis in ("joules", "joules_with_floor")]


def gate(cost, status, **environment):
    return stat("-r4", "--baseline=base", "--threshold=5", "--json=out.json",
                "-c", f"echo {cost} >cost", status=status, **environment)


def save_base(cost, **environment):
    stat("-r4", "--json=base", "-c", f"echo {cost} >cost", **environment)


def assert_withheld(report, reason):
    assert verdicts() == ["withheld"] * 2, report
    assert report.count("no verdict") == 2 and "ratio" not in report, report
    [match] = saved()["comparisons"]
    assert match["joules"]["ratio"] is None and not match["regression"]
    assert reason in match["reasons"][0], match
    assert f"Reason: {match['reasons'][0]}" in report


def test_unsound_runs_on_either_side_give_no_verdict_and_pass_no_gate():
    afresh()
    for cost, environment, reason in [
            (50, {"IDLE_UNKNOWN": "1"}, "power was not known in 4 of 4 runs"),
            (50, {"ESTIMATED": "1"}, "idle power was an estimate"),
            (50, {"LOST": "1"}, "could not account"),
            (50, {"CONFIDENCE": "0"}, "confidence was low"),
            (0, {"CONFIDENCE": "-1"}, "or missing"),
            ("50 0.005", {}, "too short")]:
        save_base(100)
        assert_withheld(gate(cost, 125, **environment), reason)
        assert_withheld(
            stat("-r4", "--json=out.json", "-c", "echo 100 >cost",
                 "-c", f"echo {cost} >cost", **environment), reason)

        save_base(cost, **environment)
        error = gate(100, 125)
        assert reason in error and error.count("\n") == 1, error
        assert_withheld(stat("-r4", "--baseline=base", "--json=out.json",
                             "-c", "echo 100 >cost"), reason)


def test_work_that_outlives_a_command_gives_no_verdict():
    afresh()
    orphan = "timeout 60 cat fifo >/dev/null 2>&1 &"
    os.mkfifo("fifo")
    with open("fifo", "r+b", buffering=0):
        assert_withheld(stat("-r4", "--json=out.json", "-c", "true",
                             "-c", orphan), "outlived")
        os.rename("out.json", "base")
        gated = "-r4", "--baseline=base", "--threshold=5", "-c", "true"
        assert "outlived" in stat(*gated, "-c", orphan, status=125)
        stat(*gated)


def test_sides_that_were_measured_differently_give_no_verdict():
    afresh()
    save_base(20)
    for environment, reason in [
            ({"IDLE_WATTS": "9"}, "is 9 W, and the baseline's was 5 W"),
            ({"DRAM": "1"}, "dram_joules"), ({"MODELLED": "1"}, "modelled")]:
        assert_withheld(gate(16, 125, **environment), reason)


def test_a_drift_of_idle_power_decides_nothing():
    afresh()
    save_base(10)
    gate(13, 123, IDLE_WATTS="5.3")
    assert verdicts() == ["more", "more"]
    # 2% either way: that may be idle power, but is within the threshold.
    gate(9.8, 0, IDLE_WATTS="5.2")
    assert verdicts() == ["withheld", "withheld"]
    # 3% more as measured, but 7% if idle power was only measured higher.
    assert "idle power differs" in gate(10.3, 125, IDLE_WATTS="5.4")


def test_kernel_threads_have_a_row_and_are_not_taken_for_a_busy_machine():
    afresh()
    line = "echo 1.25 1 10.5 10.25 >cost"
    report = stat("-v", "--json=out.json", "--csv=out.csv", "-c", line)
    assert row(report, "other processes") == ["10.50", "J"]
    assert "10.25 J       kernel threads\n" in report, report
    [warning] = saved()["warnings"]
    report = stat("-c", line)
    assert "leaves out work by kernel threads)" in report and warning in report
    assert "kernel threads used 10.2 J" in warning and "11.5 J" in warning
    [line] = csv.DictReader(Path("out.csv").read_text().splitlines())
    assert float(line["kernel_threads_joules"]) == 10.25 == \
        saved()["commands"][0]["runs"][0]["kernel_threads_joules"]

    # These were at work before the command was.
    report = stat("-c", "sleep 0.5; echo 60 1 20 >cost", KERNEL_WATTS="20")
    assert "was busy" in report and "behalf" not in report, report

    report = stat("-v", "-c", "echo 1 1 10 10 >cost", IN_NAMESPACE="1")
    assert "<not measured>     kernel threads" in report, report
    assert "or kernel threads" in report and "was busy" not in report


def test_moving_work_into_kernel_threads_is_no_saving():
    afresh()
    save_base(10)
    assert_withheld(gate("2 1 12 12", 125), "rise in kernel threads")
    gate("2 1 3 3", 0)
    assert verdicts() == ["less", "less"]
    save_base(10, IN_NAMESPACE="1")
    assert_withheld(gate("2 1 3 3", 125), "not measured on the other")


def test_a_version_1_file_is_judged_by_what_it_holds():
    afresh()
    for change, reason in [
            ({"confidence": "low"}, "confidence was low"),
            ({"joules_with_floor": None, "floor_watts": None}, "not known")]:
        old = saved(VERSION_1)
        del old["commands"][1:]
        old["commands"][0]["runs"][2].update(change)
        Path("base").write_text(json.dumps(old))
        error = gate(9, 125, DRAM="1")
        assert reason in error and "in 1 of 5 runs" in error, error


def test_version_1_still_serves_as_a_baseline():
    afresh()
    old = saved(VERSION_1)
    hot, cool = old["commands"]
    Path("interpreter").write_text("#!/bin/sh\ncp $1 cost\n")
    Path("interpreter").chmod(0o755)
    Path("hot").write_text(str(hot["summary"]["joules"]["mean"] * 2))
    Path("cool").write_text(str(cool["summary"]["joules"]["mean"] / 2))
    report = stat("--baseline", VERSION_1, "--json=out.json",
                  "-c", cool["command"], "-c", hot["command"], DRAM="1")
    new = saved()
    assert [round(match["joules"]["ratio"], 3) for match in new["comparisons"]
            if match["baseline"]] == [0.5, 2]
    assert "the baseline had cpu Skylake" in report, report
    assert "the baseline had hz" not in report

    def keeps_fields(then, now):
        if isinstance(then, list) and then and now:
            return keeps_fields(then[0], now[0])
        return not isinstance(then, dict) or not now or all(
            key in now and keeps_fields(then[key], now[key]) for key in then)
    assert keeps_fields(old, new)


def test_a_bad_baseline_is_refused_before_anything_runs():
    afresh()

    def of(*runs):
        return '{"version": 1, "commands": [{"command": "a", "runs": [%s]}]}' \
            % ",".join(runs)
    good = of('{"joules": 1}')
    for text, cause in [
            ("", "not JSON"), (good[:-1], "not JSON"),
            (good + "\n" + good, "line 2"), ("null", '"version"'),
            ('{"version": 1, "processes": []}', '"commands"'),
            (good.replace("1", "2", 1), "upgrade etop"),
            ('{"version": 1, "commands": [3]}', '"runs"'),
            ('{"version": 1, "commands": []}', "has no command 'touch ran'"),
            (of(), "no measured run"), (of("4"), "run 1"),
            (of('{"joules": null}'), "no measured run"),
            (of('{"joules": 1, "status": 1}'), "no measured run"),
            (of('{"joules": 1}', '{"joules": "1,5"}'), "run 2"),
            (of('{"joules": -1}'), "run 1"), (of('{"joules": NaN}'), "run 1"),
            (of(*['{"joules": 1}'] * 10001), "more than 10000")]:
        Path("base").write_text(text)
        error = stat("--baseline=base", "touch", "ran", status=125)
        assert cause in error and error.count("\n") == 1, (text[:99], error)
    assert "No such file" in stat("--baseline=absent", "true", status=125)
    assert "directory" in stat("--baseline=.", "true", status=125)
    assert "256 MiB" in stat("--baseline=/dev/zero", "true", status=125)
    assert not Path("ran").exists()

    Path("base").write_text(f"\ufeff{good.replace('1', '1.0')}\r\n")
    report = stat("--baseline=base", "-c", "echo 3 >cost")
    assert "the baseline: idle power was not known" in report, report


def test_a_wrong_command_line_is_named():
    afresh()
    for words, cause in [
            ("", "needs a command"), ("-r0 true", "from 1 to 10000"),
            ("-r10001 true", "'10001'"), ("-w-1 true", "'-1'"),
            ("--pause=1,5 true", "'1,5'"), ("--pause=nan true", "'nan'"),
            ("--fast true", "'--fast'"), ("-r", "needs a value"),
            ("--json -- true", "needs a value"),
            ("--json=a --csv=a true", "two exports"),
            ("-c sleep 1", "in quotes"), ("-ca " * 17, "at most 16"),
            ("--prepare=a --prepare=b true", "only once"),
            ("--threshold=5 true", "needs --baseline")]:
        assert cause in stat(*words.split(), status=2), words


harness["main"](globals())
