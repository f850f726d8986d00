# SPDX-License-Identifier: GPL-2.0-only
"""Runs loads in guests: one boot for all that share a machine."""

import runpy
import subprocess
import sys
import time
from dataclasses import dataclass
from functools import cache
from itertools import groupby
from pathlib import Path
from tempfile import NamedTemporaryFile

VM = Path(__file__).resolve().parents[2] / "vm"
MACHINES = runpy.run_path(str(VM / "machines.py"))["MACHINES"]
TIMEOUT_S = 3600

# "$1" is the program that holds the loads.
PROLOGUE = """
program=$1
load() { $wrapper "$program" "$@" 2>/tmp/said || { cat /tmp/said; exit 1; }; }
aside() { "$program" "$@" >/dev/null; }
bare() { echo "$1" >/sys/module/etop_bare/parameters/command; shift; "$@"; }
simulate() { insmod "$ETOP_SIM_KO" "$@"; }
simulate
echo 0 >/proc/sys/kernel/randomize_va_space # a layout changes a fork
echo 30000 >/proc/sys/kernel/threads-max
insmod "${ETOP_KO%/*}/bare/etop_bare.ko"
"""


@dataclass(frozen=True, order=True)
class Machine:
    name: str  # in tests/vm/machines.py
    # Seconds of rest before each load, for etop to see the floor and for the
    # kernel to finish what it put off. They take no time under -icount.
    rest: int = 30
    watched: bool = False  # by the plugin, which then prints the figures


# Not a guest: its loads are those of split/main.c.
HOST = Machine("host")


@dataclass(frozen=True, order=True)
class Setup:
    """Commands for the shell. In them, $number is the load's."""
    name: str
    before: str = ""
    after: str = ""
    wrapper: str = ""  # a command that runs the load


@dataclass(frozen=True, order=True)
class Trial:
    """Sorting puts trials in an order in which the crowd only grows."""
    machine: Machine
    processes: int  # that sleep meanwhile
    threads: int  # the same, of one more process
    silicon: str  # the simulator's parameters
    setup: Setup
    load: str  # in guest/load.c
    number: int

    def __str__(self) -> str:
        return (f"{self.machine.name} {self.silicon}".strip() +
                f", {self.processes + self.threads} sleeping, "
                f"{self.setup.name}: {self.load} {self.number}")


def script(machine: Machine, trials: list[Trial]) -> str:
    lines = [PROLOGUE]
    silicon = ""
    crowd = {"processes": 0, "threads": 0}
    for trial in trials:
        for kind, wanted in zip(crowd, (trial.processes, trial.threads)):
            if wanted > crowd[kind]:
                lines.append(f"aside add-{kind} {wanted - crowd[kind]}")
                crowd[kind] = wanted
        if trial.silicon != silicon:
            silicon = trial.silicon
            lines.append(f"rmmod etop_sim; simulate {silicon}")
        lines += [f"number={trial.number} wrapper='{trial.setup.wrapper}'",
                  trial.setup.before, f"sleep {machine.rest}",
                  f"load {trial.load} $number", trial.setup.after]
    return "\n".join(lines)


@cache
def count_split(trial: Trial, build: Path) -> float:
    """The instructions of the module's own files, for a millisecond."""
    with NamedTemporaryFile("r") as counts:
        milliseconds = subprocess.check_output(
            ["valgrind", "--tool=cachegrind", "--cache-sim=no",
             "--log-file=/dev/null", f"--cachegrind-out-file={counts.name}",
             build / "bench/cost/count-split", trial.load, str(trial.number)])
        total, in_split = 0, False
        for line in counts:
            if line.startswith("fl="):
                in_split = Path(line[3:]).match("kmod/split*")
            elif in_split and line[0].isdigit():
                total += int(line.split()[1])
    if not total:
        sys.exit("cost: valgrind finds no split: build with -g in CFLAGS")
    return total / int(milliseconds)


def boot(trials: list[Trial], build: Path, kernel: str,
         verbose: bool) -> dict[Trial, float]:
    machine = trials[0].machine
    if machine == HOST:
        return {trial: count_split(trial, build) for trial in trials}
    figures: dict[Trial, float] = {}
    if kernel in MACHINES[machine.name].cannot_boot:
        return figures
    print(f"Linux {kernel} on {machine.name}: {len(trials)} loads",
          file=sys.stderr)
    plugin = [f"--plugin={build}/bench/cost/irqs_off.so"] * machine.watched
    last = time.monotonic()
    with subprocess.Popen(
            [VM / "guest", f"--build={build}", f"--kernel={kernel}",
             f"--machine={machine.name}", f"--timeout={TIMEOUT_S}", *plugin,
             "--", "sh", "-ec", script(machine, trials), "sh",
             build / "bench/cost/load"],
            stdout=subprocess.PIPE, text=True) as guest:
        for line in guest.stdout or []:
            if not line.startswith("figure "):
                sys.stderr.write(line)
                continue
            trial = trials[len(figures)]
            figures[trial] = float(line.split()[1])
            if verbose:
                print(f"{figures[trial]:15,.1f} {kernel} {trial} "
                      f"({time.monotonic() - last:.0f} s)", file=sys.stderr)
                last = time.monotonic()
    if guest.returncode or len(figures) != len(trials):
        sys.exit(f"cost: Linux {kernel} on {machine.name} gave "
                 f"{len(figures)} of {len(trials)} figures")
    return figures


def batches(trials: set[Trial]) -> list[list[Trial]]:
    return [list(batch) for _, batch in
            groupby(sorted(trials), lambda trial: trial.machine)]
