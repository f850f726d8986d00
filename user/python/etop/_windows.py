# SPDX-License-Identifier: LGPL-2.1-only
"""Windows: by label, around a block, and around a function.

Each has a handle to itself. On a shared one, a thread would wait out the calls
of others, and its window would end that much too late.
"""

import contextlib
import errno
import functools
import inspect
import os
import threading
from ctypes import c_void_p, sizeof
from typing import Callable, Iterator, Literal, ParamSpec, Sequence, TypeVar

from . import _libetop as c
from ._results import Result, to_result

Scope = Literal["process", "thread", "descendants", "cgroup", "machine",
                "new_descendants"]
Arguments = ParamSpec("Arguments")
Value = TypeVar("Value")

ONLY_LABEL = b"python"
USUAL_SCOPE: Scope = "new_descendants"


def make_options(scope: Scope, pid: int | None, cgroup: str | None,
                 devices: Sequence[str] | None,
                 wait: bool) -> c.etop_window_options:
    """Refuses here what libetop would only call an invalid argument."""
    if scope not in c.SCOPES:
        raise ValueError(f"{scope!r} is not a scope: choose among {c.SCOPES}")
    if pid is not None and scope in ("cgroup", "machine"):
        raise ValueError(f"the scope {scope!r} has no pid: leave it out")
    if (cgroup is not None) != (scope == "cgroup"):
        raise ValueError("give scope='cgroup' and cgroup=PATH together")
    if devices is not None and scope != "machine":
        raise ValueError("devices are the machine's: add scope='machine'")

    options = c.etop_window_options(scope=c.SCOPES.index(scope),
                                    flags=0 if wait else c.ETOP_NO_WAIT)
    if pid is not None:
        options.pid = c.checked_pid(pid)
    if cgroup is not None:
        options.cgroup = path = c.checked_text(os.fsencode(cgroup))
        if not path.startswith(b"/") or len(path) >= c.ETOP_PATH_MAX:
            raise ValueError("give the cgroup as in /proc/PID/cgroup: from "
                             f"'/', in less than {c.ETOP_PATH_MAX} bytes")
    if devices is not None:
        names = devices if isinstance(devices, str) else ",".join(devices)
        options.devices = c.checked_text(os.fsencode(names))
    return options


class OpenWindow:
    """A handle with one window on it, for one caller at a time."""

    def __init__(self, options: c.etop_window_options):
        # A lock for each process: fork() copies a held one without its holder.
        self.locks: dict[int, threading.RLock] = {}
        self.in_call = False
        self.handle: c_void_p | None = c.open_handle()
        try:
            c.check(c.library().etop_window_begin(self.handle, ONLY_LABEL,
                                                  options, sizeof(options)))
        except BaseException:
            self.close()
            raise

    def lock(self) -> threading.RLock:
        return self.locks.setdefault(os.getpid(), threading.RLock())

    def parts(self) -> Iterator[c.etop_part]:
        cursor, part = c.etop_cursor(), c.etop_part()
        while c.check(c.library().etop_next_part(self.handle, cursor, part,
                                                 sizeof(part))):
            yield part

    def measure(self, call: Callable[..., int]) -> Result:
        result = c.etop_result()
        with self.lock():
            if self.handle is None:
                raise c.Error(errno.ENOENT, "another thread has just ended "
                              "this window: begin it again")
            if self.in_call:
                raise c.Error(errno.EBUSY, "this window was being read when "
                              "fork() or a signal cut in: begin another here")
            try:
                self.in_call = True
                c.check(call(self.handle, ONLY_LABEL, result, sizeof(result)))
                return to_result(result, self.parts())
            finally:
                self.in_call = False

    def read(self) -> Result:
        return self.measure(c.library().etop_window_read)

    def sample(self) -> Result:
        return self.measure(c.library().etop_window_sample)

    def close(self) -> None:
        with self.lock():
            # A call that was cut into may have left the handle half changed.
            # It then goes with this object, once that call has let go of it.
            if not self.in_call:
                self.handle = None


# Each change to this is one step of the dict, and so needs no lock.
labelled: dict[str, OpenWindow] = {}


def known(window: OpenWindow | None, label: str) -> OpenWindow:
    if window is None:
        raise c.Error(errno.ENOENT,
                      f"no window has the label {label!r}: begin it first")
    return window


def begin(label: str, scope: Scope = USUAL_SCOPE, *, pid: int | None = None,
          cgroup: str | None = None, devices: Sequence[str] | None = None,
          wait: bool = True, restart: bool = False) -> None:
    """Opens a window that any thread can name. The options are Window's.

    A label in use is an error, unless restart is true.
    """
    window = OpenWindow(make_options(scope, pid, cgroup, devices, wait))
    while labelled.setdefault(label, window) is not window:
        if not restart:
            window.close()
            raise c.Error(errno.EEXIST, f"the window {label!r} is open: end "
                          "it first, or pass restart=True")
        if replaced := labelled.pop(label, None):
            replaced.close()


def end(label: str) -> Result:
    """All since the beginning. Frees the label, even if it fails."""
    with contextlib.closing(known(labelled.pop(label, None), label)) as window:
        return window.read()


def read(label: str) -> Result:
    """All since the beginning. The window stays open."""
    return known(labelled.get(label), label).read()


def sample(label: str) -> Result:
    """What came since the last sample. The window stays open."""
    return known(labelled.get(label), label).sample()


class Window:
    """Measures a `with` block, or each call of a function that it decorates.

    scope    by default "new_descendants": the process, and any that start
             below it during the window. Or else "descendants", which has the
             older ones too, "process", "thread", "cgroup" or "machine"
    pid      of the process or thread, if it is not the caller
    cgroup   a path as in /proc/PID/cgroup
    devices  some of the machine's, such as ["cpu-0", "dram"]
    wait     if false, no call sleeps, and each end is one or two updates old
    report   called with each result; a decorator needs it

    A block or a call that raises has no result.
    """

    def __init__(self, scope: Scope = USUAL_SCOPE, *, pid: int | None = None,
                 cgroup: str | None = None,
                 devices: Sequence[str] | None = None, wait: bool = True,
                 report: Callable[[Result], object] | None = None):
        self._options = make_options(scope, pid, cgroup, devices, wait)
        self._report = report
        self._entered = threading.Lock()
        self._open: OpenWindow | None = None
        self._result: Result | None = None

    @property
    def result(self) -> Result:
        """That of the `with` block, once it has ended."""
        if self._result is None:
            raise c.Error(errno.ENOENT, "this window has no result: ask after "
                          "its block has ended without an exception")
        return self._result

    def _inside(self) -> OpenWindow:
        if window := self._open:
            return window
        raise c.Error(errno.ENOENT,
                      "this window is not open: ask inside its 'with' block")

    def read(self) -> Result:
        """All since the beginning of the block."""
        return self._inside().read()

    def sample(self) -> Result:
        """What came since the last sample."""
        return self._inside().sample()

    def __enter__(self) -> "Window":
        if not self._entered.acquire(blocking=False):
            raise c.Error(errno.EEXIST, "this window is open: make another "
                          "Window for each block that overlaps it")
        try:
            self._result = None
            self._open = OpenWindow(self._options)
        except BaseException:
            self._entered.release()
            raise
        return self

    def __exit__(self, raised: type[BaseException] | None, *_: object) -> None:
        window = self._inside()
        try:
            if raised:
                return
            self._result = result = window.read()
        finally:
            self._open = None
            self._entered.release()
            window.close()
        if self._report is not None:
            self._report(result)

    def __call__(self, function: Callable[Arguments, Value]
                 ) -> Callable[Arguments, Value]:
        if self._report is None:
            raise TypeError("a decorator needs somewhere to put its results: "
                            "pass report=, such as report=results.append")
        if (inspect.iscoroutinefunction(function) or
                inspect.isgeneratorfunction(function) or
                inspect.isasyncgenfunction(function)):
            raise TypeError("this function returns before its work is done: "
                            "put 'with etop.Window()' around what runs it")
        report = self._report

        @functools.wraps(function)
        def measured(*args: Arguments.args,
                     **kwargs: Arguments.kwargs) -> Value:
            with contextlib.closing(OpenWindow(self._options)) as window:
                value = function(*args, **kwargs)
                result = window.read()
            report(result)
            return value

        return measured
