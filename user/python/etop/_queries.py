# SPDX-License-Identifier: LGPL-2.1-only
"""Queries that need no window."""

from ctypes import sizeof

from . import _libetop as c
from ._results import Process, to_process


def process(pid: int, *, descendants: bool = False) -> Process:
    """What a process has spent, with all its threads.

    One that has ended is found while it is among the last 4096 to do so, and
    its values are final, so this may follow Popen.wait(). With descendants,
    all below it are added, living or ended.
    """
    pid, task, info = c.checked_pid(pid), c.etop_task(), c.etop_info()
    flags = c.ETOP_DESCENDANTS if descendants else 0
    handle = c.open_handle()
    try:
        c.check(c.library().etop_get_process(handle, pid, flags, task,
                                             sizeof(task)))
        c.check(c.library().etop_get_info(handle, info, sizeof(info)))
    finally:
        del handle
    return to_process(task, info)
