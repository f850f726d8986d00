#!/usr/bin/python3 -B
# SPDX-License-Identifier: GPL-2.0-only
"""The viewer on a real terminal: keys, mouse, size, signals and reloads.

Machines: amd
Kernels: any
"""

import os
import re
import shlex
import signal
import subprocess
from pathlib import Path

from lib.command import KO, SIM_KO, sim
from lib.harness import main, run, until
from lib.subjects import (HOSTILE_NAME, HOSTILE_ON_SCREEN, burst, end,
                          start)

WATTS = r"[\d.]+ m?W"
os.environ["LC_ALL"] = "C.UTF-8"
os.environ["XDG_STATE_HOME"] = "/tmp/screen-state"


def reply():
    lines = iter(TMUX.stdout.readline, "")
    guard = next(line for line in lines if line.startswith("%begin"))[6:]
    text = ""
    for line in lines:
        assert line != f"%error{guard}", text
        if line == f"%end{guard}":
            return text
        text += line
    raise EOFError(text)


def tmux(command, *arguments):
    """Through one client, since a guest is slow to start programs."""
    print(shlex.join([command, *arguments]), file=TMUX.stdin, flush=True)
    return reply()


def screen(*patterns, without="(?!)"):
    """Waits until the screen matches them all."""
    return until(lambda: tmux("capture-pane", "-p"), lambda text: all(
        re.search(pattern, text, re.MULTILINE) for pattern in patterns) and
        not re.search(without, text, re.MULTILINE))


def press(*keys):
    tmux("send-keys", *keys)


def click(text):
    lines = screen(text).splitlines()
    y = next(y for y, line in enumerate(lines) if text in line)
    place = chr(33 + lines[y].index(text)) + chr(33 + y)
    press("-H", *(f"{byte:x}" for byte in
                  f"\033[M {place}\033[M#{place}".encode()))


def open_screen(settings=""):
    """Whenever etop stops or ends, the shell tells the terminal's state."""
    script = ('set -m; before=$(stty -g); tell() { status=$?; '
              '[ "$before" = "$(stty -g)" ] && echo "restored $status"; }; '
              f'trap : INT; ulimit -c 0; {settings} etop; tell; '
              'read _; fg; tell; read _')
    tmux("respawn-pane", "-k", "dash", "-c", script)
    return screen("POWER")


def expect_restored(status):
    text = screen(f"^restored {status}$")
    modes = tmux("display", "-p",
                 "#{alternate_on} #{mouse_any_flag} #{cursor_flag}")
    assert modes == "0 0 1\n" and "POWER" not in text, (modes, text)


def test_it_opens_on_the_processes():
    open_screen()
    screen("simulated +AMD RAPL at 1000 Hz", rf"^ total +■.* {WATTS} ",
           rf"^ package-1 .* {WATTS} ", "[▁▂▃▄▅▆▇█]$",
           rf"tasks {WATTS} \d+% .* idle {WATTS} .* unattributed ",
           rf"^ +{HOT} root +{WATTS} .* hot$", r"\A(.*\n){23}F1Help")


def test_search_and_details():
    press("/", "電", "Enter", "Enter")
    screen(re.escape(HOSTILE_ON_SCREEN) + f", PID {HOSTILE}: .*screen.py",
           rf"^ CPU +{WATTS} ", r"^ DRAM +- +-",
           rf" {HOSTILE} +0 W .*x1b")


def test_filter_and_ended_processes():
    for _ in range(3):
        run("sleep", "0")
    press("Enter", "\\", "sleep", "Enter")
    screen("filter: sleep", r"sleep \(3 ended\)$", without="hot$|TID")
    press("F4", "BSpace", "C-u", "Enter")
    screen("hot$", without="filter")


def test_tab_goes_through_the_views():
    for sign in ["TID USER", "OWN.*\n(.*\n)*.*├─ ", r"PROCS.*\n(.*\n)*.* hot$",
                 r"PROCS.*\n(.*\n)*.* \(kernel threads\)$",
                 r"PROCS.*\n.* root$", r"POWER(?!.*(PROCS|OWN)).*\n.* /$",
                 r"OWN.*\n.* /$", "MEASURED.*\n(.*\n)*.* core 3$",
                 rf"package-0: \d+ steps, mean {WATTS}",
                 "To start keeping a history", "PID USER"]:
        press("Tab")
        screen(sign)


def test_the_mouse_chooses_views_and_sorts():
    click("Tree")
    screen("OWN")
    click("PID")
    screen(r"PID▲.*\n +1 root")
    click("Help")
    screen("this help")
    press("Space", "t", "W")
    screen("POWER▼", without="OWN")


def test_it_follows_the_window_size():
    tmux("resize-window", "-x250", "-y60")
    screen(r"CHILDREN .* COMMAND LINE", r"\A(.*\n){59}F1Help",
           r"hot +/usr/bin/python3 -B .*screen.py$")
    tmux("resize-window", "-x20", "-y5")
    screen(r"\A(.*\n){4}F1Help")
    tmux("resize-window", "-x80", "-y24")
    screen(r"\A(.*\n){23}F1Help", without="CHILDREN")


def test_scripts_go_by_their_names_and_can_be_killed():
    Path("/tmp/nap.sh").write_text("read _")
    script = subprocess.Popen(["sh", "/tmp/nap.sh"], stdin=subprocess.PIPE)
    press("\\", "nap.sh", "Enter")
    screen(rf"^ +{script.pid} root .* nap.sh$")
    press("k")
    screen("15 SIGTERM", rf"To nap.sh \(PID {script.pid}\)")
    press("Up", "Up", "Up", "Enter")
    screen("Sent SIGUSR2 to nap.sh", r"nap.sh \(1 ended\)")
    assert script.wait() == -signal.SIGUSR2
    press("Escape")
    screen("hot$", without="filter")


def test_the_history_tab_shows_the_report():
    logger = subprocess.Popen(["etop", "log"])
    until(lambda: b"hot" in subprocess.run(["etop", "report"],
                                           capture_output=True).stdout)
    logger.terminate()
    assert logger.wait() == 0
    press("BTab", "g")
    screen("Energy by user", "█", r"\d  root$", "Latest")
    press("-")
    screen("Energy by user", r"^ 6 h .*\+/-")
    press("Tab")
    screen("PID USER")


def test_reset_and_pause():
    sim("stop")
    screen("Stale")
    press("r")
    screen("Totals now count from zero", r" root +- +0 J ",
           without=r"[1-9][\d.]* [mk]?J")
    press("Z")
    screen("paused")
    sim("start")
    run("etop", "-bn2")  # takes long enough for a frame to come
    screen("Stale")
    press("Z", "d", "0.25", "Enter")
    screen("every 0.25 s", without="Stale|paused")


def test_it_outlasts_the_module():
    run("etop", "unload")
    screen("not loaded. Waiting", without="hot$")
    run("etop", "load", KO)
    screen("loaded again", rf"^ +{HOT} root +{WATTS} ")


def test_ctrl_z_and_q_restore_the_terminal():
    press("C-z")
    expect_restored(128 + signal.SIGTSTP)
    press("Enter")
    screen("POWER")
    click("Quit")
    expect_restored(0)


def test_view_order_and_columns_are_remembered():
    open_screen()
    press("A", "T", "F2", "Space", "q", "q")
    expect_restored(0)
    open_screen()
    screen("ENDED .* ENERGY▼", without="PROCS|PID")
    press("A", "W")
    screen("PID USER +POWER▼")


def test_ascii_without_color_and_ctrl_c():
    open_screen("LC_ALL=C NO_COLOR=1")
    press("t", "\\", "[2J", "Enter")
    text = screen(r"`- \\x1b\[2J", r"^ total +\|")
    assert text.isascii(), text
    assert not re.search(r"\[(\d;)*[34][0-7]m", tmux("capture-pane", "-pe"))
    press("C-c")
    expect_restored(128 + signal.SIGINT)


def test_other_signals_restore_the_terminal():
    for number in signal.SIGTERM, signal.SIGRTMIN, signal.SIGABRT:
        open_screen()
        shell = tmux("display", "-p", "#{pane_pid}").strip()
        child = Path(f"/proc/{shell}/task/{shell}/children").read_text()
        os.kill(int(child), number)
        expect_restored(128 + number)


run("insmod", SIM_KO)
run("etop", "load", KO)
sim("name hot 40000 0")
HOT = start(b"hot", burst)
HOSTILE = start(HOSTILE_NAME, signal.pause)
TMUX = subprocess.Popen(
    ["tmux", "-uC", "-Lviewer", "-f/dev/null", "new", "-fno-output", "cat"],
    stdin=subprocess.PIPE, stdout=subprocess.PIPE, encoding="utf-8")
try:
    reply()
    tmux("set", "-g", "default-terminal", "screen")
    tmux("resize-window", "-x80", "-y24")
    main(globals())
finally:
    end(HOT)
    end(HOSTILE)
    TMUX.communicate("kill-server\n")
