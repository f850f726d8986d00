#!/usr/bin/python3 -B
# SPDX-License-Identifier: GPL-2.0-only
"""Finding and installing packages, on distributions made of stand-ins."""

import os
import shutil
import sys
import tempfile
from pathlib import Path

TOP = Path(__file__).resolve().parents[2]
BUILD = TOP / os.environ.get("BUILD", "build")
sys.path.append(str(TOP / "tests/selftests"))
from lib.harness import main, run  # noqa: E402

# It lacks each library that has a file in lacking/.
PKG_CONFIG = 'test ! -e "$HOME/lacking/${2%% *}"'
# A package brings the library whose file names it.
MANAGER = """
case " $* " in
*" --simulate "* | *" --dry-run "*) exec cat "$HOME/plan" ;;
*" update "*) exit ;;
esac
echo "${0##*/} $*" >>"$HOME/log"
for word; do [ ! -e "$HOME/unknown/$word" ] || exit 1; done
for word; do grep -rlxFe "$word" "$HOME/lacking" | xargs rm -f; done
"""


class System:
    def __init__(self, release, lacking, unknown=(), plan=""):
        self.folder = tempfile.TemporaryDirectory()
        self.home = Path(self.folder.name)
        for name in "bin", "lacking", "unknown":
            (self.home / name).mkdir()
        for name, text in {"os-release": release, "plan": plan, "log": "",
                           **{f"lacking/{k}": v for k, v in lacking.items()},
                           **{f"unknown/{k}": "" for k in unknown}}.items():
            (self.home / name).write_text(text)
        for name in "apt-get", "dnf", "pacman", "zypper":
            self.program(name, MANAGER)
        self.program("pkg-config", PKG_CONFIG)
        self.program("sudo", 'exec "$@"')
        self.program("clang", "")
        self.environment = {
            "HOME": self.home, "PATH": f"{self.home}/bin:{os.environ['PATH']}",
            "ETOP_OS_RELEASE": self.home / "os-release"}

    def program(self, name, script):
        (self.home / "bin" / name).write_text(f"#!/bin/sh\n{script}\n")
        (self.home / "bin" / name).chmod(0o755)

    def ask(self, *arguments, status=0):
        return run(TOP / "packaging/dependencies", *arguments, status=status,
                   env=self.environment)

    def log(self):
        return (self.home / "log").read_text().splitlines()


def make(*arguments, status=0):
    return run("make", "-C", TOP, *arguments, status=status,
               env=dict(os.environ, MAKEFLAGS=""))


def test_each_distribution_installs_its_own_package_its_own_way():
    for release, manager, package in (
            ("ID=debian", "apt-get", "libjson-c-dev"),
            ("ID=linuxmint\nID_LIKE=ubuntu", "apt-get", "libjson-c-dev"),
            ("ID=rocky\nID_LIKE='rhel centos'", "dnf", "json-c-devel"),
            ("ID=arch", "pacman", "json-c"),
            ("ID=opensuse-tumbleweed", "zypper", "libjson-c-devel")):
        system = System(release, {"json-c": package})
        assert f"{package} (0.14 or later)" in system.ask("build").stderr
        [call] = system.log()
        assert call.startswith(manager) and call.endswith(f" {package}"), call


def test_what_cannot_be_installed_is_named():
    too_old = System("ID=debian", {"json-c": "newer"})
    assert "still missing: libjson-c-dev (0.14 or later)" in too_old.ask(
        "build", status=1).stderr
    unknown = System("ID=gentoo", {"inih": ""})
    assert "libinih-dev" in unknown.ask("build", status=1).stderr
    assert "libinih-dev" in unknown.ask("--name", "build").stderr
    assert "no group 'bild'" in unknown.ask("bild", status=1).stderr
    assert not unknown.log()


def test_no_kernel_is_installed():
    for release, plan in (("ID=debian", "Inst linux-image-6.12-amd64 (1)"),
                          ("ID=suse", "  kernel-default perf")):
        system = System(release, {"inih": ""}, plan=plan)
        assert "a kernel" in system.ask("build", status=1).stderr
        assert not system.log()


def test_an_optional_part_is_left_out_with_one_line():
    system = System("ID=fedora", {"libmicrohttpd": "libmicrohttpd-devel"})
    [line] = system.ask("build").stderr.splitlines()
    assert "'etop export'" in line and "libmicrohttpd-devel" in line, line
    assert system.ask("--absent", "build").stdout == "exporter\n"
    assert not system.log()
    for_tests = system.ask("--name", "build", "test").stderr
    assert "libmicrohttpd" in for_tests and "Leaving" not in for_tests


def test_an_optional_package_that_does_not_exist_stops_no_other():
    system = System("ID=arch", {"inih": "libinih", "libbpf": "libbpf",
                                "libmicrohttpd": "libmicrohttpd"},
                    unknown=["libbpf"])
    assert "Leaving out BPF" in system.ask("build").stderr
    assert os.listdir(system.home / "lacking") == ["libbpf"]


def test_a_bpftool_that_does_not_work_is_passed_over():
    system = System("ID=ubuntu\nID_LIKE=debian", {})
    system.program("bpftool", "exit 2")
    assert not system.ask("--absent", "build").stdout
    system.environment["BPFTOOL"] = system.home / "bin/bpftool"
    assert "install linux-tools-generic." in system.ask("build").stderr


def test_make_refuses_what_it_cannot_build():
    assert "x86_64 or arm64" in make("ARCH=riscv", status=2).stderr
    assert "bpf exporter manual" in make("WITHOUT=bfp", status=2).stderr


def test_the_command_builds_without_its_optional_parts():
    with tempfile.TemporaryDirectory() as build:
        # Only the stand-ins are compiled, since the other objects are there.
        shutil.copytree(BUILD / "user", f"{build}/user")
        make(f"BUILD={build}", "WITHOUT=bpf exporter manual", "CLANG=false",
             "WERROR=-Werror", f"{build}/etop", "manual")
        etop = f"{build}/etop"
        libraries = run("readelf", "--dynamic", etop).stdout
        assert "libbpf" not in libraries and "microhttpd" not in libraries
        assert "clang" in run(etop, "record", "true", status=1).stderr
        assert "clang" in run(etop, "load", "--policy=x", status=1).stderr
        assert "libmicrohttpd" in run(etop, "export", status=1).stderr
        assert "--runs" in run(etop, "--help").stdout


main(globals())
