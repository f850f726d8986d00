#!/usr/bin/python3 -B
# SPDX-License-Identifier: GPL-2.0-only
"""libetop as installed: its symbols, and building against it."""

import os
import re
import sys
import tempfile
from pathlib import Path

TOP = Path(__file__).resolve().parents[2]
sys.path.append(str(TOP / "tests/selftests"))
from lib.harness import main, run  # noqa: E402

FOLDER = tempfile.TemporaryDirectory()
ROOT = Path(FOLDER.name)
LIB = ROOT / "opt/lib"
HEADER = ROOT / "opt/include/etop.h"
STRICT = ["-Wall", "-Wextra", "-Wpedantic", "-Werror"]

# Needs no module, and is both C and C++.
PROGRAM = """
#include <etop.h>
#include <errno.h>
#include <stdio.h>
int main(void)
{
    return etop_settle(NULL) != -EINVAL || puts(etop_version()) < 0;
}
"""


def pkg_config(*options):
    environment = dict(os.environ, PKG_CONFIG_PATH=LIB / "pkgconfig")
    return run("pkg-config", f"--define-variable=prefix={LIB.parent}",
               f"--define-variable=libdir={LIB}", *options, "libetop",
               env=environment).stdout.split()


def build_and_run(compiler, name, *flags):
    source, program = ROOT / name, ROOT / "program"
    source.write_text(PROGRAM)
    run(compiler, *STRICT, source, "-o", program, *flags)
    output = run(program, env={"LD_LIBRARY_PATH": LIB}).stdout
    assert output.split() == pkg_config("--modversion"), output
    return run("readelf", "--dynamic", program).stdout


def symbols(*arguments):
    listing = run("nm", "--just-symbols", *arguments).stdout
    return {line.partition("@")[0] for line in listing.split()}


def test_install_honours_destdir_and_prefix():
    run("make", "-C", TOP, "install-user", f"DESTDIR={ROOT}", "PREFIX=/opt",
        f"BUILD={os.environ.get('BUILD', 'build')}",
        env=dict(os.environ, MAKEFLAGS=""))
    assert "\nlibdir=/opt/lib\n" in (LIB / "pkgconfig/libetop.pc").read_text()
    assert run(ROOT / "opt/bin/etop", "--version").stdout.split() == [
        "etop", *pkg_config("--modversion")]


def test_exports_are_the_calls_in_the_header():
    declared = set(re.findall(r"^\w.*?\b(etop_\w+)\(", HEADER.read_text(),
                              re.MULTILINE))
    exported = symbols("--dynamic", "--defined-only", LIB / "libetop.so")
    assert exported == declared | {"LIBETOP_0.1"}, exported ^ declared


def test_static_names_stay_out_of_the_way():
    names = symbols("--extern-only", "--defined-only", LIB / "libetop.a")
    assert names and all(re.match("(lib)?etop_", n) for n in names), names


def test_needs_only_libc_and_libnl():
    needed = re.findall(r"NEEDED.*\[(.*)\]", run(
        "readelf", "--dynamic", LIB / "libetop.so").stdout)
    assert needed and all(re.match(r"libc\.|libnl-", n) for n in needed), needed


def test_neither_prints_nor_exits():
    used = symbols("--dynamic", "--undefined-only", LIB / "libetop.so")
    assert "send" in used
    assert not used & {"stdout", "stderr", "printf", "puts", "perror", "exit",
                       "abort", "__assert_fail"}


def test_cplusplus_with_the_shared_library():
    assert "libetop.so.0" in build_and_run(
        "g++", "program.cc", "-std=c++11", *pkg_config("--cflags", "--libs"))


def test_c99_with_the_static_library():
    assert "NEEDED" not in build_and_run(
        "gcc", "program.c", "-std=c99", "-static",
        *pkg_config("--static", "--cflags", "--libs"))


main(globals())
