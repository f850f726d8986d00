# SPDX-License-Identifier: GPL-2.0-only
"""Spends equal time at 30 W and at 10 W."""

import time


def draw(milliwatts: int) -> None:
    with open("/sys/kernel/debug/etop_sim/control", "w") as control:
        control.write(f"task 0 {milliwatts} 0")


def spin() -> None:
    end = time.thread_time() + 0.05
    while time.thread_time() < end:
        for _ in range(1000):
            pass


def hot() -> None:
    draw(30000)
    spin()


def cool() -> None:
    draw(10000)
    spin()


def alternate() -> None:
    for _ in range(4):
        hot()
        cool()


alternate()
