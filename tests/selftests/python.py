#!/usr/bin/python3 -B
# SPDX-License-Identifier: GPL-2.0-only
"""The Python binding, on a module.

On the wall's clock, a busy host stretches any piece of work. So values are
compared with the simulator's truth, or by margins that no stretch can close.

Machines: dies
Kernels: any
"""

import ctypes
import dataclasses
import errno
import io
import json
import multiprocessing
import os
import re
import resource
import signal
import sys
import threading
import time
import traceback
from contextlib import ExitStack, redirect_stdout
from pathlib import Path

from lib.command import KO, SIM_KO, load_etop, sim
from lib.harness import main, run, until

BUILD = Path(os.environ["ETOP_BUILD"])
# Once it is loaded, the binding finds it by name.
LIBRARY = ctypes.CDLL(str(BUILD / "libetop.so.0"))
sys.path.append("user/python")
import etop  # noqa: E402

# Whatever runs draws 10 W in the CPU and 2 W in DRAM.
WATTS = 12


def fails(number, words, call, *args, **options):
    try:
        call(*args, **options)
    except etop.Error as error:
        assert error.errno == number and words in str(error), error
    else:
        raise AssertionError(f"{call} succeeded")


def spin(seconds):
    """Returns the joules that it took."""
    began = time.thread_time()
    while (spent := time.thread_time() - began) < seconds:
        pass
    return spent * WATTS


def near(value, wanted, part=0.2):
    return abs(value - wanted) <= part * wanted


def true_joules(pid):
    table = Path("/sys/kernel/debug/etop_sim/processes").read_text()
    [row] = [row for row in map(str.split, table.splitlines())
             if row[0] == str(pid)]
    return (int(row[2]) + int(row[3])) / 1e6


def fork(function):
    if pid := os.fork():
        return pid
    try:
        function()
        os._exit(0)
    except BaseException:
        traceback.print_exc()
        os._exit(1)


def reap(pid):
    assert os.waitpid(pid, 0)[1] == 0


def start(function, *args):
    thread = threading.Thread(target=function, args=args, daemon=True)
    thread.start()
    return thread


def open_files():
    return len(os.listdir("/proc/self/fd"))


def test_without_the_module_it_says_how_to_load_it():
    window = etop.Window()
    fails(errno.ENODEV, "sudo etop load", etop.process, 1)
    fails(errno.ENODEV, "sudo etop load", window.__enter__)
    run("insmod", SIM_KO, "aperf=1")
    load_etop()
    with window:
        spin(0.2)
    assert window.result.joules > 0


def test_a_process_that_has_just_ended():
    def parent():
        Path("/proc/self/comm").write_bytes(b"caf\xe9")
        spin(0.1)
        reap(fork(lambda: spin(0.2)))

    reap(pid := fork(parent))
    found, family = etop.process(pid), etop.process(pid, descendants=True)
    assert near(found.joules, true_joules(pid)), found
    assert near(found.cpu_seconds * WATTS, found.joules), found
    assert near(found.energy.cpu, 5 * found.energy.dram), found
    assert near(family.joules, found.joules + found.children.joules, 0.001)
    assert found.children.joules > 0.1 * WATTS and found.energy.other is None
    assert (found.pid, found.alive) == (pid, False)
    assert os.fsencode(found.comm) == b"caf\xe9"
    assert found.confidence in ("low", "medium", "high")
    assert 0 <= found.wakeups < 1000, found
    assert 0 <= found.uncertainty_joules < 10 * found.joules, found
    assert etop.process(os.getpid()).alive
    fails(errno.ESRCH, "check the PID", etop.process, 2**31 - 1)


def test_the_smallest_examples_agree():
    reap(pid := fork(lambda: spin(0.02)))
    in_c = run(BUILD / "user/examples/joules", pid).stdout
    sys.argv[1:] = [str(pid)]
    with redirect_stdout(io.StringIO()) as in_python:
        exec(Path("user/examples/joules.py").read_text(), {})
    assert in_python.getvalue() == f"{float(in_c.split()[0])} J\n", in_c
    assert float(in_c.split()[0]) > 0


def test_labels_nest_restart_and_are_checkpoints():
    etop.begin("outer")
    etop.begin("inner")
    fails(errno.EEXIST, "restart=True", etop.begin, "inner")
    spin(0.1)
    first = etop.sample("outer")
    etop.begin("inner", restart=True)
    spent = spin(0.2)
    inner, so_far = etop.end("inner"), etop.read("outer")
    second, whole = etop.sample("outer"), etop.end("outer")
    assert inner.joules > 0.8 * spent and inner.seconds < second.seconds
    assert first.seconds + inner.seconds < so_far.seconds < whole.seconds
    assert so_far.seconds < first.seconds + second.seconds < whole.seconds
    assert first.joules + second.joules < 1.05 * whole.joules
    for call in etop.end, etop.read, etop.sample:
        fails(errno.ENOENT, "begin it first", call, "inner")


def test_each_scope_has_what_belongs_to_it():
    def child():
        (cgroup / "cgroup.procs").write_text("0")
        spin(0.3)

    cgroup = Path("/sys/fs/cgroup/python")
    cgroup.mkdir()
    asleep = fork(lambda: signal.raise_signal(signal.SIGSTOP))
    os.waitpid(asleep, os.WUNTRACED)
    windows = [etop.Window("machine"), etop.Window("descendants"),
               etop.Window("cgroup", cgroup="/python"), etop.Window(pid=asleep),
               etop.Window("process"), etop.Window("thread")]
    with ExitStack() as stack:
        for window in windows:
            stack.enter_context(window)
        start(spin, 0.3).join()
        reap(pid := fork(child))
    os.kill(asleep, signal.SIGKILL)
    os.waitpid(asleep, 0)
    cgroup.rmdir()

    joules = [window.result.joules for window in windows]
    machine, family, group, other, process, thread = joules
    step = 0.2 * WATTS
    assert machine > family > process + step > thread + 2 * step, joules
    assert step < group < 1.2 * true_joules(pid) and other < 0.01, joules


def test_by_default_children_count_if_they_start_in_the_window():
    def elder():
        """Works in the window, starts a child there, and ends there."""
        os.read(start_gun, 1)
        spin(0.3)
        reap(pid := fork(lambda: spin(0.2)))
        os.write(answer, str(pid).encode())

    def ancestor():
        reap(fork(elder))

    (start_gun, shot), (answers, answer) = os.pipe(), os.pipe()
    older = fork(ancestor)
    until(Path(f"/proc/{older}/task/{older}/children").read_text)
    with etop.Window() as usual, etop.Window("process") as own:
        os.write(shot, b"!")
        reap(older)
        with multiprocessing.Pool(2) as pool:
            workers = [child.pid for child in multiprocessing.active_children()]
            pool.map(spin, [0.2, 0.2])
    workers.append(int(os.read(answers, 16)))
    for end in start_gun, shot, answers, answer:
        os.close(end)
    assert near(usual.result.joules - own.result.joules,
                sum(etop.process(pid).joules for pid in workers), 0.1), usual
    assert near(usual.result.cpu_seconds - own.result.cpu_seconds,
                sum(etop.process(pid).cpu_seconds for pid in workers), 0.1)


def test_a_result_has_parts_and_none_for_what_is_absent():
    with etop.Window("machine") as machine, \
            etop.Window("machine", devices=["dram", "cpu-0"]) as both, \
            etop.Window("machine", devices="dram") as dram, \
            etop.Window() as own:
        spin(0.2)
    result = machine.result
    assert result.energy == result.total and result.confidence is None
    assert result.tasks.joules > 0 and result.idle.joules > 0
    assert result.energy.gpu is None and result.energy.other is None
    assert result.watts == result.joules / result.seconds
    assert near(result.devices["system"].joules, result.joules, 0.1), result
    assert near(sum(part.joules for name, part in result.domains.items()),
                result.joules, 0.1), result
    assert result.domains["dram-0-die-1"].origin == etop.Origin.MEASURED
    assert set(result.cores) == {"core-0", "core-1"}
    assert result.core_types["all"].origin == etop.Origin.DERIVED
    assert both.result.energy.cpu > both.result.energy.dram > 0
    assert dram.result.energy.cpu is None and dram.result.joules > 0
    assert own.result.gigahertz > 0 and own.result.cpu_seconds > 0.15
    assert own.result.domains and not own.result.devices
    assert own.result.origin == etop.Origin.DERIVED
    fails(errno.ENXIO, "etop devices", etop.begin, "fan", "machine",
          devices=["fan"])


def test_a_block_ends_once_and_leaves_nothing_open():
    files, results = open_files(), []
    window = etop.Window(report=results.append)
    with window:
        fails(errno.EEXIST, "another Window", window.__enter__)
        first, so_far, second = window.sample(), window.read(), window.sample()
    assert results == [window.result]
    assert first.seconds < so_far.seconds < first.seconds + second.seconds
    assert first.seconds + second.seconds < window.result.seconds
    fails(errno.ENOENT, "inside its 'with'", window.sample)

    def block():
        with window:
            raise etop.Error(errno.EIO, "its own")

    fails(errno.EIO, "its own", block)
    fails(errno.EIO, "its own", window(block))
    fails(errno.ENOENT, "no result", lambda: window.result)
    fails(errno.ESRCH, "check the PID", etop.begin, "none", pid=2**31 - 1)
    assert len(results) == 1 and open_files() == files


def test_a_decorated_function_in_threads_and_in_itself():
    results, answers = {}, []
    together = threading.Barrier(3)

    def report(result):
        results.setdefault(threading.get_native_id(), []).append(result)

    @etop.Window("thread", report=report)
    def descend(depth, *, seconds):
        """Its own text."""
        if not depth:
            together.wait()
        return spin(seconds) + (depth and descend(depth - 1, seconds=seconds))

    def call(seconds):
        answers.append((threading.get_native_id(), descend(1, seconds=seconds)))

    for thread in [start(call, seconds) for seconds in (0, 0.15, 0.15)]:
        thread.join()
    assert len(answers) == 3 and descend.__doc__ == "Its own text."
    (idle, _), *busy = sorted(answers, key=lambda answer: answer[1])
    for thread, spent in busy:
        inner, outer = results[thread]
        assert 0.1 * WATTS < inner.joules < outer.joules - 0.1 * WATTS, results
        assert outer.joules > max(0.8 * spent, results[idle][0].joules), results


def test_threads_share_a_checkpoint():
    samples = []
    etop.begin("shared")
    for thread in [start(lambda: samples.extend(
            etop.sample("shared") for _ in range(3))) for _ in range(4)]:
        thread.join()
    assert len(samples) == 12
    assert sum(s.seconds for s in samples) < etop.end("shared").seconds


def test_a_child_goes_on_measuring_its_parent():
    def child():
        with etop.Window() as own:
            spin(0.2)
        inherited = etop.end("parent")
        assert own.result.joules > 0.15 * WATTS
        assert inherited.joules < 1.2 * (true_joules(parent) - before)

    parent = os.getpid()
    before = true_joules(parent)
    etop.begin("parent", "process")
    reap(fork(child))
    assert etop.end("parent").joules > 0


def test_a_call_in_progress_holds_up_no_other_window_nor_a_child():
    def pause(frame, event, _):
        """Stops a thread between libetop's result and its parts."""
        if event == "call" and frame.f_code.co_name == "to_result":
            # As a signal handler would.
            fails(errno.EBUSY, "begin another", etop.read, "open")
            inside.set()
            release.wait()

    def hold():
        sys.setprofile(pause)
        results.append(etop.read("open"))

    def child():
        fails(errno.EBUSY, "begin another", etop.end, "open")
        etop.begin("open")
        etop.end("open")

    inside, release, results = threading.Event(), threading.Event(), []
    etop.begin("open")
    holder = start(hold)
    until(inside.is_set)
    with etop.Window():
        reap(fork(child))
    release.set()
    holder.join()
    assert results[0].seconds < etop.end("open").seconds


def test_limits_and_permission_name_the_remedy():
    def child():
        os.setuid(65534)
        fails(errno.EPERM, "CAP_PERFMON", etop.process, os.getpid())
        resource.setrlimit(resource.RLIMIT_NOFILE, (3, 3))
        fails(errno.EMFILE, "ulimit -n", etop.begin, "many")

    reap(fork(child))


def test_quick_windows_do_not_wait_for_the_counter():
    def quick():
        """On a slow enough host, the module declares a stall first."""
        sim("stall")
        try:
            with etop.Window("machine", wait=False) as window:
                pass
            return window.result
        except etop.Error as error:
            assert error.errno == errno.ETIME
        finally:
            sim("unstall")

    assert until(quick).seconds > 0


def test_the_manual_runs_as_printed():
    names = {}
    for code in re.findall("```python\n(.*?)```",
                           Path("docs/library.md").read_text(), re.DOTALL):
        with redirect_stdout(None):
            exec(code, names)
    assert names["parse"]("a b") == ["a", "b"]
    [result] = names["results"]
    saved = json.loads(json.dumps(dataclasses.asdict(result)))
    assert saved["energy"]["joules"] == result.joules


def test_a_reload_ends_old_windows_and_allows_new_ones():
    etop.begin("old")
    run("rmmod", "etop")
    load_etop()
    fails(errno.ESTALE, "begin the window again", etop.end, "old")
    etop.begin("old")
    spin(0.05)
    assert etop.end("old").joules > 0


def test_a_model_is_marked():
    class Options(ctypes.Structure):
        _fields_ = [("devices", ctypes.c_char_p), ("flags", ctypes.c_uint64)]

    run("rmmod", "etop", "etop_sim")
    run("insmod", KO, "external=1")
    handle = etop._libetop.open_handle()
    options = Options(b"cpu", etop.Origin.MODELLED)
    probe = LIBRARY.etop_probe_create(handle, b"model", ctypes.byref(options),
                                      ctypes.c_size_t(ctypes.sizeof(options)))
    assert LIBRARY.etop_probe_activate(handle, probe) == 0

    def add():
        assert LIBRARY.etop_probe_add(handle, probe, ctypes.c_double(2), None,
                                      ctypes.c_size_t(0)) == 0

    add()
    with etop.Window("machine", wait=False) as machine, \
            etop.Window(wait=False) as own:
        add()
    assert machine.result.joules == 2, machine.result
    assert own.result.gigahertz is None and own.result.energy.dram is None
    for value in machine.result, own.result, machine.result.devices["cpu"]:
        assert etop.Origin.MODELLED in value.origin, value


main(globals())
