# SPDX-License-Identifier: LGPL-2.1-only
"""The joules of a process, or of a stretch of code.

    print(etop.process(pid).joules)

    with etop.Window() as window:
        parse()
    print(window.result.joules)

A value that the machine cannot measure is None, never 0.
"""

from ._results import Energy, Origin, Part, Process, Result
from ._ipython import load_ipython_extension
from ._libetop import Error
from ._queries import process
from ._windows import Window, begin, end, read, sample

__all__ = ["Energy", "Error", "Origin", "Part", "Process", "Result", "Window",
           "begin", "end", "load_ipython_extension", "process", "read",
           "sample"]
