# SPDX-License-Identifier: GPL-2.0-only
"""What the cost benchmark measures. The loads are in load.c."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Setup:
    name: str
    load_flags: str | None = None  # for etop load; None leaves it unloaded
    wrapper: str = ""  # a command that runs the load


@dataclass(frozen=True)
class Row:
    title: str
    load: str
    setup: Setup
    baseline: Setup
    target: int | None = None  # the most instructions that it may add
    per: int = 1  # how many of the title's things one figure of the load holds


HZ = 997
FAST_HZ = 5 * HZ

# A guest has no PMU. These take the same path, less the driver's read.
EVENTS = "cycles=minor-faults,instructions=page-faults,misses=major-faults"

BARE = Setup("no module")
MODULE = Setup("module", "--no-bpf")
POLICY = Setup("module and policy", f"--events={EVENTS}")
RECORD = Setup("`etop record`", "--no-bpf", f"etop record -F {HZ} --")
FAST_RECORD = Setup(f"`etop record -F {FAST_HZ}`", "--no-bpf",
                    f"etop record -F {FAST_HZ} --")
VIEWER = Setup("`etop`", "--no-bpf", "env VIEWER=etop")
TOP = Setup("`top`", "--no-bpf", "env VIEWER=top")

ROWS = [
    *(Row(f"Switch, {rate}", load, setup, BARE, target)
      for rate, load in [("flat out", "fast-switch"),
                         ("10,000 a second", "usual-switch"),
                         ("1,000 a second", "slow-switch")]
      for setup, target in [(MODULE, 150), (POLICY, 600)]),
    Row("Busy second", "busy-second", MODULE, BARE),
    Row("Busy second", "busy-second", POLICY, MODULE),
    Row("Busy second", "busy-second", RECORD, MODULE),
    Row("Further sample", "busy-second", FAST_RECORD, RECORD,
        per=FAST_HZ - HZ),
    Row("Screen, 10,000 tasks", "screen-refresh", VIEWER, TOP, 0),
    Row("Batch, 10,000 tasks", "batch-refresh", VIEWER, TOP, 0),
]
