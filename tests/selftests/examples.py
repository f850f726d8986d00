#!/usr/bin/python3 -B
# SPDX-License-Identifier: GPL-2.0-only
"""The larger examples, at small sizes. python.py runs the smallest.

Machines: dies
Kernels: any
"""

import json
import os
import statistics
import tempfile
from pathlib import Path

from lib.command import SIM_KO, load_etop, sim
from lib.harness import main, run

BUILT = Path(os.environ["ETOP_BUILD"], "user/examples")
EXPERIMENT = Path("user/examples/experiment").resolve()
WATTS = 12  # of whatever runs


def table(example, *sizes):
    """Each row's words by their headings, after a check of its values."""
    headings, *lines = map(
        str.split, run(BUILT / example, *sizes).stdout.splitlines())
    rows = [dict(zip(headings, line, strict=True)) for line in lines]
    for row in rows:
        watts = float(row["joules"]) / float(row["seconds"])
        assert abs(watts - float(row["watts"])) < 0.01 + 0.01 * watts, row
    return rows


def median(rows, heading):
    """A busy host can spoil a row or two."""
    return statistics.median(float(row[heading]) for row in rows)


def test_without_the_module_they_say_how_to_load_it():
    for example in "sorting", "decoupled":
        assert "sudo etop load" in run(BUILT / example, status=1).stderr


def test_the_experiment_compares_two_rates():
    run("insmod", SIM_KO, "aperf=1")
    out = Path(tempfile.mkdtemp())
    result = run(EXPERIMENT, 4, 0.2, BUILT / "fannkuch", 8, 3, cwd=out)
    # The benchmark's known answer, from the warm-up and the runs at each rate.
    assert result.stdout == "1616\nPfannkuchen(8) = 22\n" * 10, result
    for hz in 1000, 10:
        idle, study = (json.loads((out / f"{name}-{hz}.json").read_text())
                       for name in ("idle", "runs"))
        assert idle["environment"]["hz"] == study["environment"]["hz"] == hz
        assert idle["commands"][0]["runs"][0]["machine_joules"] > 1
        runs = study["commands"][0]["runs"]
        assert len(runs) == 4 and median(runs, "joules") > 0, runs
    [comparison] = study["comparisons"]
    # Runs that 10 Hz could resolve would take too long here.
    assert comparison["baseline"] and comparison["reasons"], comparison
    assert "no verdict" in result.stderr, result


def test_the_experiment_leaves_the_module_as_it_was():
    load_etop()
    assert "'etop unload' first" in run(
        EXPERIMENT, 4, 1, "true", status=1).stderr
    assert Path("/sys/module/etop/initstate").exists()


def test_sorting_has_every_sort_at_every_width():
    rows = table("sorting", 500, 20)
    assert [(row["sort"], row["bits"]) for row in rows] == [
        (sort, bits) for sort in
        ("bubble", "insertion", "quick", "merge", "qsort", "counting")
        for bits in ("8", "16", "32", "64")]
    assert 0.8 * WATTS < median(rows, "watts") < 1.2 * WATTS, rows
    assert median(rows[:4], "joules") > 5 * median(rows[-4:], "joules"), rows


def test_decoupled_shows_what_a_slower_clock_saves():
    fast = table("decoupled", 1, 80)
    assert [row["loop"] for row in fast] == [
        "coupled", "decoupled", "access", "execute"]
    assert 0.8 * WATTS < median(fast, "watts") < 1.2 * WATTS, fast
    sim("speed task 0 50")
    slow = table("decoupled", 1, 80)
    sim("speed task 0 100")
    assert 0.4 < median(slow, "MHz") / median(fast, "MHz") < 0.6, (fast, slow)
    assert median(slow, "watts") < 0.6 * WATTS, slow


main(globals())
