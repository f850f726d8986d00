#!/usr/bin/python3 -B
# SPDX-License-Identifier: GPL-2.0-only
"""The Python binding without a module: it matches etop.h, and installs."""

import ctypes
import itertools
import os
import shutil
import sys
import tempfile
import typing
from pathlib import Path

TOP = Path(__file__).resolve().parents[2]
sys.path += [str(TOP / "tests/selftests"), str(TOP / "user/python")]
import etop  # noqa: E402
from etop import _libetop as c, _results, _windows  # noqa: E402
from lib.harness import main, run  # noqa: E402

BUILD = TOP / os.environ.get("BUILD", "build")
SCRATCH = tempfile.TemporaryDirectory()
ROOT = Path(SCRATCH.name)
STRUCTS = [value for name, value in vars(c).items() if name.startswith("etop_")]
NEVER_GROW = [c.etop_energy, c.etop_cursor]
C_TYPES = {None: "void", ctypes.c_char: "char", ctypes.c_int32: "int32_t",
           ctypes.c_uint32: "uint32_t", ctypes.c_uint64: "uint64_t",
           ctypes.c_char_p: "const char *", ctypes.c_void_p: "struct etop *",
           **{struct: f"struct {struct.__name__}" for struct in STRUCTS},
           **{ctypes.POINTER(struct): f"struct {struct.__name__} *"
              for struct in STRUCTS},
           ctypes.POINTER(c.etop_window_options):
               "const struct etop_window_options *"}


def header_agrees(claims):
    """Has the compiler check each claim against etop.h."""
    assert claims
    source = ROOT / "claims.c"
    source.write_text("#include <etop.h>\n" + "".join(
        f'_Static_assert({claim}, "{claim}");\n' for claim in claims))
    run("gcc", "-fsyntax-only", "-I", TOP / "include", source)


def has_type(expression, name):
    return f"__builtin_types_compatible_p(typeof({expression}), {name})"


def c_type(kind):
    if kind in C_TYPES:
        return C_TYPES[kind]
    return f"{C_TYPES[kind._type_]}[{kind._length_}]"


def refuses(kind, words, call, *args, **options):
    try:
        call(*args, **options)
    except kind as error:
        assert words in str(error), error
    else:
        raise AssertionError(f"{args} {options} was taken")


def test_structs_match_the_header():
    claims = []
    for struct in STRUCTS:
        name = C_TYPES[struct]
        relation = "==" if struct in NEVER_GROW else ">="
        claims.append(f"sizeof({name}) {relation} {ctypes.sizeof(struct)}")
        for field, kind in struct._fields_:
            claims += [
                f"offsetof({name}, {field}) == {getattr(struct, field).offset}",
                has_type(f"(({name} *)0)->{field}", c_type(kind))]
    header_agrees(claims)


def test_calls_match_the_header():
    header_agrees([
        has_type(name, f"{c_type(result)} "
                 f"({', '.join(map(c_type, arguments)) or 'void'})")
        for name, (result, arguments) in c.CALLS.items()])


def test_constants_match_the_header():
    values = {name: value for name, value in vars(c).items()
              if name.startswith("ETOP_")}
    values |= {f"ETOP_{origin.name}": origin.value for origin in etop.Origin}
    for prefix, names in [("CLASS_", c.CLASSES), ("", c.PHASES),
                          ("CONFIDENCE_", c.CONFIDENCES), ("SCOPE_", c.SCOPES),
                          ("PART_", c.PARTS)]:
        values |= {f"ETOP_{prefix}{name.upper()}": value
                   for value, name in enumerate(names)}
    header_agrees([f"{name} == {value}u" for name, value in values.items()])
    assert typing.get_args(_windows.Scope) == c.SCOPES


def test_bad_arguments_name_the_remedy():
    for words, options in [
            ("choose among", {"scope": "everything"}),
            ("leave it out", {"scope": "machine", "pid": 1}),
            ("together", {"scope": "cgroup"}),
            ("together", {"cgroup": "/"}),
            ("from '/'", {"scope": "cgroup", "cgroup": "a"}),
            ("1024 bytes", {"scope": "cgroup", "cgroup": "/" * 1024}),
            ("NUL", {"scope": "cgroup", "cgroup": "/a\0b"}),
            ("NUL", {"scope": "machine", "devices": ["cpu\0"]}),
            ("add scope='machine'", {"devices": ["cpu"]}),
            ("not a PID", {"pid": 0}),
            ("not a PID", {"pid": 2**32 + 1})]:
        refuses(ValueError, words, etop.Window, **options)
        refuses(ValueError, words, etop.begin, "label", **options)
    refuses(ValueError, "not a PID", etop.process, 2**32 + 1)


def test_a_decorator_refuses_what_it_cannot_measure():
    async def coroutine():
        pass

    async def stream():
        yield

    refuses(TypeError, "pass report=", etop.Window(), len)
    for function in coroutine, stream, lambda: (yield):
        refuses(TypeError, "returns before", etop.Window(report=print),
                function)


def with_stand_in(test):
    """Runs it on a library whose handles are descriptors, and no more."""
    source = ROOT / "stand_in.c"
    source.write_text(
        "#include <fcntl.h>\n#include <stdlib.h>\n#include <unistd.h>\n"
        'long etop_open(void) { return open("/", O_RDONLY); }\n'
        "void etop_close(long fd) { if (close(fd)) abort(); }\n" + "".join(
            f"int {name}(long fd) {{ return fcntl(fd, F_GETFD); }}\n"
            for name in c.CALLS.keys() - {"etop_open", "etop_close"}))
    c.SONAME = str(ROOT / "stand_in.so")
    run("gcc", "-shared", "-fPIC", "-o", c.SONAME, source)
    try:
        c.library()
        test()
    finally:
        c.library.cache_clear()


def cut_into(use, step, handler):
    """Calls handler() before that step of the binding's, if it has so many."""
    steps = itertools.count()

    def trace(frame, event, _):
        if not frame.f_globals["__name__"].startswith("etop"):
            return None
        frame.f_trace_opcodes = True
        if event == "opcode" and next(steps) == step:
            handler()
        return trace

    sys.settrace(trace)
    try:
        use()
    except (KeyboardInterrupt, etop.Error):
        pass
    finally:
        sys.settrace(None)
    return next(steps) > step


def test_a_signal_at_any_step_leaks_no_descriptor():
    def block():
        with etop.Window() as window:
            window.sample()

    def labelled():
        etop.begin("job")
        etop.begin("job", restart=True)
        etop.read("job")

    def interrupt():
        raise KeyboardInterrupt

    def end_job():
        try:
            etop.end("job")
        except etop.Error:
            pass

    def test():
        files = os.listdir("/proc/self/fd")
        for use, handler in [(block, interrupt), (labelled, interrupt),
                             (labelled, end_job),
                             (etop.Window(report=id)(list), interrupt),
                             (lambda: etop.process(1), interrupt)]:
            for step in itertools.count():
                reached = cut_into(use, step, handler)
                end_job()
                assert os.listdir("/proc/self/fd") == files, (use, step)
                if not reached:
                    break
            assert step > 50, (use, step)

    with_stand_in(test)


def test_a_result_prints_as_one_line():
    raw = c.etop_result(elapsed_ns=500_000_000, confidence=2)
    raw.energy.uj = 1_250_000
    assert str(_results.to_result(raw, [])) == \
        "1.250000 J in 0.500 s (2.50 W); high confidence"
    raw.energy.uj, raw.confidence = c.ETOP_ABSENT, -1
    raw.origin = etop.Origin.MODELLED | etop.Origin.FLOOR_ESTIMATED
    assert str(_results.to_result(raw, [])) == \
        "<not measured> in 0.500 s; modelled; idle power estimated"

    task = c.etop_task(pid=7, comm=b"a\nb\xff")
    assert str(_results.to_process(task, c.etop_info(floor_estimated=1))) == (
        r"0.000000 J by 'a\nb\udcff' (PID 7); low confidence; "
        "idle power estimated")


def test_a_poor_figure_passes_a_budget_only_if_the_whole_machine_would():
    from etop._pytest import judge

    def verdict(budget, confidence=2, origin=0, uj=1_000_000):
        raw = c.etop_result(confidence=confidence, origin=origin)
        raw.energy.uj, raw.idle.uj, raw.total.uj = uj, 2_000_000, 5_000_000
        return judge(_results.to_result(raw, []), budget)

    estimated = etop.Origin.FLOOR_ESTIMATED
    assert not verdict(1.1) and "over its" in verdict(0.9)
    assert "up to 3.0" in verdict(2.9, 0) and not verdict(3.1, 0)
    assert "up to 5.0" in verdict(4.9, 2, estimated)
    assert not verdict(5.1, 2, estimated)
    assert "cannot be checked" in verdict(9, uj=c.ETOP_ABSENT)


def test_a_missing_library_names_the_remedy():
    # Whether the real one is installed here is not for a test to decide.
    c.SONAME = "libetop-missing.so.0"
    refuses(etop.Error, "'sudo make install'", etop.process, 1)
    refuses(etop.Error, "LD_LIBRARY_PATH", etop.begin, "label")


def test_pip_installs_it_without_a_network():
    # pip builds in the directory that it is given.
    source = shutil.copytree(TOP / "user/python", ROOT / "source")
    python = ROOT / "env/bin/python"
    run(sys.executable, "-m", "venv", "--system-site-packages", "--without-pip",
        ROOT / "env")
    run(python, "-m", "pip", "--isolated", "install", "--no-index",
        "--no-cache-dir", "--no-build-isolation", source)
    path, version = run(
        python, "-c", "import etop, importlib.metadata as m;"
        "print(etop.__file__, m.version('etop'))",
        cwd=ROOT, env={}).stdout.split()
    assert Path(path).is_relative_to(ROOT / "env"), path
    assert Path(path).with_name("py.typed").exists()
    (ROOT / "test_it.py").write_text(
        "import pytest\n@pytest.mark.energy_budget('lots')\ndef test(): pass")
    assert "a number of joules" in run(python, "-m", "pytest", "test_it.py",
                                       cwd=ROOT, env={}, status=4).stderr
    assert f"Version: {version}\n" in (
        TOP / "packaging/debian/etop.dist-info/METADATA").read_text()
    assert run(BUILD / "etop", "--version").stdout.split() == ["etop", version]


main(globals())
