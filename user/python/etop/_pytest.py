# SPDX-License-Identifier: LGPL-2.1-only
"""The pytest plugin: joules for each test, and budgets. Only pytest imports it.

Results travel in a report's user_properties, so they reach JUnit files and
come back from pytest-xdist's workers.
"""

# pytest 6 lacks some of the types, and loads this for every project.
from __future__ import annotations

import math
from typing import Any, Generator

import pytest

from ._libetop import Error
from ._results import Origin, Result
from ._windows import Window

MARKER = "energy_budget"

# Why a test fails its budget, from its call until its report.
failures: dict[str, str] = {}


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("etop", "energy, from etop")
    group.addoption("--energy", action="store_true", default=None,
                    help="measure the joules of each test, and list them")
    group.addoption("--no-energy", action="store_false", dest="energy",
                    default=None,
                    help=f"measure nothing, and check no {MARKER}")


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line(
        "markers", f"{MARKER}(joules): fail the test if it takes more")
    if not config.getoption("energy"):
        return
    try:
        with Window(wait=False):
            pass
    except Error as error:
        raise pytest.UsageError(f"--energy: {error.strerror}") from None


def budget_of(item: pytest.Item) -> float | None:
    marker = item.get_closest_marker(MARKER)
    if marker is None:
        return None
    match (*marker.args, *marker.kwargs.values()):
        case [int() | float() as joules] if (0 < joules < math.inf and
                                             set(marker.kwargs) <= {"joules"}):
            return float(joules)
    raise pytest.UsageError(f"{item.nodeid}: {MARKER} takes a number of "
                            f"joules above 0, as in {MARKER}(2.5)")


def pytest_collection_modifyitems(items: list[pytest.Item]) -> None:
    """Refuses a wrong marker before anything runs."""
    for item in items:
        budget_of(item)


def most_joules(result: Result) -> float | None:
    """For a figure that is known to be poor, all that it can have been."""
    total, idle = result.total.joules, result.idle.joules
    if Origin.FLOOR_ESTIMATED in result.origin:
        return total
    if result.confidence == "low" and total is not None:
        return total - (idle or 0)
    return result.joules


def judge(result: Result, budget: float) -> str:
    """Why the test fails, or else nothing."""
    most = most_joules(result)
    if result.joules is None or most is None:
        return unchecked("nothing measures this machine: see 'etop doctor'")
    if result.joules > budget:
        return f"over its energy budget of {budget:g} J: {result}"
    if most > budget:
        return unchecked(f"{result}, and it may have been up to {most:.6f} J: "
                         "run it on a quieter machine, or see 'etop doctor'")
    return ""


def unchecked(cause: str) -> str:
    return (f"its energy budget cannot be checked: {cause}. "
            "With --no-energy, no budget is checked.")


@pytest.hookimpl(hookwrapper=True, trylast=True)  # type: ignore[misc]
def pytest_runtest_call(item: pytest.Item) -> Generator[None, object, None]:
    wanted, budget = item.config.getoption("energy"), budget_of(item)
    if wanted is False or not (wanted or budget):
        yield
        return
    ran = False
    try:
        # A test's own exception does not come through a yield here.
        with Window() as window:
            ran = True
            yield
    except Error as error:
        item.user_properties.append(
            ("energy", f"<not measured>: {error.strerror}"))
        if budget:
            failures[item.nodeid] = unchecked(str(error.strerror))
        if not ran:
            yield
        return
    if window.result.joules is not None:
        item.user_properties.append(("joules", window.result.joules))
    item.user_properties.append(("energy", str(window.result)))
    if budget:
        failures[item.nodeid] = judge(window.result, budget)


# Before the report is made, so that xfail and the like see a failure.
@pytest.hookimpl(tryfirst=True)  # type: ignore[misc]
def pytest_runtest_makereport(item: pytest.Item,
                              call: pytest.CallInfo[None]) -> None:
    failure = failures.pop(item.nodeid, "")
    if call.excinfo or not failure:
        return
    try:
        pytest.fail(failure, pytrace=False)
    except pytest.fail.Exception:
        call.excinfo = pytest.ExceptionInfo.from_current()


def pytest_terminal_summary(terminalreporter: Any,
                            config: pytest.Config) -> None:
    if not config.getoption("energy"):
        return
    rows = [(dict(report.user_properties), report.nodeid)
            for reports in terminalreporter.stats.values() for report in reports
            if getattr(report, "when", None) == "call"]
    terminalreporter.section("energy")
    for found, name in sorted(rows, key=lambda row: row[0].get("joules", -1),
                              reverse=True):
        if "energy" in found:
            terminalreporter.line(f"{found['energy']}  {name}")
