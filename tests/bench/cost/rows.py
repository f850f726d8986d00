# SPDX-License-Identifier: GPL-2.0-only
"""What the cost benchmark measures, and how its values make a row."""

from dataclasses import dataclass, field
from math import nan
from typing import Callable

from trials import HOST, MS, Machine, Setup, Trial

CROWD = 10_000
FORKS = 100_000
KB = 1000
HZ = 997
FAST_HZ = 5 * HZ
DESKTOP_CPUS = 4
DESKTOP_HZ = 3e9

CLIENT = Machine("client")
EIGHT = Machine("eight", idle=5)
WATCHED = Machine("eight", idle=2, plugin="irqs_off")
MORE_WATCHED = Machine("sixteen", idle=2, plugin="irqs_off")
COUNTED = Machine("four", idle=5, plugin="census")
ISOLATED = Machine("isolated", idle=2)

# For the simulator. Real CPUs have a frequency to read on each.
APERF = "aperf=1"
ZEN = "aperf=1 vendor=2 family=0x17 core_counters=1"

# A guest has no PMU. These take the same path, less the driver's read.
EVENTS = "cycles=minor-faults,instructions=page-faults,misses=major-faults"
LOAD, UNLOAD = 'insmod "$ETOP_KO"', "rmmod etop"
TEACH = f"{LOAD}; sleep 3; aside teach $number; {UNLOAD}"

NO_MODULE = Setup("no module")
NO_SIMULATOR = Setup("no simulator", "rmmod etop_sim", "simulate")
BARE_READS = Setup("bare timer", TEACH, "bare stop", "bare read")
BARE_TICKS = Setup("empty timer", TEACH, "bare stop", "bare tick")
MODULE = Setup("module", LOAD, UNLOAD)
SELF_LOADED = Setup("loaded in mid-work", after=UNLOAD)
POLICY = Setup("policy", f'etop load "$ETOP_KO" --events={EVENTS}',
               "etop unload")
RECORD = Setup("record", LOAD, UNLOAD, f"etop record -F {HZ} --")
FAST_RECORD = Setup("fast record", LOAD, UNLOAD,
                    f"etop record -F {FAST_HZ} --")
VIEWER = Setup("viewer", LOAD, UNLOAD, "env VIEWER=etop")
TOP = Setup("top", LOAD, UNLOAD, "env VIEWER=top")


@dataclass
class Values:
    """Notes what it is asked for, so a dry run finds the trials to make."""
    known: dict[Trial, float] = field(default_factory=dict)
    asked: set[Trial] = field(default_factory=set)

    def of(self, setup: Setup, load: str, number: int = 0, crowd: int = 0,
           threads: int = 0, machine: Machine = CLIENT,
           silicon: str = "") -> float:
        trial = Trial(machine, crowd, threads, silicon, setup, load, number)
        self.asked.add(trial)
        return self.known.get(trial, nan)

    def taken(self, setup: Setup, crowd: int = 0, silicon: str = "") -> float:
        """The instructions of a millisecond that a busy task does not get."""
        return self.of(setup, "spinners", 1, crowd, silicon=silicon)

    def net(self, setup: Setup, load: str, number: int = 0, crowd: int = 0,
            silicon: str = "") -> float:
        """A load's instructions, less what a busy task loses in that time."""
        return (self.of(setup, load, number, crowd, silicon=silicon) *
                (1 - self.taken(setup, silicon=silicon) / MS))


# The baseline, and etop's value.
Pair = tuple[float, float]
Measure = Callable[[Values], Pair]


@dataclass(frozen=True)
class Row:
    name: str  # to choose it by; several rows can share one
    title: str
    against: str  # what the baseline is
    measure: Measure
    target: float | None = None  # the most that etop's value may be
    unit: str = ""  # of that value, if not the baseline's
    decimals: int = 0


def added(value: Callable[[Values, Setup], float], setup: Setup = MODULE,
          baseline: Setup = NO_MODULE) -> Measure:
    return lambda f: (value(f, baseline),
                      value(f, setup) - value(f, baseline))


def pipe(work: int, setup: Setup = MODULE) -> Measure:
    return added(lambda f, s: f.net(s, "pipe", work) - work, setup)


def ring(tasks: int, crowd: int) -> Measure:
    return added(lambda f, s: f.net(s, "ring", tasks, crowd))


def millisecond(crowd: int = 0, silicon: str = "") -> Measure:
    return added(lambda f, s: f.taken(s, crowd, silicon), MODULE, BARE_READS)


def further_cpu(silicon: str) -> Measure:
    def each(f: Values, setup: Setup) -> float:
        return (f.of(setup, "spinners", 8, machine=EIGHT, silicon=silicon) -
                f.of(setup, "spinners", 1, machine=EIGHT, silicon=silicon)) / 7
    return added(each, MODULE, BARE_READS)


def attribution(load: str) -> Measure:
    return lambda f: (f.of(MODULE, load, 8, machine=HOST),
                      f.of(MODULE, load, 256, machine=HOST))


def irqs_off(load: str, machine: Machine, crowd: int) -> Measure:
    return lambda f: (
        f.of(MODULE, load, 10, 10, machine=WATCHED, silicon=APERF),
        f.of(MODULE, load, crowd, crowd, machine=machine, silicon=APERF))


def fork(f: Values) -> Pair:
    """The simulator's hooks would swell the baseline, and flatter etop."""
    alone = f.net(NO_SIMULATOR, "fork")
    return alone, 100 * added(lambda f, s: f.net(s, "fork"))(f)[1] / alone


def stat_file(f: Values) -> float:
    return f.net(NO_MODULE, "stat-files", 500, 1000)


def in_all(f: Values) -> Pair:
    reads = f.taken(BARE_READS) - f.taken(BARE_TICKS)
    each_ms = f.taken(MODULE) - f.taken(NO_MODULE) - reads
    scan = 500 * stat_file(f)
    return scan, 100 * (1000 * each_ms + 10_000 * pipe(MS // 10)(f)[1]) / scan


def library(crowd: int) -> Measure:
    return lambda f: (stat_file(f),
                      f.net(MODULE, "library", crowd, crowd, APERF))


def desktop(f: Values) -> Pair:
    alone, more = added(lambda f, s: f.of(s, "wakeups", 300))(f)
    return alone, 100 * more / alone


desktop_second = added(
    lambda f, s: 1000 * f.of(s, "desktop", DESKTOP_CPUS, machine=COUNTED,
                             silicon=APERF), POLICY)


def desktop_share(f: Values) -> Pair:
    _, more = desktop_second(f)
    machine = DESKTOP_CPUS * DESKTOP_HZ
    return machine, 100 * more / machine


def first_seconds(f: Values) -> Pair:
    later, first = (f.of(SELF_LOADED, "loading", wait) for wait in (2000, 0))
    return later, first - later


def isolated(load: str, cpu: int) -> Measure:
    return added(
        lambda f, s: f.of(s, load, cpu, machine=ISOLATED, silicon=APERF))


def isolated_charge(f: Values) -> Pair:
    ordinary, alone = (f.of(MODULE, "charged", cpu, machine=ISOLATED,
                            silicon=APERF) for cpu in (0, 1))
    return ordinary, alone


def each_task(crowd: int, threads: int) -> Measure:
    """The last ten thousand to join the crowd."""
    def size(f: Values, setup: Setup) -> float:
        fewer = crowd + threads - CROWD
        return (f.of(setup, "bytes", crowd + threads, crowd, threads) -
                f.of(setup, "bytes", fewer, fewer)) / CROWD
    return added(size)


fixed_memory = added(lambda f, s: f.of(s, "bytes-after-forks") / KB)


def growth(f: Values) -> Pair:
    return (fixed_memory(f)[1], f.of(MODULE, "growth", FORKS) / KB)


def further_sample(f: Values) -> Pair:
    return nan, (1000 * (f.taken(FAST_RECORD) - f.taken(RECORD)) /
                 (FAST_HZ - HZ))


def recorder_growth(f: Values) -> Pair:
    usual = f.of(RECORD, "recorder", 1)
    return usual, f.of(RECORD, "recorder", 10) - usual


def refresh(load: str) -> Measure:
    def measure(f: Values) -> Pair:
        top = f.of(TOP, load, 0, CROWD)
        return top, 100 * f.of(VIEWER, load, 0, CROWD) / top
    return measure


RATES = [("switch", "at full speed", 0),
         ("slow-switch", "10,000 a second", MS // 10),
         ("slow-switch", "1,000 a second", MS)]

ROWS = [
    Row("share", "Second of a desktop's schedule, with the policy",
        "no module", desktop_second),
    Row("share", "The same, as a share of the machine", "4 CPUs at 3 GHz",
        desktop_share, unit="%", decimals=3),

    *(Row(name, f"Switch, {rate}", "no module", pipe(work), 150)
      for name, rate, work in RATES),
    Row("ring", "Switch, 10 tasks in turn", "no module", ring(10, 10), 150),
    Row("ring-crowd", "Switch, 10 in turn among 10,000", "no module",
        ring(10, CROWD), 150),
    Row("ring-crowd", "Switch, 10,000 in turn", "no module",
        ring(CROWD, CROWD), 150),
    *(Row("policy", f"Switch with the policy, {rate}", "no module",
          pipe(work, POLICY), 600) for _, rate, work in RATES),

    Row("tick", "Millisecond, one busy CPU", "bare timer", millisecond(),
        1000),
    Row("tick-aperf", "The same, with APERF", "bare timer",
        millisecond(silicon=APERF), 1000),
    Row("tick-crowd", "Millisecond, 10,000 tasks sleeping", "bare timer",
        millisecond(CROWD), 1000),
    Row("cpus", "Millisecond, each further CPU", "bare timer",
        further_cpu(APERF), 250),
    Row("cpus-amd", "The same, with core counters", "bare timer",
        further_cpu(ZEN), 250),
    Row("visitor", "Millisecond with the policy, a task comes or goes",
        "bare timer",
        added(lambda f, s: f.of(s, "visitor", 1), POLICY, BARE_READS), 3000),
    Row("policy", "Millisecond, the policy's part", "module",
        added(Values.taken, POLICY, MODULE)),

    Row("worker", "Millisecond of attribution, 256 busy CPUs", "8 CPUs",
        attribution("steady")),
    Row("worker", "The same, tasks sleep 50 times a second", "8 CPUs",
        attribution("bursts"), 100_000),
    Row("irqs-cpus", "Longest with interrupts off, 16 CPUs", "8 CPUs",
        irqs_off("watched", MORE_WATCHED, 10)),
    Row("irqs-cpus", "The same, with the kernel functions called", "8 CPUs",
        irqs_off("watched-callees", MORE_WATCHED, 10)),
    Row("irqs-tasks", "Longest with interrupts off, 10,000 tasks", "10 tasks",
        irqs_off("watched", WATCHED, CROWD)),
    Row("irqs-tasks", "The same, with the kernel functions called", "10 tasks",
        irqs_off("watched-callees", WATCHED, CROWD)),

    Row("fork", "Fork and exit", "no module", fork, 2, "%", 2),
    Row("in-all", "Second with 10,000 switches", "500 stat files", in_all,
        100 / 3, "%", 1),
    Row("read", "Reading one process of 1,000", "stat file", library(1000),
        4000),
    Row("read-crowd", "Reading one process of 10,000", "stat file",
        library(CROWD), 4000),

    Row("loading", "ms lost once, if loaded on a busy CPU", "any later 2 s",
        first_seconds, 100, decimals=1),
    Row("idle", "Wake-ups a second, idle", "no module",
        added(lambda f, s: f.of(s, "wakeups")), 2, decimals=1),
    Row("burst", "Error in µJ of a 60,000 µJ burst after idle", "1 ms apart",
        lambda f: (f.of(MODULE, "burst", 1), f.of(MODULE, "burst", 3000)),
        1800),
    Row("desktop", "Wake-ups a second, desktop", "no module", desktop, 25,
        "%", 1),

    Row("isolated", "Timers a second, isolated CPU", "no module",
        isolated("timers", 1), 0, decimals=1),
    Row("isolated", "IPIs a second, isolated CPU", "no module",
        isolated("ipis", 1), 0, decimals=1),
    Row("isolated", "IPIs a second, isolated package", "no module",
        isolated("ipis", 2), decimals=1),
    Row("isolated", "Percent charged, isolated CPU", "ordinary CPU",
        isolated_charge, decimals=1),

    Row("memory", "Bytes for a thread", "no module", each_task(CROWD, CROWD),
        512),
    Row("memory", "Bytes for a process of one thread", "no module",
        each_task(CROWD, 0)),
    Row("fixed", "Fixed kB, one CPU", "no module", fixed_memory),
    Row("growth", "kB more after 100,000 forks", "fixed kB", growth,
        FORKS / KB),

    Row("record", "Millisecond of `etop record`", "module",
        added(Values.taken, RECORD, MODULE), 0.03 * MS),
    Row("record", "Further sample of `etop record`", "", further_sample),
    Row("record", "kB more after ten times as long", "kB after 5 s",
        recorder_growth),
    Row("viewer", "Screen, 10,000 tasks", "`top`", refresh("screen"), 100,
        "%"),
    Row("viewer", "Batch, 10,000 tasks", "`top`", refresh("batch"), 100, "%"),
]
