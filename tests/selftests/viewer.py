#!/usr/bin/python3 -B
# SPDX-License-Identifier: GPL-2.0-only
"""The viewer's three outputs, its flags, and its terminal.

Machines: amd
"""

import os
import re
import signal
import subprocess
import time
from decimal import Decimal
from pathlib import Path

from lib.command import KO, SIM_KO, frame, frames, sim
from lib.harness import main, run, until

EXAMPLE = Path(os.environ["ETOP_BUILD"], "user/examples/joules")
HOSTILE_NAME = b'\033[2J"\\\n\xff\xe9\x9b\xbb'
HOSTILE_ON_SCREEN = '\\x1b[2J"\\\\x0a\\xff電'
os.environ["LC_ALL"] = "C.UTF-8"


def start(name, work):
    pid = os.fork()
    if not pid:
        Path("/proc/self/comm").write_bytes(name)
        while True:
            work()
    return pid


def burst():
    end = time.process_time() + 0.01
    while time.process_time() < end:
        pass
    time.sleep(0.03)


def burst_in_child():
    if not os.fork():
        burst()
        os._exit(0)
    os.wait()


def end(pid):
    os.kill(pid, signal.SIGKILL)
    os.waitpid(pid, 0)


def row(listing, pid):
    [found] = [entry for entry in listing if entry["pid"] == pid]
    return found


def tmux(*arguments):
    return run("tmux", "-u", "-L", "viewer", "-f", "/dev/null",
               *arguments).stdout


def screen(*patterns):
    """Waits until the screen matches them all."""
    return until(lambda: tmux("capture-pane", "-p"), lambda text: all(
        re.search(pattern, text, re.MULTILINE) for pattern in patterns))


def open_screen(flags=""):
    """Afterwards the shell tells the status, and the terminal's state."""
    script = ('before=$(stty -g); trap : INT; etop ' + flags + '; status=$?; '
              '[ "$before" = "$(stty -g)" ] && echo "restored $status"; read _')
    tmux("start-server", ";", "set", "-g", "exit-empty", "off", ";",
         "new-session", "-d", "-x80", "-y24", "sh", "-c", script)


def expect_exit(status):
    text = screen("^restored")
    tmux("kill-session")
    assert f"restored {status}\n" in text and "JOULES" not in text, text
    return text


def test_json_has_its_fixed_shape():
    one = frame()
    assert one["version"] == 1 and one["simulated"] is True
    assert [d["name"] for d in one["domains"]] == ["package-0", "package-1"]
    books = [one[k] for k in ("total", "idle", "exited", "unattributed")]
    for figure in books + one["domains"] + [row(one["processes"], HOT)]:
        assert figure["joules"].as_tuple().exponent == -6, figure
        assert figure["watts"] >= 0, figure

    init = row(one["processes"], 1)
    assert init["joules"] == init["cpu_joules"] and init["dram_joules"] is None
    assert row(one["processes"], HOSTILE)["comm"] == HOSTILE_NAME.decode(
        errors="replace")


def test_confidence_follows_the_uncertainty():
    one = frame("-H")
    tasks = one["processes"] + one["threads"]
    assert {task["joules"] > 0 for task in tasks} == {False, True}
    for task in tasks:
        joules, doubt = task["joules"], task["uncertainty_joules"]
        assert task["confidence"] == (
            None if not joules else "high" if doubt * 10 <= joules else
            "medium" if doubt * 3 <= joules else "low"), task


def test_watts_are_the_change_in_joules_most_first():
    first, second = frames("-n2", "-d0.5")
    assert second["seconds"] > Decimal("0.1")
    before, after = (row(one["processes"], HOT) for one in (first, second))
    gain = after["joules"] - before["joules"]
    assert gain > 0
    assert abs(after["watts"] * second["seconds"] / gain - 1) < 0.001
    watts = [p["watts"] for p in second["processes"] if p["watts"] is not None]
    assert watts == sorted(watts, reverse=True)


def test_short_processes_show_as_exited():
    parent = start(b"parent", burst_in_child)
    try:
        until(frame, lambda one: one["exited"]["watts"] > 0.5)
    finally:
        end(parent)


def test_p_selects_processes_and_h_shows_their_threads():
    one = frame("-H", "-p", f"1,{HOT}")
    assert {p["pid"] for p in one["processes"]} == {1, HOT}
    assert {t["tid"] for t in one["threads"]} == {1, HOT}
    assert "no such process" in run("etop", "-p4000000", status=1).stderr


def test_without_a_terminal_it_prints_text():
    text = run("etop", "-n2", "-d0.1", "-H").stdout
    assert len(re.findall(r"^ +TID USER +WATTS +JOULES CONF", text, re.M)) == 2
    assert "[simulated]" in text and HOSTILE_ON_SCREEN in text
    assert "\033" not in text


def test_a_closed_pipe_is_quiet_and_a_full_disk_is_not():
    reader, writer = os.pipe()
    os.close(reader)
    assert run("etop", "-d0", stdout=writer).stderr == ""
    with open("/dev/full", "w") as full:
        assert "No space" in run("etop", "-d0", stdout=full, status=1).stderr


def test_the_screen_follows_keys_and_size():
    open_screen()
    screen("simulated", r"^ idle .* \d+\.\d\d W", r"package-1 .* \d+\.\d\d W",
           rf"^ +{HOT} root +\d+\.\d+ +\d+\.\d+ (high|medium|low) .* hot$")
    tmux("send-keys", "H")
    screen("TID USER")
    tmux("resize-window", "-x120", "-y30")
    screen(r"DRAM_J", r"\A(.*\n){29} q quit")
    tmux("send-keys", "q")
    expect_exit(0)


def test_ctrl_c_restores_the_terminal():
    open_screen()
    screen("JOULES")
    tmux("send-keys", "C-c")
    expect_exit(128 + signal.SIGINT)


def test_stopped_counters_are_stale_and_the_books_add_up():
    sim("stop")
    one = until(frame, lambda one: "2 of 2 packages" in str(one["notices"]))
    parts = one["processes"] + [
        one[name] for name in ("exited", "idle", "unattributed")]
    assert sum(part["joules"] for part in parts) == one["total"]["joules"]
    assert one["total"]["watts"] is None


def test_library_json_text_and_screen_agree():
    joules = run(EXAMPLE, HOT).stdout.split()[0]
    assert Decimal(joules) > 1
    assert row(frame()["processes"], HOT)["joules"] == Decimal(joules)
    line = rf"^ *{HOT} root +\S+ +{re.escape(joules[:-3])} "
    assert re.search(line, run("etop", "-bn1").stdout, re.MULTILINE)
    open_screen(f"-p {HOT},{HOSTILE}")
    screen(line, "Stale", re.escape(HOSTILE_ON_SCREEN) + "$")


def test_unloading_ends_the_screen_with_the_cause():
    run("etop", "unload")
    assert "not loaded" in expect_exit(1)


run("insmod", SIM_KO)
run("etop", "load", KO)
sim("name hot 40000 0")
HOT = start(b"hot", burst)
HOSTILE = start(HOSTILE_NAME, signal.pause)
try:
    main(globals())
finally:
    end(HOT)
    end(HOSTILE)
    subprocess.run(["tmux", "-L", "viewer", "kill-server"])
