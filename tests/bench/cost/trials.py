# SPDX-License-Identifier: GPL-2.0-only
"""Runs loads in guests: one boot for all that share a machine."""

import runpy
import subprocess
import sys
import time
from bisect import bisect_right
from collections import defaultdict
from dataclasses import dataclass, field
from functools import cache
from itertools import groupby
from math import isnan, nan
from pathlib import Path
from tempfile import NamedTemporaryFile
from typing import Iterable, Iterator

VM = Path(__file__).resolve().parents[2] / "vm"
MACHINES = runpy.run_path(str(VM / "machines.py"))["MACHINES"]
TIMEOUT_S = 3600
MS = 1_000_000  # instructions
SIMULATOR = "[etop_sim]"

SYMBOLS = "LC_ALL=C grep -P '^\\S+ [tT] (?!__pfx_){}' /proc/kallsyms"
KERNEL_SYMBOLS = SYMBOLS.format(r"\S+$")
MODULE_SYMBOLS = SYMBOLS.format(r".*]$")

# Addresses, and the names of the functions that begin there.
Symbols = list[tuple[int, str]]

# "$1" is the program that holds the loads.
PROLOGUE = """
program=$1
load() { $wrapper "$program" "$@" 2>/tmp/said || { cat /tmp/said; exit 1; }; }
aside() { "$program" "$@" >/dev/null; }
bare() { echo "$1" >/sys/module/etop_bare/parameters/command; shift; "$@"; }
simulate() { insmod "$ETOP_SIM_KO" "$@"; }
simulate
echo 0 >/proc/sys/kernel/randomize_va_space # a layout changes a fork
echo 1 >/proc/sys/kernel/kptr_restrict # even root sees no addresses
echo 30000 >/proc/sys/kernel/threads-max
insmod "${ETOP_KO%/*}/bare/etop_bare.ko"
"""


@dataclass(frozen=True, order=True)
class Machine:
    name: str  # in tests/vm/machines.py
    # Idle seconds before each load, for etop to measure idle power and for the
    # kernel to finish what it put off. They take no time under -icount.
    # With 2 or more, any pauses that etop makes after loading are over too.
    idle: int = 30
    # In plugin/. irqs_off prints the values itself. With census, they are
    # the kernel's instructions in a millisecond, less the simulator's.
    plugin: str = ""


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


@dataclass
class Result:
    value: float
    # The same by function, if it is a count of instructions.
    functions: dict[str, float] = field(default_factory=dict)


def counted(functions: dict[str, float]) -> Result:
    return Result(sum(functions.values()), functions)


@dataclass
class Census:
    """What the plugin of that name and the guest say about one load."""
    blocks: list[tuple[int, int]] = field(default_factory=list)
    symbols: Symbols = field(default_factory=list)
    elapsed: int = 0

    def result(self, kernel: Symbols) -> Result:
        if not self.blocks or not all(start for start, _ in self.symbols):
            sys.exit("cost: the census lacks its counts or its addresses")
        symbols = sorted([(0, "unnamed"), *kernel, *self.symbols])
        starts = [start for start, _ in symbols]
        functions: dict[str, float] = defaultdict(float)
        for address, instructions in self.blocks:
            _, name = symbols[bisect_right(starts, address) - 1]
            if SIMULATOR not in name:
                functions[name] += instructions * MS / self.elapsed
        return counted(dict(functions))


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
                  trial.setup.before, f"sleep {machine.idle}",
                  f"load {trial.load} $number",
                  MODULE_SYMBOLS if machine.plugin == "census" else "",
                  "echo next", trial.setup.after]
    return "\n".join(lines)


@cache
def count_attribution(trial: Trial, build: Path) -> Result:
    """The instructions of the module's own files, for a millisecond."""
    functions: dict[str, float] = defaultdict(float)
    with NamedTemporaryFile("r") as counts:
        milliseconds = int(subprocess.check_output(
            ["valgrind", "--tool=cachegrind", "--cache-sim=no",
             "--log-file=/dev/null", f"--cachegrind-out-file={counts.name}",
             build / "bench/cost/count-attribution", trial.load,
             str(trial.number)]))
        function, is_ours = "", False
        for line in counts:
            if line.startswith("fl="):
                is_ours = Path(line[3:]).match("kmod/attribute/*")
            elif line.startswith("fn="):
                function = line[3:].strip()
            elif is_ours and line[0].isdigit():
                functions[function] += int(line.split()[1]) / milliseconds
    if not functions:
        sys.exit("cost: valgrind finds no symbols: build with -g in CFLAGS")
    return counted(dict(functions))


def kernel_symbols(build: Path, kernel: str) -> Symbols:
    """They are slow to send and the same in every boot, so they are kept."""
    kept = build / f"bench/cost/symbols-{kernel}"
    if not kept.exists():
        print(f"Linux {kernel}: reading its symbols, once", file=sys.stderr)
        kept.write_bytes(subprocess.check_output(
            [VM / "guest", f"--build={build}", f"--kernel={kernel}",
             f"--timeout={TIMEOUT_S}", "--", "sh", "-ec",
             f"echo 1 >/proc/sys/kernel/kptr_restrict; {KERNEL_SYMBOLS}"]))
    return [(int(address, 16), name) for address, _, name
            in map(str.split, kept.read_text().splitlines())]


def read_results(lines: Iterable[str], kernel: Symbols) -> Iterator[Result]:
    """One for each load, from what the guest and its plugin print."""
    value, census = nan, Census()
    for line in lines:
        match line.split():
            case ["value", number]:
                value = float(number)
            case ["elapsed", number]:
                census.elapsed = int(number)
            case ["block", address, count]:
                census.blocks.append((int(address, 16), int(count)))
            case [address, "t" | "T", *name]:
                census.symbols.append((int(address, 16), " ".join(name)))
            case ["next"] if not isnan(value):
                yield (census.result(kernel) if census.symbols else
                       Result(value))
                value, census = nan, Census()
            case _:
                sys.stderr.write(line)


def boot(trials: list[Trial], build: Path, kernel: str, verbose: bool,
         symbols: Symbols) -> dict[Trial, Result]:
    machine = trials[0].machine
    if machine == HOST:
        return {trial: count_attribution(trial, build) for trial in trials}
    results: dict[Trial, Result] = {}
    if not MACHINES[machine.name].boots(kernel):
        return results
    print(f"Linux {kernel} on {machine.name}: {len(trials)} loads",
          file=sys.stderr)
    plugin = [f"--plugin={build}/bench/cost/{machine.plugin}.so"]
    last = time.monotonic()
    with subprocess.Popen(
            [VM / "guest", f"--build={build}", f"--kernel={kernel}",
             f"--machine={machine.name}", f"--timeout={TIMEOUT_S}",
             *(plugin if machine.plugin else []),
             "--", "sh", "-ec", script(machine, trials), "sh",
             build / "bench/cost/load"],
            stdout=subprocess.PIPE, text=True) as guest:
        for result in read_results(guest.stdout or [], symbols):
            trial = trials[len(results)]
            results[trial] = result
            if verbose:
                print(f"{result.value:15,.1f} {kernel} {trial} "
                      f"({time.monotonic() - last:.0f} s)", file=sys.stderr)
                last = time.monotonic()
    if guest.returncode or len(results) != len(trials):
        sys.exit(f"cost: Linux {kernel} on {machine.name} gave "
                 f"{len(results)} of {len(trials)} values")
    return results


def batches(trials: set[Trial]) -> list[list[Trial]]:
    return [list(batch) for _, batch in
            groupby(sorted(trials), lambda trial: trial.machine)]
